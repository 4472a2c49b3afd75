//! Finding a string in a long list that is searched again and again, as by `contains` inside a `for`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

use rustc_hash::FxHashMap;

use crate::{Name, Value};

const SHORTEST_INDEXED: usize = 32;
/// An index costs about as much as this many searches without one.
const SEARCHES_BEFORE_INDEX: u8 = 8;

/// A cache, which makes no two values differ.
#[derive(Default)]
pub(crate) struct Positions {
    searches: AtomicU8,
    first: OnceLock<Box<FxHashMap<Name, usize>>>,
}

impl PartialEq for Positions {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Positions {}

impl Value {
    /// The first of its children that is this string.
    pub fn position_of_text(&self, text: &str) -> Option<usize> {
        let (items, positions) = (self.children(), &self.composite()?.positions);
        let is_early = || positions.searches.fetch_add(1, Ordering::Relaxed) < SEARCHES_BEFORE_INDEX;
        if positions.first.get().is_none() && (items.len() < SHORTEST_INDEXED || is_early()) {
            return items.iter().position(|item| item.as_str() == Some(text));
        }
        let texts = items.iter().enumerate().rev().filter_map(|(at, item)| Some((item.as_name()?.clone(), at)));
        positions.first.get_or_init(|| Box::new(texts.collect())).get(text).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_gives_what_a_search_does() {
        let texts = (0..100).map(|number| Value::string((number % 50).to_string()));
        let list = Value::tuple([Value::int(7)].into_iter().chain(texts).collect::<Vec<_>>());
        for _ in 0..SEARCHES_BEFORE_INDEX {
            assert_eq!((list.position_of_text("7"), list.position_of_text("50")), (Some(8), None));
        }
        assert!(list.composite().unwrap().positions.first.get().is_some());
    }
}
