//! What is kept of each state between runs, so that one that has not changed is not read again.
//!
//! It is only a cache: whatever goes wrong with it costs time and nothing else.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use terrane_backend::StoredState;
use terrane_naming::Rules;
use terrane_ownership::estate::Holdings;

pub struct Cache {
    /// One for each estate file.
    folder: Option<PathBuf>,
    edition: String,
}

/// `None` for an object that is no state.
pub type Kept = Option<Holdings>;

fn file_name(text: &str) -> OsString {
    hex::encode(&Sha256::digest(text)[..16]).into()
}

impl Cache {
    pub fn new(base: Option<PathBuf>, estate_file: &Path, rules: &Rules) -> Self {
        let folder = base.map(|base| base.join("estates").join(file_name(&estate_file.to_string_lossy())));
        Self { folder: folder.filter(|it| std::fs::create_dir_all(it).is_ok()), edition: Holdings::edition(rules) }
    }

    /// The file of a state, and the line that it must begin with.
    fn entry(&self, state: &StoredState) -> Option<(PathBuf, String)> {
        let heading = format!("{} {}\n", self.edition, state.version.as_ref()?);
        Some((self.folder.as_ref()?.join(file_name(&state.location)), heading))
    }

    pub fn get(&self, state: &StoredState) -> Option<Kept> {
        let (path, heading) = self.entry(state)?;
        let bytes = std::fs::read(path).ok()?;
        let (body, checksum) = bytes.strip_prefix(heading.as_bytes())?.split_last_chunk()?;
        (crc32fast::hash(body).to_le_bytes() == *checksum).then(|| rmp_serde::from_slice(body).ok())?
    }

    pub fn put(&self, state: &StoredState, kept: &Kept) -> Option<()> {
        let ((path, heading), body) = (self.entry(state)?, rmp_serde::to_vec(kept).ok()?);
        // It is for its owner alone, and needs no sync: the checksum shows a file that a crash has cut short.
        let draft = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
        std::fs::write(&draft, [heading.as_bytes(), &body, &crc32fast::hash(&body).to_le_bytes()].concat()).ok()?;
        draft.persist(path).ok().map(drop)
    }

    /// Drops what was kept of states that have left the estate.
    pub fn retain<'a>(&self, locations: impl Iterator<Item = &'a str>) -> Option<()> {
        let names: HashSet<_> = locations.map(file_name).collect();
        for entry in std::fs::read_dir(self.folder.as_ref()?).ok()?.flatten() {
            if !names.contains(&entry.file_name()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
        Some(())
    }
}
