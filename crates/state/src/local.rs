//! A state in a file, with the lock and the backup that Terraform uses.

mod recovery_copy;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;

use crate::disk::{blocking, suffixed};
use crate::{Codec, Disk, DiskFile, LockInfo, StateError, Store, Unencrypted};

#[derive(Clone, Debug)]
pub struct LocalPaths {
    /// Read until the state has been written.
    pub input: PathBuf,
    /// Locked and written.
    pub output: PathBuf,
    /// Takes what the first write replaces.
    pub backup: Option<PathBuf>,
}

impl LocalPaths {
    pub fn new(path: PathBuf) -> Self {
        Self { backup: Some(suffixed(&path, ".backup")), input: path.clone(), output: path }
    }
}

pub(crate) struct LocalStore {
    location: String,
    files: Arc<Mutex<Files>>,
}

struct Files {
    disk: Arc<dyn Disk>,
    paths: LocalPaths,
    codec: Arc<dyn Codec>,
    lock: Option<Box<dyn DiskFile>>,
    /// Whether the file is there only to be locked.
    is_placeholder: bool,
}

impl LocalStore {
    pub fn new(disk: Arc<dyn Disk>, paths: LocalPaths) -> Self {
        let location = paths.input.display().to_string();
        let files = Files { disk, paths, codec: Arc::new(Unencrypted), lock: None, is_placeholder: false };
        Self { location, files: Arc::new(Mutex::new(files)) }
    }

    async fn with_files<T: Send + 'static>(
        &self,
        action: &'static str,
        work: impl FnOnce(&mut Files) -> io::Result<T> + Send + 'static,
    ) -> Result<T, StateError> {
        let files = self.files.clone();
        blocking(move || work(&mut files.lock())).await.map_err(StateError::during(action))
    }
}

#[async_trait]
impl Store for LocalStore {
    fn location(&self) -> String {
        self.location.clone()
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn use_codec(&self, codec: &Arc<dyn Codec>) {
        self.files.lock().codec = codec.clone();
    }

    async fn read(&self) -> Result<Option<Bytes>, StateError> {
        let bytes = self.with_files("read the state", |files| files.read()).await?;
        // All three programs make an empty file in order to lock it.
        Ok((!bytes.is_empty()).then(|| bytes.into()))
    }

    async fn write(&self, bytes: Bytes) -> Result<(), StateError> {
        self.with_files("write the state", move |files| files.write(&bytes)).await
    }

    async fn lock(&self, info: &LockInfo) -> Result<bool, StateError> {
        let info = info.clone();
        let outcome = self.with_files("lock the state", move |files| files.lock(&info)).await?;
        outcome.map(|()| true).map_err(|holder| StateError::Locked {
            location: self.location(),
            holder,
            lasting: false,
        })
    }

    async fn unlock(&self, _info: &LockInfo) -> Result<(), StateError> {
        self.with_files("unlock the state", Files::unlock).await
    }

    async fn force_unlock(&self, _id: &str) -> Result<(), StateError> {
        Err(StateError::failed("unlock the state", "the lock on a local state ends with the process that holds it"))
    }
}

impl Files {
    fn read(&self) -> io::Result<Vec<u8>> {
        recovery_copy::read(&*self.disk, &self.paths.input)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Some(backup) = &self.paths.backup {
            let mut earlier = Bytes::from(self.read()?);
            // Or the first encrypted state would have its secrets lie beside it.
            if !earlier.is_empty() && self.codec.needs_fallback(&earlier) {
                earlier = self.codec.encode_state(&self.codec.decode_state(earlier).map_err(io::Error::other)?)?;
            }
            if !earlier.is_empty() {
                self.disk.open(backup)?.overwrite(&earlier)?;
            }
            self.paths.backup = None;
        }
        recovery_copy::write(&*self.disk, &self.paths.output, bytes)?;
        self.paths.input = self.paths.output.clone();
        Ok(())
    }

    /// The inner error is the other holder, if it can be told.
    fn lock(&mut self, info: &LockInfo) -> io::Result<Result<(), Option<Box<LockInfo>>>> {
        let existed = self.disk.exists(&self.paths.output)?;
        let Some(lock) = self.disk.open_locked(&self.paths.output)? else {
            return Ok(Err(self.disk.read(&self.info_path())?.and_then(|bytes| LockInfo::decode(&bytes))));
        };
        recovery_copy::repair(&*self.disk, &self.paths.output)?;
        (self.lock, self.is_placeholder) = (Some(lock), !existed);
        // Only a courtesy to whoever is kept out: a full disk must not stop a plan.
        let text = info.encode(&self.paths.output.to_string_lossy());
        let _ = self.disk.open(&self.info_path()).and_then(|file| {
            file.truncate(0)?;
            file.write_at(0, text.as_bytes())
        });
        Ok(Ok(()))
    }

    fn unlock(&mut self) -> io::Result<()> {
        let Some(lock) = self.lock.take() else { return Ok(()) };
        self.disk.remove(&self.info_path())?;
        if self.is_placeholder && lock.length()? == 0 && lock.is_at_its_path()? {
            self.disk.remove(&self.paths.output)?;
        }
        Ok(())
    }

    fn info_path(&self) -> PathBuf {
        let name = self.paths.output.file_name().unwrap_or_default().to_string_lossy();
        self.paths.output.with_file_name(format!(".{}.lock.info", name.strip_prefix('.').unwrap_or(&name)))
    }
}
