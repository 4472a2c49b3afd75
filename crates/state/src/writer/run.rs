//! Starting and ending the journal of a run.

use std::sync::Arc;

use terrane_syntax::Diagnostic;

use super::commit::Queue;
use super::snapshots::Occasion;
use super::upload::Upload;
use super::{Protection, Session, StateWriter, WorkingState};
use crate::journal::{self, Header, JournalFile};
use crate::storage::unless_denied;
use crate::{RecordError, StateError};

impl StateWriter {
    /// Before writing, makes sure that the store holds exactly the state that was planned from. Only a lock and a
    /// finished journal make that certain without a look.
    pub(super) async fn catch_up(&self, session: &mut Session) -> Result<(), StateError> {
        if session.lock.is_some() && !session.has_leftover {
            return Ok(());
        }
        let storage = &self.shared.storage;
        let file = storage.lock_leftover().await?;
        let mut found = storage.find().await?;
        let is_same = {
            let ours = &self.shared.working.lock().state;
            (&ours.lineage, ours.serial) == (&found.state.lineage, found.state.serial)
                && ours.edits_to(&found.state).is_empty()
        };
        if !is_same || (file.is_none() && found.has_file()) {
            return Err(self.contested());
        }
        if !found.leftovers.is_empty() {
            storage.recover(file, &mut found).await?;
        }
        session.has_leftover = false;
        *self.shared.working.lock() = WorkingState::new(found);
        Ok(())
    }

    pub(super) async fn store_first_state(&self) -> Result<(), StateError> {
        let (storage, working) = (&self.shared.storage, &self.shared.working);
        if !storage.store.peers_need_a_state() || working.lock().digest.is_some() {
            return Ok(());
        }
        let mut state = working.lock().state.clone();
        state.lineage.clone_from(&working.lock().lineage);
        let (digest, bytes) = storage.encode(&state)?;
        storage.store.write(bytes).await?;
        let working = &mut *working.lock();
        (working.state.lineage, working.digest) = (state.lineage, Some(digest));
        Ok(())
    }

    /// Stores the state anew if only a fallback could read it, so that even an apply without changes ends a migration.
    pub(super) async fn store_without_fallback(&self) -> Result<(), StateError> {
        let (storage, working) = (&self.shared.storage, &self.shared.working);
        if !working.lock().needs_fallback {
            return Ok(());
        }
        let mut state = working.lock().state.clone();
        state.serial = working.lock().next_serial;
        let (digest, bytes) = storage.encode(&state)?;
        storage.store.write(bytes).await?;
        let working = &mut *working.lock();
        (working.state.serial, working.next_serial) = (state.serial, state.serial + 1);
        (working.digest, working.needs_fallback) = (Some(digest), false);
        Ok(())
    }

    pub(super) async fn start_journal(&self, session: &Session) -> Result<(), StateError> {
        let (shared, storage) = (&self.shared, &self.shared.storage);
        let mut header = {
            let working = &mut *shared.working.lock();
            (working.edits, working.saved_edits, working.queue, working.failure) = (0, 0, Queue::default(), None);
            (working.in_flight, working.dismissed, working.save_failure) = Default::default();
            let (lineage, serial, digest) = (working.lineage.clone(), working.state.serial, working.digest.clone());
            let locked = session.lock.is_some();
            Header { terrane_journal: journal::VERSION, lineage, serial, digest, locked, run: None, segment: None }
        };
        let (codec, path) = (storage.codec.clone(), storage.journal.clone());
        let locked = storage.on_disk("start the journal", move |disk| match JournalFile::lock(disk, codec, &path)? {
            Some(file) if file.is_empty()? => Ok(Some(file)),
            _ => Ok(None),
        });
        let mut file = locked.await?.ok_or_else(|| self.contested())?;

        let protection = match storage.store.is_remote() {
            false => Protection::LocalJournal,
            true => match Upload::start(storage, &header).await {
                Ok(upload) => {
                    header.run = Some(upload.run.clone());
                    Protection::RemoteJournal { lines: Arc::clone(&upload).serve(shared), upload }
                }
                Err(reason) => Protection::Snapshots { reason },
            },
        };
        let path = storage.journal.clone();
        let file = storage.on_disk("start the journal", move |disk| file.start(disk, &path, &header).map(|()| file));
        *shared.journal.lock() = Some(file.await?);
        *shared.protection.lock() = protection;
        Ok(())
    }

    pub(super) async fn end_run(&self, session: &mut Session) -> Result<(), StateError> {
        let Some(saver) = session.saver.take() else { return Ok(()) };
        let (shared, storage) = (&self.shared, &self.shared.storage);
        saver.stop().await;
        // Waits for the queue to drain. Its failures went to those who were waiting for them.
        let _ = shared.commit(|_| None).await;
        // On a disk that is nearly full, the state needs that room. If it stays taken, the save says so.
        let _ = shared.journal.lock().as_mut().map(JournalFile::trim);
        let saved = shared.save_persistently(Occasion::End).await;
        let file = shared.journal.lock().take().expect("a run has a journal");
        let upload = shared.upload();
        *shared.protection.lock() = Protection::LocalJournal;
        session.has_leftover = true;
        if let Err(cause) = saved {
            return Err(self.unsaved(cause).await);
        }
        match self.end_records(upload.as_deref()).await {
            Ok(()) => {}
            // The state is saved, and the journal tells the next run all that it must know.
            Err(error) if upload.is_some() => {
                let warning = Diagnostic::warning("the state is saved, but its journal was left for the next run");
                shared.warn(warning.detail(error.to_string()));
                return Ok(());
            }
            Err(error) => return Err(error),
        }
        storage.end_file(file, false).await?;
        session.has_leftover = false;
        Ok(())
    }

    /// Lets the interrupted creates outlive the run, and deletes its journal beside the state.
    async fn end_records(&self, upload: Option<&Upload>) -> Result<(), StateError> {
        let storage = &self.shared.storage;
        let (lineage, unsettled) = {
            let working = self.shared.working.lock();
            (working.state.lineage.clone(), working.unsettled.clone())
        };
        let Some(upload) = upload else {
            let listing = storage.list_records().await.unwrap_or_default();
            return storage.keep_interrupted(listing.as_ref(), &lineage, &unsettled).await;
        };
        let records = upload.records();
        let failed = |error: RecordError| StateError::failed("delete the journal beside the state", error);
        let listing = records.listing().await.map_err(failed)?;
        storage.keep_interrupted(Some(&listing), &lineage, &unsettled).await?;
        if let Some(names) = listing.runs.iter().find(|names| names.run == upload.run) {
            records.delete_journal(names).await.map_err(failed)?;
        }
        unless_denied(records.sweep(&listing).await, "delete a journal")?;
        records.purge_deleted_records().await;
        Ok(())
    }

    /// Leaves a remote state that could not be uploaded where pipelines look for it.
    async fn unsaved(&self, cause: StateError) -> StateError {
        // To push this run's state would undo the other's.
        if matches!(cause, StateError::TakenOver { .. }) {
            return cause;
        }
        let storage = self.shared.storage.clone();
        let (mut state, lost) = {
            let working = &mut *self.shared.working.lock();
            let mut state = working.state.clone();
            state.lineage = working.lineage.clone();
            (state, working.queue.take_lost())
        };
        // No higher than it must be, so that it cannot be pushed over the work of a later run.
        state.serial += 1;
        let errored = match storage.store.is_remote() {
            true => Some(storage.write_errored(&state).await.map_err(Box::new)),
            false => None,
        };
        let lost = if matches!(errored, Some(Ok(()))) { Vec::new() } else { lost };
        StateError::Unsaved { cause: cause.into(), journal: storage.journal.clone(), errored, lost }
    }

    fn contested(&self) -> StateError {
        StateError::Contested { location: self.shared.storage.store.location() }
    }
}
