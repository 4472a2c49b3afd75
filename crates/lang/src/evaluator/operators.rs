//! Arithmetic, comparison and logic.

use std::cmp::Ordering;

use terrane_syntax::{BinaryOperator as Operator, Diagnostic, Expr, UnaryOperator};
use terrane_value::{Bound, Number, NumberError, Refinements, Type, Value, View, convert};

use super::Evaluator;
use crate::Scope;
use crate::limits::Limit;

impl Evaluator {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &Expr, scope: &Scope) -> Value {
        let ty = if operator == UnaryOperator::Not { Type::Bool } else { Type::Number };
        let given = self.value(operand, scope);
        let Some(value) = self.require(&given, &ty, "operand", operand, scope) else { return Value::unknown(ty) };
        let result = match value.view() {
            View::Bool(flag) => Value::bool(!flag),
            View::Number(number) => Value::number(number.negate()),
            // Terraform drops the marks of an unknown here; they return with its value.
            _ => return Value::unknown_not_null(ty),
        };
        result.mark(value.marks())
    }

    pub(super) fn binary(&mut self, operator: Operator, operands: [&Expr; 2], expr: &Expr, scope: &Scope) -> Value {
        use Operator::{Add, And, Divide, Equal, Modulo, Multiply, NotEqual, Or, Subtract};
        if matches!(operator, And | Or) {
            return self.logic(operator == Or, operands, scope);
        }
        let first_error = self.errors.len();
        let [left, right] = operands.map(|operand| self.value(operand, scope));
        let marks = left.deep_marks() | right.deep_marks();
        if matches!(operator, Equal | NotEqual) {
            let equal = left.known_equal(&right).filter(|_| self.errors.len() == first_error);
            return decided(equal.map(|equal| equal == (operator == Equal))).mark(marks);
        }
        let left = self.require(&left, &Type::Number, "operand", operands[0], scope);
        let right = self.require(&right, &Type::Number, "operand", operands[1], scope);
        let is_comparison = !matches!(operator, Add | Subtract | Multiply | Divide | Modulo);
        let (Some(left), Some(right)) = (left, right) else {
            return Value::unknown(if is_comparison { Type::Bool } else { Type::Number });
        };
        let compute = match operator {
            Add => Number::add,
            Subtract => Number::subtract,
            Multiply => Number::multiply,
            Divide => Number::divide,
            Modulo => Number::remainder,
            _ => return decided(compare(operator, &left, &right)).mark(marks),
        };
        let result = match (left.as_number(), right.as_number()) {
            (Some(a), Some(b)) => compute(a, b).map(Value::number).unwrap_or_else(|error| {
                if error == NumberError::Range {
                    self.refuse(Limit::NumberRange, expr);
                }
                let error = Diagnostic::error("this has no result").label("it is undefined for zeros or infinities");
                self.fail(error, expr, scope);
                Value::unknown(Type::Number)
            }),
            _ => Value::unknown_not_null(Type::Number),
        };
        result.mark(marks)
    }

    /// `||` if `decisive` is true, and `&&` otherwise. An operand that decides the result hides the other's errors.
    fn logic(&mut self, decisive: bool, operands: [&Expr; 2], scope: &Scope) -> Value {
        let (left, left_errors) = self.attempt(operands[0], scope, false);
        let (right, right_errors) = self.attempt(operands[1], scope, left.as_bool() == Some(decisive));
        let (Ok(left), Ok(right)) = (convert(&left, &Type::Bool), convert(&right, &Type::Bool)) else {
            self.require(&left, &Type::Bool, "operand", operands[0], scope);
            self.require(&right, &Type::Bool, "operand", operands[1], scope);
            return Value::unknown(Type::Bool);
        };
        // Until both operands are needed, a null counts as false.
        let truth = |value: &Value| value.is_known().then(|| value.as_bool() == Some(true));
        let (result, errors) = match (truth(&left), truth(&right)) {
            (Some(flag), _) if flag == decisive => (Some(decisive), left_errors),
            (_, Some(flag)) if flag == decisive => (Some(decisive), right_errors),
            (None, None) if !left_errors.is_empty() => (None, [left_errors, right_errors].concat()),
            (None, _) => (None, left_errors),
            (_, None) => (None, right_errors),
            _ => {
                self.require(&left, &Type::Bool, "operand", operands[0], scope);
                self.require(&right, &Type::Bool, "operand", operands[1], scope);
                (Some(!decisive), [left_errors, right_errors].concat())
            }
        };
        self.errors.extend(errors);
        decided(result).mark(left.marks() | right.marks())
    }
}

fn decided(answer: Option<bool>) -> Value {
    answer.map_or_else(|| Value::unknown_not_null(Type::Bool), Value::bool)
}

/// The least and the greatest that a number may be.
pub(super) fn bounds(value: &Value) -> (Option<Bound>, Option<Bound>) {
    let exact = value.as_number().map(|number| Bound { number: number.clone(), inclusive: true });
    match value.refinements() {
        Some(Refinements { lower, upper, .. }) => (lower.clone(), upper.clone()),
        None => (exact.clone(), exact),
    }
}

fn compare(operator: Operator, a: &Value, b: &Value) -> Option<bool> {
    let (a, b) = if matches!(operator, Operator::Less | Operator::LessOrEqual) { (a, b) } else { (b, a) };
    let below = |upper: Option<Bound>, lower: Option<Bound>| {
        upper.zip(lower).is_some_and(|(upper, lower)| upper.number.compare_exactly(&lower.number) == Ordering::Less)
    };
    let ((a_lower, a_upper), (b_lower, b_upper)) = (bounds(a), bounds(b));
    let less = if below(a_upper, b_lower) {
        Some(true)
    } else {
        (a.is_known() && b.is_known() || below(b_upper, a_lower)).then_some(false)
    };
    if matches!(operator, Operator::Less | Operator::Greater) {
        return less;
    }
    match (less, a.known_equal(b)) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (Some(false), Some(false)) => Some(false),
        _ => None,
    }
}
