//! `condition ? then : otherwise`.

use terrane_syntax::{Diagnostic, Expr};
use terrane_value::{Refinements, Type, Value, convert, unify};

use super::Evaluator;
use super::operators::bounds;
use crate::Scope;

impl Evaluator {
    /// Both branches are evaluated, since both decide the type; only the chosen one's errors count.
    pub(super) fn conditional(&mut self, condition: &Expr, branches: [&Expr; 2], expr: &Expr, scope: &Scope) -> Value {
        let test = self.value(condition, scope);
        let checked =
            if test.is_known() { self.require(&test, &Type::Bool, "condition", condition, scope) } else { None };
        let choice = checked.and_then(|test| test.as_bool());
        let (then, then_errors) = self.attempt(branches[0], scope, choice != Some(true));
        let (otherwise, otherwise_errors) = self.attempt(branches[1], scope, choice != Some(false));
        let Some(ty) = result_type(&then, &otherwise) else {
            let secret = scope.holds_secret || then.contains_marks() || otherwise.contains_marks();
            let error = Diagnostic::error("the two results of this conditional have no common type")
                .label(difference(then.ty(), otherwise.ty(), secret))
                .help("give both the same shape, or convert one, as with `tolist` or `tomap`");
            return self.fail(error.at(&branches[0].span().to(branches[1].span())), expr, scope);
        };
        let marks = test.marks() | then.marks() | otherwise.marks();
        let (chosen, errors, branch) = match choice {
            Some(true) => (then, then_errors, branches[0]),
            Some(false) => (otherwise, otherwise_errors, branches[1]),
            None if test.is_known() => return Value::unknown(ty),
            None => return either(&then, &otherwise, ty).mark(marks),
        };
        self.errors.extend(errors);
        let converted = convert(&chosen, &ty).unwrap_or_else(|error| {
            let error = Diagnostic::error("this result does not fit the type of the other").label(error.to_string());
            self.fail(error, branch, scope);
            Value::unknown(ty)
        });
        converted.mark(marks)
    }
}

fn result_type(then: &Value, otherwise: &Value) -> Option<Type> {
    let is_bare_null = |value: &Value| value.is_null() && value.ty().is_dynamic() && !value.is_marked();
    if is_bare_null(then) {
        Some(otherwise.ty().clone())
    } else if is_bare_null(otherwise) {
        Some(then.ty().clone())
    } else if then.ty().is_dynamic() || otherwise.ty().is_dynamic() {
        Some(Type::Dynamic)
    } else {
        unify(&[then.ty().clone(), otherwise.ty().clone()])
    }
}

/// All that is known of a value that will be one of two.
fn either(a: &Value, b: &Value, ty: Type) -> Value {
    if a.is_null() && b.is_null() {
        return Value::null(ty);
    }
    let not_null = a.is_certainly_not_null() && b.is_certainly_not_null();
    let mut refinements = Refinements { not_null, ..Refinements::default() };
    if a.ty() == b.ty() && ty == Type::Number {
        let ((a_lower, a_upper), (b_lower, b_upper)) = (bounds(a), bounds(b));
        refinements.lower = a_lower
            .zip(b_lower)
            .map(|(a, b)| std::cmp::min_by(a, b, |a, b| (&a.number, !a.inclusive).cmp(&(&b.number, !b.inclusive))));
        refinements.upper = a_upper
            .zip(b_upper)
            .map(|(a, b)| std::cmp::max_by(a, b, |a, b| (&a.number, a.inclusive).cmp(&(&b.number, b.inclusive))));
    } else if a.ty() == b.ty() && ty.is_collection() && !a.is_null() && !b.is_null() {
        let ((a_least, a_most), (b_least, b_most)) = (a.length_range(), b.length_range());
        refinements.min_length = a_least.min(b_least);
        refinements.max_length = a_most.zip(b_most).map(|(a, b)| a.max(b));
    }
    Value::refined(ty, refinements)
}

/// Where two types first disagree.
fn difference(a: &Type, b: &Type, secret: bool) -> String {
    let clash = |a: &Type, b: &Type| unify(&[a.clone(), b.clone()]).is_none();
    let inner = match (a, b) {
        (Type::Object(_), Type::Object(_)) if secret => return "they are objects with different attributes".into(),
        (Type::Object(a), Type::Object(b)) => {
            let mut names = a.names().iter().chain(b.names());
            names.find_map(|name| match (a.get(name), b.get(name)) {
                (Some(a), Some(b)) => {
                    clash(a, b).then(|| format!("in attribute {name:?}, {}", difference(a, b, false)))
                }
                (Some(_), None) => Some(format!("only the first has the attribute {name:?}")),
                (None, _) => Some(format!("only the second has the attribute {name:?}")),
            })
        }
        (Type::Tuple(a), Type::Tuple(b)) if a.types().len() != b.types().len() => Some(format!(
            "the first has {} elements and the second {}, of mixed types",
            a.types().len(),
            b.types().len()
        )),
        (Type::Tuple(a), Type::Tuple(b)) => {
            let found = a.types().iter().zip(b.types()).enumerate().find(|(_, (a, b))| clash(a, b));
            found.map(|(index, (a, b))| format!("at index {index}, {}", difference(a, b, secret)))
        }
        _ => None,
    };
    inner.unwrap_or_else(|| format!("the first is {a}, and the second is {b}"))
}
