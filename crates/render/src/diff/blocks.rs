//! Differences between objects that a schema describes.

use terrane_provider::{Attribute, Block, Nested, Nesting};
use terrane_value::{Name, Value};

use super::{Blocks, Diff, Pair, Shape, Verb, values};

pub(super) fn body(schema: &Block, pair: &Pair) -> Diff {
    pair.guarded(|pair| {
        let attributes: Vec<_> = schema
            .attributes
            .iter()
            .filter_map(|(name, schema)| Some((Name::from(name.as_str()), attribute(schema, pair, name)?)))
            .collect();
        let blocks: Vec<_> = schema
            .blocks
            .iter()
            .map(|(name, nested)| Blocks { name: name.as_str().into(), items: blocks(nested, &pair.entry(name)) })
            .filter(|blocks| !blocks.items.is_empty())
            .collect();
        let verb = pair.verb(|| {
            attributes.iter().any(|(_, diff)| diff.is_changed())
                || blocks.iter().flat_map(|blocks| &blocks.items).any(|(_, diff)| diff.is_changed())
        });
        pair.diff(verb, Shape::Body { attributes, blocks })
    })
}

fn attribute(schema: &Attribute, parent: &Pair, name: &str) -> Option<Diff> {
    if schema.write_only {
        return Some(parent.with(None, None).diff(parent.verb(|| false), Shape::WriteOnly));
    }
    values::attribute(parent.entry(name), &schema.ty, |pair| match &schema.nested {
        _ if schema.sensitive && !pair.shows_sensitive => pair.sensitive(false),
        Some(nested) => nested_attribute(nested, pair),
        None => values::compare(pair, Some(&schema.ty)),
    })
}

fn nested_attribute(nested: &Nested, pair: &Pair) -> Diff {
    let object = |pair: &Pair| match pair.clone().without_nulls() {
        nulls if nulls.is_empty() => values::compare(pair, None),
        objects => body(&nested.block, &objects),
    };
    match nested.nesting {
        Nesting::Single | Nesting::Group => object(pair),
        Nesting::List => pair.guarded(|pair| values::sequence(pair, Shape::Set, values::by_position(pair), object)),
        Nesting::Set => pair.guarded(|pair| values::sequence(pair, Shape::Set, values::by_content(pair), object)),
        Nesting::Map => pair.guarded(|pair| values::map(pair, object)),
    }
}

fn blocks(nested: &Nested, pair: &Pair) -> Vec<(Option<Name>, Diff)> {
    let pair = pair.clone().without_nulls();
    let is_single = matches!(nested.nesting, Nesting::Single | Nesting::Group);
    if pair.is_empty() {
        return Vec::new();
    }
    if pair.after.is_some_and(|after| !after.is_known()) {
        let old = blocks(nested, &pair.with(pair.before, None));
        let verb = if old.is_empty() { Verb::Add } else { Verb::Update };
        return [(None, pair.opaque(verb, Shape::Unknown(None)))].into_iter().chain(old).collect();
    }
    let items = match nested.nesting {
        Nesting::Single | Nesting::Group => vec![(None, pair.clone())],
        Nesting::List => values::by_position(&pair).into_iter().map(|item| (None, item)).collect(),
        Nesting::Set => values::by_content(&pair).into_iter().map(|item| (None, item)).collect(),
        Nesting::Map => pair.keys().into_iter().map(|key| (Some(key.clone()), pair.entry(key))).collect(),
    };
    let is_hidden = !is_single && pair.sides().any(Value::is_sensitive);
    let compare = |item: Pair| {
        let item = item.without_nulls();
        let mut diff = if is_hidden { item.sensitive(false) } else { body(&nested.block, &item) };
        diff.forces_replacement |= diff.is_changed() && pair.forces_replacement();
        diff
    };
    items.into_iter().map(|(label, item)| (label, compare(item))).collect()
}
