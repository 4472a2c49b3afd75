//! The files in `answers` hold expressions, each with what `terraform console` 1.15 gave for it, joined into one line.

use crate::{run, shown};

fn check(transcript: &str) {
    let lines: Vec<_> = transcript.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let wrong = lines.chunks(2).filter_map(|case| {
        let (found, expected) = (shown(run(case[0])), case[1].strip_prefix("  => ").unwrap());
        (found != expected).then(|| format!("{}\n  gives {found}\n    not {expected}\n", case[0]))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn expressions() {
    check(include_str!("answers/expressions.txt"));
}

#[test]
fn collections() {
    check(include_str!("answers/collections.txt"));
}

#[test]
fn text() {
    check(include_str!("answers/text.txt"));
}

#[test]
fn encodings() {
    check(include_str!("answers/encodings.txt"));
}

#[test]
fn the_functions_that_only_opentofu_has() {
    let calls = r#"[base64gunzip(base64gzip("é")), urldecode("a+b%2F"), cidrcontains("10.0.0.0/8", "10.1.0.0/16"),
        cidrcontains("10.0.0.0/16", "10.0.0.0/8"), cidrcontains("::/0", "::1")]"#;
    assert_eq!(shown(run(calls)), r#"[ "é", "a b/", true, false, true, ]"#);
    assert!(run(r#"urldecode("%2")"#).is_err() && run(r#"cidrcontains("10.0.0.0/8", "::1")"#).is_err());
}

#[test]
fn yaml_merges_a_sequence_of_mappings_as_opentofu_does() {
    assert_eq!(shown(run(r#"values(yamldecode("{<<: [{a: 1}, {a: 2, b: 3}], c: 4}"))"#)), "[ 1, 3, 4, ]");
    assert!(run(r#"yamldecode("{<<: [1]}")"#).is_err());
}

#[test]
fn an_assumption_makes_more_known_and_is_checked_once_it_can_be() {
    let list = r#"split(",", local.later)"#;
    for holds in [
        "assumenotnull(local.later) != null".to_owned(),
        r#"startswith(assumestringprefix(assumenotnull(local.later), "vpc-"), "vpc-")"#.to_owned(),
        r#"assumeequal(local.later, "a") == "a" && assumeequal("1", 1) == 1"#.to_owned(),
        r#"!issensitive(assumeequal(sensitive(1), 1)) && issensitive(assumenotnull(sensitive(1)))"#.to_owned(),
        format!("length(assumelistlength({list}, 2, 2)) == 2"),
        format!("length(assumelistlengthmin({list}, 3)) > 2"),
        format!("length(assumesetlengthmax(toset({list}), 3)) < 4"),
        r#"assumemaplength({ a = 1 }, 1, 2)["a"] == 1 && assumestringprefix(tostring(null), "a") == null"#.to_owned(),
    ] {
        assert_eq!(shown(run(&holds)), "true", "{holds}");
    }
    for broken in [
        "assumenotnull(null)",
        r#"assumestringprefix("subnet-1", "vpc-")"#,
        r#"assumestringprefix("subnet-${local.later}", "vpc-")"#,
        "assumeequal(1, 2)",
        "assumeequal([], 2)",
        "assumelistlengthmin([], 1)",
        "assumelistlength([1], 2, 1)",
        "assumesetlengthmax([1, 2], 1)",
        "assumemaplengthmin({}, -1)",
    ] {
        assert!(run(broken).is_err(), "{broken}");
    }
}
