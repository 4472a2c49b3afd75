//! One candidate: which fields are written, and how.

use std::collections::{BTreeMap, BTreeSet};

use terrane_provider::{Attribute, Block, Member, Nested, Nesting};
use terrane_value::{Path, Type, Value};

use super::survey::{Survey, is_zero, join};
use crate::generate::document::as_people_write_it;
use crate::generate::secrets::PLACEHOLDERS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    /// The object's value, where that is not a zero.
    Value,
    EvenZero,
    /// One of [`PLACEHOLDERS`], for what is secret or cannot be read back.
    Placeholder(usize),
    /// The provider objected to it.
    Never,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Selection {
    pub choices: BTreeMap<String, Choice>,
    /// What the provider compares exactly, so that `jsonencode`, or a null for a zero, would be a change.
    pub verbatim: BTreeSet<String>,
    /// Left out since another field says the same.
    pub redundant: BTreeSet<String>,
    pub ignored: BTreeSet<String>,
    /// Ignored too: the provider cannot read them back, and would set a default.
    pub unread: BTreeSet<String>,
}

impl Selection {
    /// What the schema insists on.
    pub fn required(survey: &Survey) -> Self {
        let mut selection = Self::default();
        for (key, field) in survey.fields.iter().filter(|(_, field)| field.required) {
            let stand_in = field.secret || (field.has_null && !field.has_value && !field.has_zero && !field.is_block);
            selection.choices.insert(key.clone(), if stand_in { Choice::Placeholder(0) } else { Choice::EvenZero });
        }
        selection
    }

    /// Whether the field appears in the configuration, as do all the blocks around it.
    pub fn writes(&self, key: &str) -> bool {
        self.choices.get(key).is_some_and(|choice| *choice != Choice::Never)
            && key.rsplit_once('.').is_none_or(|(outer, _)| self.writes(outer))
    }

    /// Writes a field that has not been tried yet, and the blocks around it.
    pub fn add(&mut self, key: &str, choice: Choice) {
        self.choices.entry(key.to_owned()).or_insert(choice);
        if let Some((outer, _)) = key.rsplit_once('.') {
            self.add(outer, Choice::Value);
        }
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &String> {
        let chosen =
            self.choices.iter().filter(|(key, choice)| matches!(choice, Choice::Placeholder(_)) && self.writes(key));
        chosen.map(|(key, _)| key)
    }

    pub fn ignore_changes(&self, survey: &Survey) -> Vec<Path> {
        let fields =
            self.ignored.iter().chain(&self.unread).chain(self.placeholders()).filter_map(|key| survey.fields.get(key));
        let is_kept = |key: &String| self.writes(key) && !survey.fields[key].cannot_be_ignored;
        let entries = survey.scrubbed.iter().filter(|(key, _)| is_kept(key)).map(|(_, path)| path);
        let mut paths: Vec<_> = fields.flat_map(|field| &field.places).chain(entries).cloned().collect();
        paths.sort_by_cached_key(Path::to_string);
        paths.dedup();
        paths
    }

    pub fn config(&self, block: &Block, object: &Value, prefix: &str) -> Value {
        block.build(|name, member| {
            let (key, value) = (join(prefix, name), object.attr(name));
            match member {
                Member::Attribute(attribute) => {
                    let value = value.and_then(|value| self.argument(attribute, value, &key));
                    value.unwrap_or_else(|| Value::null(attribute.ty.clone()))
                }
                Member::Block(nested) => {
                    let value = value.filter(|value| !value.is_null() && self.writes(&key));
                    value.map_or_else(|| nested.empty_value(), |value| self.inside(nested, value, &key))
                }
            }
        })
    }

    fn argument(&self, attribute: &Attribute, value: &Value, key: &str) -> Option<Value> {
        match *self.choices.get(key)? {
            Choice::Never => None,
            Choice::Placeholder(attempt) => Some(placeholder(&attribute.ty, attempt)),
            Choice::Value if is_zero(value) => None,
            _ if value.is_null() => attribute.required.then(|| placeholder(&attribute.ty, 0)),
            _ => Some(match &attribute.nested {
                Some(nested) => self.inside(nested, value, key),
                None if self.verbatim.contains(key) || attribute.ty == Type::Dynamic => value.clone(),
                None => as_people_write_it(value),
            }),
        }
    }

    fn inside(&self, nested: &Nested, value: &Value, key: &str) -> Value {
        match nested.nesting {
            Nesting::Single | Nesting::Group => self.config(&nested.block, value, key),
            _ => value.map_children(|_, element| self.config(&nested.block, element, key)),
        }
    }
}

fn placeholder(ty: &Type, attempt: usize) -> Value {
    let inner = || ty.element().map(|element| (element.clone(), placeholder(element, attempt)));
    match (ty, inner()) {
        (Type::Number, _) => Value::int(1),
        (Type::Bool, _) => Value::bool(false),
        (Type::List(_), Some((element, value))) => Value::list(element, [value]),
        (Type::Set(_), Some((element, value))) => Value::set(element, [value]),
        (Type::Map(_), Some((element, value))) => Value::map(element, [("key", value)]),
        (Type::Object(object), _) => Value::object_of(object, object.types().iter().map(|ty| placeholder(ty, attempt))),
        (Type::Tuple(tuple), _) => Value::tuple(tuple.types().iter().map(|ty| placeholder(ty, attempt))),
        _ => Value::string(PLACEHOLDERS[attempt]),
    }
}
