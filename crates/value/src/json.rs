//! Values and types as JSON: the attributes of a state, the values of `show -json`, and `jsonencode`.
//!
//! JSON has no form for an unknown or an infinity, which are errors, nor for marks, which are ignored.

mod read;
mod types;
mod write;

pub use read::{decode, decode_implied};
pub use write::{Plain, Typed, encode, encode_plain, encode_type};
