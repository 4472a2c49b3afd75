//! JSON documents inside strings.

use terrane_value::{Value, json};

fn decode(value: &Value) -> Option<Value> {
    json::decode_implied(value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?).ok()
}

/// What `jsonencode` gives for the document that a string holds.
pub(super) fn encoded_again(value: &Value) -> Option<Value> {
    json::encode_plain(&decode(value)?).ok().map(Value::string)
}

/// The document for which `jsonencode` gives exactly this string.
pub(super) fn argument_of_jsonencode(value: &Value) -> Option<Value> {
    decode(value).filter(|document| json::encode_plain(document).is_ok_and(|text| Some(&*text) == value.as_str()))
}
