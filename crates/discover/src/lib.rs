//! Objects that no configuration describes yet: listing them, running query files, and writing code for them.
//!
//! Everything here reads and nothing writes: this crate is handed providers that have no `apply`, and it returns text
//! rather than making files. It knows nothing of the terminal.

pub mod coverage;
pub mod generate;
pub mod inventory;
pub mod query;
mod site;
mod words;

pub use site::{Connection, Found, Site};
