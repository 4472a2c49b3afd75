//! JSON that passes through us without being understood.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// A JSON value kept as compact text. Two are equal if they mean the same, however they are spelled.
#[derive(Clone)]
pub struct RawJson(Arc<RawValue>);

impl RawJson {
    pub fn new(text: String) -> Result<Self, serde_json::Error> {
        RawValue::from_string(text).and_then(Self::compact)
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    fn compact(value: Box<RawValue>) -> Result<Self, serde_json::Error> {
        if !value.get().contains('\n') {
            return Ok(Self(value.into()));
        }
        let text = tokens(value.get()).filter(|token| !token.as_bytes()[0].is_ascii_whitespace()).collect();
        Ok(Self(RawValue::from_string(text)?.into()))
    }
}

impl PartialEq for RawJson {
    fn eq(&self, other: &Self) -> bool {
        let meaning = |json: &Self| serde_json::from_str::<serde_json::Value>(json.as_str()).ok();
        self.as_str() == other.as_str() || meaning(self).is_some_and(|ours| Some(ours) == meaning(other))
    }
}

/// Shows only the size, since attributes hold secrets.
impl fmt::Debug for RawJson {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{} bytes of JSON>", self.as_str().len())
    }
}

impl Serialize for RawJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RawJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::compact(Box::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// Cuts valid JSON into strings, runs of white space, punctuation marks and other literals. `serde_json` copies raw
/// values as they stand, so their layout is ours to do.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = json.as_bytes();
        let run = |within: fn(&u8) -> bool| bytes.iter().position(|byte| !within(byte)).unwrap_or(bytes.len());
        let length = match *bytes.first()? {
            b'"' => {
                let mut end = 1;
                while bytes[end] != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end + 1
            }
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            byte if byte.is_ascii_whitespace() => run(u8::is_ascii_whitespace),
            _ => run(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)),
        };
        let token;
        (token, json) = json.split_at(length);
        Some(token)
    })
}

/// Lays valid JSON out as both peers do: two spaces a level, and a last newline.
pub(crate) fn indent(json: &str) -> String {
    // Deeper levels share a margin, or the output would be quadratic in the depth.
    const MARGIN: &str = "                                                                                ";
    let mut out = String::with_capacity(json.len() * 2);
    let (mut depth, mut just_opened) = (0, false);
    let new_line = |out: &mut String, depth: usize| {
        out.push('\n');
        out.push_str(&MARGIN[..MARGIN.len().min(2 * depth)]);
    };
    for token in tokens(json) {
        let first = token.as_bytes()[0];
        if first.is_ascii_whitespace() {
            continue;
        }
        let closes = matches!(first, b'}' | b']');
        depth -= usize::from(closes);
        if closes != just_opened {
            new_line(&mut out, depth);
        }
        out.push_str(token);
        just_opened = matches!(first, b'{' | b'[');
        depth += usize::from(just_opened);
        match first {
            b',' => new_line(&mut out, depth),
            b':' => out.push(' '),
            _ => {}
        }
    }
    out.push('\n');
    out
}
