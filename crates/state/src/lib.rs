//! The state: its model, format 4, and the writer through whose journal every change passes, so that nothing that was
//! reported as done is lost in a crash.
//!
//! Bytes are kept behind three seams, [`Store`], [`RecordStore`] and [`Disk`]. This crate knows nothing of
//! configurations, schemas, providers, networks or the terminal: attributes are JSON that it never looks into.

mod checks;
mod codec;
mod disk;
mod edit;
mod error;
mod format;
mod handover;
mod intent;
mod journal;
mod local;
#[cfg(any(test, feature = "memory"))]
pub mod memory;
mod model;
mod object;
mod raw_json;
mod records;
mod storage;
mod store;
#[cfg(test)]
mod tests;
mod writer;

pub use checks::{CheckKind, CheckResult, CheckStatus, CheckedObject};
pub use codec::{Codec, Unencrypted};
pub use disk::{Disk, DiskFile, SystemDisk};
pub use edit::Edit;
pub use error::StateError;
pub use format::FormatError;
pub use handover::Handover;
pub use intent::{CreateRequest, Intent, IntentId, InterruptedCreate, Operation, Place, PriorLookup, Sought};
pub use local::LocalPaths;
pub use model::{Instance, Output, State};
pub use object::{Attributes, DeposedKey, StoredObject};
pub use raw_json::RawJson;
pub use records::{RecordError, RecordStore};
pub use storage::{Loaded, Storage};
pub use store::{LockInfo, LockRequest, Store};
pub use writer::StateWriter;
