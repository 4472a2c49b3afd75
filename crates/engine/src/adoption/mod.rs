//! Adoption: bringing an object that exists already under a resource address.
//!
//! Every spelling becomes a [`claim::Claim`]: a way to name the object, and what to do if it is missing. A claim is
//! looked for by [`find`], and what is found must pass the guards of [`accounts`], [`owners`], [`other_owners`]
//! and [`refusals`]. That is the whole mechanism. It is used in three places:
//!
//! - [`at_plan`] decides what can be decided while planning, and leaves the rest to
//! - [`at_apply`], which looks again before each create;
//! - [`import_only`] records what exists now, and has no means to do anything else.

mod accounts;
pub mod at_apply;
pub mod at_plan;
mod claim;
mod find;
mod forecast;
mod import_only;
mod imports;
pub mod interrupted;
pub mod leads;
pub mod near_misses;
pub mod other_owners;
mod owners;
mod promise;
mod prune;
pub mod refusals;
mod undecided;

pub use claim::{Claim, Consent, validate_take_ownership};
pub use find::look_up_now;
pub use forecast::Forecast;
pub use imports::{pending_imports, stray_imports, validate_import};
pub use prune::finished_imports;
