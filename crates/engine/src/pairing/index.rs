//! Narrowing the objects that a provider is asked about, so that pairing is linear.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use terrane_value::{Name, Type, Value, convert};

/// How many objects are tried that differ from a configuration in something that it sets.
const MOST_NEAR: usize = 8;

/// One primitive value in an object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Term {
    pub argument: Name,
    /// The innermost attribute or key.
    pub key: Name,
    /// In lower case, as many providers store it.
    text: String,
}

pub fn terms(object: &Value) -> Vec<Term> {
    fn gather(argument: &Name, key: &Name, value: &Value, terms: &mut Vec<Term>) {
        if let Some(entries) = value.entries() {
            return entries.iter().for_each(|(key, part)| gather(argument, key, part, terms));
        }
        value.children().iter().for_each(|part| gather(argument, key, part, terms));
        // The old SDK does not tell a zero from nothing.
        let is_telling = value.ty().is_primitive() && !value.is_blank() && value.as_bool() != Some(false);
        let text = is_telling.then(|| Some(convert(value, &Type::String).ok()?.as_str()?.to_lowercase())).flatten();
        terms.extend(text.map(|text| Term { argument: argument.clone(), key: key.clone(), text }));
    }
    let mut terms = Vec::new();
    object.entries().into_iter().flatten().for_each(|(name, value)| gather(name, name, value, &mut terms));
    terms
}

/// The orphans of one kind and provider, by their positions among all.
#[derive(Default)]
pub struct Index {
    members: Vec<usize>,
    /// Each in ascending order.
    holders: FxHashMap<Term, Vec<usize>>,
}

impl Index {
    pub fn push(&mut self, orphan: usize, object: &Value) {
        self.members.push(orphan);
        for term in terms(object) {
            let holders = self.holders.entry(term).or_default();
            holders.extend((holders.last() != Some(&orphan)).then_some(orphan));
        }
    }

    pub fn holders(&self, term: &Term) -> &[usize] {
        self.holders.get(term).map_or(&[], Vec::as_slice)
    }

    /// All that have every term; or else the few that have the most of the rare ones.
    pub fn candidates(&self, terms: &[Term]) -> Vec<usize> {
        if self.members.len() <= MOST_NEAR {
            return self.members.clone();
        }
        let mut lists: Vec<_> = terms.iter().map(|term| self.holders(term)).collect();
        lists.sort_by_key(|holders| holders.len());
        let held = |orphan: &usize| lists.iter().filter(|holders| holders.binary_search(orphan).is_ok()).count();
        let rarest = lists.first().copied().unwrap_or(&self.members);
        let mut found: Vec<_> = rarest.iter().copied().filter(|orphan| held(orphan) == lists.len()).collect();
        if found.is_empty() {
            found.extend(lists.iter().filter(|holders| holders.len() <= MOST_NEAR).copied().flatten());
            found.sort_by_cached_key(|orphan| (Reverse(held(orphan)), *orphan));
            found.dedup();
            found.truncate(MOST_NEAR);
        }
        found
    }
}
