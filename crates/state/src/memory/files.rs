//! The files of a machine in memory. They all lie in one folder.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Content, MemoryDisk};
use crate::{Disk, DiskFile};

struct MemoryFile {
    disk: MemoryDisk,
    path: PathBuf,
    index: usize,
    holds_lock: AtomicBool,
}

impl Disk for MemoryDisk {
    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let machine = self.0.lock();
        Ok(machine.names.get(path).map(|index| machine.files[*index].bytes.clone()))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        let machine = &mut *self.0.lock();
        if !machine.names.contains_key(path) {
            machine.step()?;
            machine.names.insert(path.to_owned(), machine.files.len());
            machine.files.push(Content::default());
        }
        let (disk, index) = (self.clone(), machine.names[path]);
        Ok(Box::new(MemoryFile { disk, path: path.to_owned(), index, holds_lock: AtomicBool::new(false) }))
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        Ok(self.0.lock().names.contains_key(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.step()?;
        let index = machine.names.remove(from).ok_or(ErrorKind::NotFound)?;
        machine.names.insert(to.to_owned(), index);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.step()?;
        machine.names.remove(path);
        Ok(())
    }

    fn names_beside(&self, _path: &Path) -> io::Result<Vec<OsString>> {
        Ok(self.0.lock().names.keys().map(|path| path.clone().into()).collect())
    }

    fn sync_names_beside(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.step()?;
        if machine.syncs(path) {
            machine.synced_names = machine.names.clone();
        }
        Ok(())
    }
}

impl DiskFile for MemoryFile {
    fn try_lock(&self) -> io::Result<bool> {
        let is_free = self.disk.0.lock().locked.insert(self.index);
        self.holds_lock.fetch_or(is_free, Ordering::Relaxed);
        Ok(is_free)
    }

    fn is_at_its_path(&self) -> io::Result<bool> {
        Ok(self.disk.0.lock().names.get(&self.path) == Some(&self.index))
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.disk.0.lock().files[self.index].bytes.len() as u64)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut machine = self.disk.0.lock();
        machine.step()?;
        let range = offset as usize..offset as usize + bytes.len();
        machine.make_room(self.index, range.end as u64)?;
        machine.bytes_written += bytes.len() as u64;
        let content = &mut machine.files[self.index].bytes;
        content.resize(content.len().max(range.end), 0);
        content[range].copy_from_slice(bytes);
        Ok(())
    }

    fn reserve(&self, length: u64) -> io::Result<()> {
        self.disk.0.lock().make_room(self.index, length)
    }

    fn truncate(&self, length: u64) -> io::Result<()> {
        let mut machine = self.disk.0.lock();
        machine.step()?;
        let content = &mut machine.files[self.index];
        content.bytes.resize(length as usize, 0);
        content.reserved = 0;
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut machine = self.disk.0.lock();
        machine.step()?;
        if machine.syncs(&self.path) {
            let content = &mut machine.files[self.index];
            content.synced.clone_from(&content.bytes);
        }
        Ok(())
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        if *self.holds_lock.get_mut() {
            self.disk.0.lock().locked.remove(&self.index);
        }
    }
}
