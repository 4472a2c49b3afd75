//! Formatting keeps a file sound and its values as they were, and comes to rest.

#![no_main]

use terrane_syntax::{Body, ExprKind, SourceFile, format, parse_file};

/// The names, labels, literals and references of a body, in order. Types are left out, since they are respelled.
fn leaves(body: &Body, found: &mut Vec<String>) {
    let content = body.as_native().expect("native syntax");
    for attribute in content.attributes.iter().filter(|attribute| &*attribute.name != "type") {
        found.push(attribute.name.to_string());
        attribute.expr.walk(&mut |expr| match expr.kind() {
            ExprKind::Literal(value) => found.push(format!("{value:?}")),
            ExprKind::Traversal(traversal) => found.push(format!("{} {}", traversal.root, traversal.steps.len())),
            _ => {}
        });
    }
    for block in &content.blocks {
        found.push(format!("{} {:?}", block.kind, block.labels));
        leaves(&block.body, found);
    }
}

fn meaning(text: &str) -> Vec<String> {
    let (body, diagnostics) = parse_file(&SourceFile::new("main.tf", text));
    assert!(diagnostics.is_empty(), "{diagnostics}");
    let mut found = Vec::new();
    leaves(&body, &mut found);
    found
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let tidy = |text: &str| format(&SourceFile::new("main.tf", text));
    let Ok(once) = tidy(text) else { return };
    assert_eq!(meaning(text), meaning(&once));
    // Each pass unwraps one `"${ }"`; with none left, a second pass changes nothing.
    if !once.contains("\"${") {
        assert_eq!(tidy(&once).as_ref(), Ok(&once));
    }
});
