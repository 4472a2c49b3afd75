//! Strings with interpolations and directives.

use terrane_syntax::{Diagnostic, Expr};
use terrane_value::{Marks, Type, Value, convert};

use super::Evaluator;
use crate::Scope;
use crate::limits::check_string;
use crate::prefix::unknown_after;

/// An unknown string remembers this much of its start.
const MAX_PREFIX_BYTES: usize = 128;

/// The text so far, up to the first unknown part.
#[derive(Default)]
struct Output {
    text: String,
    unknown: bool,
    marks: Marks,
}

impl Evaluator {
    pub(super) fn template(&mut self, parts: &[Expr], scope: &Scope) -> Value {
        let mut output = Output::default();
        for part in parts {
            let value = self.value(part, scope);
            self.append(&mut output, &value, part, scope);
        }
        let Output { text, unknown, marks } = output;
        let known_start = &text[..text.floor_char_boundary(MAX_PREFIX_BYTES)];
        if unknown { unknown_after(known_start) } else { self.built(Value::string(text)) }.mark(marks)
    }

    pub(super) fn template_join(&mut self, pieces: &Expr, scope: &Scope) -> Value {
        let tuple = self.value(pieces, scope);
        if !tuple.is_known() {
            return Value::unknown(Type::String);
        }
        let mut output = Output { marks: tuple.marks(), ..Output::default() };
        for piece in tuple.children() {
            self.append(&mut output, piece, pieces, scope);
        }
        let Output { text, unknown, marks } = output;
        if unknown { Value::unknown(Type::String) } else { self.built(Value::string(text)) }.mark(marks)
    }

    fn append(&mut self, output: &mut Output, value: &Value, expr: &Expr, scope: &Scope) {
        output.marks |= value.marks();
        output.unknown |= !value.is_known();
        if !value.is_known() {
            return;
        }
        let converted = convert(value, &Type::String).ok();
        let Some(text) = converted.as_ref().and_then(Value::as_str) else {
            let (what, help) = match value.is_null() {
                true => ("null".into(), "give it a fallback, as with `coalesce` or a conditional"),
                false => (value.ty().to_string(), "pick one part of it, or make a string with `join` or `jsonencode`"),
            };
            let error = Diagnostic::error("this cannot be part of a string").label(format!("it is {what}")).help(help);
            self.fail(error, expr, scope);
            return;
        };
        if let Err(limit) = check_string(output.text.len() + text.len()) {
            self.refuse(limit, expr);
        } else if !output.unknown {
            output.text.push_str(text);
        }
    }
}
