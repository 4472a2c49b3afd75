use proptest::prelude::*;
use terrane_value::{Marks, Type, Value, convert, unify};

use crate::strategies::{seeded, values};
use crate::{literal, ty};

#[test]
fn an_error_names_the_place_unless_that_is_secret() {
    let error = |value: &Value, form: &str| convert(value, &ty(form)).unwrap_err().to_string();
    let value = literal(r#"{"hunter2":[1,[]]}"#);
    let form = r#"["map",["list","number"]]"#;
    assert_eq!(error(&value, form), r#"at ["hunter2"][1]: number is required, not tuple"#);
    assert_eq!(error(&value.clone().mark(Marks::SENSITIVE), form), "number is required, not tuple");
    let list = Value::list(Type::Dynamic, [value.mark(Marks::SENSITIVE)]);
    assert!(!error(&list, &format!(r#"["list",{form}]"#)).contains("hunter2"));
    assert_eq!(error(&literal("{}"), r#"["object",{"a":"bool","b":"bool"},["b"]]"#), r#"attribute "a" is required"#);
}

#[test]
fn unification_prefers_the_more_general_type() {
    let cases = [
        (r#""number""#, r#""string""#, Some(r#""string""#)),
        (r#""number""#, r#""bool""#, None),
        (r#"["tuple",["number"]]"#, r#"["tuple",[]]"#, Some(r#"["list","number"]"#)),
        (r#"["set","number"]"#, r#"["list","number"]"#, Some(r#"["list","number"]"#)),
        (r#"["object",{"a":"bool"}]"#, r#"["object",{"b":"string"}]"#, Some(r#"["map","string"]"#)),
        (r#"["object",{}]"#, r#"["tuple",[]]"#, None),
    ];
    for (a, b, expected) in cases {
        assert_eq!(unify(&[ty(a), ty(b)]), expected.map(ty), "{a} and {b}");
    }
}

#[test]
fn a_tuple_of_like_elements_becomes_a_list_without_a_copy() {
    let tuple = Value::tuple((0..100).map(|id| Value::object([("id", Value::int(id).mark(Marks::SENSITIVE))])));
    let list = convert(&tuple, &unify(&[tuple.ty().clone(), Type::tuple([])]).unwrap()).unwrap();
    assert_eq!(*list.ty(), ty(r#"["list",["object",{"id":"number"}]]"#));
    assert!(std::ptr::eq(list.children(), tuple.children()));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_converted_value_conforms_and_keeps_its_marks(value in values(), other in values()) {
        let Some(target) = unify(&[value.ty().clone(), other.ty().clone()]) else { return Ok(()) };
        if let Ok(converted) = convert(&value, &target) {
            prop_assert!(converted.ty().conforms_to(&target));
            prop_assert_eq!(converted.deep_marks(), value.deep_marks());
        }
    }
}
