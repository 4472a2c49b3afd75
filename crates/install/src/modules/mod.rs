//! Modules: fetching their packages, and finding them again.

mod fetch;
mod git;
mod install;
mod manifest;
mod registry;
mod source;

pub use install::Fetch;
pub use manifest::InstalledModules;
