//! Who holds which object.

use rustc_hash::FxHashMap;

use crate::fingerprint::Key;
use crate::{Fingerprint, Likeness};

/// Plain imports may pile up on one object, and the first of its holders are enough to judge by.
const MOST_HOLDERS: usize = 256;

pub struct Register<Holder> {
    pub(crate) entries: Vec<(Fingerprint, Holder)>,
    /// The entries under each key. An estate has a million keys, and few have a second.
    first: FxHashMap<u64, u32>,
    later: FxHashMap<u64, Vec<u32>>,
}

impl<Holder> Default for Register<Holder> {
    fn default() -> Self {
        Self { entries: Vec::new(), first: FxHashMap::default(), later: FxHashMap::default() }
    }
}

impl<Holder> Register<Holder> {
    pub fn insert(&mut self, fingerprint: Fingerprint, holder: Holder) {
        let position = self.entries.len() as u32;
        for key in fingerprint.digests.keys.iter().map(Key::packed) {
            if *self.first.entry(key).or_insert(position) != position {
                self.later.entry(key).or_default().push(position);
            }
        }
        self.entries.push((fingerprint, holder));
    }

    /// Those who hold this object or may, in the order of their insertion.
    pub fn holders(&self, fingerprint: &Fingerprint) -> Vec<(&Holder, Likeness)> {
        let found = self.positions(fingerprint, Fingerprint::likeness);
        found.into_iter().map(|(position, likeness)| (&self.entries[position].1, likeness)).collect()
    }

    pub(crate) fn positions(
        &self,
        fingerprint: &Fingerprint,
        compare: fn(&Fingerprint, &Fingerprint) -> Option<Likeness>,
    ) -> Vec<(usize, Likeness)> {
        let like =
            |&position: &u32| Some((position as usize, compare(fingerprint, &self.entries[position as usize].0)?));
        let under = |key| {
            let positions = self.first.get(&key).into_iter().chain(self.later.get(&key).into_iter().flatten());
            positions.filter_map(like).take(MOST_HOLDERS)
        };
        let mut found: Vec<_> = fingerprint.digests.keys.iter().map(Key::packed).flat_map(under).collect();
        found.sort_by_key(|(position, _)| *position);
        found.dedup();
        found
    }
}
