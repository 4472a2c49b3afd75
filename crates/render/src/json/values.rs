//! A value that may hold unknowns and marks, as the three trees that tell it in JSON.

use serde::{Serialize, Serializer};
use terrane_address::InstanceKey;
use terrane_value::json::Plain;
use terrane_value::{Step, Value};

use super::Array;

/// The known parts. An unknown is left out of an object, and is null in an array.
pub(super) struct Known<'a>(pub &'a Value);

impl Serialize for Known<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.0.entries(), self.0.elements()) {
            _ if self.0.is_wholly_known() => Plain(self.0).serialize(serializer),
            (Some(entries), _) => serializer
                .collect_map(entries.iter().filter(|(_, item)| item.is_known()).map(|(key, item)| (key, Known(item)))),
            (_, Some(elements)) => serializer.collect_seq(elements.iter().map(Known)),
            _ => serializer.serialize_unit(),
        }
    }
}

/// The shape of a value, with `true` in place of each part that is unknown, or sensitive.
#[derive(Clone, Copy)]
pub(super) struct Mask<'a> {
    value: &'a Value,
    is_set: fn(&Value) -> bool,
}

impl<'a> Mask<'a> {
    pub(super) fn unknown(value: &'a Value) -> Self {
        Self { value, is_set: |value| !value.is_known() }
    }

    pub(super) fn sensitive(value: &'a Value) -> Self {
        Self { value, is_set: Value::is_sensitive }
    }

    /// An unknown collection still has its brackets.
    fn is_leaf(self) -> bool {
        self.value.is_null() || !(self.value.ty().is_sequence() || self.value.ty().is_mapping())
    }
}

impl Serialize for Mask<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { value, is_set } = *self;
        if is_set(value) || self.is_leaf() {
            serializer.serialize_bool(is_set(value))
        } else if value.ty().is_sequence() {
            serializer.collect_seq(value.children().iter().map(|value| Self { value, is_set }))
        } else {
            let entries = value.entries().unwrap_or_default().iter().map(|(key, value)| (key, Self { value, is_set }));
            serializer.collect_map(entries.filter(|(_, mask)| is_set(mask.value) || !mask.is_leaf()))
        }
    }
}

/// A path, as an array of names and indices.
pub(super) fn path(steps: &[Step]) -> impl Serialize {
    struct Key<'a>(&'a Step);
    impl Serialize for Key<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                Step::Attr(name) | Step::Key(name) => name.serialize(serializer),
                Step::Index(index) => index.serialize(serializer),
                Step::Element(element) => Known(element).serialize(serializer),
            }
        }
    }
    Array(steps.iter().map(Key))
}

pub(super) fn instance_key(key: &InstanceKey) -> Option<serde_json::Value> {
    match key {
        InstanceKey::None => None,
        InstanceKey::Int(index) => Some((*index).into()),
        InstanceKey::String(key) => Some((&**key).into()),
    }
}
