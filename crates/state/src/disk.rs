//! The seam behind which files are kept. Nothing written through it is durable until it is synced.

mod system;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

pub use system::SystemDisk;

pub trait Disk: Send + Sync {
    /// `None` if there is no such file.
    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>>;

    /// Opens a file for writing as it is. One that is missing is made, for its owner alone, along with its folders.
    fn open(&self, path: &Path) -> io::Result<Box<dyn DiskFile>>;

    fn exists(&self, path: &Path) -> io::Result<bool>;

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// A file that is missing already is no error.
    fn remove(&self, path: &Path) -> io::Result<()>;

    /// The names in the folder that holds `path`: none if that folder is missing.
    fn names_beside(&self, path: &Path) -> io::Result<Vec<OsString>>;

    /// Makes the names in the folder that holds `path` durable.
    fn sync_names_beside(&self, path: &Path) -> io::Result<()>;
}

pub trait DiskFile: Send {
    /// Takes a lock that lasts until this handle is dropped, and that keeps the peers out too.
    fn try_lock(&self) -> io::Result<bool>;

    /// Whether the path that was opened still leads to this file.
    fn is_at_its_path(&self) -> io::Result<bool>;

    fn length(&self) -> io::Result<u64>;

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;

    /// Claims room for the file to grow to `length`, where the file system can, without changing its length.
    fn reserve(&self, length: u64) -> io::Result<()>;

    fn truncate(&self, length: u64) -> io::Result<()>;

    fn sync(&self) -> io::Result<()>;
}

impl dyn Disk {
    /// Makes or replaces a file, whole and durably.
    pub(crate) fn put(&self, path: &Path, text: &[u8]) -> io::Result<()> {
        let draft = suffixed(path, ".new");
        self.open(&draft)?.overwrite(text)?;
        self.rename(&draft, path)?;
        self.sync_names_beside(path)
    }

    /// Removes a file durably, if there is one.
    pub(crate) fn delete(&self, path: &Path) -> io::Result<()> {
        if !self.exists(path)? {
            return Ok(());
        }
        self.remove(path)?;
        self.sync_names_beside(path)
    }

    /// `None` if another process holds the lock.
    pub(crate) fn open_locked(&self, path: &Path) -> io::Result<Option<Box<dyn DiskFile>>> {
        loop {
            let file = self.open(path)?;
            if !file.try_lock()? {
                return Ok(None);
            }
            // The last holder may have removed the file between our opening and our locking.
            if file.is_at_its_path()? {
                return Ok(Some(file));
            }
        }
    }
}

impl dyn DiskFile {
    /// Replaces the content with JSON text, in place and durably. The file is never shorter than a whole text, and
    /// a full disk leaves it untouched.
    pub(crate) fn overwrite(&self, text: &[u8]) -> io::Result<()> {
        let (old, new) = (self.length()?, text.len() as u64);
        self.reserve(new)?;
        if new < old {
            let mut padded = text.to_vec();
            padded.resize(old as usize, b' ');
            self.write_at(0, &padded)?;
            self.truncate(new)?;
        } else {
            self.write_at(0, text)?;
        }
        self.sync()
    }
}

/// The path with more on the end of its name.
pub(crate) fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Runs work that waits for a disk, or computes for long, off the threads of the runtime.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
