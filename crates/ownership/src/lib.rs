//! What an object is, and who holds it.
//!
//! A [`Fingerprint`] says when two objects are one, a [`Register`] finds the holders of one, [`account`] says whether
//! it lies where a resource would be created, and [`place`] where that is. An [`estate`] is a register of other states.
//! What differs between providers is in the naming rules.
//!
//! This crate knows nothing of plans, of configurations, or of where states are kept.

pub mod account;
mod contradiction;
pub mod estate;
mod fingerprint;
mod place;
mod register;
#[cfg(test)]
mod tests;

pub use contradiction::{created_out_of_time, has_other_than};
pub use fingerprint::{Fingerprint, Likeness, recall};
pub use place::{is_same_place, place};
pub use register::Register;
