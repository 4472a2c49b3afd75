//! Adding up the stored state and the journals that unfinished runs left, on this machine and beside the state.

use bytes::Bytes;
use terrane_syntax::Diagnostic;

use super::Storage;
use super::remote::{RemoteJournal, unless_denied};
use crate::disk::blocking;
use crate::journal::interrupted::{self, Creates};
use crate::journal::replay::Misfit;
use crate::journal::segments::{INTERRUPTED, Listing, RunRecords};
use crate::journal::{Digest, Journal};
use crate::{State, StateError};

/// A live run may store a snapshot, and delete what it covers, between our reading the one and the other.
const MOST_LOOKS: usize = 3;

/// What the store, the journals and the lists of interrupted creates add up to.
#[derive(Default)]
pub(crate) struct Found {
    pub state: State,
    /// Of the bytes in the store, if there are any.
    pub digest: Option<Digest>,
    /// The next run must store the state even if nothing changes, so that an earlier key can be given up.
    pub needs_fallback: bool,
    pub interrupted: Creates,
    pub leftovers: Vec<Leftover>,
    /// Whether any of them has added to the state.
    pub has_replayed: bool,
    /// `None` if no records could be listed.
    pub listing: Option<Listing>,
    /// Where a record is that the credentials may list but not read.
    pub unreadable: Option<String>,
}

/// The journal of a run that has not ended.
pub(crate) struct Leftover {
    pub journal: Journal,
    /// The number of edits that it added to the state.
    pub fit: Result<usize, Misfit>,
    /// All that it holds, and where, for the user's sake.
    pub bytes: Bytes,
    pub location: String,
    pub file: Option<LocalFile>,
    pub records: Option<RunRecords>,
    /// Its records are gone from beside the state, so another machine has recovered them.
    pub is_recovered_elsewhere: bool,
}

/// What the journal on this machine is to a leftover.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LocalFile {
    Source,
    /// As when a pipeline restores its data folder from a cache.
    OlderCopy,
}

#[derive(Default)]
struct Beside {
    listing: Option<Listing>,
    journals: Vec<(RemoteJournal, String)>,
    interrupted: Option<(Bytes, String)>,
    unreadable: Option<String>,
}

impl Storage {
    pub(crate) async fn find(&self) -> Result<Found, StateError> {
        let is_remote_misfit = |leftover: &Leftover| leftover.records.is_some() && leftover.fit.is_err();
        let mut found = self.look().await?;
        for _ in 1..MOST_LOOKS {
            if found.leftovers.iter().any(is_remote_misfit) {
                found = self.look().await?;
            }
        }
        Ok(found)
    }

    async fn look(&self) -> Result<Found, StateError> {
        let (stored, beside) = tokio::join!(self.store.read(), self.read_beside());
        let (stored, beside, storage) = (stored?, beside?, self.clone());
        blocking(move || storage.add_up(stored, beside)).await
    }

    async fn read_beside(&self) -> Result<Beside, StateError> {
        let (Some(records), Some(listing)) = (self.store.records(), self.list_records().await?) else {
            return Ok(Beside::default());
        };
        let mut beside = Beside::default();
        for names in &listing.runs {
            let location = records.record_location(&format!("{}.*", names.run));
            match self.read_journal(records, names).await? {
                Some(journal) => beside.journals.push((journal, location)),
                None => beside.unreadable = Some(location),
            }
        }
        if listing.has_interrupted {
            let location = records.record_location(INTERRUPTED);
            match unless_denied(records.read_record(INTERRUPTED).await, "read the list of interrupted creates")? {
                Some(bytes) => beside.interrupted = bytes.map(|bytes| (bytes, location)),
                None => beside.unreadable = Some(location),
            }
        }
        Ok(Beside { listing: Some(listing), ..beside })
    }

    fn add_up(&self, stored: Option<Bytes>, beside: Beside) -> Result<Found, StateError> {
        let Beside { listing, journals, interrupted: remote_list, unreadable } = beside;
        let digest = stored.as_deref().map(Digest::of);
        let needs_fallback = stored.as_ref().is_some_and(|bytes| self.codec.needs_fallback(bytes));
        let mut state = stored.map(|bytes| self.decode(bytes)).transpose()?.unwrap_or_default();
        let mut interrupted = interrupted::read(&*self.disk, &*self.codec, &self.journal, &state.lineage)?;
        if let Some((bytes, location)) = remote_list {
            interrupted.extend(interrupted::decode(&*self.codec, &location, bytes, &state.lineage)?);
        }
        let mut leftovers = self.pair_up(journals, listing.as_ref())?;
        let mut is_changed = false;
        for leftover in &mut leftovers {
            let journal = &leftover.journal;
            let held = journal.edits_held_by(&state, digest.as_ref());
            // Of two runs that began from one state, only one can be its continuation.
            let held = held.and_then(|held| if is_changed { Err(Misfit::Overtaken) } else { Ok(held) });
            leftover.fit = held.map(|held| journal.replay(&mut state, held));
            is_changed |= matches!(leftover.fit, Ok(1..));
            if leftover.fit.is_ok() || !leftover.is_recovered_elsewhere {
                journal.update_interrupted(&mut interrupted, leftover.fit.is_ok());
            }
        }
        let has_replayed = leftovers.iter().any(|leftover| matches!(leftover.fit, Ok(1..)));
        Ok(Found { state, digest, needs_fallback, interrupted, leftovers, has_replayed, listing, unreadable })
    }

    /// One leftover for each run, from the longer copy of its journal.
    fn pair_up(
        &self,
        journals: Vec<(RemoteJournal, String)>,
        listing: Option<&Listing>,
    ) -> Result<Vec<Leftover>, StateError> {
        let remote = journals.into_iter().map(|(RemoteJournal { names, journal, bytes }, location)| Leftover {
            records: Some(names),
            ..Leftover::new(journal, bytes, location)
        });
        let mut leftovers: Vec<_> = remote.collect();
        let Some(bytes) = self.disk.read(&self.journal).map_err(StateError::during("read the journal"))? else {
            return Ok(leftovers);
        };
        let location = self.journal.display().to_string();
        let journal = Journal::decode(&*self.codec, &location, &bytes)?;
        let run = journal.header.as_ref().filter(|_| !journal.is_damaged).and_then(|header| header.run.clone());
        let is_its_run = |names: &RunRecords| Some(&names.run) == run.as_ref();
        let mut local = Leftover {
            file: Some(LocalFile::Source),
            is_recovered_elsewhere: run.is_some()
                && listing.is_some_and(|listing| !listing.runs.iter().any(is_its_run)),
            ..Leftover::new(journal, bytes.into(), location)
        };
        match leftovers.iter_mut().find(|leftover| leftover.records.as_ref().is_some_and(is_its_run)) {
            Some(remote) if remote.journal.lines > local.journal.lines => remote.file = Some(LocalFile::OlderCopy),
            Some(remote) => {
                local.records = remote.records.take();
                *remote = local;
            }
            None => leftovers.push(local),
        }
        Ok(leftovers)
    }
}

impl Leftover {
    fn new(journal: Journal, bytes: Bytes, location: String) -> Self {
        Self { journal, fit: Ok(0), bytes, location, file: None, records: None, is_recovered_elsewhere: false }
    }
}

impl Found {
    pub fn has_file(&self) -> bool {
        self.leftovers.iter().any(|leftover| leftover.file.is_some())
    }

    pub(super) fn unreadable_warning(&self) -> Option<Diagnostic> {
        let warning = Diagnostic::warning("an unfinished run left records that these credentials may not read")
            .detail(format!("The state may lack objects that are recorded in {}.", self.unreadable.as_ref()?));
        Some(warning.help("run `terrane plan` once with credentials that reach them"))
    }
}
