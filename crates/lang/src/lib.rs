//! Evaluation of HCL expressions, with the built-in functions and type constraints.
//!
//! Evaluation is synchronous and, but for the functions that read files or the clock, pure. This crate knows none of
//! Terraform's names (`var`, `local`, `count`...): the caller binds them in a [`Scope`].

mod constraint;
mod evaluator;
mod functions;
pub mod limits;
mod prefix;
mod print;
mod scope;
pub mod tfvars;

pub use constraint::TypeConstraint;
pub use evaluator::{evaluate, evaluate_constant, with_values};
pub use functions::{CallError, Functions, Mode, NamedParameter, ProviderFunctions, Signature, signatures};
pub use print::{quote, to_console, to_hcl, type_to_hcl};
pub use scope::Scope;
