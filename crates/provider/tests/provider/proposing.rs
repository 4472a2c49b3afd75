use terrane_provider::Ignore;
use terrane_provider::rules::{changed_replace_paths, ignore_changes, normalize_legacy, planned_data, proposed_new};

use super::*;

#[test]
fn computed_attributes_that_are_unset_keep_their_prior_values() {
    for (prior, config, proposed) in [
        ("id = 1; name = 1", "", "id = 1"),
        ("id = 1", "id = 2", "id = 2"),
        ("one {; id = 1; }", "one {; port = 2; }", "one {; id = 1; port = 2; }"),
        ("one {; id = 1; }", "", ""),
        ("list {; id = 1; }", "list {; port = 2; }; list {}", "list {; id = 1; port = 2; }; list {}"),
        (r#"map "a" {; id = 1; }"#, r#"map "a" {}; map "b" {}"#, r#"map "a" {; id = 1; }; map "b" {}"#),
        (
            "set {; port = 1; id = 1; }; set {; port = 2; id = 2; }",
            "set {; port = 2; }; set {; port = 3; }",
            "set {; port = 2; id = 2; }; set {; port = 3; }",
        ),
        ("spec = { id = 1 }", "", "spec = { id = 1 }"),
        ("spec = { id = 1, port = 1 }", "", ""),
        ("spec = { id = 1 }", "spec = { port = 2 }", "spec = { id = 1, port = 2 }"),
        ("spec = { id = 1 }", "spec = later", "spec = later"),
    ] {
        assert_eq!(proposed_new(&schema(), &object(prior), &object(config)), object(proposed), "{prior} / {config}");
    }
}

#[test]
fn a_data_source_read_later_has_its_unset_computed_attributes_unknown() {
    let planned = planned_data(&schema(), &object("name = sensitive(1); list {}"));
    assert!(["id", "arn", "spec", "list.0.id"].iter().all(|steps| !at(&planned, steps).is_known()));
    assert!(at(&planned, "tags").is_null() && at(&planned, "name").is_sensitive());
}

#[test]
fn ignored_paths_take_their_prior_values() {
    for (steps, prior, config, expected) in [
        ("name", "name = 1", "name = later; id = 2", "name = 1; id = 2"),
        ("tags.#a", "tags = { a = 1 }", "tags = { a = 2, b = 2 }", "tags = { a = 1, b = 2 }"),
        ("tags.#a", "tags = { a = 1 }", "", "tags = { a = 1 }"),
        ("tags.#a", "", "tags = { a = 2 }", "tags = {}"),
        ("tags.#a", "tags = { b = 1 }", "", ""),
        ("tags.#a", "tags = { a = 1 }", "tags = later", "tags = later"),
        ("list.0.port", "list {; port = 1; }", "list {}; list {}", "list {; port = 1; }; list {}"),
        ("list.1.port", "list {}", "list {}; list {; port = 2; }", "list {}; list {; port = 2; }"),
        ("any.a", "any = { a = 1, b = 1 }", "any = { a = 2, b = 2 }", "any = { a = 1, b = 2 }"),
        // Terraform's quirks.
        ("any.#a", "any = { a = 1, b = 1 }", "any = { a = 2, b = 2 }", "any = { a = 1, b = 1 }"),
        ("tags.a", "tags = { a = 1 }", "tags = { a = 2 }", "tags = { a = 2 }"),
    ] {
        let ignored = ignore_changes(&schema(), &object(prior), &object(config), Ignore::Paths(&[path(steps)]));
        assert_eq!(ignored, object(expected), "{steps}: {prior} / {config}");
    }
}

#[test]
fn ignoring_all_gives_the_prior_object_as_a_configuration() {
    let prior = object("id = 1; name = 1").with_attr("arn", "a".into());
    assert_eq!(ignore_changes(&schema(), &prior, &object("name = 2"), Ignore::All), object("id = 1; name = 1"));
    let absent = Value::null(schema().ty().clone());
    assert_eq!(ignore_changes(&schema(), &absent, &object("name = 2"), Ignore::All), object("name = 2"));
}

#[test]
fn only_paths_that_change_force_a_replacement() {
    let prior = object("name = 1; id = 1; list {; port = 1; }");
    let planned = object("name = 1; id = later; tags = later");
    let paths = ["name", "id", "tags.#a", "list.0.port", "list.0.id", "password"].map(path);
    let changed = changed_replace_paths(&schema(), &prior, &planned, &paths);
    assert_eq!(changed.unwrap(), ["id", "list.0.port", "password", "tags.#a"].map(path));
    assert!(changed_replace_paths(&schema(), &prior, &planned, &[path("list.5.port")]).is_err());
}

#[test]
fn null_blocks_from_the_old_sdk_become_absent_ones() {
    let whole = object("list {}");
    let nulled = ["set", "group", "list.0.inner"].iter().fold(whole.clone(), |object, steps| {
        object.set_path(&path(steps), Value::null(at(&whole, steps).ty().clone())).unwrap()
    });
    assert_ne!(nulled, whole);
    assert_eq!(normalize_legacy(&schema(), &nulled), whole);
}
