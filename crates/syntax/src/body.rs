//! Bodies of arguments and blocks, behind one interface whatever their syntax.

use std::collections::HashSet;
use std::sync::Arc;

use crate::{Diagnostic, Expr, Name, ObjectItem, Span};

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub name_span: Span,
    pub expr: Expr,
}

impl Attribute {
    /// From the name to the end of the value.
    pub fn span(&self) -> Span {
        self.name_span.to(self.expr.span())
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The block's type: `resource`, `ingress`.
    pub kind: Name,
    pub labels: Vec<Name>,
    pub label_spans: Vec<Span>,
    /// The type and the labels: where to point for an error about the block as a whole.
    pub header: Span,
    pub body: Body,
}

impl Block {
    /// From the header to the closing brace.
    pub fn span(&self) -> Span {
        self.header.to(self.body.span())
    }
}

/// A body as a schema reads it, in source order. Each block has the number of labels that the schema gave.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

impl Content {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| &*attribute.name == name)
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.expr)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| &*block.kind == kind)
    }

    /// An attribute replaces its namesake, and blocks replace all of their type.
    pub(crate) fn override_with(&mut self, other: Content) {
        fn generated_kind(block: &Block) -> &Name {
            block.labels.first().filter(|_| &*block.kind == "dynamic").unwrap_or(&block.kind)
        }
        let names = other.attributes.iter().map(|attribute| &attribute.name);
        let replaced: HashSet<&Name> = names.chain(other.blocks.iter().map(generated_kind)).collect();
        self.attributes.retain(|attribute| !replaced.contains(&attribute.name));
        self.blocks.retain(|block| !replaced.contains(generated_kind(block)));
        self.attributes.extend(other.attributes);
        self.blocks.extend(other.blocks);
    }
}

/// The inside of a file or a block. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Body(Arc<Node>);

#[derive(Debug)]
struct Node {
    items: Items,
    span: Span,
    /// Where to point when something is missing.
    anchor: Span,
}

#[derive(Debug)]
pub(crate) enum Items {
    Native(Content),
    Json(Vec<ObjectItem>),
    Overridden { base: Body, with: Body },
}

impl Body {
    pub(crate) fn from_items(items: Items, span: Span, anchor: Span) -> Self {
        Self(Arc::new(Node { items, span, anchor }))
    }

    /// A body made by the program rather than parsed.
    pub fn new(content: Content, span: Span) -> Self {
        Self::from_items(Items::Native(content), span.clone(), span)
    }

    pub fn empty(span: Span) -> Self {
        Self::new(Content::default(), span)
    }

    /// This body as an override file changes it: an argument replaces its namesake, and nested blocks replace all of
    /// their type, written out or `dynamic`.
    pub fn overridden_by(&self, other: &Body) -> Body {
        self.with_items(Items::Overridden { base: self.clone(), with: other.clone() })
    }

    pub(crate) fn items(&self) -> &Items {
        &self.0.items
    }

    pub(crate) fn with_items(&self, items: Items) -> Body {
        Self::from_items(items, self.0.span.clone(), self.0.anchor.clone())
    }

    /// The braces and all between them, or the whole file.
    pub fn span(&self) -> &Span {
        &self.0.span
    }

    /// Where to point when something is missing from the body: the header of its block.
    pub fn anchor(&self) -> &Span {
        &self.0.anchor
    }

    /// The items as written, if the body is of native syntax and not overridden.
    pub fn as_native(&self) -> Option<&Content> {
        match &self.0.items {
            Items::Native(content) => Some(content),
            _ => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        match &self.0.items {
            Items::Native(content) => content.attributes.is_empty() && content.blocks.is_empty(),
            Items::Json(properties) => properties.is_empty(),
            Items::Overridden { base, with } => base.is_empty() && with.is_empty(),
        }
    }
}

pub(crate) fn duplicate_attribute(attribute: &Attribute, earlier: &Span) -> Diagnostic {
    Diagnostic::error(format!("the argument `{}` is set twice", attribute.name))
        .at(&attribute.name_span)
        .related(earlier, "first set here")
        .help("remove one of the two")
}
