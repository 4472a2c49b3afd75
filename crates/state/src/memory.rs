//! A machine in memory, mostly for tests: a disk that loses what was not synced, and a remote store beside it.

mod files;
mod remote;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use self::remote::Remote;
pub use self::remote::{RecordCall, RemoteContent};
use crate::{LocalPaths, State, StateWriter, Storage};

/// Where [`MemoryDisk::storage`] keeps the state.
pub const STATE_PATH: &str = "terraform.tfstate";

/// A writer on a new disk that holds `state`.
pub async fn writer(state: &State) -> StateWriter {
    let disk = MemoryDisk::new();
    disk.put(STATE_PATH, state.encode());
    disk.storage().open(None).await.expect("an encoded state can be read").0
}

impl Storage {
    /// Saves snapshots, and retries them, at another pace than every few seconds.
    pub fn saving_every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }
}

/// Its clones share one disk.
#[derive(Clone, Default)]
pub struct MemoryDisk(Arc<Mutex<Machine>>);

/// What a crash does to writes that were not synced.
#[derive(Clone, Copy, Debug)]
pub enum Loss {
    /// Only the process died.
    Nothing,
    Everything,
    /// Each sector, length and name is the old or the new one, as the seed has it.
    Some(u64),
    /// The disk is gone, as that of a pipeline's runner. Only the remote store is left.
    Disk,
}

#[derive(Default)]
struct Machine {
    files: Vec<Content>,
    names: BTreeMap<PathBuf, usize>,
    synced_names: BTreeMap<PathBuf, usize>,
    locked: HashSet<usize>,
    remote: Arc<Mutex<RemoteContent>>,
    steps: u64,
    crash_step: Option<u64>,
    capacity: Option<u64>,
    bytes_written: u64,
    unsynced_suffix: Option<String>,
}

#[derive(Clone, Default)]
struct Content {
    bytes: Vec<u8>,
    synced: Vec<u8>,
    reserved: u64,
}

impl Machine {
    fn has_crashed(&self) -> bool {
        self.crash_step.is_some_and(|step| self.steps > step)
    }

    /// Counts a change to the disk or the store, and fails if the machine is down by then.
    fn step(&mut self) -> io::Result<()> {
        self.steps += u64::from(!self.has_crashed());
        if self.has_crashed() { Err(io::Error::other("the machine has crashed")) } else { Ok(()) }
    }

    fn make_room(&mut self, file: usize, length: u64) -> io::Result<()> {
        let size = |content: &Content| content.reserved.max(content.bytes.len() as u64);
        let used: u64 = self.names.values().map(|index| size(&self.files[*index])).sum();
        let more = length.saturating_sub(size(&self.files[file]));
        if more > 0 && self.capacity.is_some_and(|capacity| used + more > capacity) {
            return Err(io::Error::new(ErrorKind::StorageFull, "no space left on device"));
        }
        self.files[file].reserved = self.files[file].reserved.max(length);
        Ok(())
    }

    fn syncs(&self, path: &Path) -> bool {
        self.unsynced_suffix.as_ref().is_none_or(|suffix| !path.to_string_lossy().ends_with(suffix))
    }
}

impl MemoryDisk {
    pub fn new() -> Self {
        Self::default()
    }

    /// A local state on this disk.
    pub fn storage(&self) -> Storage {
        Storage::local(Arc::new(self.clone()), LocalPaths::new(STATE_PATH.into()))
    }

    /// A state in the remote store, with its journal on this disk.
    pub fn remote_storage(&self) -> Storage {
        Storage::remote(Arc::new(Remote(self.clone())), "memory", Arc::new(self.clone()), Path::new(""))
    }

    /// Writes a file durably, as another program would.
    pub fn put(&self, path: impl Into<PathBuf>, bytes: Vec<u8>) {
        let machine = &mut *self.0.lock();
        let (path, index) = (path.into(), machine.files.len());
        machine.files.push(Content { synced: bytes.clone(), bytes, reserved: 0 });
        machine.names.insert(path.clone(), index);
        machine.synced_names.insert(path, index);
    }

    /// Lets this many more writes and syncs succeed. Every later one fails.
    pub fn crash_after(&self, steps: u64) {
        let mut machine = self.0.lock();
        machine.crash_step = Some(machine.steps + steps);
    }

    pub fn has_crashed(&self) -> bool {
        self.0.lock().has_crashed()
    }

    /// The machine as it comes up again. Handles on this one never reach it.
    pub fn restart(&self, loss: Loss) -> Self {
        let old = self.0.lock();
        let mut draws = 0_u64;
        let mut keeps = || match loss {
            Loss::Nothing => true,
            Loss::Everything | Loss::Disk => false,
            Loss::Some(seed) => {
                draws += 1;
                crc32fast::hash(format!("{seed} {draws}").as_bytes()) % 7 < 4
            }
        };
        let mut new = Machine {
            files: old.files.clone(),
            names: old.names.clone(),
            synced_names: old.synced_names.clone(),
            remote: Arc::new(Mutex::new(old.remote.lock().clone())),
            unsynced_suffix: old.unsynced_suffix.clone(),
            ..Machine::default()
        };
        if !matches!(loss, Loss::Nothing) {
            new.files.iter_mut().for_each(|content| content.lose_power(&mut keeps));
            // File systems change names in order, so either all the changes are kept or none.
            new.names = if keeps() { new.names } else { new.synced_names };
            new.synced_names = new.names.clone();
        }
        let restarted = Self(Arc::new(Mutex::new(new)));
        if matches!(loss, Loss::Disk) { restarted.neighbour() } else { restarted }
    }

    /// Another machine, with an empty disk and the same remote store.
    pub fn neighbour(&self) -> Self {
        Self(Arc::new(Mutex::new(Machine { remote: self.0.lock().remote.clone(), ..Machine::default() })))
    }

    /// `None` for no limit.
    pub fn set_capacity(&self, bytes: Option<u64>) {
        self.0.lock().capacity = bytes;
    }

    /// Looks at the remote store, or changes it, as another program would.
    pub fn remote<T>(&self, work: impl FnOnce(&mut RemoteContent) -> T) -> T {
        let remote = self.0.lock().remote.clone();
        work(&mut remote.lock())
    }

    /// Makes syncs of files whose names end so do nothing, to show that a test would notice.
    pub fn ignore_syncs_of(&self, suffix: &str) {
        self.0.lock().unsynced_suffix = Some(suffix.to_owned());
    }

    /// To the disk and the remote store together.
    pub fn bytes_written(&self) -> u64 {
        self.0.lock().bytes_written
    }
}

impl Content {
    fn lose_power(&mut self, keeps: &mut impl FnMut() -> bool) {
        const SECTOR: usize = 512;
        let length = if keeps() { self.bytes.len() } else { self.synced.len() };
        let mut result = self.synced.clone();
        result.resize(length, 0);
        for (old, new) in result.chunks_mut(SECTOR).zip(self.bytes.chunks(SECTOR)).filter(|_| keeps()) {
            let shared = old.len().min(new.len());
            old[..shared].copy_from_slice(&new[..shared]);
        }
        (self.synced, self.bytes) = (result.clone(), result);
    }
}
