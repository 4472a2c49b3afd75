//! Where a plan departs from the objects as they are.

use std::collections::BTreeMap;

use terrane_discover::generate::decode_document;
use terrane_naming::stays;
use terrane_plan::{Action, Change};
use terrane_value::Value;

/// The arguments that a change would alter, each with its [`distance`].
pub(super) fn of(change: &Change) -> BTreeMap<&str, usize> {
    if change.action != Action::Update && !change.action.replaces() {
        return BTreeMap::new();
    }
    let (found, planned) = (change.before.unmarked(), change.after.unmarked());
    let names = change.after.entries().into_iter().flatten().map(|(name, _)| &**name);
    let distances = names.filter_map(|name| Some((name, distance(found.attr(name)?, planned.attr(name)?))));
    distances.filter(|(_, distance)| *distance > 0).collect()
}

/// How many entries and elements differ, so that mending some of them counts for something.
pub(super) fn distance(found: &Value, planned: &Value) -> usize {
    if stays(found, planned) {
        return 0;
    }
    if let Some((found, planned)) = decode_document(found).zip(decode_document(planned)) {
        return 1 + distance(&found, &planned);
    }
    let (old, new) = (found.children(), planned.children());
    let lacking = |one: &Value, other: &Value| {
        one.entries().into_iter().flatten().filter(|(key, _)| other.attr(key).is_none()).count()
    };
    let sum = if found.entries().is_some() || planned.entries().is_some() {
        let shared =
            found.entries().into_iter().flatten().filter_map(|(key, part)| Some(distance(part, planned.attr(key)?)));
        shared.sum::<usize>() + lacking(found, planned) + lacking(planned, found)
    } else if old.len() == new.len() && !found.ty().is_set() {
        old.iter().zip(new).map(|(old, new)| distance(old, new)).sum()
    } else {
        let added = old.iter().filter(|old| !new.iter().any(|new| stays(old, new)));
        let removed = new.iter().filter(|new| !old.iter().any(|old| stays(old, new)));
        // A whole block weighs more than any change within one.
        added.chain(removed).map(Value::weight).sum()
    };
    sum.max(1)
}
