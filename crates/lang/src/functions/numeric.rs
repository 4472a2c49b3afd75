//! Functions of numbers.

use dashu_int::IBig;
use terrane_value::{Number, Type, Value, convert};

use super::CallError;
use super::definition::{ANY, Arguments, Function, NUMBER, Outcome, function, generic};
use crate::limits::Limit;

/// As in Terraform.
const MAX_RANGE_LENGTH: usize = 1024;

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("abs", [NUMBER], Type::Number, |arguments| Ok(arguments.number(0).abs().into())),
        function("ceil", [NUMBER], Type::Number, |arguments| Ok(arguments.number(0).ceil().into())),
        function("floor", [NUMBER], Type::Number, |arguments| Ok(arguments.number(0).floor().into())),
        function("signum", [NUMBER], Type::Number, |arguments| Ok(arguments.integer(0)?.signum().into())),
        function("log", [NUMBER, NUMBER], Type::Number, |arguments| {
            Ok(Number::from_f64(libm::log(float(arguments, 0)?) / libm::log(float(arguments, 1)?))?.into())
        }),
        function("pow", [NUMBER, NUMBER], Type::Number, |arguments| {
            Ok(Number::from_f64(power(float(arguments, 0)?, float(arguments, 1)?))?.into())
        }),
        function("max", [NUMBER], Type::Number, |arguments| Ok(extreme(arguments, std::cmp::Ordering::Greater)))
            .rest(NUMBER),
        function("min", [NUMBER], Type::Number, |arguments| Ok(extreme(arguments, std::cmp::Ordering::Less)))
            .rest(NUMBER),
        generic("parseint", [ANY, NUMBER], |arguments| digits(arguments).map(|_| Type::Number), parse_integer),
        function("range", [], Type::list(Type::Number), range).rest(NUMBER),
        function("sum", [ANY], Type::Number, sum),
    ]
}

fn float(arguments: &Arguments, position: usize) -> Outcome<f64> {
    let number = arguments.number(position);
    let float = Some(number.to_f64()).filter(|float| float.is_finite() || number.is_infinite());
    float.ok_or_else(|| CallError::argument(position, "it is too large for a 64-bit float"))
}

/// Terraform raises to the whole part of the exponent by repeated squaring, whose rounding shows in the last digit.
fn power(base: f64, exponent: f64) -> f64 {
    let reference = base.powf(exponent);
    if !reference.is_normal() || !base.is_finite() || base.abs() == 1.0 || exponent == 0.0 {
        return reference;
    }
    if exponent.abs() == 0.5 {
        return if exponent > 0.0 { base.sqrt() } else { 1.0 / base.sqrt() };
    }
    let whole = if exponent.abs().fract() > 0.5 { exponent.abs().ceil() } else { exponent.abs().floor() };
    let fraction = exponent.abs() - whole;
    let (mut result, mut scale) = (if fraction == 0.0 { 1.0 } else { (fraction * libm::log(base)).exp() }, 0);
    let (mut square, mut square_scale) = libm::frexp(base);
    let mut remaining = whole as u64;
    while remaining > 0 {
        if remaining % 2 == 1 {
            (result, scale) = (result * square, scale + square_scale);
        }
        let (mantissa, carry) = libm::frexp(square * square);
        (square, square_scale, remaining) = (mantissa, 2 * square_scale + carry, remaining / 2);
    }
    if exponent < 0.0 { libm::ldexp(1.0 / result, -scale) } else { libm::ldexp(result, scale) }
}

fn extreme(arguments: &Arguments, wanted: std::cmp::Ordering) -> Value {
    let better =
        |best, next| if arguments.number(next).compare_exactly(arguments.number(best)) == wanted { next } else { best };
    arguments[(1..arguments.len()).fold(0, better)].clone()
}

fn digits<'a>(arguments: &'a Arguments) -> Outcome<&'a str> {
    match arguments[0].ty() {
        Type::String => Ok(arguments[0].as_str().unwrap_or_default()),
        other => Err(CallError::argument(0, format!("string is required, not {other}"))),
    }
}

fn parse_integer(arguments: &Arguments) -> Outcome {
    const MAX_DIGITS: usize = 40_000;
    let text = digits(arguments)?;
    let base = u32::try_from(arguments.integer(1)?).ok().filter(|base| (2..=62).contains(base));
    let base = base.ok_or_else(|| CallError::argument(1, "the base must be from 2 to 62"))?;
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if unsigned.len() > MAX_DIGITS {
        return Err(Limit::NumberRange.into());
    }
    let magnitude = unsigned.chars().try_fold(IBig::ZERO, |sum, character| {
        // Past base 36, capitals are digits of their own.
        let digit = character.to_digit(36)? + if base > 36 && character.is_ascii_uppercase() { 26 } else { 0 };
        (digit < base).then(|| sum * base + digit)
    });
    let magnitude = magnitude.filter(|_| !unsigned.is_empty());
    let magnitude = magnitude.ok_or_else(|| CallError::argument(0, "it is not a whole number in that base"))?;
    Ok(Number::from_integer(if text.starts_with('-') { -magnitude } else { magnitude })?.into())
}

fn range(arguments: &Arguments) -> Outcome {
    let (start, limit) = match arguments.len() {
        1 => (&Number::ZERO, arguments.number(0)),
        2 | 3 => (arguments.number(0), arguments.number(1)),
        _ => return Err(CallError::new("it takes one, two or three arguments")),
    };
    let usual_step = Number::from(if limit < start { -1_i64 } else { 1 });
    let step = arguments.get(2).and_then(Value::as_number).unwrap_or(&usual_step);
    let down = *step < Number::ZERO;
    if if down { limit > start } else { limit < start } {
        return Err(CallError::argument(2, "the step leads away from the limit"));
    }
    let (mut numbers, mut next) = (Vec::new(), start.clone());
    while if down { next > *limit } else { next < *limit } {
        if numbers.len() == MAX_RANGE_LENGTH {
            return Err(CallError::new(format!("it gives at most {MAX_RANGE_LENGTH} numbers")));
        }
        numbers.push(Value::number(next.clone()));
        next = next.add(step)?;
    }
    Ok(Value::list(Type::Number, numbers))
}

fn sum(arguments: &Arguments) -> Outcome {
    let elements = arguments.sequence(0)?;
    if !elements.is_empty() && !arguments.wholly_known() {
        return Ok(Value::unknown(Type::Number));
    }
    let mut numbers = elements.iter().map(|element| {
        let number = convert(element, &Type::Number).ok().and_then(|value| value.as_number().cloned());
        number.ok_or_else(|| CallError::argument(0, "its elements must be numbers"))
    });
    let first = numbers.next().ok_or_else(|| CallError::argument(0, "it must not be empty"))??;
    numbers.try_fold(first, |sum, number| Ok(sum.add(&number?)?)).map(Value::number)
}
