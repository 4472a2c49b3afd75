//! A store together with its journals: reading both, and opening them for a run.

mod find;
mod recover;
mod remote;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use terrane_syntax::{Diagnostic, Diagnostics};

pub(crate) use self::find::Found;
pub(crate) use self::remote::unless_denied;
use crate::disk::{blocking, suffixed};
use crate::journal::{Digest, JournalFile, set_aside};
use crate::local::LocalStore;
use crate::{
    Codec, Disk, InterruptedCreate, LocalPaths, LockRequest, State, StateError, StateWriter, Store, Unencrypted,
};

/// Where the peers too leave a state that they could not upload.
pub(crate) const ERRORED_FILE: &str = "errored.tfstate";

const SNAPSHOT_INTERVAL: Duration = Duration::from_secs(2);

/// Where the state of one workspace is kept.
#[derive(Clone)]
pub struct Storage {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) disk: Arc<dyn Disk>,
    pub(crate) codec: Arc<dyn Codec>,
    pub(crate) journal: PathBuf,
    /// The least time between two snapshots of a run.
    pub(crate) interval: Duration,
}

/// The state with all that the journal adds to it.
pub struct Loaded {
    /// `None` if nothing was ever recorded.
    pub state: Option<State>,
    pub interrupted: Vec<InterruptedCreate>,
    pub warnings: Diagnostics,
}

impl Storage {
    pub fn local(disk: Arc<dyn Disk>, paths: LocalPaths) -> Self {
        let journal = suffixed(&paths.output, ".journal");
        Self::new(Arc::new(LocalStore::new(disk.clone(), paths)), disk, journal)
    }

    /// The journal lies in `folder`, and is named after `identity`, which must differ from store to store.
    pub fn remote(store: Arc<dyn Store>, identity: &str, disk: Arc<dyn Disk>, folder: &Path) -> Self {
        let name = uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_URL, identity.as_bytes());
        Self::new(store, disk, folder.join(format!("{name}.journal")))
    }

    fn new(store: Arc<dyn Store>, disk: Arc<dyn Disk>, journal: PathBuf) -> Self {
        Self { store, disk, codec: Arc::new(Unencrypted), journal, interval: SNAPSHOT_INTERVAL }
    }

    pub fn with_codec(self, codec: Arc<dyn Codec>) -> Self {
        self.store.use_codec(&codec);
        Self { codec, ..self }
    }

    /// The state as the peers see it, without what a journal adds.
    pub async fn read_stored(&self) -> Result<Option<State>, StateError> {
        self.store.read().await?.map(|bytes| self.decode(bytes)).transpose()
    }

    pub(crate) fn encode(&self, state: &State) -> Result<(Digest, Bytes), StateError> {
        let bytes = self.codec.encode_state(state).map_err(StateError::during("encode the state"))?;
        Ok((Digest::of(&bytes), bytes))
    }

    fn decode(&self, stored: Bytes) -> Result<State, StateError> {
        self.codec.decode_state(stored).map_err(|fault| StateError::Format { location: self.store.location(), fault })
    }

    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// Reads without a lock, and writes nothing.
    pub async fn read(&self) -> Result<Loaded, StateError> {
        let found = self.find().await?;
        let warnings = found.unreadable_warning().into_iter().chain(self.misfit_warnings(&found)).collect();
        let exists = found.digest.is_some() || !found.state.lineage.is_empty();
        Ok(Loaded {
            state: exists.then_some(found.state),
            interrupted: found.interrupted.into_values().collect(),
            warnings,
        })
    }

    /// Takes the lock, if one is asked for, and under it saves what an unfinished run left in the journal.
    pub async fn open(&self, lock: Option<LockRequest>) -> Result<(StateWriter, Diagnostics), StateError> {
        let held = match &lock {
            Some(request) => request.acquire(&*self.store).await?.then(|| request.info.clone()),
            None => None,
        };
        match self.find_for_writing(lock.is_some(), held.is_some()).await {
            Ok((found, warnings)) => Ok((StateWriter::new(self.clone(), found, held), warnings)),
            Err(error) => {
                if let Some(info) = &held {
                    // The first error is the one to mend. A lock that stays names itself to the next run.
                    let _ = self.store.unlock(info).await;
                }
                Err(error)
            }
        }
    }

    async fn find_for_writing(&self, may_write: bool, is_locked: bool) -> Result<(Found, Diagnostics), StateError> {
        // Without leave to write, even the journal is not opened: the folder may be read-only.
        let file = if may_write { self.lock_leftover().await? } else { None };
        let mut found = self.find().await?;
        let (codec, journal, state) = (self.codec.clone(), self.journal.clone(), found.state.clone());
        let reminders =
            self.on_disk("read the journal", move |disk| set_aside::reminders(disk, &*codec, &journal, &state));
        let mut warnings: Diagnostics = reminders.await?.into();
        warnings.extend(self.remote_reminders(&found, is_locked).await?.into_iter().chain(found.unreadable_warning()));
        // A journal may be that of a live run, which a mere plan must leave alone.
        let is_over = |leftover: &find::Leftover| match leftover.file {
            Some(_) => file.is_some(),
            None => is_locked && leftover.journal.header.as_ref().is_none_or(|header| header.locked),
        };
        let has_litter = is_locked && found.listing.as_ref().is_some_and(|listing| !listing.ends.is_empty());
        if !found.leftovers.iter().all(is_over) {
            warnings.extend(self.misfit_warnings(&found));
        } else if !found.leftovers.is_empty() || has_litter {
            match self.recover(file, &mut found).await {
                Ok(notices) => warnings.extend(notices),
                Err(error) => {
                    let kept = found.leftovers.first().map_or("the journal", |leftover| &leftover.location);
                    let warning = Diagnostic::warning("what an unfinished run recorded is still not saved");
                    warnings.push(warning.detail(format!("{error}\nIt stays in {kept}, and is taken into account.")));
                    warnings.extend(self.misfit_warnings(&found));
                }
            }
        }
        Ok((found, warnings))
    }

    fn misfit_warnings(&self, found: &Found) -> Vec<Diagnostic> {
        let warnings = found.leftovers.iter().filter_map(|leftover| {
            let strays = leftover.strays(&*self.codec, &found.state)?;
            Some(set_aside::warning(&leftover.location, leftover.fit.err()?, &strays))
        });
        warnings.collect()
    }

    /// The journal of an earlier run, unless there is none or that run is still alive.
    pub(crate) async fn lock_leftover(&self) -> Result<Option<JournalFile>, StateError> {
        let (codec, path) = (self.codec.clone(), self.journal.clone());
        let lock = move |disk: &(dyn Disk + 'static)| {
            if disk.exists(&path)? { JournalFile::lock(disk, codec, &path) } else { Ok(None) }
        };
        self.on_disk("open the journal", lock).await
    }

    pub(crate) async fn write_errored(&self, state: &State) -> Result<(), StateError> {
        let ((_, bytes), path) = (self.encode(state)?, Path::new(ERRORED_FILE));
        self.on_disk("write it", move |disk| {
            // One that is there already may be readable by others.
            disk.remove(path)?;
            disk.open(path)?.overwrite(&bytes)?;
            disk.sync_names_beside(path)
        })
        .await
    }

    pub(crate) async fn on_disk<T: Send + 'static>(
        &self,
        action: &'static str,
        work: impl FnOnce(&(dyn Disk + 'static)) -> io::Result<T> + Send + 'static,
    ) -> Result<T, StateError> {
        let disk = self.disk.clone();
        blocking(move || work(&*disk)).await.map_err(StateError::during(action))
    }
}
