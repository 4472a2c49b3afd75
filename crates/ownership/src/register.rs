//! Who holds which object.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fingerprint::Key;
use crate::{Fingerprint, Likeness};

/// Plain imports may pile up on one object, and the first of its holders are enough to judge by.
const MOST_HOLDERS: usize = 256;

pub struct Register<Holder> {
    pub(crate) entries: Vec<(Fingerprint, Holder)>,
    index: FxHashMap<Key, SmallVec<[u32; 4]>>,
}

impl<Holder> Default for Register<Holder> {
    fn default() -> Self {
        Self { entries: Vec::new(), index: FxHashMap::default() }
    }
}

impl<Holder> Register<Holder> {
    pub fn insert(&mut self, fingerprint: Fingerprint, holder: Holder) {
        let position = self.entries.len() as u32;
        fingerprint.digests.keys.iter().for_each(|key| self.index.entry(*key).or_default().push(position));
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
        let under = |key| self.index.get(key).into_iter().flatten().filter_map(like).take(MOST_HOLDERS);
        let mut found: Vec<_> = fingerprint.digests.keys.iter().flat_map(under).collect();
        found.sort_by_key(|(position, _)| *position);
        found.dedup();
        found
    }
}
