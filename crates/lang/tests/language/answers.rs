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
