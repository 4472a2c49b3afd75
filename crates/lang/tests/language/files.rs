use terrane_lang::{Functions, Mode, evaluate};
use terrane_syntax::Diagnostics;
use terrane_value::Value;

use crate::{parse, scope_with, shown};

fn run_among(files: &[(&str, &[u8])], source: &str) -> Result<Value, Diagnostics> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    evaluate(&parse(source), &scope_with(Functions::new(folder.path(), Mode::Plan)))
}

#[test]
fn a_file_keeps_its_bytes() {
    let files: &[(_, &[u8])] = &[("text", b"\xef\xbb\xbfa\r\n"), ("binary", b"\xff")];
    assert_eq!(run_among(files, r#"file("text")"#).unwrap(), Value::string("\u{feff}a\r\n"));
    let calls = r#"[filebase64("binary"), filemd5("text") == md5(file("text")), fileexists("none")]"#;
    assert_eq!(shown(run_among(files, calls)), r#"[ "/w==", true, false, ]"#);
    assert_eq!(
        run_among(files, r#"file("binary")"#).unwrap_err()[0].label.as_deref(),
        Some("the file is not UTF-8 text")
    );
}

#[test]
fn patterns_find_files_but_not_folders() {
    let files = ["d/.a.txt", "d/b.md", "d/e/c.txt", "d/!"].map(|name| (name, &b""[..]));
    let found = |arguments| shown(run_among(&files, &format!("join(\" \", fileset({arguments}))")));
    assert_eq!(found(r#""d", "*""#), r#""! .a.txt b.md""#);
    assert_eq!(found(r#"".", "d/**/*.txt""#), r#""d/.a.txt d/e/c.txt""#);
    assert_eq!(found(r#""d/e", "../*.{md,txt}""#), r#""../.a.txt ../b.md""#);
    assert_eq!(found(r#""d", "[!b]*""#), r#""! b.md""#);
    assert_eq!(found(r#""none", "**""#), r#""""#);
}

#[test]
fn a_template_sees_only_its_variables_and_its_errors_have_their_place() {
    let files: &[(_, &[u8])] =
        &[("good", b"%{ for x in xs }${upper(x)}%{ endfor }"), ("bad", b"\n${a.b}"), ("leak", b"${local}")];
    assert_eq!(shown(run_among(files, r#"templatefile("good", { xs = ["a", "b"] })"#)), r#""AB""#);
    assert!(run_among(files, r#"templatefile("leak", {})"#).unwrap_err()[0].detail.contains("`local`"));
    assert!(
        run_among(files, r#"templatefile("bad", { a = local.secret })"#).unwrap_err()[0].detail.starts_with("bad:2:4")
    );
}

#[test]
fn a_template_that_renders_itself_is_stopped_at_the_call() {
    let files: &[(_, &[u8])] = &[("loop", br#"${try(templatefile("loop", {}), "")}${templatefile("loop", {})}"#)];
    let errors = run_among(files, r#"templatefile("loop", {})"#).unwrap_err();
    assert_eq!((errors.len(), errors[0].span.as_ref().unwrap().file().name()), (1, "test.tf"));
    assert!(errors[0].detail.contains("levels deep"));
}
