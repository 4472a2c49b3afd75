//! How a function is declared, and the one wrapper that deals with conversion, nulls, unknowns and marks for all.
//!
//! Unless a parameter says otherwise, a body gets its argument converted, known, not null and with no mark anywhere.
//! The argument's parts may still be unknown or null.

use std::ops::Deref;
use std::sync::Arc;

use terrane_syntax::SourceFile;
use terrane_value::{Entries, Marks, Number, Type, Value, convert};

use super::{CallError, Functions, Mode};
use crate::limits::check_elements;

pub(super) type Outcome<T = Value> = Result<T, CallError>;

/// Evaluates a template with its variables and functions.
pub(super) type Render<'a> = &'a mut dyn FnMut(&Arc<SourceFile>, Entries, Functions) -> Outcome;

pub(crate) enum Body {
    Pure(fn(&Arguments) -> Outcome),
    /// Its result differs from call to call, so it is unknown until apply.
    Impure(fn(&Arguments) -> Outcome),
    Template(fn(&Arguments, Render) -> Outcome),
    Special(Special),
}

/// A function whose arguments are expressions, which the evaluator implements.
#[derive(Clone, Copy)]
pub(crate) enum Special {
    Try,
    Can,
    Convert,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub(super) ty: Type,
    pub(super) null: bool,
    unknown: bool,
    untyped: bool,
    marked: bool,
}

impl Parameter {
    pub(super) const fn of(ty: Type) -> Self {
        Self { ty, null: false, unknown: false, untyped: false, marked: false }
    }

    pub(super) fn null(self) -> Self {
        Self { null: true, ..self }
    }

    pub(super) fn unknown(self) -> Self {
        Self { unknown: true, ..self }
    }

    /// Admits a null or an unknown that has no type. Without this, one makes the result an unknown with no type.
    pub(super) fn untyped(self) -> Self {
        Self { untyped: true, ..self }
    }

    /// The body gets the marks, and decides where they go.
    pub(super) fn marked(self) -> Self {
        Self { marked: true, ..self }
    }
}

pub(super) const STRING: Parameter = Parameter::of(Type::String);
pub(super) const NUMBER: Parameter = Parameter::of(Type::Number);
pub(super) const ANY: Parameter = Parameter::of(Type::Dynamic);

pub(super) fn list_of(element: Type) -> Parameter {
    Parameter::of(Type::list(element))
}

pub(crate) struct Function {
    pub(super) name: &'static str,
    pub(crate) body: Body,
    pub(super) parameters: Vec<Parameter>,
    pub(super) rest: Option<Parameter>,
    pub(super) result: Result<Type, fn(&Arguments) -> Outcome<Type>>,
    nullable: bool,
}

/// A function whose result has one type, and is never null.
pub(super) fn function(
    name: &'static str,
    parameters: impl Into<Vec<Parameter>>,
    result: Type,
    body: fn(&Arguments) -> Outcome,
) -> Function {
    Function::new(name, parameters, result, Body::Pure(body))
}

/// A function whose arguments decide the type of its result. `result` is asked only when the body cannot run.
pub(super) fn generic(
    name: &'static str,
    parameters: impl Into<Vec<Parameter>>,
    result: fn(&Arguments) -> Outcome<Type>,
    body: fn(&Arguments) -> Outcome,
) -> Function {
    Function { result: Err(result), ..function(name, parameters, Type::Dynamic, body) }
}

impl Function {
    pub(super) fn new(name: &'static str, parameters: impl Into<Vec<Parameter>>, result: Type, body: Body) -> Self {
        Self { name, body, parameters: parameters.into(), rest: None, result: Ok(result), nullable: false }
    }

    /// Takes any number of further arguments.
    pub(super) fn rest(self, rest: Parameter) -> Self {
        Self { rest: Some(rest), ..self }
    }

    /// An unknown result may turn out to be null.
    pub(super) fn nullable(self) -> Self {
        Self { nullable: true, ..self }
    }

    pub(crate) fn call(&self, mut values: Vec<Value>, functions: &Functions, render: Render) -> Outcome {
        self.check_count(values.len())?;
        let (mut marks, mut unknown, mut untyped) = (Marks::NONE, false, false);
        let parameters = self.parameters.iter().chain(self.rest.iter().cycle());
        for (position, (value, parameter)) in values.iter_mut().zip(parameters).enumerate() {
            *value = convert(value, &parameter.ty).map_err(|error| CallError::argument(position, error.to_string()))?;
            if value.is_null() && !parameter.null && !untyped {
                return Err(CallError::argument(position, "it must not be null"));
            }
            untyped |= value.ty().is_dynamic() && !parameter.untyped;
            unknown |= !value.is_known() && !parameter.unknown;
            if !parameter.marked && value.contains_marks() {
                marks |= value.deep_marks();
                *value = value.unmarked();
            }
        }
        let arguments = Arguments { values, functions };
        let result = match &self.body {
            _ if untyped => Value::dynamic(),
            Body::Pure(body) if !unknown => body(&arguments)?,
            Body::Impure(body) if !unknown && functions.mode == Mode::Apply => body(&arguments)?,
            Body::Template(body) if !unknown => body(&arguments, render)?,
            _ => Value::unknown(self.result.clone().or_else(|compute| compute(&arguments))?),
        };
        check_elements(result.children().len())?;
        Ok(if self.nullable { result } else { result.refine_not_null() }.mark(marks))
    }

    fn check_count(&self, given: usize) -> Outcome<()> {
        let wanted = self.parameters.len();
        if given == wanted || given > wanted && self.rest.is_some() {
            return Ok(());
        }
        let at_least = if self.rest.is_some() { "at least " } else { "" };
        let plural = if wanted == 1 { "" } else { "s" };
        Err(CallError::new(format!("it takes {at_least}{wanted} argument{plural}, and has {given}")))
    }
}

/// The arguments of a call, checked against the parameters.
pub(crate) struct Arguments<'a> {
    values: Vec<Value>,
    pub(super) functions: &'a Functions,
}

impl Deref for Arguments<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.values
    }
}

impl Arguments<'_> {
    pub(super) fn string(&self, position: usize) -> &str {
        self[position].as_str().expect("the parameter is a known string")
    }

    pub(super) fn number(&self, position: usize) -> &Number {
        self[position].as_number().expect("the parameter is a known number")
    }

    pub(super) fn integer(&self, position: usize) -> Outcome<i64> {
        self.number(position)
            .as_i64()
            .ok_or_else(|| CallError::argument(position, "a whole number of 64 bits is required"))
    }

    pub(super) fn count(&self, position: usize) -> Outcome<usize> {
        self.integer(position)?.try_into().map_err(|_| CallError::argument(position, "it must not be negative"))
    }

    /// The elements of a list of strings that is wholly known.
    pub(super) fn strings(&self, position: usize) -> Outcome<Vec<&str>> {
        let strings = self[position].children().iter().map(Value::as_str).collect::<Option<_>>();
        strings.ok_or_else(|| CallError::argument(position, "its elements must not be null"))
    }

    /// The elements of a list, a set or a tuple.
    pub(super) fn sequence(&self, position: usize) -> Outcome<&[Value]> {
        self[position].elements().ok_or_else(|| self.wrong_type(position, "a list, a set or a tuple"))
    }

    /// Requires a list or a tuple, known or not.
    pub(super) fn check_ordered(&self, position: usize) -> Outcome<()> {
        let error = || self.wrong_type(position, "a list or a tuple");
        match self[position].ty() {
            Type::List(_) | Type::Tuple(_) => Ok(()),
            Type::Set(_) => Err(error().help("a set has no order; give it one with `tolist` or `sort`")),
            _ => Err(error()),
        }
    }

    pub(super) fn wrong_type(&self, position: usize, wanted: &str) -> CallError {
        CallError::argument(position, format!("{wanted} is required, not {}", self[position].ty()))
    }

    pub(super) fn wholly_known(&self) -> bool {
        self.iter().all(Value::is_wholly_known)
    }

    /// The marks on the arguments themselves.
    pub(super) fn marks(&self) -> Marks {
        self.iter().map(Value::marks).collect()
    }
}
