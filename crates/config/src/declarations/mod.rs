//! What each kind of block declares. Every `span` is the block's header, and names the declaration in
//! [`Config::errors_of`](crate::Config::errors_of).

mod adoption;
mod provider;
mod resource;
mod testing;
mod values;

pub use adoption::*;
pub use provider::*;
pub use resource::*;
pub use testing::*;
pub use values::*;
