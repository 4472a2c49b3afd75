//! The JSON syntax. Values become expressions; what is a block is decided later, by a schema.

mod parser;
mod string;
pub(crate) mod structure;

pub(crate) use parser::parse;
pub use string::JsonString;
