//! The engine on an in-memory provider and an in-memory state.

mod harness;
