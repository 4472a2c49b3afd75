//! OpenTofu's `assume...` functions. Each refines an unknown value, and checks the promise once the value is known.

use terrane_value::{Refinements, Type, Value, convert};

use super::CallError;
use super::definition::{ANY, Arguments, Function, NUMBER, Outcome, Parameter, STRING, function, generic};
use crate::prefix::stable_start;

type Body = fn(&Arguments) -> Outcome;

pub(super) fn functions() -> Vec<Function> {
    // The value passes through as it is, nulls and inner marks included.
    let assume = |name, value: Parameter, others: &[Parameter], body: Body| {
        let parameters = [&[value.null().unknown().marked()], others].concat();
        generic(name, parameters, |arguments| Ok(arguments[0].ty().clone()), body).nullable()
    };
    let between: Body = |arguments| length(arguments, arguments.count(1)?, Some(arguments.count(2)?));
    let at_least: Body = |arguments| length(arguments, arguments.count(1)?, None);
    let at_most: Body = |arguments| length(arguments, 0, Some(arguments.count(1)?));
    let lengths = |ty: fn(Type) -> Type, [both, least, most]: [&'static str; 3]| {
        let collection = || Parameter::of(ty(Type::Dynamic));
        [
            assume(both, collection(), &[NUMBER, NUMBER], between),
            assume(least, collection(), &[NUMBER], at_least),
            assume(most, collection(), &[NUMBER], at_most),
        ]
    };
    let anything = || ANY.null().unknown().untyped().marked();
    let mut all = vec![
        function("assumeequal", [anything(), anything()], Type::Dynamic, equal).nullable(),
        assume("assumenotnull", ANY.untyped(), &[], not_null),
        assume("assumestringprefix", STRING, &[STRING], prefix),
    ];
    all.extend(lengths(Type::list, ["assumelistlength", "assumelistlengthmin", "assumelistlengthmax"]));
    all.extend(lengths(Type::set, ["assumesetlength", "assumesetlengthmin", "assumesetlengthmax"]));
    all.extend(lengths(Type::map, ["assumemaplength", "assumemaplengthmin", "assumemaplengthmax"]));
    all
}

fn broken(what: &str) -> CallError {
    CallError::argument(0, format!("it is assumed {what}, and that does not hold"))
}

fn equal(arguments: &Arguments) -> Outcome {
    let expected = arguments[1].unmarked();
    match convert(&arguments[0].unmarked(), expected.ty()).map(|actual| actual.known_equal(&expected)) {
        Ok(Some(true) | None) => Ok(arguments[1].clone()),
        Ok(Some(false)) => Err(broken("to equal the second argument")),
        Err(_) => Err(broken("to have the type of the second argument")),
    }
}

fn not_null(arguments: &Arguments) -> Outcome {
    if arguments[0].is_null() { Err(broken("not to be null")) } else { Ok(arguments[0].clone().refine_not_null()) }
}

fn prefix(arguments: &Arguments) -> Outcome {
    let (value, wanted) = (&arguments[0], arguments.string(1));
    let error = || broken("to start with the second argument");
    let Some(known) = value.refinements() else {
        return if value.as_str().is_none_or(|text| text.starts_with(wanted)) {
            Ok(value.clone())
        } else {
            Err(error())
        };
    };
    match known.prefix.as_deref().unwrap_or_default() {
        start if start.starts_with(stable_start(wanted)) => Ok(value.clone()),
        start if wanted.starts_with(start) => {
            Ok(refine(value, Refinements { prefix: Some(stable_start(wanted).into()), ..known.clone() }))
        }
        _ => Err(error()),
    }
}

fn length(arguments: &Arguments, least: usize, most: Option<usize>) -> Outcome {
    let value = &arguments[0];
    if most.is_some_and(|most| most < least) {
        return Err(CallError::argument(2, "it must not be less than the least length"));
    }
    let (known_least, known_most) = value.length_range();
    let (min_length, max_length) = (least.max(known_least), most.into_iter().chain(known_most).min());
    if !value.is_null() && max_length.is_some_and(|most| most < min_length) {
        return Err(broken("to have a length within these bounds"));
    }
    Ok(match value.refinements() {
        Some(known) => refine(value, Refinements { min_length, max_length, ..known.clone() }),
        None => value.clone(),
    })
}

fn refine(unknown: &Value, refinements: Refinements) -> Value {
    Value::refined(unknown.ty().clone(), refinements).mark(unknown.marks())
}
