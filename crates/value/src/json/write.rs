//! Values to JSON.

use std::io;

use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use super::types::Form;
use crate::convert::conforming;
use crate::{Type, Value, ValueError, View};

/// A value whose type conforms to a constraint. Where that has `Dynamic`, the value is wrapped with its type.
pub struct Typed<'a>(pub &'a Value, pub &'a Type);

/// A value with no wrappers, as `jsonencode` and `output -json` write it.
pub struct Plain<'a>(pub &'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.view() {
            View::Unknown => Err(S::Error::custom("an unknown value has no JSON form")),
            View::Null => serializer.serialize_unit(),
            View::Bool(flag) => serializer.serialize_bool(flag),
            View::String(text) => serializer.serialize_str(text),
            View::Number(number) if number.is_infinite() => Err(S::Error::custom("infinity has no JSON form")),
            View::Number(number) => match number.as_i64() {
                Some(small) if small != 0 && small.unsigned_abs() < 1 << 53 => serializer.serialize_i64(small),
                _ => {
                    let text = serde_json::value::RawValue::from_string(number.to_string());
                    text.map_err(S::Error::custom)?.serialize(serializer)
                }
            },
            View::List(items) | View::Set(items) | View::Tuple(items) => {
                serializer.collect_seq(items.iter().map(Plain))
            }
            View::Map(entries) | View::Object(entries) => {
                serializer.collect_map(entries.iter().map(|(key, item)| (key, Plain(item))))
            }
        }
    }
}

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, ty) = *self;
        if ty.is_dynamic() && !value.ty().is_dynamic() {
            let mut wrapper = serializer.serialize_map(Some(2))?;
            wrapper.serialize_entry("value", &Plain(value))?;
            wrapper.serialize_entry("type", &Form(value.ty()))?;
            return wrapper.end();
        }
        if !ty.has_dynamic() || value.children().is_empty() {
            return Plain(value).serialize(serializer);
        }
        let children = value.children().iter().zip(ty.child_types()).map(|(child, ty)| Typed(child, ty));
        match value.entries() {
            Some(entries) => serializer.collect_map(entries.keys().iter().zip(children)),
            None => serializer.collect_seq(children),
        }
    }
}

/// Writes a value as one of a type, after converting it if need be.
pub fn encode(value: &Value, ty: &Type) -> Result<String, ValueError> {
    write(&Typed(&conforming(value, ty)?, ty))
}

pub fn encode_plain(value: &Value) -> Result<String, ValueError> {
    write(&Plain(value))
}

pub fn encode_type(ty: &Type) -> String {
    write(&Form(ty)).expect("every type has a JSON form")
}

fn write(document: &impl Serialize) -> Result<String, ValueError> {
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), GoEscapes);
    document.serialize(&mut serializer).map_err(|error| ValueError::new(error.to_string()))?;
    Ok(String::from_utf8(serializer.into_inner()).expect("JSON is UTF-8"))
}

/// Terraform also escapes what HTML and JavaScript treat specially. A policy must come out the same, byte for byte.
struct GoEscapes;

impl Formatter for GoEscapes {
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        let mut start = 0;
        for (index, character) in fragment.char_indices() {
            if matches!(character, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') {
                write!(writer, "{}\\u{:04x}", &fragment[start..index], u32::from(character))?;
                start = index + character.len_utf8();
            }
        }
        writer.write_all(&fragment.as_bytes()[start..])
    }
}
