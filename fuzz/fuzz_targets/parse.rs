//! No text makes a parser panic, every span can be cut from its source, and every diagnostic can be shown.

#![no_main]

use terrane_syntax::{Body, BodySchema, Diagnostics, Expr, SourceFile, parse_expression, parse_file, parse_template};

const SCHEMA: BodySchema = BodySchema { required: &["a"], optional: &["b"], blocks: &[("c", &[]), ("d", &["name"])] };

fn visit(expr: &Expr, diagnostics: &mut Diagnostics) {
    expr.walk(&mut |inner| drop((inner.span().text(), inner.span().end(), inner.as_traversal())));
    diagnostics.collect(expr.to_native());
    expr.traversals();
}

fn read(body: &Body, diagnostics: &mut Diagnostics) {
    let content = diagnostics.absorb(body.content(&SCHEMA));
    body.attributes().0.iter().for_each(|attribute| visit(&attribute.expr, diagnostics));
    body.as_native().unwrap_or(&content).blocks.iter().for_each(|block| read(&block.body, diagnostics));
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (native, json) = (SourceFile::new("main.tf", text), SourceFile::new("main.tf.json", text));
    let mut diagnostics = Diagnostics::new();
    for file in [&native, &json] {
        read(&diagnostics.absorb(parse_file(file)), &mut diagnostics);
    }
    for parsed in [parse_expression(&native), parse_template(&native)] {
        diagnostics.collect(parsed).inspect(|expr| visit(expr, &mut diagnostics));
    }
    for diagnostic in &diagnostics {
        assert!(diagnostic.span.is_some() && !diagnostic.render(false).is_empty() && diagnostic.to_json().is_object());
    }
});
