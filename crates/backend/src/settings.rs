//! The values of a backend's arguments.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use terrane_value::{Name, Type, Value, convert, json, sort_text};

use crate::arguments::{Argument, Kind, Shape};
use crate::sources::variable;

/// A backend and the arguments that were given for it, each of its proper type. It has no `Debug`: it holds secrets.
#[derive(Clone, PartialEq)]
pub struct Settings {
    pub kind: Kind,
    given: Given,
}

/// Arguments by name, without nulls.
#[derive(Clone, Default, PartialEq)]
pub struct Given(BTreeMap<Name, Value>);

/// Settings as the peers keep them in the data folder.
#[derive(Serialize, Deserialize)]
pub struct StoredSettings {
    #[serde(rename = "type")]
    pub kind: String,
    pub config: serde_json::Value,
    /// Of the `backend` block, before `-backend-config` added to it.
    #[serde(default)]
    pub hash: u64,
}

impl Settings {
    pub fn new(kind: Kind) -> Self {
        Self { kind, given: Given::default() }
    }

    /// From an object or a map of arguments.
    pub fn from_value(kind: &str, arguments: &Value) -> Result<Self, String> {
        let kind: Kind = kind.parse()?;
        Ok(Self { kind, given: Given::from_value(kind.arguments(), arguments)? })
    }

    /// A null takes an earlier value back.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        self.given.set(self.kind.arguments(), name, value)
    }

    /// Whether `-backend-config=NAME=TEXT` means the text itself, rather than an expression.
    pub fn takes_plain_text(&self, name: &str) -> bool {
        let argument = self.kind.arguments().iter().find(|argument| argument.name == name);
        argument.is_none_or(|argument| matches!(argument.shape, Shape::Text | Shape::Flag | Shape::Number))
    }

    /// Leaves out what is unset, so that both peers can read it although their arguments differ.
    pub fn store(&self, block: &Settings) -> StoredSettings {
        let config = serde_json::to_value(json::Plain(&self.given.to_value())).expect("settings are known values");
        let hash = block.hash(terraform_form(block.kind.arguments(), &block.given.to_value()));
        StoredSettings { kind: self.kind.name().to_owned(), config, hash }
    }

    /// The peers' hash: of the backend's name and every argument that the program knows, null or not.
    fn hash(&self, arguments: Value) -> u64 {
        crc32fast::hash(sort_text(&Value::tuple([Value::string(self.kind.name()), arguments])).as_bytes()).into()
    }
}

impl StoredSettings {
    pub fn settings(&self) -> Result<Settings, String> {
        let arguments = json::decode_implied(&self.config.to_string()).map_err(|error| error.to_string())?;
        Settings::from_value(&self.kind, &arguments)
    }

    /// Whether these were made from this very `backend` block, by any version of any of the three programs.
    pub fn stem_from(&self, block: &Settings) -> bool {
        let as_listed = listed_form(block.kind.arguments(), &block.given.to_value(), &self.config);
        self.kind == block.kind.name() && [block.store(block).hash, block.hash(as_listed)].contains(&self.hash)
    }
}

/// The arguments that are given, and a null for each other one that Terraform has.
fn terraform_form(arguments: &[Argument], given: &Value) -> Value {
    Value::object(arguments.iter().filter_map(|argument| {
        let value = match (given.attr(argument.name), &argument.shape) {
            (Some(value), Shape::Nested(inner)) => Some(terraform_form(inner, value)),
            (Some(value), _) => Some(value.clone()),
            (None, _) => argument.in_terraform.then(|| Value::null(Type::Dynamic)),
        };
        Some((argument.name, value?))
    }))
}

/// The arguments that are given, and a null for each other one that a peer's record lists.
fn listed_form(arguments: &[Argument], given: &Value, record: &serde_json::Value) -> Value {
    let listed = record.as_object().into_iter().flatten().map(|(name, _)| (name.as_str(), Value::null(Type::Dynamic)));
    let given = arguments.iter().filter_map(|argument| match (given.attr(argument.name)?, &argument.shape) {
        (value, Shape::Nested(inner)) => Some((argument.name, listed_form(inner, value, &record[argument.name]))),
        (value, _) => Some((argument.name, value.clone())),
    });
    Value::object(listed.chain(given).collect::<BTreeMap<_, _>>())
}

impl Deref for Settings {
    type Target = Given;

    fn deref(&self) -> &Given {
        &self.given
    }
}

impl Given {
    fn from_value(arguments: &[Argument], object: &Value) -> Result<Self, String> {
        let mut given = Self::default();
        let entries = object.entries().ok_or("an object of arguments is required")?;
        for (name, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
            given.set(arguments, name, value)?;
        }
        Ok(given)
    }

    fn to_value(&self) -> Value {
        Value::object(self.0.clone())
    }

    pub(crate) fn set(&mut self, arguments: &[Argument], name: &str, value: &Value) -> Result<(), String> {
        let argument = arguments.iter().find(|argument| argument.name == name);
        let argument = argument.ok_or_else(|| format!("there is no argument `{name}` here"))?;
        if value.is_null() {
            self.0.remove(name);
            return Ok(());
        }
        // The reason why a conversion failed might quote a secret.
        let converted = |ty: Type, wanted| {
            let converted = convert(value, &ty).ok().filter(|value| !value.children().iter().any(Value::is_null));
            converted.ok_or_else(|| format!("`{name}` must be {wanted}"))
        };
        let value = match argument.shape {
            Shape::Text => converted(Type::String, "a string")?,
            Shape::Flag => converted(Type::Bool, "true or false")?,
            Shape::Number => Some(converted(Type::Number, "a number")?)
                .filter(|number| number.as_i64().is_some_and(|number| u32::try_from(number).is_ok()))
                .ok_or_else(|| format!("`{name}` must be a whole number, and not negative"))?,
            Shape::List => converted(Type::list(Type::String), "a list of strings")?,
            Shape::Set => converted(Type::set(Type::String), "a list of strings")?,
            Shape::Map => converted(Type::map(Type::String), "a map of strings")?,
            Shape::Nested(inner) => {
                Self::from_value(inner, value).map_err(|reason| format!("in `{name}`: {reason}"))?.to_value()
            }
        };
        self.0.insert(name.into(), value);
        Ok(())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// As given, or else from the first of these variables of the environment. An empty text counts as unset.
    pub(crate) fn text_or(&self, name: &str, variables: &[&str]) -> Option<String> {
        let given = self.0.get(name).and_then(|value| convert(value, &Type::String).ok());
        let given = given.and_then(|text| text.as_str().filter(|text| !text.is_empty()).map(str::to_owned));
        given.or_else(|| variables.iter().find_map(|name| variable(name)))
    }

    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.text_or(name, &[])
    }

    pub(crate) fn required(&self, name: &str, variables: &[&str]) -> Result<String, String> {
        self.text_or(name, variables).ok_or_else(|| match variables.first() {
            Some(variable) => format!("`{name}` is required, or the environment variable {variable}"),
            None => format!("`{name}` is required"),
        })
    }

    pub(crate) fn number_or(&self, name: &str, variables: &[&str]) -> Result<Option<u32>, String> {
        let number = self.text_or(name, variables).map(|text| text.parse()).transpose();
        number.map_err(|_| format!("{} must be a whole number", variables.join(" or ")))
    }

    pub(crate) fn flag_or(&self, name: &str, variables: &[&str]) -> bool {
        self.text_or(name, variables).is_some_and(|text| ["1", "t", "true"].contains(&text.to_lowercase().as_str()))
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.flag_or(name, &[])
    }

    pub(crate) fn texts(&self, name: &str) -> Vec<String> {
        let members = self.0.get(name).map(Value::children).unwrap_or_default();
        members.iter().filter_map(|member| member.as_str().map(str::to_owned)).collect()
    }

    pub(crate) fn pairs(&self, name: &str) -> Vec<(String, String)> {
        let Given(entries) = self.nested(name);
        entries.iter().filter_map(|(key, value)| Some((key.to_string(), value.as_str()?.to_owned()))).collect()
    }

    /// Only the arguments named first in these pairs, under the names that come second.
    pub(crate) fn renamed(&self, names: &[(&str, &str)]) -> Self {
        Self(names.iter().filter_map(|(old, new)| Some(((*new).into(), self.0.get(*old)?.clone()))).collect())
    }

    /// Empty if it was not given.
    pub(crate) fn nested(&self, name: &str) -> Self {
        let entries = self.0.get(name).and_then(Value::entries).unwrap_or_default();
        Self(entries.iter().map(|(name, value)| (name.clone(), value.clone())).collect())
    }
}

/// A duration as the peers write one, such as `90s` or `1h30m`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = if text == "0" { Ok(jiff::SignedDuration::ZERO) } else { text.parse() };
    duration.and_then(Duration::try_from).map_err(|_| format!("{text:?} is not a duration, such as 30s or 1h30m"))
}
