//! Writing a repeated thing once. What is read back is shared in memory too.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::io;

use serde::{Deserialize, Serialize};

/// A thing in full where it first occurs, and after that its number among the things of its kind.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Interned<T> {
    New(T),
    Seen(usize),
}

/// The writer's memory of one kind of thing.
pub(super) struct Written<K>(HashMap<K, usize>);

/// The reader's.
pub(super) struct Known<T>(Vec<T>);

impl<K: Hash + Eq> Written<K> {
    pub(super) fn intern_by<T: Clone>(&mut self, key: K, thing: &T) -> Interned<T> {
        let number = self.0.len();
        match self.0.entry(key) {
            Entry::Occupied(seen) => Interned::Seen(*seen.get()),
            Entry::Vacant(new) => {
                new.insert(number);
                Interned::New(thing.clone())
            }
        }
    }
}

impl<T: Hash + Eq + Clone> Written<T> {
    pub(super) fn intern(&mut self, thing: &T) -> Interned<T> {
        self.intern_by(thing.clone(), thing)
    }
}

impl<T: Clone> Known<T> {
    pub(super) fn resolve(&mut self, interned: Interned<T>) -> io::Result<T> {
        match interned {
            Interned::New(thing) => {
                self.0.push(thing.clone());
                Ok(thing)
            }
            Interned::Seen(number) => {
                self.0.get(number).cloned().ok_or_else(|| io::Error::other("a record refers to one that is absent"))
            }
        }
    }
}

impl<K> Default for Written<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Default for Known<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}
