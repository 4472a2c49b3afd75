//! Evaluates a configuration on demand: the static [`graph`] of its declarations, the [`walk`] over their instances,
//! and the [`pool`] of providers that a walk configures.
//!
//! A [`walk::Phase`] gives resources their values. This crate must not know how a change is planned or applied, or what
//! adoption is.

pub mod blocker;
pub mod cell;
pub mod graph;
mod inputs;
pub mod pool;
pub mod provisioner;
pub mod run;
pub mod secrets;
mod test_run;
pub mod walk;

pub use inputs::{Inputs, Providers, Variables};
pub use test_run::{TestProvider, TestRun};
