//! Expressions as a plan's `configuration` tells them: a constant value, or else what they refer to.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;
use terrane_address::{InstanceKey, Reference, Subject};
use terrane_provider::{Block, Nesting};
use terrane_syntax::{Attribute, Body, Expr, ExprKind, Name, StepKind};
use terrane_value::{Value, View};

use super::values::Known;
use super::{Fields, json_object};

#[derive(Default)]
pub(super) struct Expression {
    constant: Option<Value>,
    references: Vec<String>,
}

impl Expression {
    pub(super) fn of(expr: &Expr) -> Self {
        let mut expression = Self::default();
        expression.add_references(expr);
        let mut calls = false;
        expr.walk(&mut |part| calls |= matches!(part.kind(), ExprKind::Call(_)));
        if !calls && expr.traversals().is_empty() {
            expression.constant = terrane_lang::evaluate_constant(expr).ok();
        }
        expression
    }

    pub(super) fn is_empty(&self) -> bool {
        self.constant.is_none() && self.references.is_empty()
    }

    /// Each reference in full, and then ever shorter, down to the resource or the module call.
    fn add_references(&mut self, expr: &Expr) {
        for reference in Reference::all_in(expr).flatten() {
            let steps = (0..=reference.remaining.len()).rev();
            self.references.extend(steps.map(|steps| reference_text(&reference, steps)));
            let holder = match reference.subject {
                Subject::Resource { resource, key } if !key.is_none() => {
                    Subject::Resource { resource, key: InstanceKey::None }
                }
                Subject::ModuleCall { name, key, output: Some(_) } => Subject::ModuleCall { name, key, output: None },
                Subject::ModuleCall { name, key, output: None } if !key.is_none() => {
                    Subject::ModuleCall { name, key: InstanceKey::None, output: None }
                }
                _ => continue,
            };
            self.references.push(holder.to_string());
        }
    }

    /// For an attribute that is written as blocks.
    fn add_references_in(&mut self, body: &Body) {
        let Some(content) = body.as_native() else { return };
        content.attributes.iter().for_each(|attribute| self.add_references(&attribute.expr));
        content.blocks.iter().for_each(|block| self.add_references_in(&block.body));
    }
}

json_object!(for Expression, |expression, fields| {
    fields.some("constant_value", expression.constant.as_ref().map(Known))?;
    fields.array("references", expression.references.iter())?;
});

/// The subject of a reference, and so many of the steps into it.
pub(super) fn reference_text(reference: &Reference, steps: usize) -> String {
    let mut text = reference.subject.to_string();
    for step in &reference.remaining[..steps] {
        let _ = match &step.kind {
            StepKind::Attribute(name) => write!(text, ".{name}"),
            StepKind::Index(key) => match key.view() {
                View::Number(index) => write!(text, "[{index}]"),
                _ => write!(text, "[\"{}\"]", key.as_str().unwrap_or_default()),
            },
        };
    }
    text
}

/// The arguments and nested blocks of a body. `dynamic` blocks are left out, as Terraform leaves them out.
#[derive(Default, Serialize)]
pub(super) struct Expressions(BTreeMap<Name, Item>);

#[derive(Serialize)]
#[serde(untagged)]
enum Item {
    Argument(Expression),
    Block(Expressions),
    Blocks(Vec<Expressions>),
    Labelled(BTreeMap<Name, Expressions>),
}

impl Expressions {
    pub(super) fn of_arguments(arguments: &[Attribute]) -> Self {
        Self(arguments.iter().map(|each| (each.name.clone(), Item::Argument(Expression::of(&each.expr)))).collect())
    }

    pub(super) fn of_body(body: &Body, schema: &Block) -> Self {
        let (content, ..) = body.partial_content(schema);
        let mut all = Self::of_arguments(&content.attributes);
        for block in content.blocks.iter().filter(|block| &*block.kind != "dynamic") {
            let nested = schema.blocks.get(&*block.kind);
            let item = all.0.entry(block.kind.clone()).or_insert_with(|| match nested.map(|nested| nested.nesting) {
                None => Item::Argument(Expression::default()),
                Some(Nesting::Single | Nesting::Group) => Item::Block(Self::default()),
                Some(Nesting::List | Nesting::Set) => Item::Blocks(Vec::new()),
                Some(Nesting::Map) => Item::Labelled(BTreeMap::new()),
            });
            let inside = nested.map(|nested| Self::of_body(&block.body, &nested.block)).unwrap_or_default();
            match item {
                Item::Argument(expression) => expression.add_references_in(&block.body),
                Item::Block(only) => *only = inside,
                Item::Blocks(blocks) => blocks.push(inside),
                Item::Labelled(blocks) => blocks.extend(block.labels.first().map(|label| (label.clone(), inside))),
            }
        }
        all
    }

    pub(super) fn unless_empty(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }
}
