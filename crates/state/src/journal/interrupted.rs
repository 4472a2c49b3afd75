//! The list in which interrupted creates outlive the journal of their run.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Codec, Disk, IntentId, InterruptedCreate, PriorLookup, StateError};

const VERSION: u32 = 2;

pub(crate) type Creates = BTreeMap<IntentId, InterruptedCreate>;

#[derive(Serialize, Deserialize)]
struct File {
    terrane_interrupted: u32,
    /// Empty if there was no state yet.
    lineage: String,
    creates: Vec<InterruptedCreate>,
}

fn path_beside(journal: &Path) -> PathBuf {
    journal.with_extension("interrupted")
}

pub fn read(disk: &dyn Disk, codec: &dyn Codec, journal: &Path, lineage: &str) -> Result<Creates, StateError> {
    let path = path_beside(journal);
    let Some(bytes) = disk.read(&path).map_err(StateError::during("read the list of interrupted creates"))? else {
        return Ok(Creates::new());
    };
    decode(codec, &path.display().to_string(), bytes.into(), lineage)
}

pub fn encode(codec: &dyn Codec, lineage: &str, creates: &Creates) -> io::Result<Bytes> {
    let creates = creates.values().cloned().collect();
    let file = File { terrane_interrupted: VERSION, lineage: lineage.to_owned(), creates };
    codec.encode(serde_json::to_vec_pretty(&file)?.into())
}

pub fn decode(codec: &dyn Codec, location: &str, stored: Bytes, lineage: &str) -> Result<Creates, StateError> {
    let unusable = |reason| StateError::Journal { location: location.to_owned(), reason };
    let bytes = codec.decode(stored).map_err(|error| unusable(error.to_string()))?;
    let file = serde_json::from_slice(super::without_byte_order_mark(&bytes)).ok();
    let file = file.filter(|file: &File| (1..=VERSION).contains(&file.terrane_interrupted));
    let file = file.ok_or_else(|| unusable(format!("it is damaged, or in a later format than {VERSION}")))?;
    let mut creates: Creates = file.creates.into_iter().map(|create| (create.id, create)).collect();
    if !file.lineage.is_empty() && file.lineage != lineage {
        creates.values_mut().for_each(doubt);
    }
    Ok(creates)
}

/// Leaves a create to be warned of, but never adopted: under another state, what exists now may be somebody else's.
pub fn doubt(create: &mut InterruptedCreate) {
    create.lookup = PriorLookup::NotLooked;
}

pub fn write(
    disk: &(dyn Disk + 'static),
    codec: &dyn Codec,
    journal: &Path,
    lineage: &str,
    creates: &Creates,
) -> io::Result<()> {
    let path = path_beside(journal);
    if creates.is_empty() { disk.delete(&path) } else { disk.put(&path, &encode(codec, lineage, creates)?) }
}
