//! Moving objects from one state to another, so that a crash leaves them in both and never in neither.

use std::io;
use std::path::PathBuf;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use terrane_address::AbsResourceInstance;

use crate::storage::unless_denied;
use crate::{State, StateError, StateWriter, Storage};

const VERSION: u32 = 1;

/// The name of the record beside a remote state, and the extension of the file beside a journal.
const NAME: &str = "handover";

/// Kept with the old state for as long as the objects may be in both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    /// Where the new state is.
    pub destination: String,
    /// The old addresses and the new.
    pub moves: Vec<(AbsResourceInstance, AbsResourceInstance)>,
}

#[derive(Serialize, Deserialize)]
struct File {
    terrane_handover: u32,
    handover: Handover,
}

impl StateWriter {
    /// The move out of this state that was cut short, if there is one.
    pub async fn handover(&self) -> Result<Option<Handover>, StateError> {
        let (storage, path) = (self.storage(), self.storage().handover_file());
        let mut stored =
            storage.on_disk("read the record of a move", move |disk| disk.read(&path)).await?.map(Bytes::from);
        if let Some(records) = storage.store.records().filter(|_| stored.is_none()) {
            stored = unless_denied(records.read_record(NAME).await, "read the record of a move")?.flatten();
        }
        let decode = |stored| {
            let file = storage.codec.decode(stored).ok().and_then(|bytes| serde_json::from_slice::<File>(&bytes).ok());
            let reason = format!("it is damaged, or in a later format than {VERSION}");
            let error = || StateError::Journal { location: self.handover_location(), reason };
            file.filter(|file| file.terrane_handover == VERSION).map(|file| file.handover).ok_or_else(error)
        };
        stored.map(decode).transpose()
    }

    /// For messages.
    pub fn handover_location(&self) -> String {
        let beside = self.storage().store.records().map(|records| records.record_location(NAME));
        beside.unwrap_or_else(|| self.storage().handover_file().display().to_string())
    }

    /// Stores `arrived` as the receiver's state, and then takes the objects out of this one. Both must be locked.
    pub async fn hand_over(&self, handover: &Handover, receiver: &Self, arrived: State) -> Result<(), StateError> {
        if !handover.moves.is_empty() {
            self.storage().record_handover(handover).await?;
            receiver.replace(arrived).await?;
            let mut rest = self.state();
            handover.moves.iter().for_each(|(from, _)| _ = rest.remove_instance(from));
            self.replace(rest).await?;
        }
        self.storage().delete_handover().await
    }

    /// Writes the state as it is now to a new file, for its owner alone.
    pub async fn back_up(&self, path: PathBuf) -> Result<(), StateError> {
        let (_, bytes) = self.storage().encode(&self.state())?;
        self.storage().on_disk("write a backup", move |disk| disk.put(&path, &bytes)).await
    }
}

impl Storage {
    fn handover_file(&self) -> PathBuf {
        self.journal.with_extension(NAME)
    }

    /// Beside a remote state if that can be, so that every machine sees it.
    async fn record_handover(&self, handover: &Handover) -> Result<(), StateError> {
        const ACTION: &str = "record the move";
        let plain = serde_json::to_vec_pretty(&File { terrane_handover: VERSION, handover: handover.clone() });
        let bytes = plain
            .map_err(io::Error::from)
            .and_then(|plain| self.codec.encode(plain.into()))
            .map_err(StateError::during(ACTION))?;
        if let Some(records) = self.store.records()
            && unless_denied(records.probe_and_write(NAME, bytes.clone()).await, ACTION)?.is_some()
        {
            return self.delete_handover_file().await;
        }
        let path = self.handover_file();
        self.on_disk(ACTION, move |disk| disk.put(&path, &bytes)).await
    }

    async fn delete_handover(&self) -> Result<(), StateError> {
        if let Some(records) = self.store.records() {
            unless_denied(records.delete_record(NAME).await, "delete the record of the move")?;
        }
        self.delete_handover_file().await
    }

    async fn delete_handover_file(&self) -> Result<(), StateError> {
        let path = self.handover_file();
        self.on_disk("delete the record of the move", move |disk| disk.delete(&path)).await
    }
}
