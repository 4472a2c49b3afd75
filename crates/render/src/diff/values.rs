//! Differences between plain values.
//!
//! Where no type is declared, as in outputs and JSON documents, a map reads as an object, a set as a list, and a null
//! attribute is shown.

use std::collections::HashMap;
use std::iter::zip;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use terrane_value::{Type, Value, View};

use super::{Diff, Pair, Shape, Verb, strings};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Scalar,
    Sequence,
    Mapping,
}

fn kind(value: &Value) -> Kind {
    match value.view() {
        View::List(_) | View::Set(_) | View::Tuple(_) => Kind::Sequence,
        View::Map(_) | View::Object(_) => Kind::Mapping,
        _ => Kind::Scalar,
    }
}

pub(super) fn compare(pair: &Pair, ty: Option<&Type>) -> Diff {
    let ty = ty.filter(|ty| !ty.is_dynamic());
    let element = |pair: &Pair| compare(pair, ty.and_then(Type::element));
    pair.guarded(|pair| match (pair.before.map(kind), pair.after.map(kind), ty) {
        (Some(old), Some(new), _) if old != new => retyped(pair, |side| compare(side, ty)),
        (old, new, _) if old.or(new).is_none_or(|kind| kind == Kind::Scalar) => strings::scalar(pair),
        (.., Some(Type::Set(_))) => sequence(pair, Shape::Set, by_content(pair), element),
        (.., Some(Type::Map(_))) => map(pair, element),
        (old, new, _) if old.or(new) == Some(Kind::Sequence) => {
            sequence(pair, Shape::List, by_similarity(pair), element)
        }
        _ => object(pair, ty),
    })
}

pub(super) fn retyped(pair: &Pair, compare: impl Fn(&Pair) -> Diff) -> Diff {
    let sides = [compare(&pair.with(pair.before, None)), compare(&pair.with(None, pair.after))];
    pair.opaque(Verb::Update, Shape::Retyped(Box::new(sides)))
}

/// An attribute of a declared type, for which null means unset. Nothing if it is unset on both sides.
pub(super) fn attribute(pair: Pair, ty: &Type, compare: impl Fn(&Pair) -> Diff) -> Option<Diff> {
    let pair = pair.without_nulls();
    if pair.is_empty() {
        return None;
    }
    if pair.exact || *ty != Type::String {
        return Some(compare(&pair));
    }
    let filled = pair.clone().keeping(|side| side.as_str() != Some(""));
    Some(match (filled.is_empty(), pair.forces_replacement()) {
        (false, _) => compare(&filled),
        (true, true) => compare(&pair),
        // That a secret is empty is a secret too.
        (true, false) if pair.sides().any(Value::is_sensitive) => filled.diff(Verb::Keep, Shape::Sensitive(None)),
        (true, false) => filled.diff(Verb::Keep, Shape::Scalar { before: None, after: None }),
    })
}

fn object(pair: &Pair, ty: Option<&Type>) -> Diff {
    let entry = |name: &str| match ty.and_then(|ty| ty.attr(name)) {
        Some(ty) => attribute(pair.entry(name), ty, |pair| compare(pair, Some(ty))),
        None => Some(compare(&pair.entry(name), None)),
    };
    let entries: Vec<_> = pair.keys().into_iter().filter_map(|name| Some((name.clone(), entry(name)?))).collect();
    pair.diff(pair.verb(|| entries.iter().any(|(_, diff)| diff.is_changed())), Shape::Object(entries))
}

pub(super) fn map(pair: &Pair, element: impl Fn(&Pair) -> Diff) -> Diff {
    let entries: Vec<_> = pair.keys().into_iter().map(|key| (key.clone(), element(&pair.entry(key)))).collect();
    pair.diff(pair.verb(|| entries.iter().any(|(_, diff)| diff.is_changed())), Shape::Map(entries))
}

pub(super) fn sequence(
    pair: &Pair,
    shape: fn(Vec<Diff>) -> Shape,
    items: Vec<Pair>,
    element: impl Fn(&Pair) -> Diff,
) -> Diff {
    let items: Vec<_> = items.iter().map(element).collect();
    pair.diff(pair.verb(|| items.iter().any(Diff::is_changed)), shape(items))
}

/// Pairs elements of the same index.
pub(super) fn by_position<'a>(pair: &Pair<'a>) -> Vec<Pair<'a>> {
    let (before, after) = pair.elements();
    (0..before.len().max(after.len())).map(|index| pair.at(Some(index), Some(index))).collect()
}

/// Pairs equal elements: first the old ones in their order, then the new.
pub(super) fn by_content<'a>(pair: &Pair<'a>) -> Vec<Pair<'a>> {
    let (before, after) = pair.elements();
    let content = |element: &Value| if pair.exact { element.clone() } else { without_empty_attributes(element) };
    let mut unpaired: HashMap<_, _> = match before {
        [] => HashMap::new(),
        _ => zip(after, 0..).filter(|(new, _)| new.is_wholly_known()).map(|(new, at)| (content(new), at)).collect(),
    };
    let mut is_paired = vec![false; after.len()];
    let mut items = Vec::new();
    for (old, element) in before.iter().enumerate() {
        let new = unpaired.remove(&content(element)).inspect(|&new: &usize| is_paired[new] = true);
        items.push(pair.at(Some(old), new));
    }
    items.extend((0..after.len()).filter(|&new| !is_paired[new]).map(|new| pair.at(None, Some(new))));
    items
}

fn without_empty_attributes(value: &Value) -> Value {
    let is_object = matches!(value.view(), View::Object(_));
    value.map_children(|_, child| match child.as_str() {
        Some("") if is_object => Value::null(Type::String),
        _ => without_empty_attributes(child),
    })
}

/// Pairs the elements of lists. If the length stays, elements changed in place; if not, some came or went, and only
/// objects that take each other's place are taken for changed.
fn by_similarity<'a>(pair: &Pair<'a>) -> Vec<Pair<'a>> {
    let (before, after) = pair.elements();
    if before.len() == after.len() || before.is_empty() || after.is_empty() {
        return by_position(pair);
    }
    // Without marks, so that a value that is sensitive on one side only is not given away by its twin.
    let unmarked = |side: &[Value]| side.iter().map(Value::unmarked).collect::<Vec<_>>();
    let mut items = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &unmarked(before), &unmarked(after)) {
        let (tag, old, new) = operation.as_tag_tuple();
        let belong_together = |&(old, new): &(usize, usize)| {
            tag == DiffTag::Equal || [&before[old], &after[new]].into_iter().all(|side| kind(side) == Kind::Mapping)
        };
        let paired = zip(old.clone(), new.clone()).take_while(belong_together).count();
        items.extend(zip(old.clone(), new.clone()).take(paired).map(|(old, new)| pair.at(Some(old), Some(new))));
        items.extend(old.skip(paired).map(|old| pair.at(Some(old), None)));
        items.extend(new.skip(paired).map(|new| pair.at(None, Some(new))));
    }
    items
}
