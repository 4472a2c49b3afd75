//! References: a name and the static steps after it.

use terrane_value::Value;

use crate::{Expr, ExprKind, Name, Span};

#[derive(Clone, Debug)]
pub struct Traversal {
    pub root: Name,
    pub root_span: Span,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StepKind {
    Attribute(Name),
    /// `[0]`, `["key"]`, or the older `.0`.
    Index(Value),
}

impl Traversal {
    pub fn span(&self) -> Span {
        self.steps.last().map_or_else(|| self.root_span.clone(), |last| self.root_span.to(&last.span))
    }
}

impl Step {
    pub fn as_attribute(&self) -> Option<&Name> {
        match &self.kind {
            StepKind::Attribute(name) => Some(name),
            StepKind::Index(_) => None,
        }
    }
}

impl Expr {
    /// The references to variables that the expression does not bind itself, in source order.
    pub fn traversals(&self) -> Vec<&Traversal> {
        let mut found = Vec::new();
        self.free_traversals(&mut Vec::new(), &mut found);
        found
    }

    fn free_traversals<'a>(&'a self, bound: &mut Vec<&'a Name>, found: &mut Vec<&'a Traversal>) {
        match self.kind() {
            ExprKind::Traversal(traversal) if !bound.contains(&&traversal.root) => found.push(traversal),
            // Its second argument is a type, in which `string` and the like refer to nothing.
            ExprKind::Call(call) if matches!(&*call.name, "convert" | "core::convert") => {
                call.arguments.iter().take(1).for_each(|value| value.free_traversals(bound, found))
            }
            ExprKind::For(each) => {
                each.collection.free_traversals(bound, found);
                let outer = bound.len();
                bound.extend(each.key_variable.iter().chain([&each.value_variable]));
                each.inner().for_each(|inner| inner.free_traversals(bound, found));
                bound.truncate(outer);
            }
            _ => self.for_each_child(|child| child.free_traversals(bound, found)),
        }
    }

    /// Calls `visit` on this expression and on every one inside it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(|child| child.walk(visit));
    }
}
