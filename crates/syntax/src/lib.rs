//! HCL, in its native and JSON forms, as a tree with spans; diagnostics and how they are shown; formatting; and edits
//! that keep every other byte.
//!
//! This crate evaluates nothing, reads no file and knows none of Terraform's block or variable names, but for the two
//! that the formatter and override files cannot do without.

mod body;
mod diagnostic;
mod expr;
mod source;
mod statics;
mod traversal;

pub use body::{Attribute, Block, Body, BodySchema, Content, Schema};
pub use diagnostic::{Diagnostic, DiagnosticData, Diagnostics, Severity, suggest};
pub use expr::{BinaryOperator, Call, Expr, ExprKind, For, JsonString, Name, ObjectItem, UnaryOperator};
pub use source::{Position, SourceFile, Span};
pub use traversal::{Step, StepKind, Traversal};

use std::sync::Arc;

/// Parses a file: as JSON if its name ends in `.json`, else as native syntax. The body holds what could be recovered.
pub fn parse_file(_file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    todo!()
}

/// Parses a whole source as one native expression.
pub fn parse_expression(_file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    todo!()
}

/// Parses a whole source as a template, as `templatefile` reads one.
pub fn parse_template(_file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    todo!()
}

/// Parses a whole source as a name followed by attributes and literal indexes, such as an address.
pub fn parse_traversal(_file: &Arc<SourceFile>) -> Result<Traversal, Diagnostics> {
    todo!()
}

/// Lays native syntax out as `terraform fmt` does.
pub fn format(_file: &Arc<SourceFile>) -> Result<String, Diagnostics> {
    todo!()
}
