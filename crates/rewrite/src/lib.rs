//! Editing the user's code: [`refactor`] says that objects have new addresses, and [`codify`] makes the code say what the
//! cloud has. Each proves its edits by planning again.
//!
//! This crate returns text. It writes no file and no state, and its providers cannot apply.

pub mod codify;
mod drafts;
mod hints;
pub mod refactor;
mod remembering;
#[cfg(test)]
mod tests;
mod trials;

pub use drafts::{Draft, Drafts};
pub use hints::hints;
pub use trials::Trials;
