//! The fields in which a plan departs from the object.

use std::collections::{BTreeMap, HashSet};

use terrane_provider::{Block, Nested, Nesting};
use terrane_value::Value;

use super::survey::{elements, is_zero, join};

/// Each field that differs, and whether it differs only as a null does from a zero.
pub(super) type Differences = BTreeMap<String, bool>;

/// A value that becomes unknown is no cause of a change but its effect, and is left out.
pub(super) fn differences(block: &Block, found: &Value, planned: &Value, prefix: &str) -> Differences {
    let mut all = Differences::new();
    for name in block.names() {
        let (Some(found), Some(planned)) = (found.attr(name), planned.attr(name)) else { continue };
        if found == planned || !planned.is_known() {
            continue;
        }
        let key = join(prefix, name);
        let pairs = block.nested(name).and_then(|nested| Some((nested, pairs(nested, found, planned)?)));
        let Some((nested, pairs)) = pairs else {
            all.insert(key, is_zero(found) && is_zero(planned));
            continue;
        };
        for (key, slight) in
            pairs.into_iter().flat_map(|(found, planned)| differences(&nested.block, found, planned, &key))
        {
            *all.entry(key).or_insert(true) &= slight;
        }
    }
    all
}

/// Each block found with the one planned for it, if they are equal in number.
fn pairs<'a>(nested: &Nested, found: &'a Value, planned: &'a Value) -> Option<Vec<(&'a Value, &'a Value)>> {
    // Elements of a set have no position, so each is compared with this many others to find the nearest.
    const SEARCHED: usize = 32;
    let values = |value| elements(nested, value).into_iter().map(|(_, element)| element).collect::<Vec<_>>();
    let (found, planned) = (values(found), values(planned));
    if found.len() != planned.len() || found.is_empty() {
        return None;
    }
    if nested.nesting != Nesting::Set {
        return Some(found.into_iter().zip(planned).collect());
    }
    let kept: HashSet<_> = planned.iter().copied().collect();
    let old: HashSet<_> = found.iter().copied().collect();
    let mut new: Vec<_> = planned.into_iter().filter(|element| !old.contains(element)).rev().collect();
    let nearest = |found: &'a Value| {
        let distance = |&index: &usize| differences(&nested.block, found, new[index], "").len();
        let index = (0..new.len()).rev().take(SEARCHED).min_by_key(distance)?;
        Some((found, new.remove(index)))
    };
    found.into_iter().filter(|element| !kept.contains(element)).map(nearest).collect()
}
