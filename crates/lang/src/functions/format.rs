//! `format` and `formatlist`.

mod verb;

use terrane_value::{Type, Value};
use verb::Verb;

use super::CallError;
use super::definition::{ANY, Arguments, Function, Outcome, STRING, function};
use crate::limits::{Limit, MAX_BUILT_BYTES, check_string};
use crate::prefix::unknown_after;

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("format", [STRING], Type::String, |arguments| {
            let specification = arguments.string(0);
            Ok(match specification.find('%') {
                _ if arguments.wholly_known() => format(specification, &arguments[1..])?.into(),
                start => unknown_after(&specification[..start.unwrap_or(0)]),
            })
        })
        .rest(ANY.null().unknown().untyped()),
        function("formatlist", [STRING], Type::list(Type::String), format_list).rest(ANY.null().unknown().untyped()),
    ]
}

fn format(mut specification: &str, values: &[Value]) -> Outcome<String> {
    let (mut output, mut next, mut used) = (String::new(), 0, 0);
    while let Some((text, rest)) = specification.split_once('%') {
        output.push_str(text);
        if let Some(rest) = rest.strip_prefix('%') {
            output.push('%');
            specification = rest;
            continue;
        }
        let verb;
        (verb, specification) = Verb::parse(rest).ok_or_else(|| {
            CallError::argument(0, "a `%` is not followed by a valid verb").help("write `%%` for a percent sign")
        })?;
        let index = verb.index.unwrap_or(next);
        let value = values.get(index).ok_or_else(|| CallError::new("the format needs more values than it is given"))?;
        output += &verb.apply(value).map_err(|error| CallError { argument: Some(index + 1), ..error })?;
        check_string(output.len())?;
        next = index + 1;
        used = used.max(next);
    }
    if used < values.len() {
        return Err(CallError::argument(used + 1, "the format has no verb for it"));
    }
    Ok(output + specification)
}

fn format_list(arguments: &Arguments) -> Outcome {
    let (specification, values) = (arguments.string(0), &arguments[1..]);
    let (mut length, mut unknown) = (None, false);
    for (index, value) in values.iter().enumerate().filter(|(_, value)| !value.is_null()) {
        let (least, most) = value.length_range();
        unknown |= !value.is_known() && (value.ty().is_dynamic() || value.ty().is_sequence());
        if !value.ty().is_sequence() {
            continue;
        }
        if most != Some(least) || !value.is_known() && value.ty().is_collection() {
            unknown = true;
        } else if *length.get_or_insert(least) != least {
            return Err(CallError::argument(index + 1, "its length differs from that of an earlier list"));
        }
    }
    if unknown {
        return Ok(Value::unknown(Type::list(Type::String)));
    }
    let mut bytes = 0;
    let lines = (0..length.unwrap_or(1)).map(|index| {
        let row: Vec<_> = values.iter().map(|value| value.index(index).unwrap_or(value).clone()).collect();
        if !row.iter().all(Value::is_wholly_known) {
            return Ok(Value::unknown_not_null(Type::String));
        }
        let line = format(specification, &row)?;
        bytes += line.len();
        if bytes > MAX_BUILT_BYTES { Err(Limit::BuiltBytes.into()) } else { Ok(line.into()) }
    });
    Ok(Value::list(Type::String, lines.collect::<Outcome<Vec<_>>>()?))
}
