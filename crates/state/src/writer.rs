//! The one way in which a state is changed.

mod commit;
mod run;
mod snapshots;
mod upload;
mod working_state;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use futures::channel::mpsc::UnboundedSender;
use parking_lot::Mutex;
use terrane_syntax::Diagnostic;
use tokio::sync::RwLock;

use self::snapshots::Saver;
use self::upload::{Line, Upload};
use self::working_state::WorkingState;
use crate::journal::{JournalFile, Record};
use crate::storage::Found;
use crate::{Edit, Intent, IntentId, InterruptedCreate, LockInfo, RecordError, State, StateError, Storage};

/// A handle on an open state. Between [`begin`](Self::begin) and [`finish`](Self::finish), whatever a method has
/// returned `Ok` for survives a crash.
#[derive(Clone)]
pub struct StateWriter {
    shared: Arc<Shared>,
    /// Held throughout each method that starts or ends something.
    session: Arc<tokio::sync::Mutex<Session>>,
    has_replayed: bool,
}

struct Session {
    lock: Option<LockInfo>,
    /// Whether a journal was there that has not been dealt with.
    has_leftover: bool,
    /// Runs from `begin` to `finish`.
    saver: Option<Saver>,
}

struct Shared {
    storage: Storage,
    working: Mutex<WorkingState>,
    /// `None` outside a run. Held while a batch is written.
    journal: Mutex<Option<JournalFile>>,
    /// Held for writing while a save is being retried, so that nothing new starts meanwhile.
    gate: RwLock<()>,
    /// Held while a snapshot is taken and stored.
    saving: tokio::sync::Mutex<()>,
    protection: Mutex<Protection>,
    listener: OnceLock<Box<dyn Fn(Diagnostic) + Send + Sync>>,
    has_said_what_is_uncovered: AtomicBool,
}

/// Where a result must be before it is reported, besides the journal on this machine.
enum Protection {
    /// Nowhere: the state is on this machine too.
    LocalJournal,
    RemoteJournal {
        upload: Arc<Upload>,
        lines: UnboundedSender<Line>,
    },
    /// In the stored state, since nothing can be kept beside it.
    Snapshots {
        reason: RecordError,
    },
}

impl Shared {
    fn upload(&self) -> Option<Arc<Upload>> {
        match &*self.protection.lock() {
            Protection::RemoteJournal { upload, .. } => Some(upload.clone()),
            _ => None,
        }
    }

    fn warn(&self, warning: Diagnostic) {
        if let Some(listener) = self.listener.get() {
            listener(warning);
        }
    }

    fn say_what_is_uncovered(&self) {
        let Protection::Snapshots { reason } = &*self.protection.lock() else { return };
        if self.has_said_what_is_uncovered.swap(true, Ordering::Relaxed) {
            return;
        }
        let warning = Diagnostic::warning("if this machine is lost, the creates in flight will not be known");
        let detail = "The whole state is uploaded before each result is reported, so no result can be lost.";
        self.warn(match self.storage.store.records() {
            None => warning.detail(format!("{reason} {detail}")),
            Some(records) => warning
                .detail(format!("No journal can be kept beside the state: {reason}\n{detail} But if a run with more rights has died, what it \
                     recorded there is not known here."))
                .help(format!("allow listing, reading, writing and deleting {}", records.record_location("*"))),
        });
    }
}

impl StateWriter {
    pub(crate) fn new(storage: Storage, found: Found, lock: Option<LockInfo>) -> Self {
        let session = Session { lock, has_leftover: !found.leftovers.is_empty(), saver: None };
        let has_replayed = found.has_replayed;
        let working = Mutex::new(WorkingState::new(found));
        let shared = Shared {
            storage,
            working,
            journal: Mutex::new(None),
            gate: RwLock::new(()),
            saving: Default::default(),
            protection: Mutex::new(Protection::LocalJournal),
            listener: OnceLock::new(),
            has_said_what_is_uncovered: AtomicBool::new(false),
        };
        Self { shared: Arc::new(shared), session: Arc::new(session.into()), has_replayed }
    }

    /// Names who is to hear the warnings that arise during a run.
    pub fn on_warning(&self, listener: impl Fn(Diagnostic) + Send + Sync + 'static) {
        self.shared.listener.get_or_init(|| Box::new(listener));
    }

    /// Whether the state that was opened is ahead of the one that was stored, by what an unfinished run recorded.
    pub fn has_replayed(&self) -> bool {
        self.has_replayed
    }

    pub fn state(&self) -> State {
        self.shared.working.lock().state.clone()
    }

    pub(crate) fn storage(&self) -> &Storage {
        &self.shared.storage
    }

    /// Outside a run, the creates whose outcome is not known.
    pub fn interrupted(&self) -> Vec<InterruptedCreate> {
        self.shared.working.lock().unsettled.values().cloned().collect()
    }

    /// Whether results can still be kept. If not, start nothing new.
    pub fn is_healthy(&self) -> bool {
        self.shared.working.lock().failure.is_none()
    }

    /// Why the writer is not healthy.
    pub fn failure(&self) -> Option<StateError> {
        self.shared.working.lock().failure.clone()
    }

    /// Starts a run from `prior`, the refreshed state, whose lineage and serial count for nothing.
    pub async fn begin(&self, prior: &State) -> Result<(), StateError> {
        let mut session = self.session.lock().await;
        self.end_run(&mut session).await?;
        self.catch_up(&mut session).await?;
        self.store_first_state().await?;
        self.store_without_fallback().await?;
        self.start_journal(&session).await?;
        session.saver = Some(Saver::start(self.shared.clone()));
        self.shared
            .commit(|working| {
                let mut edits = working.state.edits_to(prior);
                working.apply(&mut edits);
                (!edits.is_empty()).then_some(Record::Refresh { edits })
            })
            .await
    }

    /// Call this before asking a provider for a change, and do not ask if it fails.
    pub async fn intend(&self, intent: Intent) -> Result<IntentId, StateError> {
        drop(self.shared.gate.read().await);
        let id = {
            let mut working = self.shared.working.lock();
            working.failure.clone().map_or(Ok(()), Err)?;
            working.last_id = working.last_id.next();
            working.last_id
        };
        let create = InterruptedCreate::of(id, &intent);
        if create.is_some() {
            self.shared.say_what_is_uncovered();
        }
        let committed = self.shared.commit(|working| {
            working.in_flight.insert(id, intent.clone());
            Some(Record::Intent { id, intent })
        });
        if let Err(error) = committed.await {
            // The journal on this machine may have it, although the provider will not be asked.
            if self.shared.upload().is_some() {
                let _ = self.record(Vec::new(), Some(id)).await;
            }
            return Err(error);
        }
        self.shared.working.lock().unsettled.extend(create.map(|create| (id, create)));
        Ok(id)
    }

    /// Applies the edits as one. If this fails they are not durable, though `finish` still tries to save them.
    pub async fn record(&self, mut edits: Vec<Edit>, settles: Option<IntentId>) -> Result<(), StateError> {
        let mut edits_so_far = 0;
        let committed = self.shared.commit(|working| {
            working.apply(&mut edits);
            if let Some(id) = settles {
                let (was_in_flight, was_unsettled) = (working.in_flight.remove(&id), working.unsettled.remove(&id));
                working.dismissed.extend((was_in_flight.is_none() && was_unsettled.is_some()).then_some(id));
            }
            // Even a result that changes nothing may be that of a refresh which is not stored yet.
            edits_so_far = working.edits;
            (settles.is_some() || !edits.is_empty()).then_some(Record::Result { edits, settles })
        });
        committed.await?;
        if matches!(*self.shared.protection.lock(), Protection::Snapshots { .. }) {
            self.shared.save_up_to(edits_so_far).await?;
        }
        Ok(())
    }

    /// Forgets interrupted creates that have been dealt with.
    pub async fn dismiss(&self, mut ids: Vec<IntentId>) -> Result<(), StateError> {
        self.shared
            .commit(|working| {
                ids.retain(|id| working.unsettled.remove(id).is_some());
                working.dismissed.extend(&ids);
                (!ids.is_empty()).then_some(Record::Dismiss { ids })
            })
            .await
    }

    /// Saves the state, if it changed, and ends the run. Another may begin after it.
    pub async fn finish(&self) -> Result<(), StateError> {
        self.end_run(&mut *self.session.lock().await).await
    }

    /// Stores `state` with its own lineage and serial, in one step that needs no journal.
    pub async fn overwrite(&self, state: State) -> Result<(), StateError> {
        let mut session = self.session.lock().await;
        self.end_run(&mut session).await?;
        self.catch_up(&mut session).await?;
        let (digest, bytes) = self.shared.storage.encode(&state)?;
        self.shared.storage.store.write(bytes).await?;
        let mut working = self.shared.working.lock();
        let interrupted = std::mem::take(&mut working.unsettled);
        *working = WorkingState::new(Found { state, digest: Some(digest), interrupted, ..Found::default() });
        Ok(())
    }

    /// Stores the content of `state` as the next serial of the open state.
    pub async fn replace(&self, mut state: State) -> Result<(), StateError> {
        {
            let working = self.shared.working.lock();
            (state.lineage, state.serial) = (working.lineage.clone(), working.next_serial);
        }
        self.overwrite(state).await
    }

    /// Finishes, and releases the lock even if that fails.
    pub async fn close(&self) -> Result<(), StateError> {
        let mut session = self.session.lock().await;
        let finished = self.end_run(&mut session).await;
        let unlocked = match session.lock.take() {
            Some(info) => self.shared.storage.store.unlock(&info).await,
            None => Ok(()),
        };
        finished.and(unlocked)
    }
}
