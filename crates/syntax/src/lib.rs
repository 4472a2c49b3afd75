//! HCL, in its native and JSON forms, as a tree with spans; diagnostics and how they are shown; formatting; and edits
//! that keep every other byte.
//!
//! This crate evaluates nothing, reads no file and knows none of Terraform's names, but for three that change how
//! syntax is read: `variable` for the formatter, `dynamic` for override files, and `convert`, which takes a type.

mod body;
mod diagnostic;
mod edit;
mod expr;
mod format;
mod json;
mod lexer;
mod limits;
mod native;
mod report;
mod schema;
mod source;
mod statics;
mod suggestion;
mod traversal;

use std::sync::Arc;

use terrane_value::{Number, Type, Value};

pub use body::{Attribute, Block, Body, Content};
pub use diagnostic::{Diagnostic, DiagnosticData, Diagnostics, Severity};
pub use edit::{remove_blocks, with_own_lines};
pub use expr::{BinaryOperator, Call, Expr, ExprKind, For, Name, ObjectItem, UnaryOperator};
pub use format::format;
pub use json::JsonString;
pub use lexer::{is_identifier, is_unfinished};
pub use limits::{MAX_DEPTH, MAX_SOURCE_BYTES};
pub use schema::{AnyAttribute, BodySchema, Schema};
pub use source::{Position, SourceFile, Span};
pub use suggestion::{Suggestions, suggest};
pub use traversal::{Step, StepKind, Traversal};

use lexer::Mode;
use limits::check_size;
use native::Parser;

/// Parses a file: as JSON if its name ends in `.json`, else as native syntax. The body holds what could be recovered.
pub fn parse_file(file: &Arc<SourceFile>) -> (Body, Diagnostics) {
    let start = file.span(file.content_start()..file.content_start());
    let parsed = check_size(file).and_then(|()| {
        if !file.is_json() {
            return Ok(Parser::new(file, Mode::Code).whole_body());
        }
        let mut diagnostics = Diagnostics::new();
        Ok((json::structure::body(&json::parse(file)?, start.clone(), &mut diagnostics), diagnostics))
    });
    parsed.unwrap_or_else(|error| (Body::empty(start), error.into()))
}

/// Parses a whole source as one native expression.
pub fn parse_expression(file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    check_size(file)?;
    Ok(Parser::new(file, Mode::Code).whole_expression()?)
}

/// Parses a whole source as a template, as `templatefile` reads one.
pub fn parse_template(file: &Arc<SourceFile>) -> Result<Expr, Diagnostics> {
    check_size(file)?;
    Ok(Parser::new(file, Mode::Template).whole_template()?)
}

/// Parses a whole source as a name followed by attributes and literal indexes, such as an address.
pub fn parse_traversal(file: &Arc<SourceFile>) -> Result<Traversal, Diagnostics> {
    let expr = parse_expression(file)?;
    expr.as_traversal().ok_or_else(|| {
        Diagnostic::error("expected a name, followed only by attributes and literal indexes")
            .at(expr.span())
            .help(r#"write an index as `[0]` or `["key"]`; in a shell, put the whole in single quotes"#)
            .into()
    })
}

fn null() -> Value {
    Value::null(Type::Dynamic)
}

fn number(text: &str, span: &Span) -> Result<Value, Diagnostic> {
    match text.parse::<Number>() {
        Ok(number) => Ok(Value::number(number)),
        Err(error) => Err(Diagnostic::error("this number cannot be read").at(span).label(error.to_string())),
    }
}
