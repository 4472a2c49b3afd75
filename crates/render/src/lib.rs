//! Plans, states, schemas and the events of a run, as text for people and as JSON for programs.
//!
//! Values go in and bytes come out, one object at a time. This crate must not know the terminal, the environment or the
//! clock, and decides nothing about a plan. What is marked sensitive reaches the text for people only
//! if they ask for it.

mod diff;
pub mod json;
mod objects;
#[cfg(test)]
mod tests;
mod text;
mod words;

pub use json::EventStream;
pub use objects::{Schemas, providers_of_plan};
pub use text::{Printer, counted};
pub use words::{planned, step_in_progress};
