use terrane_syntax::{Diagnostic, SourceFile, parse_file, suggest};

use crate::{json, native, rendered};

#[test]
fn parsing_goes_on_after_each_mistake() {
    let text = r#"locals {
  a = [1 2]
  kept = 1
  b = 'single'
  c = "\q"
  d = {
    x = 1 +
  }
  e = "open
  kept = 2
  f = 1,
}
resource "a" "b" { x = 1 y = 2 }
output "last" {
  value = "%{ if a }"
"#;
    let (body, diagnostics) = parse_file(&native(text));
    let blocks = &body.as_native().unwrap().blocks;
    assert_eq!(blocks.iter().map(|block| &*block.kind).collect::<Vec<_>>(), ["locals", "output"]);
    assert_eq!(blocks[0].body.attributes().0.len(), 1);
    insta::assert_snapshot!(rendered(&diagnostics));
}

#[test]
fn what_is_left_open_is_named() {
    let sources = ["a {\n  b = 1\n", "a = f(1,\n", "a = <<END\ntext\n", "a = <<END \nEND\n", "/* remark\na = 1\n"];
    let texts = sources.map(|text| rendered(&parse_file(&native(text)).1));
    insta::assert_snapshot!(texts.join("\n\n"));
}

#[test]
fn json_mistakes() {
    let sources = ["{\n  \"a\": 1,\n}", "{ // remark\n}", r#"{"a": "\q"}"#, r#"{"a": 01}"#, "{} {}", "", "3"];
    let texts = sources.map(|text| rendered(&parse_file(&json(text)).1));
    insta::assert_snapshot!(texts.join("\n\n"));
}

#[test]
fn a_file_of_noise_gives_a_bounded_report() {
    let (_, diagnostics) = parse_file(&native(&"? ?\n".repeat(10_000)));
    assert_eq!(diagnostics.len(), 26);
}

#[test]
fn a_comment_does_not_hide_a_file_with_cr_endings() {
    assert!(rendered(&parse_file(&native("# remark\ra = 1\r")).1).contains("rather than CR alone"));
}

#[test]
fn other_encodings_are_named_without_quoting_the_file() {
    let error = SourceFile::from_bytes("main.tf", b"a = 1\npassword = \"caf\xe9\"".to_vec()).unwrap_err();
    let text = error.render(false);
    assert!(text.contains("main.tf:2:16") && text.contains("UTF-8") && !text.contains("password"), "{text}");
}

#[test]
fn a_diagnostic_with_every_part() {
    let file = native("\u{feff}first = 1\r\n\r\n\r\n\tnäme = \"staging\"\r\n");
    let start = file.text().find("\"staging").unwrap();
    let diagnostic = Diagnostic::error("adopting this object would destroy it")
        .at(&file.span(start..start + 9))
        .label("the object found has \"prod\"")
        .related(&file.span(3..8), "declared here")
        .address("group.app")
        .value("var.stage", "is \"staging\"")
        .detail("Nothing was changed.\nA second line.")
        .help("match the object");
    insta::assert_snapshot!(format!("{}\n\n{:#}", diagnostic.render(false), diagnostic.to_json()));

    let hidden = diagnostic.hide_source();
    assert!(!format!("{}{}", hidden.render(false), hidden.to_json()).contains("näme"));
}

#[test]
fn long_lines_spans_and_texts_fit_a_screen() {
    let file = native(&format!("a = \"{}\"\n{}", "x".repeat(100_000), "b = 1\n".repeat(1000)));
    for span in [file.whole(), file.span(50_000..50_010)] {
        let text = Diagnostic::error("wrong").at(&span).detail("y".repeat(100_000)).render(false);
        assert!(text.len() < 4000, "{} bytes", text.len());
    }
}

#[test]
fn places_that_are_far_apart_each_get_a_heading() {
    for (between, headings) in [(10, 1), (1000, 2)] {
        let file = native(&format!("first = 1\n{}last = 1\n", "\n".repeat(between)));
        let last = file.text().find("last").unwrap();
        let error = Diagnostic::error("wrong").at(&file.span(last..last + 4)).related(&file.span(0..5), "set here");
        let text = error.render(false);
        assert!(text.contains("1 | first = 1") && text.contains(&format!("{} | last = 1", between + 2)), "{text}");
        assert_eq!(text.matches(file.name()).count(), headings, "{text}");
    }
}

#[test]
fn only_a_close_spelling_is_suggested() {
    let names = ["count", "for_each", "id"];
    assert_eq!(
        ["cuont", "foreach", "Count", "colour"].map(|name| suggest(name, names)),
        [Some("count"), Some("for_each"), Some("count"), None]
    );
}
