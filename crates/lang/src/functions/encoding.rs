//! JSON, CSV, Base64 and URL encoding.

use std::io::Read;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use flate2::read::MultiGzDecoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use terrane_value::{ObjectType, Refinements, Type, Value, ValueError, json};

use super::definition::{ANY, Arguments, Function, Outcome, STRING, function, generic};
use super::{CallError, gzip};
use crate::limits::{Limit, MAX_STRING_BYTES, check_elements, check_string};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// A space is left for a plus sign to replace.
const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, body| function(name, [STRING], Type::String, body);
    vec![
        unary("base64encode", |arguments| Ok(to_base64(arguments.string(0).as_bytes()))),
        unary("base64decode", |arguments| to_text(from_base64(arguments)?)),
        unary("base64gzip", |arguments| Ok(to_base64(&gzip::compress(arguments.string(0).as_bytes())))),
        unary("base64gunzip", gunzip),
        unary("urldecode", url_decode),
        unary("urlencode", |arguments| {
            Ok(utf8_percent_encode(arguments.string(0), QUERY).to_string().replace(' ', "+").into())
        }),
        function("jsonencode", [ANY.null().unknown().untyped()], Type::String, json_encode),
        generic("jsondecode", [STRING], json_type, json_decode).nullable(),
        function("csvdecode", [STRING], Type::Dynamic, csv_decode),
    ]
}

pub(super) fn to_base64(bytes: &[u8]) -> Value {
    BASE64.encode(bytes).into()
}

/// Decodes the first argument, in which line breaks mean nothing.
pub(super) fn from_base64(arguments: &Arguments) -> Outcome<Vec<u8>> {
    BASE64
        .decode(arguments.string(0).replace(['\r', '\n'], ""))
        .map_err(|_| CallError::argument(0, "it is not valid Base64"))
}

fn gunzip(arguments: &Arguments) -> Outcome {
    let (compressed, mut bytes) = (from_base64(arguments)?, Vec::new());
    let length = MultiGzDecoder::new(&compressed[..]).take(MAX_STRING_BYTES as u64 + 1).read_to_end(&mut bytes);
    check_string(length.map_err(|_| CallError::argument(0, "what it encodes is not gzip data"))?)?;
    to_text(bytes)
}

fn url_decode(arguments: &Arguments) -> Outcome {
    let text = arguments.string(0).replace('+', " ");
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(CallError::argument(0, "a `%` is not followed by two hexadecimal digits"));
    }
    to_text(percent_decode_str(&text).collect())
}

fn to_text(bytes: Vec<u8>) -> Outcome {
    String::from_utf8(bytes).map(Value::from).map_err(|_| {
        CallError::argument(0, "what it encodes is not UTF-8 text").help("pass binary data on as it is, encoded")
    })
}

pub(super) fn to_json(value: &Value) -> Outcome<String> {
    check_string(value.weight())?;
    json::encode_plain(value).map_err(|error| CallError::new(error.message))
}

fn json_encode(arguments: &Arguments) -> Outcome {
    let value = &arguments[0];
    if value.is_wholly_known() {
        return to_json(value).map(Value::from);
    }
    let prefix = match value.ty() {
        _ if !value.is_certainly_not_null() => "",
        Type::String => "\"",
        ty if ty.is_mapping() => "{",
        ty if ty.is_sequence() => "[",
        _ => "",
    };
    Ok(Value::refined(Type::String, Refinements { prefix: Some(prefix.into()), ..Refinements::default() }))
}

/// The known start of an unknown document may tell its type.
fn json_type(arguments: &Arguments) -> Outcome<Type> {
    let prefix = arguments[0].refinements().and_then(|known| known.prefix.as_deref()).unwrap_or_default();
    match prefix.trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(CallError::argument(0, "it does not start as JSON does")),
    }
}

fn json_decode(arguments: &Arguments) -> Outcome {
    let text = arguments.string(0);
    json::decode_implied(text).map_err(|error| match error {
        _ if error == ValueError::too_deep() => Limit::Nesting.into(),
        _ if text.starts_with('\u{feff}') => {
            CallError::argument(0, "it starts with a byte order mark, which JSON does not allow")
                .help("save the file without one, or remove it with `trimprefix(..., \"\\ufeff\")`")
        }
        _ => CallError::argument(0, "it is not valid JSON").particulars(error),
    })
}

fn csv_decode(arguments: &Arguments) -> Outcome {
    let invalid = |why: &dyn std::fmt::Display| CallError::argument(0, "it is not valid CSV").particulars(why);
    let text = arguments.string(0).replace("\r\n", "\n");
    let text = text.strip_suffix('\r').unwrap_or(&text);
    if let Some(line) = misplaced_quote(text) {
        return Err(invalid(&format_args!("A quote on line {line} is out of place.")));
    }
    // The empty line keeps the library from dropping a byte order mark, which Terraform leaves in the first name.
    let source = b"\n".chain(text.as_bytes());
    let mut reader =
        csv::ReaderBuilder::new().terminator(csv::Terminator::Any(b'\n')).flexible(true).from_reader(source);
    let header = reader.headers().map_err(|error| invalid(&error))?.clone();
    let row_type = ObjectType::new(header.iter().map(|name| (name, Type::String)));
    if header.is_empty() || row_type.len() < header.len() {
        return Err(CallError::argument(0, "its first line must name the columns, each differently"));
    }
    let mut columns: Vec<_> = (0..header.len()).collect();
    columns.sort_by_key(|&column| &header[column]);
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|error| invalid(&error))?;
        if record.len() != header.len() {
            let (row, found, wanted) = (rows.len() + 1, record.len(), header.len());
            return Err(invalid(&format_args!("Row {row} has {found} fields, and the header has {wanted}.")));
        }
        rows.push(Value::object_of(&row_type, columns.iter().map(|&column| record[column].into())));
        check_elements(rows.len())?;
    }
    Ok(Value::list(row_type.into(), rows))
}

/// The line of the first quote that does not open, close or double within a field. The library would guess past it.
fn misplaced_quote(text: &str) -> Option<usize> {
    let (mut offset, mut pieces) = (0, text.split('"').enumerate().peekable());
    while let Some((index, piece)) = pieces.next() {
        let (is_last, quoted) = (pieces.peek().is_none(), index % 2 == 1);
        let closes = index == 0 || piece.starts_with([',', '\n']);
        let opens = is_last || piece.ends_with([',', '\n']);
        let in_place = if quoted { !is_last } else { piece.is_empty() || closes && opens };
        if !in_place {
            let position = if closes && !quoted { offset + piece.len() } else { offset };
            return Some(1 + text[..position].matches('\n').count());
        }
        offset += piece.len() + 1;
    }
    None
}
