//! Whether an object is the one that a configuration describes.

use terrane_provider::{Object, PlannedChange};
use terrane_value::{Value, View};

use crate::subject::{Wanted, is_empty};

const TAGS: [&str; 2] = ["tags", "labels"];
const DESCRIPTIONS: [&str; 2] = ["description", "comment"];

/// Whether `found` has all that `wanted` sets. An empty collection asks for an empty one.
pub fn includes(found: &Value, wanted: &Value) -> bool {
    match wanted.view() {
        View::Null => true,
        _ if is_empty(wanted) => is_empty(found),
        View::Map(entries) | View::Object(entries) => {
            entries.iter().all(|(name, part)| found.attr(name).map_or(part.is_null(), |found| includes(found, part)))
        }
        View::List(parts) | View::Set(parts) | View::Tuple(parts) => {
            parts.iter().all(|part| found.children().iter().any(|found| includes(found, part)))
        }
        _ => found == wanted,
    }
}

impl Wanted<'_> {
    /// The arguments that the provider reads back, and changes when it plans this configuration for the object.
    pub fn differences<'o>(&self, object: &'o Object, change: &PlannedChange) -> Vec<&'o str> {
        let arguments = object.value.entries().into_iter().flatten().filter(|(name, _)| !self.overlooks(name));
        let differs = arguments.filter(|(name, found)| {
            // The old SDK gives a zero for what is not set, so there a null is a value that it cannot read.
            let unread = found.is_null() && (!self.sets(name) || (change.legacy && found.ty().is_primitive()));
            !unread && !change.object.value.attr(name).is_some_and(|planned| stays(found, planned))
        });
        differs.map(|(name, _)| &**name).collect()
    }

    /// Whether the configuration sets a tag or a description, and the object has it.
    pub fn is_labelled(&self, object: &Object) -> bool {
        TAGS.iter().chain(&DESCRIPTIONS).any(|name| self.vouches(name, object))
    }

    /// Whether the configuration names a parent, and the object has it.
    pub fn is_placed(&self, object: &Object) -> bool {
        self.schema.block.names().any(|name| self.is_parent(name) && self.vouches(name, object))
    }

    /// Whether the object's name begins as one that the provider makes up from `name_prefix`, or its like, would.
    pub fn has_made_up_name(&self, object: &Object) -> bool {
        self.prefixes().all(|(name, prefix)| {
            let wanted = self.argument(prefix).and_then(Value::as_str).unwrap_or_default().to_lowercase();
            object.value.attr(name).and_then(Value::as_str).is_none_or(|name| name.to_lowercase().starts_with(&wanted))
        })
    }

    /// Each argument that is left to the provider to make up, with the one that can say how it begins.
    pub fn prefixes(&self) -> impl Iterator<Item = (&str, &str)> {
        let attributes = &self.schema.block.attributes;
        let is_made_up =
            |name: &str| attributes.get(name).is_some_and(|it| it.optional && it.computed) && !self.sets(name);
        let pairs = attributes.keys().filter_map(|prefix| Some((prefix.strip_suffix("_prefix")?, prefix.as_str())));
        pairs.filter(move |(name, prefix)| is_made_up(name) && !self.overlooks(prefix))
    }

    fn vouches(&self, name: &str, object: &Object) -> bool {
        let (Some(wanted), Some(found)) = (self.argument(name), object.value.attr(name)) else { return false };
        let shared = |(key, value)| found.attr(AsRef::as_ref(key)) == Some(value);
        let has = wanted.entries().map_or(!is_empty(found), |entries| entries.iter().any(shared));
        has && self.sets(name) && !self.overlooks(name)
    }
}

/// Whether a plan leaves a value as it is, as far as it can tell. One zero is as good as another.
pub fn stays(found: &Value, planned: &Value) -> bool {
    if found == planned || !planned.is_known() || (is_zero(found) && is_zero(planned)) {
        return true;
    }
    let (old, new) = (found.children(), planned.children());
    match planned.view() {
        _ if old.len() != new.len() => false,
        View::Set(_) => new.iter().all(|new| old.iter().any(|old| stays(old, new))),
        View::Map(entries) | View::Object(entries) => {
            entries.iter().all(|(name, new)| found.attr(name).is_some_and(|old| stays(old, new)))
        }
        View::List(_) | View::Tuple(_) => old.iter().zip(new).all(|(old, new)| stays(old, new)),
        _ => false,
    }
}

fn is_zero(value: &Value) -> bool {
    is_empty(value) || value.as_bool() == Some(false) || value.as_i64() == Some(0)
}
