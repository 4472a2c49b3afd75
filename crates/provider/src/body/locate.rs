//! From the path of an attribute to the place where it is written.

use terrane_syntax::{Body, BodySchema, Span};
use terrane_value::Step;

use super::dynamic::{Dynamic, KEYWORD, made_kind};

/// The nearest thing to the path that the body holds, and whether it is the very thing.
pub(crate) fn locate(body: &Body, path: &[Step]) -> (Option<Span>, bool) {
    let Some((Step::Attr(name), rest)) = path.split_first() else { return (None, false) };
    let (key, below) = match rest {
        [key @ (Step::Index(_) | Step::Key(_) | Step::Element(_)), below @ ..] => (Some(key), below),
        _ => (None, rest),
    };
    let labels: &[&str] = if matches!(key, Some(Step::Key(_))) { &["key"] } else { &[] };
    let schema = BodySchema { required: &[], optional: &[name], blocks: &[(name, labels), (KEYWORD, &["type"])] };
    let (content, ..) = body.partial_content(&schema);
    if let Some(expr) = content.expr(name) {
        return (Some(expr.span().clone()), rest.is_empty());
    }
    let blocks: Vec<_> = content.blocks.iter().filter(|block| made_kind(block) == name).collect();
    let written_out = blocks.iter().all(|block| block.kind == *name);
    let chosen = match key {
        _ if blocks.len() == 1 => blocks.first(),
        Some(Step::Index(index)) if written_out => blocks.get(*index),
        Some(Step::Key(key)) if written_out => blocks.iter().find(|block| block.labels.first() == Some(key)),
        _ => None,
    };
    let Some(block) = chosen else { return (blocks.first().map(|block| block.header.clone()), rest.is_empty()) };
    let dynamic = Dynamic::read(block, !labels.is_empty()).and_then(Result::ok);
    match locate(dynamic.as_ref().map_or(&block.body, |dynamic| &dynamic.content), below) {
        (None, _) => (Some(block.header.clone()), below.is_empty()),
        found => found,
    }
}
