//! Reading JSON values as bodies and blocks.

use crate::body::Items;
use crate::{Block, Body, Diagnostic, Diagnostics, Expr, ExprKind, Name, ObjectItem, Span};

/// The name of a property that is a comment.
const COMMENT: &str = "//";

pub(crate) fn name_of(property: &ObjectItem) -> &str {
    property.key.as_literal_string().unwrap_or_default()
}

fn is_null(value: &Expr) -> bool {
    matches!(value.kind(), ExprKind::Literal(literal) if literal.is_null())
}

/// The properties of an object, or of each object of an array.
fn properties<'a>(value: &'a Expr, holding: &str, diagnostics: &mut Diagnostics) -> Vec<&'a ObjectItem> {
    let mut found = Vec::new();
    for object in value.as_list().unwrap_or(std::slice::from_ref(value)) {
        match object.as_map() {
            Some(items) => found.extend(items),
            None if is_null(value) => {}
            None => diagnostics.push(
                Diagnostic::error("expected a JSON object")
                    .at(object.span())
                    .detail(format!("It is to hold {holding}.")),
            ),
        }
    }
    found
}

pub(crate) fn body(value: &Expr, anchor: Span, diagnostics: &mut Diagnostics) -> Body {
    let all = properties(value, "arguments and blocks", diagnostics);
    let items = all.into_iter().filter(|property| name_of(property) != COMMENT).cloned().collect();
    Body::from_items(Items::Json(items), value.span().clone(), anchor)
}

/// Unfolds a property into blocks: each label is one more level of objects, and an array repeats what it stands for.
pub(crate) struct Blocks<'a> {
    pub kind: Name,
    pub label_names: &'a [&'a str],
    pub found: &'a mut Vec<Block>,
    pub diagnostics: &'a mut Diagnostics,
}

impl Blocks<'_> {
    pub fn unfold<'p>(&mut self, property: &'p ObjectItem, labels: &mut Vec<&'p ObjectItem>) {
        let value = &property.value;
        let Some(label_name) = self.label_names.get(labels.len()) else {
            match value.as_list() {
                Some(bodies) => bodies.iter().for_each(|body| {
                    let start = body.span().range().start;
                    self.add(body, body.span().file().span(start..start + 1), labels)
                }),
                None if is_null(value) => {}
                None => self.add(value, property.key.span().clone(), labels),
            }
            return;
        };
        let holding = format!("one property for each {label_name} of a `{}` block", self.kind);
        let errors = self.diagnostics.len();
        let labelled = properties(value, &holding, self.diagnostics);
        if labelled.is_empty() && self.diagnostics.len() == errors {
            let error = Diagnostic::error(format!("this `{}` block has no {label_name}", self.kind));
            self.diagnostics.push(error.at(value.span()).help(format!("give it {holding}, or remove it")));
        }
        for inner in labelled {
            labels.push(inner);
            self.unfold(inner, labels);
            labels.pop();
        }
    }

    fn add(&mut self, value: &Expr, header: Span, labels: &[&ObjectItem]) {
        self.found.push(Block {
            kind: self.kind.clone(),
            labels: labels.iter().map(|label| name_of(label).into()).collect(),
            label_spans: labels.iter().map(|label| label.key.span().clone()).collect(),
            body: body(value, header.clone(), self.diagnostics),
            header,
        });
    }
}
