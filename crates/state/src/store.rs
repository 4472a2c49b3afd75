//! The seam behind which a state's bytes are kept, and the lock on them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{Codec, RecordStore, StateError};

/// The place of one workspace's state.
#[async_trait]
pub trait Store: Send + Sync {
    /// For messages. It holds no secret.
    fn location(&self) -> String;

    /// Whether the state outlives this machine, and with it the journal.
    fn is_remote(&self) -> bool {
        true
    }

    /// Whether the peers' `init` takes the lock to store a state where there is none. Until one is there, a lock that a
    /// dead run left stops their `init`, and so their `force-unlock`.
    fn peers_need_a_state(&self) -> bool {
        false
    }

    /// `None` if nothing can be kept beside the state.
    fn records(&self) -> Option<&dyn RecordStore> {
        None
    }

    /// For a store that keeps a backup of what it replaces.
    fn use_codec(&self, _codec: &Arc<dyn Codec>) {}

    /// `None` only if the store said for certain that there is no state.
    async fn read(&self) -> Result<Option<Bytes>, StateError>;

    /// Replaces the state durably. After a failure or a crash, `read` gives the old bytes or the new ones.
    async fn write(&self, bytes: Bytes) -> Result<(), StateError>;

    /// Tries once. Returns `false` if the store is not set up for locking.
    async fn lock(&self, info: &LockInfo) -> Result<bool, StateError>;

    /// Releases the lock that `lock` took with the same `info`.
    async fn unlock(&self, info: &LockInfo) -> Result<(), StateError>;

    /// Releases the lock of another run, if it has this id.
    async fn force_unlock(&self, id: &str) -> Result<(), StateError>;
}

/// Who holds a lock, in the form that the peers write and read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct LockInfo {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    pub who: String,
    pub version: String,
    pub created: String,
    pub path: String,
}

impl LockInfo {
    pub fn new(operation: &str, who: String) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.to_owned(),
            info: String::new(),
            who,
            version: concat!("terrane ", env!("CARGO_PKG_VERSION")).to_owned(),
            created: jiff::Timestamp::now().to_string(),
            path: String::new(),
        }
    }

    /// The JSON to store for a lock on `path`.
    pub fn encode(&self, path: &str) -> String {
        serde_json::to_string(&Self { path: path.to_owned(), ..self.clone() }).expect("strings are valid JSON")
    }

    pub fn decode(bytes: &[u8]) -> Option<Box<Self>> {
        serde_json::from_slice(bytes).ok().filter(|info: &Self| !info.id.is_empty()).map(Box::new)
    }
}

impl fmt::Display for LockInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, operation, who, version, created, .. } = self;
        write!(formatter, "  ID:        {id}\n  Operation: {operation}\n  Who:       {who}\n")?;
        write!(formatter, "  Version:   {version}\n  Created:   {created}")
    }
}

#[derive(Clone, Debug)]
pub struct LockRequest {
    pub info: LockInfo,
    /// How long to wait for another holder.
    pub timeout: Duration,
    /// Ends the wait early. Dropping the future instead could leave a lock behind.
    pub stop: CancellationToken,
}

impl LockRequest {
    pub(crate) async fn acquire(&self, store: &dyn Store) -> Result<bool, StateError> {
        let started = tokio::time::Instant::now();
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(100))
            .with_max_delay(Duration::from_secs(4))
            .without_max_times();
        let remaining = || Some(self.timeout.saturating_sub(started.elapsed())).filter(|time| !time.is_zero());
        let stop = self.stop.clone();
        let sleep_unless_stopped = move |pause| {
            let sleep = stop.clone().run_until_cancelled_owned(tokio::time::sleep(pause));
            async { sleep.await.unwrap_or_default() }
        };
        (|| store.lock(&self.info))
            .retry(pauses)
            .sleep(sleep_unless_stopped)
            .when(|error| matches!(error, StateError::Locked { .. }) && !self.stop.is_cancelled())
            .adjust(|_, pause| Some(pause?.min(remaining()?)))
            .await
    }
}
