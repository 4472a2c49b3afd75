use terrane_lang::{TypeConstraint, type_to_hcl};

use crate::{parse, run, shown};

fn converted(constraint: &str, value: &str) -> String {
    shown(Ok(TypeConstraint::parse(&parse(constraint)).unwrap().convert(&run(value).unwrap()).unwrap()))
}

#[test]
fn defaults_fill_absent_and_null_attributes_at_every_depth() {
    let constraint =
        "map(object({ size = optional(number, 1), disk = optional(object({ gb = optional(string, 20) })) }))";
    assert_eq!(
        converted(constraint, "{ a = { size = null }, b = { disk = {} }, c = null }"),
        r#"tomap({ "a" = { "disk" = null /* object */ "size" = 1 } "b" = { "disk" = { "gb" = "20" } "size" = 1 } "c" = null /* object */ })"#
    );
}

#[test]
fn defaults_keep_marks_and_come_before_a_set_drops_duplicates() {
    let constraint = "set(object({ a = optional(number, 1) }))";
    assert_eq!(converted(constraint, "[{}, { a = 1 }]"), r#"toset([ { "a" = 1 }, ])"#);
    assert_eq!(converted(constraint, "[sensitive({})]"), "(sensitive value)");
}

#[test]
fn a_type_is_written_as_it_was_read() {
    let source = "object({ a = optional(list(any)), b = tuple([bool, set(number)]), c = map(object({})) })";
    assert_eq!(type_to_hcl(&TypeConstraint::parse(&parse(source)).unwrap().ty), source);
    assert_eq!(type_to_hcl(&TypeConstraint::parse(&parse("map")).unwrap().ty), "map(any)");
}

#[test]
fn a_wrong_type_is_explained() {
    let cases = [
        (r#""string""#, "a type is written with no quotes"),
        ("list(strng)", "there is no type `strng`"),
        ("list(map)", "`map` needs an argument"),
        ("list(optional(bool))", "only an attribute of an object can be optional"),
        ("object({ a = bool, a = bool })", "this attribute is declared twice"),
        ("object({ a = optional(number, []) })", "number is required, not tuple"),
    ];
    for (source, label) in cases {
        assert_eq!(TypeConstraint::parse(&parse(source)).unwrap_err()[0].label.as_deref(), Some(label));
    }
}
