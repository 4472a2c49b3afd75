//! Reading an address, from text or from the steps of a traversal.

use std::collections::VecDeque;

use terrane_value::normalize;

use crate::{InstanceKey, ModuleInstance, ModulePath, ModuleStep, Name, Resource, ResourceMode};

/// Text that is not an address of the kind that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a valid {kind}: {reason}")]
pub struct AddressError {
    pub text: String,
    pub kind: &'static str,
    pub reason: String,
}

impl AddressError {
    pub(crate) fn new(text: &str, kind: &'static str, reason: impl Into<String>) -> Self {
        Self { text: text.into(), kind, reason: reason.into() }
    }
}

pub(crate) enum Part {
    Name(Name),
    Key(InstanceKey),
    /// What stands between brackets without quotes, and has a `*`.
    KeyPattern(Name),
}

/// Takes the pieces of an address from the front of its parts. Errors are reasons, for the caller to place.
pub(crate) struct Reader(pub(crate) VecDeque<Part>);

impl Reader {
    pub(crate) fn parse<T>(
        text: &str,
        kind: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, AddressError> {
        let parts = split(text, false);
        parts.and_then(|parts| Self(parts).whole(read)).map_err(|reason| AddressError::new(text, kind, reason))
    }

    pub(crate) fn parse_with_wildcards<T>(
        text: &str,
        read: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, AddressError> {
        let parts = split(text, true);
        parts.and_then(|parts| Self(parts).whole(read)).map_err(|reason| AddressError::new(text, "pattern", reason))
    }

    pub(crate) fn whole<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T, String>) -> Result<T, String> {
        let address = read(&mut self)?;
        match self.0.front() {
            None => Ok(address),
            Some(Part::Name(name)) => Err(format!("it should end before `.{name}`")),
            Some(Part::Key(key)) => Err(format!("it should end before `{key}`")),
            Some(Part::KeyPattern(pattern)) => Err(format!("it should end before `[{pattern}]`")),
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    fn peek_name(&self) -> Option<&Name> {
        match self.0.front()? {
            Part::Name(name) => Some(name),
            Part::Key(_) | Part::KeyPattern(_) => None,
        }
    }

    pub(crate) fn name(&mut self) -> Option<Name> {
        let name = self.peek_name()?.clone();
        self.0.pop_front();
        Some(name)
    }

    pub(crate) fn key(&mut self) -> InstanceKey {
        match self.0.pop_front_if(|part| matches!(part, Part::Key(_))) {
            Some(Part::Key(key)) => key,
            _ => InstanceKey::None,
        }
    }

    /// The name of a module call, if one comes next.
    pub(crate) fn call(&mut self) -> Result<Option<Name>, String> {
        if self.0.pop_front_if(|part| matches!(part, Part::Name(name) if &**name == "module")).is_none() {
            return Ok(None);
        }
        Ok(Some(self.name().ok_or("`module.` must be followed by the name of a module call")?))
    }

    pub(crate) fn module_instance(&mut self) -> Result<ModuleInstance, String> {
        let mut steps = Vec::new();
        while let Some(name) = self.call()? {
            steps.push(ModuleStep { name, key: self.key() });
        }
        Ok(steps.into_iter().collect())
    }

    pub(crate) fn module_path(&mut self) -> Result<ModulePath, String> {
        let instance = self.module_instance()?;
        match instance.steps().iter().find(|step| !step.key.is_none()) {
            Some(step) => Err(format!("it covers every instance of `module.{}`, so drop `{}`", step.name, step.key)),
            None => Ok(instance.path()),
        }
    }

    pub(crate) fn resource(&mut self) -> Result<Resource, String> {
        let mode = self.peek_name().and_then(|word| ResourceMode::from_block_name(word));
        if mode.is_some() {
            self.0.pop_front();
        }
        match (self.name(), self.name()) {
            (Some(type_name), Some(name)) => Ok(Resource::new(mode.unwrap_or(ResourceMode::Managed), type_name, name)),
            _ => Err("a resource is named by its type and its name, such as aws_vpc.main".into()),
        }
    }
}

fn split(text: &str, wildcards: bool) -> Result<VecDeque<Part>, String> {
    let mut parts = VecDeque::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (part, after) = match (rest.strip_prefix('['), rest.strip_prefix('.')) {
            _ if parts.is_empty() => name(rest, wildcards)?,
            (Some(inside), _) if wildcards && let Some(found) = key_pattern(inside) => found,
            (Some(inside), _) => key(inside.trim_start())?,
            (_, Some(after)) => name(after.trim_start(), wildcards)?,
            _ => return Err(format!("expected `.` or `[` before `{rest}`")),
        };
        parts.push_back(part);
        rest = after.trim_start();
    }
    Ok(parts)
}

fn name(text: &str, wildcards: bool) -> Result<(Part, &str), String> {
    let is_star = |character| wildcards && character == '*';
    if !text.starts_with(|first| first == '_' || is_star(first) || unicode_ident::is_xid_start(first)) {
        return Err(if text.is_empty() { "a name is missing".into() } else { format!("expected a name at `{text}`") });
    }
    let end =
        text.find(|next| next != '-' && !is_star(next) && !unicode_ident::is_xid_continue(next)).unwrap_or(text.len());
    Ok((Part::Name(text[..end].into()), &text[end..]))
}

fn key_pattern(text: &str) -> Option<(Part, &str)> {
    let (pattern, rest) = text.split_once(']')?;
    let is_pattern = pattern.contains('*') && !pattern.contains('"');
    is_pattern.then(|| (Part::KeyPattern(normalize(pattern.trim()).as_ref().into()), rest))
}

fn key(text: &str) -> Result<(Part, &str), String> {
    let (key, rest) = match text.strip_prefix('"') {
        Some(inside) => quoted(inside)?,
        None => {
            let (digits, rest) = text.split_at(text.find(|next: char| !next.is_ascii_digit()).unwrap_or(text.len()));
            let reason = "a key is a whole number or a string in double quotes (which a shell may have removed)";
            (InstanceKey::Int(digits.parse().map_err(|_| reason)?), rest)
        }
    };
    Ok((Part::Key(key), rest.trim_start().strip_prefix(']').ok_or("a key must be followed by `]`")?))
}

fn quoted(mut rest: &str) -> Result<(InstanceKey, &str), String> {
    let mut key = String::new();
    loop {
        let mut characters = rest.chars();
        match characters.next().ok_or("a key lacks its closing quote")? {
            '"' => return Ok((InstanceKey::from(&*normalize(&key)), characters.as_str())),
            '\\' => key.push(escaped(&mut characters).ok_or("a key holds an unknown `\\` escape")?),
            // The first of a doubled marker only escapes the second.
            _ if rest.starts_with("$${") || rest.starts_with("%%{") => {}
            character => key.push(character),
        }
        rest = characters.as_str();
    }
}

fn escaped(characters: &mut std::str::Chars) -> Option<char> {
    let digits = match characters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        literal @ ('"' | '\\') => return Some(literal),
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    char::from_u32((0..digits).try_fold(0, |code, _| Some(code << 4 | characters.next()?.to_digit(16)?))?)
}

/// Gives addresses their text form in serde and in `Debug`.
macro_rules! serde_as_text {
    ($($address:ty),*) => {$(
        impl serde::Serialize for $address {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $address {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl std::fmt::Debug for $address {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, "`{self}`")
            }
        }
    )*};
}
pub(crate) use serde_as_text;
