//! JSON strings, and the native syntax inside them.

use std::sync::OnceLock;

use terrane_value::Value;

use crate::lexer::Mode;
use crate::native::Parser;
use crate::{Diagnostic, Diagnostics, Expr, Span};

/// A JSON string, whose meaning depends on who reads it: a template, plain text, a reference or a type.
#[derive(Debug)]
pub struct JsonString {
    text: String,
    span: Span,
    template: OnceLock<Result<Expr, Diagnostic>>,
}

impl JsonString {
    pub(crate) fn new(text: String, span: Span) -> Self {
        Self { text, span, template: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn template(&self) -> Result<&Expr, Diagnostics> {
        let template = self.template.get_or_init(|| {
            if !self.text.contains('{') {
                return Ok(Expr::literal(Value::string(self.text()), self.span.clone()));
            }
            Parser::of_json_string(self.span.file(), &self.text, &self.offsets(), Mode::Template).whole_template()
        });
        template.as_ref().map_err(|error| error.clone().into())
    }

    pub(crate) fn expression(&self) -> Result<Expr, Diagnostics> {
        Ok(Parser::of_json_string(self.span.file(), &self.text, &self.offsets(), Mode::Code).whole_expression()?)
    }

    /// Where in the file each byte of the text, and its end, was written.
    fn offsets(&self) -> Vec<usize> {
        let source = self.span.file().text().as_bytes();
        let mut at = self.span.range().start + 1;
        let mut offsets = Vec::with_capacity(self.text.len() + 1);
        for character in self.text.chars() {
            offsets.extend(std::iter::repeat_n(at, character.len_utf8()));
            at += match source[at..] {
                [b'\\', b'u', ..] => 6 * character.len_utf16(),
                [b'\\', ..] => 2,
                _ => character.len_utf8(),
            };
        }
        offsets.push(at);
        offsets
    }
}
