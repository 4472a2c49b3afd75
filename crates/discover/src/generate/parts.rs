//! Parts of an object that code can describe in two ways: inside the whole, or as resources of their own. Never both.

use std::collections::{BTreeSet, HashMap};

use terrane_naming::Rules;
use terrane_provider::Schema;
use terrane_value::Value;

/// The types of the parts that have a resource of their own, by the id of their whole.
#[derive(Default)]
pub struct Parts(HashMap<String, BTreeSet<String>>);

impl Parts {
    pub fn add(&mut self, rules: &Rules, type_name: &str, schema: &Schema, object: &Value) {
        if rules.inline_in(type_name).is_empty() {
            return;
        }
        // A rule requires its own group, and may name another.
        let requires_any = schema.block.attributes.values().any(|attribute| attribute.required);
        let arguments = schema.block.attributes.iter().filter(|(_, attribute)| attribute.required || !requires_any);
        for whole in arguments.filter_map(|(name, _)| object.attr(name)?.as_str()) {
            self.0.entry(whole.to_owned()).or_default().insert(type_name.to_owned());
        }
    }

    /// An object's arguments that other resources manage, and those that none does although one could.
    pub(super) fn of(&self, rules: &Rules, type_name: &str, object: &Value) -> (Vec<String>, Vec<String>) {
        let parts: Vec<_> =
            ["id", "arn"].iter().filter_map(|name| self.0.get(object.attr(name)?.as_str()?)).flatten().collect();
        let (mut separate, mut inline) = (Vec::new(), Vec::new());
        for (argument, stands_for_it) in rules.inline_arguments(type_name) {
            if parts.iter().any(|part| stands_for_it(part)) { &mut separate } else { &mut inline }
                .push(argument.to_owned());
        }
        (separate, inline)
    }
}
