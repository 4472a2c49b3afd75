//! The resource blocks that something depends on, directly or not.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use roaring::RoaringBitmap;

use crate::ConfigResource;

/// A set of blocks, as a choice from a list that many sets share. Written out, the sets of a chain would grow with the
/// square of its length.
#[derive(Clone, Default)]
pub struct Dependencies {
    /// In order, and each once.
    blocks: Arc<[ConfigResource]>,
    chosen: Arc<RoaringBitmap>,
}

impl Dependencies {
    /// The list that this is a choice from.
    pub fn blocks(&self) -> &Arc<[ConfigResource]> {
        &self.blocks
    }

    /// Positions in [`Self::blocks`].
    pub fn chosen(&self) -> &Arc<RoaringBitmap> {
        &self.chosen
    }

    /// Another choice from the same list. `None` if a position is past its end.
    pub fn choose(&self, chosen: Arc<RoaringBitmap>) -> Option<Self> {
        let fits = chosen.max().is_none_or(|last| (last as usize) < self.blocks.len());
        fits.then(|| Self { blocks: self.blocks.clone(), chosen })
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = &ConfigResource> {
        self.chosen.iter().map(|position| &self.blocks[position as usize])
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }

    pub fn contains(&self, block: &ConfigResource) -> bool {
        self.blocks.binary_search(block).is_ok_and(|position| self.chosen.contains(position as u32))
    }

    /// Shares this one's memory where `other` adds nothing.
    pub fn union(&self, other: &Self) -> Self {
        if self == other || other.iter().all(|block| self.contains(block)) {
            return self.clone();
        }
        self.iter().chain(other.iter()).cloned().collect()
    }
}

impl FromIterator<ConfigResource> for Dependencies {
    fn from_iter<Blocks: IntoIterator<Item = ConfigResource>>(blocks: Blocks) -> Self {
        let (mut blocks, mut chosen) = (Vec::from_iter(blocks), RoaringBitmap::new());
        blocks.sort();
        blocks.dedup();
        chosen.insert_range(0..blocks.len() as u32);
        Self { blocks: blocks.into(), chosen: chosen.into() }
    }
}

impl PartialEq for Dependencies {
    fn eq(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.blocks, &other.blocks) {
            return Arc::ptr_eq(&self.chosen, &other.chosen) || self.chosen == other.chosen;
        }
        self.iter().eq(other.iter())
    }
}

impl Eq for Dependencies {}

impl Hash for Dependencies {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.iter().for_each(|block| block.hash(hasher));
    }
}

impl fmt::Debug for Dependencies {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}
