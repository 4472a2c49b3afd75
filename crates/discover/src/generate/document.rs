//! JSON documents inside strings.

use terrane_value::{Type, Value, json};

pub fn decode(value: &Value) -> Option<Value> {
    json::decode_implied(value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?).ok()
}

/// What `jsonencode` gives for the document that a string holds.
fn encoded_again(value: &Value) -> Option<Value> {
    json::encode_plain(&decode(value)?).ok().map(Value::string)
}

/// The document for which `jsonencode` gives exactly this string.
pub(super) fn argument_of_jsonencode(value: &Value) -> Option<Value> {
    decode(value).filter(|document| json::encode_plain(document).is_ok_and(|text| Some(&*text) == value.as_str()))
}

/// Documents as `jsonencode` gives them, and objects without the zeros that the old SDK fills them with.
pub fn as_people_write_it(value: &Value) -> Value {
    match value.ty() {
        Type::Map(_) => value.clone(),
        Type::Object(_) => value.map_children(|_, part| match part.is_blank() && *part.ty() != Type::Number {
            true => Value::null(part.ty().clone()),
            false => as_people_write_it(part),
        }),
        _ => encoded_again(value).unwrap_or_else(|| value.map_children(|_, part| as_people_write_it(part))),
    }
}
