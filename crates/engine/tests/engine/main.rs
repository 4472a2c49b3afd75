//! The engine on an in-memory provider and an in-memory state.

mod calls;
mod claims;
mod crash;
mod decisions;
mod growth;
mod harness;
mod invariants;
mod ordering;
mod rounds;
