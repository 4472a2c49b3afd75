//! Modules: fetching their packages, and finding them again.

mod buckets;
mod fetch;
mod git;
mod install;
mod manifest;
mod oci;
mod registry;
mod source;

pub use self::source::shown_source;
pub use install::Fetch;
pub use manifest::InstalledModules;
