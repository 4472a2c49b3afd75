//! What a writer knows of the state and of its run. No I/O.

use std::collections::BTreeMap;

use super::commit::Queue;
use crate::journal::interrupted::Creates;
use crate::journal::{Digest, Record};
use crate::storage::Found;
use crate::{Edit, Intent, IntentId, State, StateError};

pub(super) struct WorkingState {
    /// With every edit so far, synced or not. Its lineage and serial are those of the last snapshot.
    pub state: State,
    /// Of the bytes in the store.
    pub digest: Option<Digest>,
    /// Whether they are not as the codec would write them now.
    pub needs_fallback: bool,
    /// What the next snapshot gets.
    pub lineage: String,
    pub next_serial: u64,
    /// How many edits this run has made, and how many of them the store holds.
    pub edits: usize,
    pub saved_edits: usize,
    /// The creates without a result, of this run and earlier ones.
    pub unsettled: Creates,
    /// What a checkpoint repeats: this run's open intents, and the earlier creates that it has dealt with.
    pub in_flight: BTreeMap<IntentId, Intent>,
    pub dismissed: Vec<IntentId>,
    pub last_id: IntentId,
    pub queue: Queue,
    pub failure: Option<StateError>,
    /// Why the last snapshot was not stored.
    pub save_failure: Option<StateError>,
}

impl WorkingState {
    pub fn new(found: Found) -> Self {
        Self {
            lineage: Some(found.state.lineage.clone())
                .filter(|lineage| !lineage.is_empty())
                .unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
            next_serial: found.state.serial + 1,
            state: found.state,
            digest: found.digest,
            needs_fallback: found.needs_fallback,
            edits: 0,
            saved_edits: 0,
            unsettled: found.interrupted,
            in_flight: BTreeMap::new(),
            dismissed: Vec::new(),
            last_id: IntentId::random(),
            queue: Queue::default(),
            failure: None,
            save_failure: None,
        }
    }

    /// The first failure is the one to report.
    pub fn fail(&mut self, error: &StateError) {
        self.failure.get_or_insert_with(|| error.clone());
    }

    /// Applies edits, and keeps only those that changed something.
    pub fn apply(&mut self, edits: &mut Vec<Edit>) {
        edits.retain(|edit| {
            let changes = self.state.is_changed_by(edit);
            if changes {
                self.state.apply(edit.clone());
            }
            changes
        });
        self.edits += edits.len();
    }

    /// The state to store and the number of its edits, if the store lacks any.
    pub fn snapshot(&mut self) -> Option<(State, usize)> {
        if self.edits == self.saved_edits {
            return None;
        }
        let mut state = self.state.clone();
        (state.lineage, state.serial) = (self.lineage.clone(), self.next_serial);
        // A write that reports failure may have landed, so no serial is used twice.
        self.next_serial += 1;
        Some((state, self.edits))
    }

    pub fn checkpoint(&self) -> Record {
        let in_flight = self.in_flight.iter().map(|(id, intent)| (*id, intent.clone())).collect();
        Record::Checkpoint { edits: self.edits, in_flight, dismissed: self.dismissed.clone() }
    }
}
