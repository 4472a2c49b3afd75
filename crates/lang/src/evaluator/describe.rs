//! What the references of a failed expression held.

use terrane_syntax::{Diagnostic, Expr, Traversal};
use terrane_value::{Value, View};

use super::access::Access;
use crate::Scope;
use crate::print::quote_briefly;

const MAX_VALUES: usize = 6;
const MAX_TEXT_BYTES: usize = 120;

/// Adds to an error what the references of an expression hold, secrets apart.
pub fn with_values(mut error: Diagnostic, expr: &Expr, scope: &Scope) -> Diagnostic {
    for (reference, value) in expr.traversals().into_iter().filter_map(|traversal| follow(traversal, scope)) {
        let is_new = error.values.iter().all(|(shown, _)| *shown != reference);
        if is_new && error.values.len() < MAX_VALUES && reference.len() <= MAX_TEXT_BYTES {
            error = error.value(reference, statement(&value));
        }
    }
    error
}

/// The longest start of the reference that has a value.
fn follow(traversal: &Traversal, scope: &Scope) -> Option<(String, Value)> {
    let (root, level) = scope.resolve(&traversal.root)?;
    if scope.holds_secret && level.is_some() {
        return None;
    }
    let (mut value, mut span) = (root.clone(), traversal.root_span.clone());
    for step in &traversal.steps {
        let Ok(next) = (Access { explain: false }).step(&value, step) else { break };
        (value, span) = (next, span.to(&step.span));
    }
    Some((span.text().to_owned(), value))
}

fn statement(value: &Value) -> String {
    let (ty, count) = (value.ty(), value.children().len());
    let plural = if count == 1 { "" } else { "s" };
    match value.view() {
        _ if value.is_sensitive() => "is sensitive".into(),
        _ if value.is_marked() => "is ephemeral".into(),
        View::Unknown if ty.is_dynamic() => "is not known yet".into(),
        View::Unknown => format!("is not known yet, and has the type {ty}"),
        View::Null => "is null".into(),
        View::Bool(flag) => format!("is {flag}"),
        View::Number(number) => format!("is {}", number.to_general(Some(20))),
        View::String(text) => format!("is {}", quote_briefly(text)),
        View::Object(_) => format!("is an object with {count} attribute{plural}"),
        _ => format!("is a {ty} with {count} element{plural}"),
    }
}
