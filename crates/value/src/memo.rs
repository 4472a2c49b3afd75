//! What is worked out once for a large collection that is asked again and again, as by `contains(keys(map), key)` for
//! each of its keys.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

use rustc_hash::FxHashMap;

use crate::{Name, Type, Value};

const FEWEST_ITEMS: usize = 32;
/// An index costs about as much as this many searches without one.
const USES_BEFORE_MEMO: u8 = 8;

/// It makes no two values differ.
#[derive(Default)]
pub(crate) struct Memo {
    uses: AtomicU8,
    known: OnceLock<Box<Known>>,
}

#[derive(Default)]
struct Known {
    first_positions: OnceLock<FxHashMap<Name, usize>>,
    keys: OnceLock<Value>,
}

impl PartialEq for Memo {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Memo {}

impl Value {
    /// `None` while it is not worth keeping anything.
    fn memo(&self) -> Option<&Known> {
        let memo = &self.composite().filter(|composite| composite.items.len() >= FEWEST_ITEMS)?.memo;
        let is_worth_it = memo.known.get().is_some() || memo.uses.fetch_add(1, Ordering::Relaxed) >= USES_BEFORE_MEMO;
        is_worth_it.then(|| &**memo.known.get_or_init(Box::default))
    }

    /// The first of its children that is this string.
    pub fn position_of_text(&self, text: &str) -> Option<usize> {
        let items = self.children();
        let Some(memo) = self.memo() else { return items.iter().position(|item| item.as_str() == Some(text)) };
        let texts = items.iter().enumerate().rev().filter_map(|(at, item)| Some((item.as_name()?.clone(), at)));
        memo.first_positions.get_or_init(|| texts.collect()).get(text).copied()
    }

    /// A list of a map's keys, or a tuple of an object's, without marks. `None` for any other value.
    pub fn key_list(&self) -> Option<Value> {
        let names = match self.ty() {
            Type::Object(object) => object.names(),
            _ => self.entries()?.keys(),
        };
        let make = || {
            let strings = names.iter().cloned().map(Value::string);
            if matches!(self.ty(), Type::Map(_)) { Value::list(Type::String, strings) } else { Value::tuple(strings) }
        };
        Some(self.memo().map_or_else(make, |memo| memo.keys.get_or_init(make).clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_gives_what_a_search_does() {
        let texts = (0..100).map(|number| Value::string((number % 50).to_string()));
        let list = Value::tuple([Value::int(7)].into_iter().chain(texts).collect::<Vec<_>>());
        for _ in 0..USES_BEFORE_MEMO {
            assert_eq!((list.position_of_text("7"), list.position_of_text("50")), (Some(8), None));
        }
        assert!(list.memo().unwrap().first_positions.get().is_some());
    }

    #[test]
    fn a_large_map_comes_to_give_one_list_of_keys_to_all() {
        let map = Value::map(Type::Bool, (10..50).map(|key| (key.to_string(), Value::bool(true))));
        let lists: Vec<_> = (0..USES_BEFORE_MEMO + 2).map(|_| map.key_list().unwrap()).collect();
        let [first, .., one, other] = &lists[..] else { unreachable!() };
        assert_eq!(*first, Value::list(Type::String, (10..50).map(|key| Value::string(key.to_string()))));
        assert!(first == other && std::ptr::eq(one.children(), other.children()));
    }
}
