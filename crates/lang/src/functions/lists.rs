//! Functions that make lists and tuples from others.

use rustc_hash::FxHashSet;
use terrane_value::{Marks, Refinements, Type, Value, convert, unify};

use super::CallError;
use super::definition::{ANY, Arguments, Function, NUMBER, Outcome, function, generic, list_of};
use crate::limits::{Limit, check_elements};

pub(super) fn functions() -> Vec<Function> {
    let (list, strings) = (|| list_of(Type::Dynamic), || Type::list(Type::String));
    vec![
        generic(
            "chunklist",
            [list().marked(), NUMBER.marked()],
            |arguments| first_type(arguments).map(Type::list),
            chunk,
        ),
        function("compact", [list_of(Type::String)], strings(), |arguments| {
            let kept = arguments[0].children().iter().filter(|text| text.as_str().is_some_and(|text| !text.is_empty()));
            Ok(if arguments.wholly_known() {
                Value::list(Type::String, kept.cloned())
            } else {
                unknown_like(arguments)
            })
        }),
        generic("concat", [ANY.marked()], concat_type, concat).rest(ANY.marked()),
        generic("distinct", [list()], first_type, |arguments| {
            let mut seen = FxHashSet::default();
            let kept = arguments[0].children().iter().filter(|element| seen.insert(*element)).cloned().collect();
            Ok(if arguments.wholly_known() { arguments[0].with_children(kept) } else { unknown_like(arguments) })
        }),
        function("flatten", [ANY.marked()], Type::Dynamic, flatten),
        generic(
            "matchkeys",
            [list(), list(), list()],
            |arguments| key_type(arguments).and(first_type(arguments)),
            match_keys,
        ),
        generic("reverse", [ANY.marked()], reverse_type, |arguments| {
            let reversed = arguments.sequence(0)?.iter().rev().cloned();
            Ok(same_kind(&arguments[0], reversed))
        }),
        generic("slice", [ANY.marked(), NUMBER, NUMBER], slice_type, |arguments| {
            let range = slice_range(arguments)?.unwrap_or_default();
            Ok(same_kind(&arguments[0], arguments[0].children()[range].iter().cloned()))
        }),
        function("sort", [list_of(Type::String).unknown()], strings(), sort),
    ]
}

fn first_type(arguments: &Arguments) -> Outcome<Type> {
    Ok(arguments[0].ty().clone())
}

fn unknown_like(arguments: &Arguments) -> Value {
    Value::unknown(arguments[0].ty().clone())
}

/// A tuple if the model is one, and a list otherwise, with the model's marks.
fn same_kind(model: &Value, items: impl Iterator<Item = Value>) -> Value {
    match model.ty().element() {
        Some(element) => Value::list(element.clone(), items),
        None => Value::tuple(items),
    }
    .mark(model.marks())
}

fn chunk(arguments: &Arguments) -> Outcome {
    let (list, _) = arguments[0].unmark();
    let size = Some(arguments.count(1)?).filter(|&size| size > 0).unwrap_or(usize::MAX);
    let chunks = list.children().chunks(size).map(|chunk| list.with_children(chunk.to_vec()));
    Ok(Value::list(list.ty().clone(), chunks).mark(arguments.marks()))
}

/// The type of the result, if the arguments are lists that have one in common.
fn common_list_type(arguments: &Arguments) -> Option<Type> {
    let types = arguments.iter().map(|list| matches!(list.ty(), Type::List(_)).then(|| list.ty().clone()));
    unify(&types.collect::<Option<Vec<_>>>()?)
}

fn concat_type(arguments: &Arguments) -> Outcome<Type> {
    if let Some(ty) = common_list_type(arguments) {
        return Ok(ty);
    }
    let mut types = Vec::new();
    for (position, value) in arguments.iter().enumerate() {
        arguments.check_ordered(position)?;
        match value.ty().members() {
            Some(members) => types.extend_from_slice(members),
            None if value.is_known() => types.extend(value.children().iter().map(|element| element.ty().clone())),
            None => return Ok(Type::Dynamic),
        }
        check_elements(types.len())?;
    }
    Ok(Type::tuple(types))
}

fn concat(arguments: &Arguments) -> Outcome {
    check_elements(arguments.iter().map(|value| value.children().len()).sum())?;
    let ty = common_list_type(arguments).unwrap_or(Type::Dynamic);
    let mut items = Vec::new();
    for (position, value) in arguments.iter().enumerate() {
        arguments.check_ordered(position)?;
        let converted = convert(value, &ty).map_err(|error| CallError::argument(position, error.to_string()))?;
        items.extend_from_slice(converted.children());
    }
    Ok(match ty.element().filter(|_| Value::common_type(&items).is_some()) {
        Some(element) => Value::list(element.clone(), items),
        None => Value::tuple(items),
    }
    .mark(arguments.marks()))
}

fn flatten(arguments: &Arguments) -> Outcome {
    #[derive(Default)]
    struct Flat {
        items: Vec<Value>,
        marks: Marks,
        unknown: bool,
    }

    fn gather(value: &Value, flat: &mut Flat) -> Result<(), Limit> {
        if value.is_null() || !value.ty().is_sequence() {
            flat.unknown |= !value.is_known() && value.ty().is_dynamic() && !value.is_marked();
            flat.items.push(value.clone());
            return check_elements(flat.items.len());
        }
        flat.marks |= value.marks();
        let (least, most) = value.length_range();
        flat.unknown |= !value.is_known() || most != Some(least);
        value.children().iter().try_for_each(|element| gather(element, flat))
    }

    arguments.sequence(0)?;
    let mut flat = Flat::default();
    gather(&arguments[0], &mut flat)?;
    Ok(if flat.unknown { Value::dynamic() } else { Value::tuple(flat.items) }.mark(flat.marks))
}

fn key_type(arguments: &Arguments) -> Outcome<Type> {
    let ty = unify(&[arguments[1].ty().clone(), arguments[2].ty().clone()]);
    ty.ok_or_else(|| CallError::argument(2, "its elements must have the type of the keys"))
}

fn match_keys(arguments: &Arguments) -> Outcome {
    let ty = key_type(arguments)?;
    if arguments[0].children().len() != arguments[1].children().len() {
        return Err(CallError::argument(1, "there must be as many keys as values"));
    }
    if !arguments[2].children().is_empty() && !arguments.wholly_known() {
        return Ok(unknown_like(arguments));
    }
    let converted =
        |position| convert(&arguments[position], &ty).map_err(|error| CallError::argument(position, error.to_string()));
    let (keys, wanted) = (converted(1)?, converted(2)?);
    let wanted: FxHashSet<_> = wanted.children().iter().collect();
    let pairs = arguments[0].children().iter().zip(keys.children());
    Ok(same_kind(&arguments[0], pairs.filter(|(_, key)| wanted.contains(key)).map(|(value, _)| value.clone())))
}

fn reverse_type(arguments: &Arguments) -> Outcome<Type> {
    match arguments[0].ty() {
        Type::Tuple(tuple) => Ok(Type::tuple(tuple.types().iter().rev().cloned())),
        Type::List(element) | Type::Set(element) => Ok(Type::List(element.clone())),
        _ => Err(arguments.wrong_type(0, "a list, a set or a tuple")),
    }
}

/// The range, if both of its ends are known.
fn slice_range(arguments: &Arguments) -> Outcome<Option<std::ops::Range<usize>>> {
    arguments.check_ordered(0)?;
    let (least, most) = arguments[0].length_range();
    let end = |position: usize| match arguments[position].is_known().then(|| arguments.count(position)).transpose()? {
        Some(index) if most == Some(least) && index > least => {
            Err(CallError::argument(position, "it is past the end of the list"))
        }
        index => Ok(index),
    };
    match end(1)?.zip(end(2)?) {
        Some((start, end)) if start > end => Err(CallError::argument(1, "the start is after the end")),
        ends => Ok(ends.map(|(start, end)| start..end)),
    }
}

fn slice_type(arguments: &Arguments) -> Outcome<Type> {
    Ok(match (slice_range(arguments)?, arguments[0].ty()) {
        (Some(range), Type::Tuple(tuple)) => Type::tuple(tuple.types()[range].iter().cloned()),
        (None, Type::Tuple(_)) => Type::Dynamic,
        (_, list) => list.clone(),
    })
}

fn sort(arguments: &Arguments) -> Outcome {
    if !arguments.wholly_known() {
        let (min_length, max_length) = arguments[0].length_range();
        let lengths = Refinements { min_length, max_length, ..Refinements::default() };
        return Ok(Value::refined(Type::list(Type::String), lengths));
    }
    arguments.strings(0)?;
    let mut items = arguments[0].children().to_vec();
    items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    Ok(Value::list(Type::String, items))
}
