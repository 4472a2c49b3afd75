//! Typed values as Terraform's language and providers know them: nulls, unknowns with refinements, marks, exact
//! numbers, conversion between types, and their JSON and msgpack forms.
//!
//! Values and types are immutable and cheap to clone. This crate knows nothing of syntax, schemas or resources.

mod access;
mod build;
mod convert;
mod debug;
mod equality;
mod error;
pub mod json;
mod marks;
mod memo;
pub mod msgpack;
mod number;
mod path;
mod refinements;
mod set_order;
mod stored;
mod types;
mod unify;
mod value;
mod walk;

pub use convert::convert;
pub use error::ValueError;
pub use marks::Marks;
pub use number::{Number, NumberError};
pub use path::{Path, Step};
pub use refinements::{Bound, Refinements};
pub use set_order::{is_printable, sort_text, write_quoted};
pub use types::{ObjectType, TupleType, Type};
pub use unify::unify;
pub use value::{Entries, Name, Value, View, normalize};

/// How deeply collections may nest. Code that walks a value recurses, so whatever builds one from outside input
/// refuses to go deeper.
pub const MAX_DEPTH: usize = 256;
