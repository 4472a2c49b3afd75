//! The evaluated arguments of one key provider or method.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use terrane_syntax::{Diagnostic, Span};
use terrane_value::{Name, Type, Value, convert};

pub struct Arguments {
    /// Without nulls and marks.
    pub given: BTreeMap<Name, (Value, Span)>,
    pub header: Span,
}

impl Arguments {
    /// An error at the argument, or at the block if the argument is not there.
    pub fn fault(&self, name: &str, complaint: impl std::fmt::Display) -> Diagnostic {
        let span = self.given.get(name).map_or(&self.header, |(_, span)| span);
        Diagnostic::error(format!("`{name}` {complaint}")).at(span)
    }

    pub fn missing(&self, name: &str) -> Diagnostic {
        self.fault(name, "is required").help("set it in this block, or in the same block in TF_ENCRYPTION")
    }

    /// `read` gets the converted value. The reason why a conversion failed is left out, as it might quote a secret.
    fn read<T>(
        &self,
        name: &str,
        ty: &Type,
        wanted: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, Diagnostic> {
        let Some((value, _)) = self.given.get(name) else { return Ok(None) };
        let found = convert(value, ty).ok().and_then(|value| read(&value));
        found.map(Some).ok_or_else(|| self.fault(name, format!("must be {wanted}")))
    }

    pub fn text(&self, name: &str) -> Result<Option<String>, Diagnostic> {
        self.read(name, &Type::String, "a string", |value| value.as_str().map(str::to_owned))
    }

    pub fn number(&self, name: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, Diagnostic> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        let read = |value: &Value| u32::try_from(value.as_i64()?).ok().filter(|number| range.contains(number));
        self.read(name, &Type::Number, &wanted, read)
    }

    pub fn bytes(&self, name: &str) -> Result<Option<Vec<u8>>, Diagnostic> {
        let read = |list: &Value| list.children().iter().map(|byte| byte.as_i64()?.try_into().ok()).collect();
        self.read(name, &Type::list(Type::Number), "a list of numbers from 0 to 255", read)
    }

    pub fn command(&self, name: &str) -> Result<Vec<String>, Diagnostic> {
        let read = |list: &Value| {
            let words = list.children().iter().map(|word| word.as_str().map(str::to_owned));
            words.collect::<Option<Vec<_>>>().filter(|words| !words.is_empty())
        };
        let words = self.read(name, &Type::list(Type::String), "a list of a program and its arguments", read)?;
        words.ok_or_else(|| self.missing(name))
    }
}
