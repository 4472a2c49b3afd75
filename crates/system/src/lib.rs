//! What terrane asks of Unix that the standard library does not offer on every system, and the one way in which a
//! file is replaced.
//!
//! It knows nothing of terrane's other crates.

pub mod file;
pub mod memory;
pub mod process;
mod replace;
pub mod terminal;

pub use replace::{Access, replace_file};

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
