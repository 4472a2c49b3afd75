//! Function calls: finding the function, evaluating the arguments, and reporting a failure.

use terrane_syntax::{Call, Diagnostic, Expr, ExprKind};
use terrane_value::{Marks, Value};

use super::Evaluator;
use crate::functions::{self, Body, Function};
use crate::{CallError, Scope};

impl Evaluator {
    pub(super) fn call(&mut self, call: &Call, expr: &Expr, scope: &Scope) -> Value {
        if !scope.functions().are_allowed() {
            let error = Diagnostic::error("a function call is not allowed here").help("write a constant value");
            return self.report(error.at(expr.span()));
        }
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        let provided = call.name.strip_prefix("provider::").and_then(|rest| rest.split_once("::"));
        let function = functions::find(name);
        if let Some(Body::Special(special)) = function.map(|function| &function.body) {
            return self.special(*special, call, expr, scope);
        }
        if function.is_none() && provided.is_none() {
            return self.missing_function(call, name);
        }
        if name == "templatestring" && call.arguments.first().is_some_and(|template| !is_reference(template)) {
            let error = CallError::argument(0, "it must be a reference to a string")
                .help("put the template in a local value, or write it as an ordinary string with interpolations");
            return self.call_failed(error, false, call, expr, scope);
        }
        let Some(arguments) = self.arguments(call, scope) else { return Value::dynamic() };
        let marks: Marks = arguments.iter().map(Value::deep_marks).collect();
        // The errors of a template already leave out its variables, so only its own text needs hiding.
        let is_template = function.is_some_and(|function| matches!(function.body, Body::Template(_)));
        let secret = if is_template { arguments.first().is_some_and(Value::is_marked) } else { !marks.is_empty() };
        let result = match (function, provided) {
            (Some(function), _) => self.built_in(function, arguments, expr, scope),
            (None, provided) => {
                let (provider, name) = provided.unwrap_or_default();
                scope.functions().call_provider(provider, name, &arguments).map(|value| value.mark(marks))
            }
        };
        match result {
            Ok(value) => self.built(value),
            Err(error) => self.call_failed(error, secret, call, expr, scope),
        }
    }

    fn built_in(
        &mut self,
        function: &Function,
        arguments: Vec<Value>,
        expr: &Expr,
        scope: &Scope,
    ) -> Result<Value, CallError> {
        if matches!(function.body, Body::Impure(_)) {
            self.outermost_read = 0;
        }
        let secret = scope.holds_secret || arguments.iter().any(Value::contains_marks);
        function.call(arguments, scope.functions(), &mut |source, variables, functions| {
            let mut inner = Scope::new(functions, variables.iter().map(|(name, value)| (name.clone(), value.clone())));
            inner.holds_secret = secret;
            self.render(source, &inner, expr)
        })
    }

    /// None if one of them fails, or if not even their number is known.
    fn arguments(&mut self, call: &Call, scope: &Scope) -> Option<Vec<Value>> {
        let first_error = self.errors.len();
        let mut arguments: Vec<_> = call.arguments.iter().map(|argument| self.value(argument, scope)).collect();
        if let Some((last, last_expr)) = arguments.pop_if(|_| call.expand_final).zip(call.arguments.last()) {
            if last.is_null() || !(last.ty().is_sequence() || last.ty().is_dynamic()) {
                let what = if last.is_null() { "null".into() } else { last.ty().to_string() };
                let error = Diagnostic::error("`...` needs a list, a set or a tuple").label(format!("it is {what}"));
                self.fail(error, last_expr, scope);
            }
            arguments.extend(last.elements()?.iter().map(|element| element.clone().mark(last.marks())));
        }
        (self.errors.len() == first_error && self.past_limit.is_none()).then_some(arguments)
    }

    fn missing_function(&mut self, call: &Call, name: &str) -> Value {
        let error = Diagnostic::error(format!("there is no function named `{}`", call.name)).at(&call.name_span);
        self.report(match name {
            "list" => error.help("write `tolist([...])`"),
            "map" => error.help("write `tomap({...})`"),
            _ if self.quiet => error,
            _ if name.contains("::") => error.help("a provider's function is written `provider::NAME::FUNCTION`"),
            _ => error.suggest(name, functions::names()),
        })
    }

    pub(super) fn call_failed(
        &mut self,
        error: CallError,
        secret: bool,
        call: &Call,
        expr: &Expr,
        scope: &Scope,
    ) -> Value {
        if let Some(limit) = error.limit {
            return self.refuse(limit, expr);
        }
        let mut diagnostic = match error.argument.and_then(|index| call.arguments.get(index).or(call.arguments.last()))
        {
            Some(argument) => {
                Diagnostic::error(format!("this argument of `{}` is not valid", call.name)).at(argument.span())
            }
            None => Diagnostic::error(format!("the call of `{}` failed", call.name)),
        }
        .label(error.message);
        diagnostic.help = error.help.map(str::to_owned);
        if let Some(particulars) = error.particulars {
            diagnostic = diagnostic.detail(match secret || scope.holds_secret {
                true => "The particulars are left out, since they could show a sensitive or ephemeral value.".into(),
                false => particulars,
            });
        }
        self.fail(diagnostic, expr, scope)
    }
}

/// A template written in place would be interpolated twice, so Terraform takes only one that is kept elsewhere.
fn is_reference(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::Traversal(_) => true,
        ExprKind::Relative { source, .. }
        | ExprKind::Index { collection: source, .. }
        | ExprKind::Splat { source, .. } => is_reference(source),
        _ => false,
    }
}
