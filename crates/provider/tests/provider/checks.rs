use terrane_provider::rules::{Violation, check_compatible, check_plan};

use super::*;

fn places(violations: Vec<Violation>) -> String {
    violations.iter().map(|violation| violation.path.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_plan_keeps_to_its_configuration() {
    for (prior, config, planned, faults) in [
        ("", "name = 1", "name = 1; id = later", ""),
        ("name = 0", "name = 1", "name = 0", ""),
        ("", r#"name = "a-${later}""#, "name = later", ""),
        ("", r#"tags = { a = "a-${later}" }"#, "tags = { a = later }", ""),
        ("", "spec = {}", "spec = { id = 1 }", ""),
        ("", "set {; port = 1; }", "set {; port = 1; id = later; }", ""),
        ("", "password = 1", "", ""),
        ("", "password = 1", "password = 1", "password"),
        ("", "name = 1; id = 1", "name = 2; id = later", "id name"),
        ("name = 1", "", "name = 1", "name"),
        ("", "name = later", "name = 1", "name"),
        ("", "spec = {}", "spec = { port = 1 }", "spec.port"),
        ("", "one {}", "", "one"),
        ("", "list {}", "", "list"),
        ("", "list {}", "list {; port = 1; }", "list[0].port"),
        ("", r#"map "a" {}"#, r#"map "b" {}"#, r#"map["a"]"#),
    ] {
        let violations = check_plan(&schema(), &object(prior), &object(config), &object(planned));
        assert_eq!(places(violations), faults, "{prior} / {config} / {planned}");
    }
}

#[test]
fn a_result_settles_unknowns_and_changes_nothing_else() {
    for (planned, actual, faults) in [
        ("name = later; any = later", "name = 1; any = [1]", ""),
        ("name = sensitive(1)", "name = 1", ""),
        (r#"name = "a-${later}""#, r#"name = "a-1""#, ""),
        ("set {; port = later; }; set {; port = 1; }", "set {; port = 1; }", ""),
        (r#"dynamic "list" {; for_each = later; content {}; }"#, "list {}; list {}", ""),
        (r#"name = "a-${later}""#, r#"name = "b-1""#, "name"),
        ("name = 1", "name = later", "name"),
        ("name = 1", "id = 1", "id name"),
        ("any = 1", r#"any = "1""#, "any"),
        ("tags = { a = later }", "tags = { b = 1 }", r#"tags["a"]"#),
        ("list {; port = 1; }", "list {; port = 2; }", "list[0].port"),
        ("list {}", "list {}; list {}", "list"),
        ("set {; port = 1; id = later; }", "set {; port = 2; id = 1; }", "set"),
        ("set {; port = 1; }; set {; port = 2; }", "set {; port = 1; }", "set"),
    ] {
        assert_eq!(
            places(check_compatible(&schema(), &object(planned), &object(actual))),
            faults,
            "{planned} / {actual}"
        );
    }
}
