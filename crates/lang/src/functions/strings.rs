//! Functions of strings. Lengths and positions count graphemes.

use terrane_value::{Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::definition::{Arguments, Function, NUMBER, Outcome, STRING, function, list_of};
use super::regex;
use crate::limits::{check_elements, check_string};

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, body| function(name, [STRING], Type::String, body);
    let binary = |name, body| function(name, [STRING, STRING], Type::String, body);
    vec![
        unary("chomp", |arguments| Ok(arguments.string(0).trim_end_matches(['\r', '\n']).into())),
        unary("lower", |arguments| Ok(arguments.string(0).chars().map(lower).collect::<String>().into())),
        unary("upper", |arguments| Ok(arguments.string(0).chars().map(upper).collect::<String>().into())),
        unary("strrev", |arguments| Ok(arguments.string(0).graphemes(true).rev().collect::<String>().into())),
        unary("title", title),
        unary("trimspace", |arguments| Ok(arguments.string(0).trim().into())),
        binary("trim", |arguments| {
            Ok(arguments.string(0).trim_matches(|cut| arguments.string(1).contains(cut)).into())
        }),
        binary("trimprefix", |arguments| {
            Ok(arguments.string(0).strip_prefix(arguments.string(1)).unwrap_or(arguments.string(0)).into())
        }),
        binary("trimsuffix", |arguments| {
            Ok(arguments.string(0).strip_suffix(arguments.string(1)).unwrap_or(arguments.string(0)).into())
        }),
        function("endswith", [STRING, STRING], Type::Bool, |arguments| {
            Ok(arguments.string(0).ends_with(arguments.string(1)).into())
        }),
        function("startswith", [STRING.unknown(), STRING], Type::Bool, starts_with),
        function("strcontains", [STRING, STRING], Type::Bool, |arguments| {
            Ok(arguments.string(0).contains(arguments.string(1)).into())
        })
        .nullable(),
        function("indent", [NUMBER, STRING], Type::String, indent),
        function("join", [STRING, list_of(Type::String)], Type::String, join).rest(list_of(Type::String)),
        function("replace", [STRING, STRING, STRING], Type::String, replace),
        function("split", [STRING, STRING], Type::list(Type::String), split),
        function("substr", [STRING, NUMBER, NUMBER], Type::String, substring),
    ]
}

/// Case changes one character at a time, so `ß` has no capital.
fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    match (character, mapped.len()) {
        (_, 1) => mapped.next().unwrap_or(character),
        // Greek with a subscript iota, whose capitals are single characters only in the simple mapping.
        ('ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ', _) => shifted(character, 8),
        ('ᾳ' | 'ῃ' | 'ῳ', _) => shifted(character, 9),
        _ => character,
    }
}

fn shifted(character: char, distance: u32) -> char {
    char::from_u32(u32::from(character) + distance).unwrap_or(character)
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn title(arguments: &Arguments) -> Outcome {
    let mut starts_word = true;
    let titled = arguments.string(0).chars().map(|character| {
        let separates =
            character.is_whitespace() || character.is_ascii() && !character.is_ascii_alphanumeric() && character != '_';
        match (std::mem::replace(&mut starts_word, separates), character) {
            (false, _) | (true, 'ა'..='ჿ') => character,
            // These digraphs have a title case between their upper and lower ones.
            (true, 'Ǆ'..='ǌ' | 'Ǳ'..='ǳ') => shifted(upper(character), 1),
            (true, _) => upper(character),
        }
    });
    Ok(titled.collect::<String>().into())
}

fn starts_with(arguments: &Arguments) -> Outcome {
    let wanted = arguments.string(1);
    let Some(refinements) = arguments[0].refinements() else {
        return Ok(arguments.string(0).starts_with(wanted).into());
    };
    let known = refinements.prefix.as_deref().unwrap_or_default();
    Ok(if known.len() >= wanted.len() { known.starts_with(wanted).into() } else { Value::unknown(Type::Bool) })
}

fn replaced(text: &str, old: &str, new: &str) -> Outcome {
    if new.len() > old.len() {
        check_string(text.matches(old).count().saturating_mul(new.len() - old.len()).saturating_add(text.len()))?;
    }
    Ok(text.replace(old, new).into())
}

fn indent(arguments: &Arguments) -> Outcome {
    let spaces = arguments.count(0)?;
    check_string(spaces)?;
    replaced(arguments.string(1), "\n", &format!("\n{}", " ".repeat(spaces)))
}

fn replace(arguments: &Arguments) -> Outcome {
    let (text, old, new) = (arguments.string(0), arguments.string(1), arguments.string(2));
    match old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(pattern) => regex::replace(text, pattern, new),
        None => replaced(text, old, new),
    }
}

fn join(arguments: &Arguments) -> Outcome {
    if !arguments.wholly_known() {
        return Ok(Value::unknown(Type::String));
    }
    let lists = (1..arguments.len()).map(|position| arguments.strings(position));
    let (separator, pieces) = (arguments.string(0), lists.collect::<Outcome<Vec<_>>>()?.concat());
    check_string(pieces.iter().map(|piece| piece.len() + separator.len()).sum())?;
    Ok(pieces.join(separator).into())
}

fn split(arguments: &Arguments) -> Outcome {
    let (separator, text) = (arguments.string(0), arguments.string(1));
    // Split at nothing, a string gives its characters, with no empty piece at either end.
    let pieces = || text.split(separator).filter(|piece| !separator.is_empty() || !piece.is_empty());
    check_elements(pieces().count())?;
    Ok(Value::list(Type::String, pieces().map(Value::from)))
}

fn substring(arguments: &Arguments) -> Outcome {
    let (offset, length) = (arguments.integer(1)?, arguments.integer(2)?);
    let graphemes = arguments.string(0).graphemes(true);
    let distance = offset.unsigned_abs() as usize;
    let start = if offset < 0 { graphemes.clone().count().saturating_sub(distance) } else { distance };
    // In Terraform, a length of zero counts as "to the end" if the offset is from the end.
    let length = usize::try_from(length).ok().filter(|&length| length > 0 || offset >= 0).unwrap_or(usize::MAX);
    Ok(graphemes.skip(start).take(length).collect::<String>().into())
}
