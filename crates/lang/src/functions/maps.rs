//! Functions of maps and objects.

use std::collections::BTreeMap;

use terrane_value::{Type, Value, convert};

use super::CallError;
use super::definition::{ANY, Arguments, Function, Outcome, Parameter, STRING, function, generic, list_of};
use crate::limits::check_elements;
use crate::print::quote_briefly;

pub(super) fn functions() -> Vec<Function> {
    let lists_by_name = || Type::map(Type::list(Type::String));
    vec![
        function("keys", [ANY.unknown().marked()], Type::Dynamic, keys),
        function("lookup", [ANY.unknown().marked(), STRING.unknown().marked()], Type::Dynamic, lookup)
            .rest(ANY.null().unknown().untyped().marked())
            .nullable(),
        generic("merge", [], merge_type, merge).rest(ANY.null().untyped().marked()),
        function("transpose", [Parameter::of(lists_by_name())], lists_by_name(), transpose),
        generic("values", [ANY.marked()], values_type, |arguments| {
            values_type(arguments)?;
            let items = arguments[0].children().iter().cloned();
            Ok(match arguments[0].ty().element() {
                Some(element) => Value::list(element.clone(), items),
                None => Value::tuple(items),
            }
            .mark(arguments.marks()))
        }),
        generic("zipmap", [list_of(Type::String).marked(), ANY.marked()], zip_type, zip),
    ]
}

const MAPPING: &str = "a map or an object";

fn keys(arguments: &Arguments) -> Outcome {
    Ok(match (arguments[0].ty(), arguments[0].key_list()) {
        (_, Some(keys)) => keys,
        (Type::Map(_), None) => Value::unknown(Type::list(Type::String)),
        _ => return Err(arguments.wrong_type(0, MAPPING)),
    }
    .mark(arguments.marks()))
}

fn values_type(arguments: &Arguments) -> Outcome<Type> {
    match arguments[0].ty() {
        Type::Map(element) => Ok(Type::List(element.clone())),
        Type::Object(object) => Ok(Type::tuple(object.types().iter().cloned())),
        _ => Err(arguments.wrong_type(0, MAPPING)),
    }
}

fn lookup(arguments: &Arguments) -> Outcome {
    let ([map, key] | [map, key, _]) = &**arguments else {
        return Err(CallError::new("it takes two or three arguments"));
    };
    let default = match (map.ty(), arguments.get(2)) {
        (Type::Map(element), Some(default)) => Some(convert(default, element).map_err(|error| {
            CallError::argument(2, format!("the default must have the type of the map's elements: {error}"))
        })?),
        (Type::Map(_) | Type::Object(_), default) => default.cloned(),
        _ => return Err(arguments.wrong_type(0, MAPPING)),
    };
    let found = match (key.as_str(), map.entries(), map.ty()) {
        (Some(name), Some(entries), _) => entries.get(name).cloned().or(default),
        (Some(name), None, Type::Object(object)) => {
            object.get(name).or(default.as_ref().map(Value::ty)).cloned().map(Value::unknown)
        }
        (_, _, ty) => Some(Value::unknown(ty.element().cloned().unwrap_or(Type::Dynamic))),
    };
    found.map(|value| value.mark(map.marks() | key.marks())).ok_or_else(|| {
        CallError::argument(1, "there is no such key")
            .particulars(format_args!("The key is {}.", quote_briefly(key.as_str().unwrap_or_default())))
            .help("give a default as the third argument")
    })
}

/// The one type of all the arguments, if they have one and it is known.
fn merge_common_type<'a>(arguments: &'a Arguments) -> Outcome<Option<&'a Type>> {
    for (position, value) in arguments.iter().enumerate() {
        if value.ty().is_dynamic() {
            return Ok(None);
        }
        if !value.ty().is_mapping() {
            return Err(arguments.wrong_type(position, MAPPING));
        }
    }
    Ok(arguments.first().map(Value::ty).filter(|first| arguments.iter().all(|value| value.ty() == *first)))
}

fn merge_type(arguments: &Arguments) -> Outcome<Type> {
    if let Some(ty) = merge_common_type(arguments)? {
        return Ok(ty.clone());
    }
    let mut attributes = Vec::new();
    for value in arguments.iter() {
        match (value.ty(), value.entries()) {
            (Type::Dynamic, _) => return Ok(Type::Dynamic),
            _ if value.is_null() => {}
            (Type::Object(object), _) => attributes.extend(object.iter().map(|(name, ty)| (name.clone(), ty.clone()))),
            (_, Some(entries)) => attributes.extend(entries.iter().map(|(key, item)| (key.clone(), item.ty().clone()))),
            (_, None) => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::object(attributes))
}

fn merge(arguments: &Arguments) -> Outcome {
    let element = merge_common_type(arguments)?.and_then(Type::element);
    let given = || arguments.iter().enumerate().filter(|(_, value)| !value.is_null());
    if let Some((position, _)) = given().find(|(_, value)| !value.ty().is_mapping()) {
        return Err(arguments.wrong_type(position, MAPPING));
    }
    let entries = given().filter_map(|(_, value)| value.entries()).flatten();
    let entries = entries.map(|(key, item)| (key.clone(), item.clone()));
    let merged = match element {
        Some(element) => Value::map(element.clone(), entries),
        None => Value::object(entries),
    };
    Ok(merged.mark(given().map(|(_, value)| value.marks()).collect()))
}

fn transpose(arguments: &Arguments) -> Outcome {
    if !arguments.wholly_known() {
        return Ok(Value::unknown(arguments[0].ty().clone()));
    }
    check_elements(arguments[0].children().iter().map(|list| list.children().len()).sum())?;
    let null = || CallError::argument(0, "its lists and their elements must not be null");
    let mut transposed = BTreeMap::<_, Vec<_>>::new();
    for (key, list) in arguments[0].entries().unwrap_or_default() {
        for element in list.elements().ok_or_else(null)? {
            transposed.entry(element.as_name().ok_or_else(null)?.clone()).or_default().push(Value::string(key.clone()));
        }
    }
    let lists = transposed.into_iter().map(|(key, items)| (key, Value::list(Type::String, items)));
    Ok(Value::map(Type::list(Type::String), lists))
}

/// The keys, which are wholly known, if there are as many as values.
fn zip_keys<'a>(arguments: &'a Arguments) -> Outcome<Vec<&'a str>> {
    let keys = arguments.strings(0)?;
    if keys.len() == arguments[1].length_range().0 {
        Ok(keys)
    } else {
        Err(CallError::new("there must be as many keys as values"))
    }
}

fn zip_type(arguments: &Arguments) -> Outcome<Type> {
    arguments.check_ordered(1)?;
    Ok(match arguments[1].ty() {
        Type::List(element) => Type::Map(element.clone()),
        Type::Tuple(tuple) if arguments[0].is_wholly_known() => {
            Type::object(zip_keys(arguments)?.into_iter().zip(tuple.types().iter().cloned()))
        }
        _ => Type::Dynamic,
    })
}

fn zip(arguments: &Arguments) -> Outcome {
    arguments.check_ordered(1)?;
    if !arguments[0].is_wholly_known() {
        return Ok(Value::unknown(zip_type(arguments)?).mark(arguments.marks()));
    }
    let entries = zip_keys(arguments)?.into_iter().zip(arguments[1].children().iter().cloned());
    Ok(match arguments[1].ty().element() {
        Some(element) => Value::map(element.clone(), entries),
        None => Value::object(entries),
    }
    .mark(arguments[0].deep_marks() | arguments[1].marks()))
}
