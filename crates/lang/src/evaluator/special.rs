//! The functions that evaluate expressions themselves: `try`, `can`, `convert`, and those that render templates.

use std::sync::Arc;

use terrane_syntax::{Call, Diagnostic, Expr, SourceFile, parse_template};
use terrane_value::{Type, Value};

use super::Evaluator;
use crate::functions::Special;
use crate::limits::{Limit, MAX_TEMPLATE_DEPTH};
use crate::{CallError, Scope, TypeConstraint};

const MAX_REASONS: usize = 8;

impl Evaluator {
    pub(super) fn special(&mut self, special: Special, call: &Call, expr: &Expr, scope: &Scope) -> Value {
        let result = match (special, &call.arguments[..]) {
            _ if call.expand_final => Err(CallError::new("its arguments cannot be expanded with `...`")),
            (Special::Try, []) => Err(CallError::new("it takes at least one argument")),
            (Special::Try, attempts) => self.first_success(attempts, scope),
            (Special::Can, [attempt]) => Ok(match self.attempt(attempt, scope, true) {
                (_, errors) if !errors.is_empty() => Value::bool(false),
                (value, _) if value.is_wholly_known() => Value::bool(true),
                _ => Value::unknown(Type::Bool),
            }),
            (Special::Can, _) => Err(CallError::new("it takes one argument")),
            (Special::Convert, [value, ty]) => self.convert(value, ty, scope),
            (Special::Convert, _) => Err(CallError::new("it takes a value and a type")),
        };
        result.unwrap_or_else(|error| self.call_failed(error, false, call, expr, scope))
    }

    fn convert(&mut self, value: &Expr, ty: &Expr, scope: &Scope) -> Result<Value, CallError> {
        let (value, mut errors) = self.attempt(value, scope, false);
        let constraint = TypeConstraint::read(ty, 0).map_err(|wrong| errors.extend(wrong));
        let converted = match constraint {
            Ok(constraint) if errors.is_empty() && value.is_known() => constraint.convert(&value.unmarked()),
            Ok(constraint) if errors.is_empty() => Ok(Value::unknown(constraint.ty)),
            _ => return Ok(self.report_all(errors)),
        };
        converted.map(|converted| converted.mark(value.deep_marks())).map_err(|error| {
            CallError::argument(0, if value.contains_marks() { error.message } else { error.to_string() })
        })
    }

    fn first_success(&mut self, attempts: &[Expr], scope: &Scope) -> Result<Value, CallError> {
        let mut failures = Vec::new();
        for attempt in attempts {
            match self.attempt(attempt, scope, true) {
                (_, errors) if !errors.is_empty() => failures.extend(errors),
                (value, _) if value.is_wholly_known() => return Ok(value),
                // What is unknown may yet fail, and leave the result to a later argument.
                _ => return Ok(Value::dynamic()),
            }
        }
        Err(CallError::new("every argument fails")
            .particulars(reasons(&failures))
            .help("add a last argument that cannot fail, such as `null`"))
    }

    /// Evaluates a template, which sees only its own variables.
    pub(super) fn render(&mut self, source: &Arc<SourceFile>, scope: &Scope, call: &Expr) -> Result<Value, CallError> {
        if self.template_depth >= MAX_TEMPLATE_DEPTH {
            return Err(Limit::TemplateDepth.into());
        }
        let failed = |errors: &[Diagnostic]| CallError::new("the template has an error").particulars(reasons(errors));
        let template = parse_template(source).map_err(|errors| failed(&errors))?;
        if let Some(missing) = template.traversals().into_iter().find(|found| scope.get(&found.root).is_none()) {
            let particulars = format!("`{}` is read at {}.", missing.root, missing.root_span);
            return Err(
                CallError::argument(1, "the template reads a variable that is not here").particulars(particulars)
            );
        }
        let read_before = std::mem::replace(&mut self.outermost_read, usize::MAX);
        self.template_depth += 1;
        let (value, errors) = self.attempt(&template, scope, false);
        self.template_depth -= 1;
        // The template's own bindings mean nothing to the caller, but an impure call does.
        self.outermost_read = if self.outermost_read == 0 { 0 } else { read_before };
        if let Some(error) = &mut self.past_limit {
            error.span = Some(call.span().clone());
        }
        if errors.is_empty() { Ok(value) } else { Err(failed(&errors)) }
    }
}

/// Errors as the lines of another error's text.
fn reasons(errors: &[Diagnostic]) -> String {
    let lines = errors.iter().take(MAX_REASONS).map(|error| {
        let place = error.span.as_ref().map(|span| span.to_string());
        let parts = [place.as_deref(), Some(&error.summary), error.label.as_deref(), Some(&error.detail)];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    });
    lines.collect::<Vec<_>>().join("\n")
}
