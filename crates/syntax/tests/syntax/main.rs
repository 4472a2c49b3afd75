mod bodies;
mod edits;
mod errors;
mod expressions;
mod formatting;
mod properties;

use std::sync::Arc;

use terrane_syntax::{Body, Diagnostics, Expr, ExprKind, SourceFile, Step, StepKind, parse_file};
use terrane_value::Value;

fn native(text: &str) -> Arc<SourceFile> {
    SourceFile::new("main.tf", text)
}

fn json(text: &str) -> Arc<SourceFile> {
    SourceFile::new("main.tf.json", text)
}

fn sound_body(file: &Arc<SourceFile>) -> Body {
    let (body, diagnostics) = parse_file(file);
    assert_eq!(diagnostics, Diagnostics::new());
    body
}

fn rendered(diagnostics: &Diagnostics) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render(false)).collect::<Vec<_>>().join("\n\n")
}

/// Runs on a stack as large as the program's.
fn with_deep_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(32 << 20).spawn(test).unwrap().join().unwrap();
}

/// The tree, with every node in parentheses and no span.
fn tree(expr: &Expr) -> String {
    let literal = |value: &Value| terrane_value::json::encode_plain(value).unwrap();
    let steps = |steps: &[Step]| -> String {
        let step = |step: &Step| match &step.kind {
            StepKind::Attribute(name) => format!(".{name}"),
            StepKind::Index(key) => format!("[{}]", literal(key)),
        };
        steps.iter().map(step).collect()
    };
    let mut parts = vec![match expr.kind() {
        ExprKind::Literal(value) => return literal(value),
        ExprKind::Traversal(traversal) => return format!("{}{}", traversal.root, steps(&traversal.steps)),
        ExprKind::BareKey(key) => return format!("'{}{}", key.root, steps(&key.steps)),
        ExprKind::SplatItem => return "_".into(),
        ExprKind::JsonString(string) => return tree(string.template().unwrap()),
        ExprKind::Relative { source, steps: after } => return format!("{}{}", tree(source), steps(after)),
        ExprKind::Index { .. } => "index".into(),
        ExprKind::Splat { .. } => "splat".into(),
        ExprKind::Call(call) => format!("{}{}", call.name, if call.expand_final { "..." } else { "" }),
        ExprKind::Unary { operator, .. } => format!("{operator:?}"),
        ExprKind::Binary { operator, .. } => format!("{operator:?}"),
        ExprKind::Conditional { .. } => "if".into(),
        ExprKind::Parentheses(_) => "group".into(),
        ExprKind::Tuple(_) => "tuple".into(),
        ExprKind::Object(_) => "object".into(),
        ExprKind::For(each) => format!("for:{}{}", each.value_variable, if each.group { "..." } else { "" }),
        ExprKind::Template(_) => "concat".into(),
        ExprKind::TemplateWrap(_) => "wrap".into(),
        ExprKind::TemplateJoin(_) => "join".into(),
    }];
    expr.for_each_child(|child| parts.push(tree(child)));
    format!("({})", parts.join(" "))
}
