//! Functions that measure a collection, or find something in it.

use terrane_value::{Bound, Number, Refinements, Type, Value, convert, unify};
use unicode_segmentation::UnicodeSegmentation;

use super::CallError;
use super::definition::{ANY, Arguments, Function, NUMBER, Outcome, function, generic, list_of};

pub(super) fn functions() -> Vec<Function> {
    let anything = || ANY.null().unknown().untyped();
    vec![
        function("alltrue", [list_of(Type::Bool)], Type::Bool, |arguments| {
            let other = arguments[0].children().iter().find(|element| element.as_bool() != Some(true));
            Ok(if other.is_some_and(|other| !other.is_known()) {
                Value::unknown(Type::Bool)
            } else {
                other.is_none().into()
            })
        }),
        function("anytrue", [list_of(Type::Bool)], Type::Bool, |arguments| {
            let found = arguments[0].children().iter().any(|element| element.as_bool() == Some(true));
            Ok(if found || arguments.wholly_known() { found.into() } else { Value::unknown(Type::Bool) })
        }),
        generic("coalesce", [], coalesce_type, coalesce).rest(anything()),
        generic("coalescelist", [], coalesce_list_type, coalesce_list).rest(anything()),
        function("contains", [ANY, ANY], Type::Bool, contains),
        generic("element", [ANY.marked(), NUMBER], element_type, element).nullable(),
        function("index", [ANY, ANY], Type::Number, index),
        function("length", [ANY.unknown().untyped().marked()], Type::Number, length),
        generic("one", [ANY], one_type, one).nullable(),
    ]
}

fn coalesce_type(arguments: &Arguments) -> Outcome<Type> {
    let types: Vec<_> = arguments.iter().map(|value| value.ty().clone()).collect();
    unify(&types).ok_or_else(|| CallError::new("it needs arguments, and all of one type"))
}

fn coalesce(arguments: &Arguments) -> Outcome {
    let ty = coalesce_type(arguments)?;
    // As in Terraform, an argument that does not convert is passed over.
    for value in arguments.iter().filter_map(|value| convert(value, &ty).ok()) {
        if !value.is_known() {
            return Ok(Value::unknown(ty));
        }
        let is_empty = ty == Type::String && value.as_str() == Some("");
        if !value.is_null() && !is_empty {
            return Ok(value);
        }
    }
    Err(CallError::new("every argument is null or an empty string"))
}

fn coalesce_list_type(arguments: &Arguments) -> Outcome<Type> {
    let first = arguments.first().ok_or_else(|| CallError::new("it takes at least one argument"))?;
    for (position, value) in arguments.iter().enumerate() {
        if !value.is_known() {
            return Ok(Type::Dynamic);
        }
        arguments.check_ordered(position)?;
    }
    Ok(if arguments.iter().all(|value| value.ty() == first.ty()) { first.ty().clone() } else { Type::Dynamic })
}

fn coalesce_list(arguments: &Arguments) -> Outcome {
    let ty = coalesce_list_type(arguments)?;
    match arguments.iter().find(|value| !value.is_known() || !value.children().is_empty()) {
        Some(value) if value.is_known() => Ok(value.clone()),
        Some(_) => Ok(Value::unknown(ty)),
        None => Err(CallError::new("every argument is null or empty")),
    }
}

fn contains(arguments: &Arguments) -> Outcome {
    let (elements, wanted) = (arguments.sequence(0)?, &arguments[1]);
    if arguments[0].ty().is_set() && wanted.ty().is_primitive() && arguments.wholly_known() {
        return Ok(arguments[0].set_position(wanted).is_some().into());
    }
    if let Some(text) = wanted.as_str().filter(|_| arguments.wholly_known()) {
        return Ok(arguments[0].position_of_text(text).is_some().into());
    }
    let mut answer = Value::bool(false);
    for element in elements {
        match element.known_equal(wanted) {
            Some(true) => return Ok(true.into()),
            Some(false) => {}
            None => answer = Value::unknown(Type::Bool),
        }
    }
    Ok(answer)
}

/// The index, wrapped around.
fn element_index(arguments: &Arguments) -> Outcome<usize> {
    let length = arguments[0].length_range().0 as i64;
    let index = arguments.integer(1)?.checked_rem_euclid(length);
    index.map(|index| index as usize).ok_or_else(|| CallError::argument(0, "it must not be empty"))
}

fn element_type(arguments: &Arguments) -> Outcome<Type> {
    arguments.check_ordered(0)?;
    Ok(match arguments[0].ty() {
        Type::Tuple(tuple) if arguments[1].is_known() => tuple.types()[element_index(arguments)?].clone(),
        ty => ty.element().cloned().unwrap_or(Type::Dynamic),
    })
}

fn element(arguments: &Arguments) -> Outcome {
    arguments.check_ordered(0)?;
    Ok(arguments[0].children()[element_index(arguments)?].clone().mark(arguments[0].marks()))
}

fn index(arguments: &Arguments) -> Outcome {
    arguments.check_ordered(0)?;
    let text = arguments[1].as_str().filter(|_| arguments.wholly_known());
    if let Some(index) = text.and_then(|text| arguments[0].position_of_text(text)) {
        return Ok(index.into());
    }
    for (index, element) in arguments[0].children().iter().enumerate() {
        match element.known_equal(&arguments[1]) {
            Some(true) => return Ok(index.into()),
            Some(false) => {}
            None => return Ok(Value::unknown(Type::Number)),
        }
    }
    Err(CallError::argument(1, "it is not in the list").help("test with `contains` first, or wrap this in `try`"))
}

fn length(arguments: &Arguments) -> Outcome {
    let value = &arguments[0];
    let graphemes = |text: &str| text.graphemes(true).count();
    let (least, most) = match (value.ty(), value.as_str()) {
        (Type::Dynamic, _) => return Ok(Value::unknown(Type::Number).mark(value.marks())),
        (Type::Number | Type::Bool, _) => return Err(arguments.wrong_type(0, "a string or a collection")),
        (_, Some(text)) => return Ok(Value::from(graphemes(text)).mark(value.marks())),
        (Type::String, None) => {
            (value.refinements().and_then(|known| known.prefix.as_deref()).map_or(0, graphemes), None)
        }
        _ => (value.length_range().0, value.length_range().1.or(Some(i64::MAX as usize))),
    };
    let bound = |count: usize| Bound { number: Number::from(count as u64), inclusive: true };
    let range = Refinements { not_null: true, lower: Some(bound(least)), upper: most.map(bound), ..Default::default() };
    Ok(Value::refined(Type::Number, range).mark(value.marks()))
}

fn too_many() -> CallError {
    CallError::argument(0, "it must have one element or none")
}

fn one_type(arguments: &Arguments) -> Outcome<Type> {
    match arguments[0].ty() {
        Type::List(element) | Type::Set(element) => Ok((**element).clone()),
        Type::Tuple(tuple) if tuple.types().len() > 1 => Err(too_many()),
        Type::Tuple(tuple) => Ok(tuple.types().first().cloned().unwrap_or(Type::Dynamic)),
        _ => Err(arguments.wrong_type(0, "a list, a set or a tuple")),
    }
}

fn one(arguments: &Arguments) -> Outcome {
    let ty = one_type(arguments)?;
    match arguments[0].children() {
        [] => Ok(Value::null(ty)),
        [only] => Ok(only.clone()),
        _ if arguments[0].length_range().0 == 1 => Ok(Value::unknown(ty)),
        _ => Err(too_many()),
    }
}
