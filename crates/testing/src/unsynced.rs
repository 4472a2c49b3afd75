//! Files that outlast the process, but not always a power cut. Waiting for the disk would take most of a mocked apply.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use terrane_state::{Disk, DiskFile};

pub struct Unsynced<T>(pub T);

impl<T: Disk> Disk for Unsynced<T> {
    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        self.0.read(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(Unsynced(self.0.open(path)?)))
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        self.0.exists(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.0.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.0.remove(path)
    }

    fn names_beside(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.0.names_beside(path)
    }

    fn sync_names_beside(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }
}

impl DiskFile for Unsynced<Box<dyn DiskFile>> {
    fn try_lock(&self) -> io::Result<bool> {
        self.0.try_lock()
    }

    fn is_at_its_path(&self) -> io::Result<bool> {
        self.0.is_at_its_path()
    }

    fn length(&self) -> io::Result<u64> {
        self.0.length()
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.write_at(offset, bytes)
    }

    fn reserve(&self, length: u64) -> io::Result<()> {
        self.0.reserve(length)
    }

    fn truncate(&self, length: u64) -> io::Result<()> {
        self.0.truncate(length)
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}
