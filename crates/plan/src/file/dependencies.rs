//! The dependencies of changes, each written as its difference from the one before.

use std::io;
use std::sync::Arc;

use roaring::RoaringBitmap;
use terrane_address::{ConfigResource, Dependencies};

use super::interning::{Interned, Known, Written};

/// Blocks in the order of their addresses.
pub(super) type Blocks = Interned<Arc<[ConfigResource]>>;
/// The positions in [`Blocks`] that the change before had and this one lacks, or the reverse. Up to format 3 there are
/// none, and a change depends on all its blocks.
pub(super) type Toggled = Option<Vec<u32>>;

#[derive(Default)]
pub(super) struct Packer {
    /// By place in memory: one list serves a whole configuration.
    lists: Written<*const [ConfigResource]>,
    last: Arc<RoaringBitmap>,
}

impl Packer {
    pub(super) fn pack(&mut self, dependencies: &Dependencies) -> (Blocks, Toggled) {
        let last = std::mem::replace(&mut self.last, dependencies.chosen().clone());
        let toggled = if Arc::ptr_eq(&last, &self.last) { RoaringBitmap::new() } else { &*last ^ &*self.last };
        let blocks = dependencies.blocks();
        (self.lists.intern_by(Arc::as_ptr(blocks), blocks), Some(toggled.iter().collect()))
    }
}

#[derive(Default)]
pub(super) struct Unpacker {
    lists: Known<Dependencies>,
    last: Arc<RoaringBitmap>,
}

impl Unpacker {
    pub(super) fn unpack(&mut self, blocks: Blocks, toggled: Toggled) -> io::Result<Dependencies> {
        let all = self.lists.resolve(match blocks {
            Interned::New(blocks) => Interned::New(blocks.iter().cloned().collect()),
            Interned::Seen(number) => Interned::Seen(number),
        })?;
        let Some(toggled) = toggled else { return Ok(all) };
        if !toggled.is_empty() {
            self.last = Arc::new(&*self.last ^ RoaringBitmap::from_iter(toggled));
        }
        all.choose(self.last.clone()).ok_or_else(|| io::Error::other("a change depends on a block that is absent"))
    }
}
