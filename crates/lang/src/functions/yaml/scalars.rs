//! What a YAML scalar means: YAML 1.2's numbers, with 1.1's bools and timestamps.

use std::sync::LazyLock;

use base64::Engine;
use jiff::civil::DateTime;
use regex::Regex;
use terrane_value::{Number, Type, Value, convert};

use super::events::Style;

pub(super) fn resolve(text: &str, style: Style, tag: Option<&str>) -> Result<Value, String> {
    let misfit = |tag| format!("this is no valid {tag}");
    match tag {
        // Terraform reads a block as it would a plain scalar, and then makes a string of that.
        None if style == Style::Block => {
            Ok(typed(text)?.and_then(|value| convert(&value, &Type::String).ok()).unwrap_or_else(|| text.into()))
        }
        Some("str") => Ok(text.into()),
        None | Some("null" | "bool" | "int" | "float" | "timestamp") if style != Style::Plain => Ok(text.into()),
        None => Ok(typed(text)?.unwrap_or_else(|| text.into())),
        Some(tag @ "binary") => {
            let bytes = base64::prelude::BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""));
            bytes.map(|_| text.into()).map_err(|_| misfit(tag))
        }
        Some(tag @ ("null" | "bool" | "int" | "float" | "timestamp")) => typed(text)?.ok_or_else(|| misfit(tag)),
        Some(other) => Err(format!("the tag {other} is not supported")),
    }
}

fn typed(text: &str) -> Result<Option<Value>, String> {
    Ok(Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(Type::Dynamic),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::infinity(false).into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::infinity(true).into(),
        ".nan" | ".NaN" | ".NAN" => return Err("there is no value for NaN".into()),
        _ if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            return Ok(number(text)?.map(Value::number).or_else(|| timestamp(text).map(Value::from)));
        }
        _ => return Ok(None),
    }))
}

fn number(text: &str) -> Result<Option<Number>, String> {
    let too_large = || "this number is too large; put it in quotes if it is text".to_owned();
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        let is_digits = |digits: &&str| !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
        if let Some(digits) = text.strip_prefix(prefix).filter(is_digits) {
            return u64::from_str_radix(digits, radix).map(|number| Some(number.into())).map_err(|_| too_large());
        }
    }
    match text.parse::<Number>() {
        _ if text.contains(['p', 'P', 'f']) => Ok(None),
        Err(terrane_value::NumberError::Range) => Err(too_large()),
        parsed => Ok(parsed.ok()),
    }
}

/// The time in RFC 3339, if the text is one.
fn timestamp(text: &str) -> Option<String> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let form = r"(?-u)^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)?)?$";
        Regex::new(form).expect("the pattern is valid")
    });
    let parts = FORM.captures(text)?;
    let part = |group| parts.get(group).map(|part| part.as_str());
    // A time after a T has a zone, and one after a space has none.
    if part(4).is_some_and(|separator| separator.starts_with(' ') == part(8).is_some()) {
        return None;
    }
    let field = |group| part(group).and_then(|digits| digits.parse().ok()).unwrap_or(0);
    let time = DateTime::new(parts[1].parse().ok()?, field(2), field(3), field(5), field(6), field(7), 0).ok()?;
    Some(format!("{time}{}", part(8).filter(|zone| !zone.ends_with("00:00")).unwrap_or("Z")))
}
