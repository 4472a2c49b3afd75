//! The operating system's files.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use fs_err::os::unix::fs::{FileExt, OpenOptionsExt};
use fs_err::{File, OpenOptions};

use super::{Disk, DiskFile};

pub struct SystemDisk;

impl Disk for SystemDisk {
    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        unless_missing(fs_err::read(path))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !or_here(folder).exists()).collect();
        fs_err::create_dir_all(folder_of(path))?;
        missing.into_iter().try_for_each(|folder| self.sync_names_beside(folder))?;
        Ok(Box::new(OpenOptions::new().read(true).write(true).create(true).mode(0o600).open(path)?))
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        Ok(unless_missing(fs_err::metadata(path))?.is_some())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs_err::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        unless_missing(fs_err::remove_file(path)).map(drop)
    }

    fn names_beside(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let entries = unless_missing(fs_err::read_dir(folder_of(path)))?;
        entries.into_iter().flatten().map(|entry| Ok(entry?.file_name())).collect()
    }

    fn sync_names_beside(&self, path: &Path) -> io::Result<()> {
        unless_unsupported(File::open(folder_of(path))?.sync_all())
    }
}

impl DiskFile for File {
    /// A lock of the open file description: it excludes the peers' `fcntl` locks, which `flock` does not, and unlike
    /// theirs it survives our closing another descriptor of the file.
    fn try_lock(&self) -> io::Result<bool> {
        // SAFETY: `flock` is plain data, and all zeros mean the whole file.
        let mut request: libc::flock = unsafe { std::mem::zeroed() };
        request.l_type = libc::F_WRLCK as _;
        // SAFETY: the descriptor is open, and `request` outlives the call.
        if unsafe { libc::fcntl(self.as_raw_fd(), libc::F_OFD_SETLK, &request) } == 0 {
            return Ok(true);
        }
        match io::Error::last_os_error() {
            error if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
            error => Err(naming(self, error)),
        }
    }

    fn is_at_its_path(&self) -> io::Result<bool> {
        let open = self.metadata()?;
        let named = unless_missing(fs_err::metadata(self.path()))?;
        Ok(named.is_some_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino())))
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.write_all_at(bytes, offset)
    }

    #[cfg(target_os = "linux")]
    fn reserve(&self, length: u64) -> io::Result<()> {
        use rustix::fs::{FallocateFlags, fallocate};
        match fallocate(self.file(), FallocateFlags::KEEP_SIZE, 0, length).map_err(io::Error::from) {
            Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                Err(naming(self, error))
            }
            // Not every file system can reserve. If this one is broken, the write that follows says so.
            _ => Ok(()),
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn reserve(&self, _length: u64) -> io::Result<()> {
        Ok(())
    }

    fn truncate(&self, length: u64) -> io::Result<()> {
        self.set_len(length)
    }

    fn sync(&self) -> io::Result<()> {
        unless_unsupported(self.sync_data())
    }
}

fn folder_of(path: &Path) -> &Path {
    or_here(path.parent().unwrap_or(path))
}

fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

fn naming(file: &File, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", file.path().display()))
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Devices, and the folders of some network file systems, have nothing to sync and say so.
fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    match synced {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        synced => synced,
    }
}
