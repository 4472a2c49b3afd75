//! Differences between primitives. A string may hold several lines, or a JSON document.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use terrane_value::{Value, json};

use super::{Diff, Pair, Shape, Verb, values};

pub(super) fn scalar(pair: &Pair) -> Diff {
    let verb = pair.verb(|| pair.before != pair.after && !pair.sides().all(Value::is_null));
    let (old_document, new_document) = (pair.before.and_then(document), pair.after.and_then(document));
    let documents = old_document.iter().chain(&new_document).count();
    let has_lines = pair.sides().filter_map(Value::as_str).any(|text| text.contains('\n'));
    let shape = if documents > 0 && documents == pair.sides().count() {
        let inner = Pair { before: old_document.as_ref(), after: new_document.as_ref(), ..Pair::default() };
        Shape::Json(Box::new(values::compare(&inner, None)))
    } else if documents > 0 || (has_lines && pair.sides().any(|side| side.as_str().is_none())) {
        return values::retyped(pair, scalar);
    } else if has_lines {
        Shape::Lines(compare_lines(pair))
    } else {
        Shape::Scalar { before: pair.before.cloned(), after: pair.after.cloned() }
    };
    pair.opaque(verb, shape)
}

fn document(value: &Value) -> Option<Value> {
    json::decode_implied(value.as_str().filter(|text| text.starts_with(['{', '[']))?).ok()
}

fn lines(side: Option<&Value>) -> Vec<&str> {
    side.and_then(Value::as_str).unwrap_or_default().trim().lines().collect()
}

fn compare_lines(pair: &Pair) -> Vec<(Verb, String)> {
    fn with(verb: Verb, lines: &[&str]) -> impl Iterator<Item = (Verb, String)> {
        lines.iter().map(move |&line| (verb, line.to_owned()))
    }
    let (before, after) = (lines(pair.before), lines(pair.after));
    if pair.before.is_none() || pair.after.is_none() {
        return with(Verb::Keep, &before).chain(with(Verb::Keep, &after)).collect();
    }
    let mut compared = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &before, &after) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, old, _) => compared.extend(with(Verb::Keep, &before[old])),
            (_, old, new) => compared.extend(with(Verb::Remove, &before[old]).chain(with(Verb::Add, &after[new]))),
        }
    }
    compared
}
