use proptest::prelude::*;
use terrane_value::{Number, NumberError};

use crate::number;
use crate::strategies::{numbers, seeded};

#[test]
fn a_result_has_the_greater_precision_of_its_operands() {
    let third = |one: Number, three: Number| one.divide(&three).unwrap().to_string();
    assert_eq!(third(Number::from(1_i64), Number::from(3_i64)), "0.33333333333333333334");
    assert_eq!(third(Number::from_f64(1.0).unwrap(), Number::from_f64(3.0).unwrap()), "0.3333333333333333");
    assert_eq!(third(Number::from(1_i64), number("3")).len(), 157);
}

#[test]
fn whole_numbers_grow_past_64_bits() {
    assert_eq!(number("9223372036854775807").add(&number("1")).unwrap().to_string(), "9223372036854775808");
    assert_eq!(Number::from(i64::MIN).negate().to_string(), "9223372036854775808");
    assert_eq!(number("9223372036854775808").subtract(&number("1")).unwrap().as_i64(), Some(i64::MAX));
    assert_eq!(Number::from(i64::MIN).divide(&number("-1")).unwrap().to_string(), "9223372036854775808");
}

#[test]
fn a_float_from_a_provider_equals_the_text_that_it_came_from() {
    let (float, text) = (Number::from_f64(0.1).unwrap(), number("0.1"));
    assert_eq!(float, text);
    assert!(float.compare_exactly(&text).is_gt());
}

#[test]
fn text_that_is_no_number_or_is_out_of_range_is_refused() {
    for text in ["", "-", ".", "1e", "0x10", "1_0", " 1", "NaN", "infinity", "1.2.3"] {
        assert_eq!(text.parse::<Number>(), Err(NumberError::Syntax), "{text}");
    }
    for text in ["1e999999999", "1e-10100", "1e99999999999999999999", &"9".repeat(1_000_000)] {
        assert_eq!(text.parse::<Number>(), Err(NumberError::Range));
    }
    assert_eq!(number("1e10000").multiply(&number("1e10000")), Err(NumberError::Range));
}

#[test]
fn zero_and_infinity_have_signs() {
    assert_eq!(number("0").multiply(&number("-1")).unwrap().to_string(), "-0");
    assert_eq!(number("-0"), number("0"));
    assert_eq!(number("-1").divide(&number("0")).unwrap().to_string(), "-Inf");
    assert_eq!(number("0").divide(&number("0")), Err(NumberError::Undefined));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn text_reads_back_as_the_same_number(value in numbers()) {
        prop_assert_eq!(number(&value.to_string()), value);
    }

    #[test]
    fn floats_are_written_and_added_as_the_standard_library_does(a in -1e12..1e12_f64, b in -1e-3..1e-3_f64) {
        let (x, y) = (Number::from_f64(a).unwrap(), Number::from_f64(b).unwrap());
        prop_assert_eq!(y.to_string(), b.to_string());
        prop_assert_eq!(x.to_fixed(3), format!("{a:.3}"));
        prop_assert_eq!(x.add(&y).unwrap().as_exact_f64(), Some(a + b));
        prop_assert_eq!(x.divide(&y).unwrap().as_exact_f64(), Some(a / b));
    }
}
