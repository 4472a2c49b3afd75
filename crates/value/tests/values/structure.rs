use proptest::prelude::*;
use terrane_value::{Marks, Refinements, Step, Type, Value, convert, json};

use crate::literal;
use crate::strategies::{seeded, values};

fn set(document: &str) -> Value {
    convert(&literal(document), &Type::set(Type::Dynamic)).unwrap()
}

#[test]
fn a_value_takes_three_words() {
    assert_eq!(size_of::<Value>(), 24);
}

#[test]
fn sets_have_terraforms_order() {
    let ordered = |document| json::encode_plain(&set(document)).unwrap();
    assert_eq!(ordered("[10,9,-1,9.0]"), "[-1,9,10]");
    assert_eq!(ordered(r#"["b","B","10","9"]"#), r#"["10","9","B","b"]"#);
    assert_eq!(ordered(r#"[{"n":10},{"n":9},{"n":100}]"#), r#"[{"n":100},{"n":10},{"n":9}]"#);
    assert_eq!(set("[[12345678901],[12345678902],[12345678901]]").children().len(), 2);
}

#[test]
fn a_set_takes_the_marks_of_its_elements_and_keeps_all_its_unknowns() {
    let unknown = Value::unknown(Type::String);
    let set = Value::set(Type::String, [unknown.clone(), Value::string("a").mark(Marks::SENSITIVE), unknown]);
    assert!(set.is_sensitive() && !set.children().iter().any(Value::contains_marks));
    assert_eq!(set.length_range(), (1, Some(3)));
}

#[test]
fn strings_and_keys_are_normalised() {
    assert_eq!(Value::string("e\u{301}"), Value::string("é"));
    assert_eq!(Value::object([("e\u{301}", 1_i64.into()), ("é", 2_i64.into())]), literal(r#"{"é":2}"#));
}

#[test]
fn debug_output_leaves_out_marked_content() {
    let value = Value::object([("password", literal(r#"{"hunter2":"hunter2"}"#).mark(Marks::SENSITIVE))]);
    assert_eq!(format!("{value:?}"), r#"{"password": (sensitive object)}"#);
}

#[test]
fn paths_read_and_replace_parts() {
    let value = Value::object([("tags", set(r#"["a","b"]"#)), ("ports", literal("[1,2]"))]);
    let port = [Step::attr("ports"), Step::Index(1)];
    assert_eq!(value.set_path(&port, true.into()).unwrap().attr("ports"), Some(&literal("[1,true]")));
    assert_eq!(value.get_path(&[Step::attr("tags"), Step::Element("b".into())]), Some(&"b".into()));
    assert_eq!(value.get_path(&[Step::attr("tags"), Step::Index(0)]), None);
}

#[test]
fn refinements_can_decide_equality() {
    let prefixed = Value::refined(Type::String, Refinements { prefix: Some("id-".into()), ..Refinements::default() });
    assert_eq!(prefixed.known_equal(&"other".into()), Some(false));
    assert_eq!(prefixed.known_equal(&"id-1".into()), None);
    assert_eq!(prefixed.known_equal(&Value::null(Type::Dynamic)), None);
    assert_eq!(prefixed.refine_not_null().known_equal(&Value::null(Type::Dynamic)), Some(false));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn marks_come_off_and_go_back_on(value in values()) {
        let (plain, paths) = value.unmark_deep();
        prop_assert!(!plain.contains_marks());
        prop_assert_eq!(plain.mark_paths(&paths), value);
    }

    #[test]
    fn what_a_value_knows_of_itself_agrees_with_a_walk(value in values()) {
        let (mut known, mut marks) = (true, Marks::NONE);
        value.walk(&mut |path, part| {
            assert_eq!(value.get_path(path), Some(part));
            (known, marks) = (known && part.is_known(), marks | part.marks());
            true
        });
        prop_assert_eq!((value.is_wholly_known(), value.deep_marks()), (known, marks));
        prop_assert!(value.unknown_as_null().is_wholly_known());
    }
}
