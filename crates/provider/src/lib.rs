//! What a provider is to the engine: its schemas, its calls, how a block of configuration becomes a value for it, and
//! the rules that its plans and results must obey. The built-in provider is here too.
//!
//! This crate knows nothing of processes or gRPC, of resource addresses, or of how objects are stored.

mod body;
mod builtin;
mod calls;
#[cfg(feature = "memory")]
pub mod memory;
mod operations;
mod redaction;
mod reports;
pub mod rules;
mod schema;
mod traits;

pub use body::{Dynamic, check_reference, decode, made_kind, traversals};
pub use builtin::{BuiltinFactory, REMOTE_STATE, RemoteStates};
pub use calls::{
    Answer, Applied, ApplyRequest, FunctionError, ImportTarget, Lease, ListRequest, Listed, MoveRequest, Object,
    PlanRequest, Planned, Stored,
};
pub use operations::{
    ChangeKind, ChangeRequest, Lookup, PlannedChange, apply_change, call_function, is_throttled, lookup, plan_change,
    plan_change_again, plan_delete, read_data, refresh, upgrade,
};
pub use redaction::Secrets;
pub use reports::{Report, Reports};
pub use rules::Ignore;
pub use schema::{
    Attribute, Block, Capabilities, Catalog, Description, Function, IdentitySchema, Member, Nested, Nesting, Parameter,
    ProviderSchema, Schema,
};
pub use traits::{Listing, ProviderFactory, ProviderReader, ProviderWriter};
