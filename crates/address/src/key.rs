use std::fmt::{self, Write};

use terrane_value::{Value, is_printable};

use crate::Name;

/// What tells the instances of one block apart. Displays as `[0]`, `["a"]` or nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstanceKey {
    /// The block has neither `count` nor `for_each`.
    #[default]
    None,
    Int(i64),
    String(Name),
}

impl InstanceKey {
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// The value of `count.index` or `each.key`.
    pub fn to_value(&self) -> Option<Value> {
        match self {
            Self::None => None,
            Self::Int(index) => Some(Value::int(*index)),
            Self::String(key) => Some(Value::string(key.clone())),
        }
    }

    /// The key that a known string or whole number stands for.
    pub fn from_value(value: &Value) -> Option<Self> {
        value.as_name().cloned().map(Self::String).or_else(|| value.as_i64().map(Self::Int))
    }
}

impl From<&str> for InstanceKey {
    fn from(key: &str) -> Self {
        Self::String(key.into())
    }
}

impl From<i64> for InstanceKey {
    fn from(index: i64) -> Self {
        Self::Int(index)
    }
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = match self {
            Self::None => return Ok(()),
            Self::Int(index) => return write!(out, "[{index}]"),
            Self::String(key) => key,
        };
        out.write_str("[\"")?;
        for (offset, character) in key.char_indices() {
            match character {
                '\n' => out.write_str("\\n")?,
                '\r' => out.write_str("\\r")?,
                '\t' => out.write_str("\\t")?,
                '"' | '\\' => write!(out, "\\{character}")?,
                '$' | '%' if key[offset + 1..].starts_with('{') => write!(out, "{character}{character}")?,
                _ if is_printable(character) => out.write_char(character)?,
                '\0'..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(character))?,
                _ => write!(out, "\\U{:08x}", u32::from(character))?,
            }
        }
        out.write_str("\"]")
    }
}
