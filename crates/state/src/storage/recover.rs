//! Saving what unfinished runs left, and ending their journals.

use bytes::Bytes;
use terrane_syntax::Diagnostic;

use super::Storage;
use super::find::{Found, Leftover, LocalFile};
use super::remote::unless_denied;
use crate::journal::interrupted::{self, Creates};
use crate::journal::segments::{self, INTERRUPTED, Listing, SET_ASIDE};
use crate::journal::{Journal, JournalFile, Record, set_aside};
use crate::{Codec, Operation, RecordStore, State, StateError};

impl Storage {
    /// Saves what the leftovers added, and ends them. `file` is the locked journal on this machine, if there is one.
    /// Returns what the user should know.
    pub(crate) async fn recover(
        &self,
        mut file: Option<JournalFile>,
        found: &mut Found,
    ) -> Result<Vec<Diagnostic>, StateError> {
        if let Some(leftover) = found.leftovers.iter().find(|leftover| matches!(leftover.fit, Ok(1..))) {
            let (digest, bytes) = self.encode(&found.state)?;
            let saving = Record::Saving { digest: digest.clone(), edits: leftover.journal.edit_count() };
            file = self.append_to(leftover, file, saving).await?;
            self.store.write(bytes).await?;
            (found.digest, found.needs_fallback) = (Some(digest), false);
        }
        self.keep_interrupted(found.listing.as_ref(), &found.state.lineage, &found.interrupted).await?;
        let mut notices = Vec::new();
        for leftover in &found.leftovers {
            let file = file.take_if(|_| leftover.file.is_some());
            notices.extend(self.end(leftover, file, &found.state).await?);
        }
        if let Some((records, listing)) = self.store.records().zip(found.listing.as_ref()) {
            unless_denied(records.sweep(listing).await, "delete a journal")?;
            records.purge_deleted_records().await;
        }
        found.leftovers.clear();
        Ok(notices)
    }

    /// Adds a record to each copy of a journal.
    async fn append_to(
        &self,
        leftover: &Leftover,
        file: Option<JournalFile>,
        record: Record,
    ) -> Result<Option<JournalFile>, StateError> {
        if let Some((records, names)) = self.store.records().zip(leftover.records.as_ref()) {
            let bytes = segments::encode_recovery(&*self.codec, &leftover.journal, &record);
            let bytes = bytes.map_err(StateError::during("encode the journal"))?;
            unless_denied(
                records.write_record(&segments::recovery_name(&names.run), bytes).await,
                "write the journal",
            )?;
        }
        match file {
            Some(mut file) if leftover.file == Some(LocalFile::Source) => {
                let length = leftover.journal.length;
                let append = move |_: &_| file.resume(length).and_then(|()| file.append(&[record])).map(|_| Some(file));
                self.on_disk("write the journal", append).await
            }
            file => Ok(file),
        }
    }

    /// Lets the interrupted creates outlive the journal: beside the state if they can, and else on this machine.
    pub(crate) async fn keep_interrupted(
        &self,
        listing: Option<&Listing>,
        lineage: &str,
        creates: &Creates,
    ) -> Result<(), StateError> {
        const ACTION: &str = "keep the list of interrupted creates";
        let mut local = creates.clone();
        if let Some((records, listing)) = self.store.records().zip(listing) {
            if !creates.is_empty() {
                let bytes = interrupted::encode(&*self.codec, lineage, creates).map_err(StateError::during(ACTION))?;
                let written = records.probe_and_write(INTERRUPTED, bytes);
                if unless_denied(written.await, ACTION)?.is_some() {
                    local.clear();
                }
            } else if listing.has_interrupted {
                unless_denied(records.delete_record(INTERRUPTED).await, ACTION)?;
            }
        }
        let (codec, path, lineage) = (self.codec.clone(), self.journal.clone(), lineage.to_owned());
        self.on_disk(ACTION, move |disk| interrupted::write(disk, &*codec, &path, &lineage, &local)).await
    }

    /// Deletes a journal, after setting it aside if it does not fit and something would be lost with it.
    async fn end(
        &self,
        leftover: &Leftover,
        file: Option<JournalFile>,
        state: &State,
    ) -> Result<Option<Diagnostic>, StateError> {
        let strays = leftover.strays(&*self.codec, state);
        let mut kept = None;
        if let Some((records, names)) = self.store.records().zip(leftover.records.as_ref()) {
            let mut names = names.clone();
            names.recovery =
                names.recovery.or(matches!(leftover.fit, Ok(1..)).then(|| segments::recovery_name(&names.run)));
            let mut may_delete = true;
            if strays.is_some() {
                kept = set_aside_in(records, &names.run, &leftover.bytes).await?;
                may_delete = kept.is_some();
            }
            if may_delete {
                unless_denied(records.delete_journal(&names).await, "delete the journal")?;
            }
        }
        if let Some(file) = file {
            let keep = strays.is_some() && kept.is_none();
            kept = kept.or(self.end_file(file, keep).await?);
        }
        let location = kept.as_ref().unwrap_or(&leftover.location);
        Ok(match leftover.fit {
            Ok(edits) => recovery_notice(&leftover.journal, edits),
            Err(misfit) => strays.map(|strays| set_aside::warning(location, misfit, &strays)),
        })
    }

    /// Removes the journal on this machine. To `keep` it is to set it aside instead, at the place returned.
    pub(crate) async fn end_file(&self, file: JournalFile, keep: bool) -> Result<Option<String>, StateError> {
        let path = self.journal.clone();
        self.on_disk("close the journal", move |disk| {
            let _lock = file;
            match keep {
                true => set_aside::put_away(disk, &path).map(|path| Some(path.display().to_string())),
                false => disk.remove(&path).map(|()| None),
            }
        })
        .await
    }

    /// One warning for each journal set aside beside the state that holds objects which the state lacks. The others
    /// have served, and go if this run may write.
    pub(super) async fn remote_reminders(&self, found: &Found, may_write: bool) -> Result<Vec<Diagnostic>, StateError> {
        let mut warnings = Vec::new();
        let Some((records, listing)) = self.store.records().zip(found.listing.as_ref()) else { return Ok(warnings) };
        for name in &listing.set_aside {
            let location = records.record_location(name);
            let bytes = unless_denied(records.read_record(name).await, "read a journal")?.flatten();
            let Some(Ok(journal)) = bytes.map(|bytes| Journal::decode(&*self.codec, &location, &bytes)) else {
                continue;
            };
            let reminder = set_aside::reminder(&journal, &location, &found.state);
            // If it stays, the next run tries again.
            if reminder.is_none() && journal.is_whole() && may_write && records.delete_record(name).await.is_ok() {
                records.purge_deleted_records().await;
            }
            warnings.extend(reminder);
        }
        Ok(warnings)
    }
}

/// Returns its location, unless the credentials may not write it.
async fn set_aside_in(records: &dyn RecordStore, run: &str, bytes: &Bytes) -> Result<Option<String>, StateError> {
    // The same bytes get the same name, so that a second try leaves no second copy.
    let name = format!("{SET_ASIDE}{run}-{:08x}", crc32fast::hash(bytes));
    let text = format!("{}\n", String::from_utf8_lossy(bytes).trim_end()).replace('\0', "\u{fffd}");
    let written = records.probe_and_write(&name, text.into());
    Ok(unless_denied(written.await, "set the journal aside")?.map(|()| records.record_location(&name)))
}

impl Leftover {
    /// The objects that it holds and the state lacks. `None` if it fits, or nothing is lost with it.
    pub(super) fn strays(&self, codec: &dyn Codec, state: &State) -> Option<Vec<String>> {
        self.fit.err()?;
        // The journal that counts may be only a part of what is there.
        let whole = Journal::decode(codec, &self.location, &self.bytes).unwrap_or_default();
        let strays = set_aside::strays(&whole, state);
        let has_results = whole.records.iter().any(|record| matches!(record, Record::Result { .. }));
        let has_a_twin = self.records.is_some() || self.is_recovered_elsewhere;
        (self.journal.is_damaged || !strays.is_empty() || (has_results && !has_a_twin)).then_some(strays)
    }
}

/// Interrupted creates are left out: the plan deals with each.
fn recovery_notice(journal: &Journal, edits: usize) -> Option<Diagnostic> {
    let recovered = (edits > 0).then(|| format!("Changes recovered from its journal and saved: {edits}."));
    let in_flight = journal.in_flight().into_values().filter_map(|intent| {
        let verb = match intent.operation {
            Operation::Create(_) => return None,
            Operation::Update => "updated",
            Operation::Delete => "destroyed",
        };
        Some(format!("{} was being {verb}; a refresh shows how far that got.", intent.address))
    });
    let lines: Vec<_> = recovered.into_iter().chain(in_flight).collect();
    (!lines.is_empty()).then(|| Diagnostic::warning("the last run did not finish").detail(lines.join("\n")))
}
