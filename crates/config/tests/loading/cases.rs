//! Configurations that load, and ones that are refused at exactly the lines marked `# here`. Where Terraform names a
//! line, that is the one marked: `tests/e2e/confirm_loader_cases.py` holds these files against it.

use std::collections::BTreeSet;

use crate::{attempt, split};

fn check(cases: &str) {
    let mut failures = Vec::new();
    for (title, files) in cases.split("=== ").filter_map(|case| case.split_once('\n')) {
        let mut marked = BTreeSet::new();
        for (name, text) in split(files) {
            let lines = text.lines().zip(1..).filter(|(line, _)| line.ends_with("# here"));
            marked.extend(lines.map(|(_, number)| Some((name.to_owned(), number))));
        }
        let (_, diagnostics) = attempt(files);
        let spans = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).map(|error| error.span.as_ref());
        let blamed: BTreeSet<_> = spans.map(|span| span.map(|it| (it.file().name().to_owned(), it.line()))).collect();
        if blamed != marked {
            failures.push(format!("{title}: expected {marked:?}, but got: {diagnostics}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn accepted_configurations_load() {
    check(include_str!("accepted.txt"));
}

#[test]
fn refused_configurations_are_blamed_at_their_lines() {
    check(include_str!("refused.txt"));
}

#[test]
fn missing_features_are_refused_by_name() {
    let resource = |inside: &str| format!("resource \"terraform_data\" \"a\" {{\n{inside}\n}}");
    for (files, name) in [
        (resource("provisioner \"chef\" {}"), "chef"),
        (resource("lifecycle {\naction_trigger {}\n}"), "actions"),
        ("action \"a_b\" \"c\" {}".into(), "`action` blocks"),
        ("terraform {\ncloud {}\n}".into(), "cloud"),
        ("terraform {\nstate_store \"a_b\" {}\n}".into(), "state_store"),
        ("language { edition = tofu2099 }".into(), "edition"),
        ("language { experiments = [a] }".into(), "experiments"),
    ] {
        let (_, errors) = attempt(&files);
        let summary = &errors.first().expect(name).summary;
        assert!(summary.starts_with("terrane does not support") && summary.contains(name), "{errors}");
    }
}

#[test]
fn fail_on_missing_is_refused_with_the_line_to_write() {
    for (written, instead) in [("false", "true"), ("var.strict", "!(var.strict)")] {
        let (_, errors) = attempt(&format!("import {{\nto = a_b.c\nid = 1\nfail_on_missing = {written}\n}}"));
        assert_eq!(errors[0].help, Some(format!("write `create_when_missing = {instead}` instead")));
    }
}
