//! Reading a body by a schema.

use std::collections::HashMap;

use crate::body::{Items, duplicate_attribute};
use crate::json::structure::{Blocks, name_of};
use crate::{Attribute, Block, Body, Content, Diagnostic, Diagnostics, ObjectItem, Span};

/// What may stand in a body. JSON cannot be read without it, since there a block looks like any other value.
pub trait Schema {
    fn has_attribute(&self, name: &str) -> bool;

    /// What the labels of this type of block are called, if it may stand here. Where a name is both an attribute and a
    /// block, native syntax is taken as written and JSON as the attribute.
    fn block_labels(&self, name: &str) -> Option<&[&str]>;

    /// The attributes that must be set.
    fn required(&self) -> Vec<&str>;

    /// Every attribute and block type, to suggest a spelling from. Called only after an error.
    fn names(&self) -> Vec<&str>;
}

/// A schema written out as lists.
#[derive(Clone, Copy, Debug, Default)]
pub struct BodySchema<'a> {
    pub required: &'a [&'a str],
    pub optional: &'a [&'a str],
    /// Each type of block, with the names of its labels.
    pub blocks: &'a [(&'a str, &'a [&'a str])],
}

impl Schema for BodySchema<'_> {
    fn has_attribute(&self, name: &str) -> bool {
        self.required.contains(&name) || self.optional.contains(&name)
    }

    fn block_labels(&self, name: &str) -> Option<&[&str]> {
        self.blocks.iter().find(|(kind, _)| *kind == name).map(|(_, labels)| *labels)
    }

    fn required(&self) -> Vec<&str> {
        self.required.to_vec()
    }

    fn names(&self) -> Vec<&str> {
        self.required.iter().chain(self.optional).copied().chain(self.blocks.iter().map(|(kind, _)| *kind)).collect()
    }
}

/// Admits every argument, and no block.
pub struct AnyAttribute;

impl Schema for AnyAttribute {
    fn has_attribute(&self, _: &str) -> bool {
        true
    }

    fn block_labels(&self, _: &str) -> Option<&[&str]> {
        None
    }

    fn required(&self) -> Vec<&str> {
        Vec::new()
    }

    fn names(&self) -> Vec<&str> {
        Vec::new()
    }
}

impl Body {
    /// Reads the body. Whatever the schema does not name is an error.
    pub fn content(&self, schema: &(impl Schema + ?Sized)) -> (Content, Diagnostics) {
        let (content, rest, mut diagnostics) = self.partial_content(schema);
        rest.refuse_all(schema, &mut diagnostics);
        (content, diagnostics)
    }

    /// Reads what the schema names, and returns the rest as a body.
    pub fn partial_content(&self, schema: &(impl Schema + ?Sized)) -> (Content, Body, Diagnostics) {
        let mut diagnostics = Diagnostics::new();
        let (content, rest) = self.split(schema, &mut diagnostics);
        for name in schema.required().into_iter().filter(|name| content.attribute(name).is_none()) {
            let error = Diagnostic::error(format!("the required argument `{name}` is missing"));
            diagnostics.push(error.at(self.anchor()).help(format!("add `{name} = ...`")));
        }
        (content, rest, diagnostics)
    }

    /// Reads a body that holds arguments of any name, and no block.
    pub fn attributes(&self) -> (Vec<Attribute>, Diagnostics) {
        let (content, diagnostics) = self.content(&AnyAttribute);
        (content.attributes, diagnostics)
    }

    fn split(&self, schema: &(impl Schema + ?Sized), diagnostics: &mut Diagnostics) -> (Content, Body) {
        let (content, rest) = match self.items() {
            Items::Native(all) => split_native(all, schema, diagnostics),
            Items::Json(properties) => split_json(properties, schema, diagnostics),
            Items::Overridden { base, with } => {
                let (mut content, base) = base.split(schema, diagnostics);
                let (overrides, with) = with.split(schema, diagnostics);
                content.override_with(overrides);
                (content, Items::Overridden { base, with })
            }
        };
        (content, self.with_items(rest))
    }

    fn refuse_all(&self, schema: &(impl Schema + ?Sized), diagnostics: &mut Diagnostics) {
        let refuse = |what: &str, name: &str, span: &Span| {
            let error = Diagnostic::error(format!("unsupported {what} `{name}`")).at(span);
            if schema.has_attribute(name) {
                error.help(format!("this is an argument, not a block: write `{name} = ...`"))
            } else if schema.block_labels(name).is_some() {
                error.help(format!("this is a block, not an argument: write `{name} {{`, with no `=`"))
            } else {
                error.help("remove it, or check its name against the documentation").suggest(name, schema.names())
            }
        };
        match self.items() {
            Items::Native(Content { attributes, blocks }) => {
                diagnostics.extend(attributes.iter().map(|item| refuse("argument", &item.name, &item.name_span)));
                diagnostics.extend(blocks.iter().map(|block| refuse("block", &block.kind, &block.header)));
            }
            Items::Json(properties) => {
                diagnostics.extend(properties.iter().map(|item| refuse("property", name_of(item), item.key.span())))
            }
            Items::Overridden { base, with } => {
                base.refuse_all(schema, diagnostics);
                with.refuse_all(schema, diagnostics);
            }
        }
    }
}

fn split_native(all: &Content, schema: &(impl Schema + ?Sized), diagnostics: &mut Diagnostics) -> (Content, Items) {
    let (mut content, mut rest) = (Content::default(), Content::default());
    (content.attributes, rest.attributes) =
        all.attributes.iter().cloned().partition(|item| schema.has_attribute(&item.name));
    for block in &all.blocks {
        match schema.block_labels(&block.kind) {
            None => rest.blocks.push(block.clone()),
            Some(names) if names.len() == block.labels.len() => content.blocks.push(block.clone()),
            Some(names) => diagnostics.push(wrong_labels(block, names)),
        }
    }
    (content, Items::Native(rest))
}

fn wrong_labels(block: &Block, names: &[&str]) -> Diagnostic {
    let error = match names.get(block.labels.len()) {
        Some(missing) => Diagnostic::error(format!("this `{}` block has no {missing}", block.kind)).at(&block.header),
        None => Diagnostic::error(format!("this `{}` block has too many labels", block.kind))
            .at(&block.label_spans[names.len()]),
    };
    let labels: String = names.iter().map(|name| format!(" \"{}\"", name.to_uppercase())).collect();
    error.help(format!("write `{}{labels} {{`", block.kind))
}

fn split_json(
    properties: &[ObjectItem],
    schema: &(impl Schema + ?Sized),
    diagnostics: &mut Diagnostics,
) -> (Content, Items) {
    let (mut content, mut rest) = (Content::default(), Vec::new());
    let mut seen = HashMap::new();
    for property in properties {
        let (name, name_span) = (name_of(property), property.key.span());
        if schema.has_attribute(name) {
            let attribute = Attribute { name: name.into(), name_span: name_span.clone(), expr: property.value.clone() };
            match seen.insert(name, name_span) {
                Some(earlier) => diagnostics.push(duplicate_attribute(&attribute, earlier)),
                None => content.attributes.push(attribute),
            }
        } else if let Some(label_names) = schema.block_labels(name) {
            Blocks { kind: name.into(), label_names, found: &mut content.blocks, diagnostics }
                .unfold(property, &mut Vec::new());
        } else {
            rest.push(property.clone());
        }
    }
    (content, Items::Json(rest))
}
