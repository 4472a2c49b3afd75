//! The arguments and blocks that could describe one object.

use std::collections::{BTreeMap, HashSet};

use terrane_provider::{Block, Nested, Nesting};
use terrane_value::{Path, Step, Type, Value};

use crate::generate::secrets::holds_a_placeholder;

/// An argument or a kind of block, in all the blocks that hold it. Fields go by their names joined with dots.
#[derive(Default)]
pub(super) struct Field {
    pub required: bool,
    pub computed: bool,
    pub deprecated: bool,
    pub secret: bool,
    pub is_block: bool,
    pub is_string: bool,
    pub is_bool: bool,
    /// The object has something other than a null or a zero here.
    pub has_value: bool,
    pub has_zero: bool,
    pub has_null: bool,
    /// It is required, and an import leaves it null: `ignore_changes` would hand the provider that null.
    pub cannot_be_ignored: bool,
    /// Its values other than zeros, unless it holds blocks.
    pub values: HashSet<Value>,
    /// Where it is, as closely as `ignore_changes` can say.
    pub places: Vec<Path>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub fields: BTreeMap<String, Field>,
    /// The fields in which a placeholder stands for a secret, each with its place.
    pub scrubbed: Vec<(String, Path)>,
    /// Every secret text, to keep out of messages.
    pub secrets: Vec<String>,
    /// Texts that make a secret of any argument that holds one.
    withheld: Vec<String>,
}

impl Survey {
    pub fn of(block: &Block, object: &Value, withheld: &[String]) -> Self {
        let mut survey = Self { withheld: withheld.to_vec(), ..Self::default() };
        survey.visit(block, object, "", &Path::new());
        survey
    }

    fn visit(&mut self, block: &Block, object: &Value, prefix: &str, path: &Path) {
        for name in block.names() {
            let attribute = block.attributes.get(name);
            let nested = block.nested(name);
            // The old SDK lets `id` be configured, to no effect. No SDK makes blocks with labels.
            let unwritable = attribute.map_or_else(
                || nested.is_some_and(|nested| nested.nesting == Nesting::Map),
                |attribute| attribute.is_computed_only() || (prefix.is_empty() && name == "id" && attribute.computed),
            );
            let Some(value) = object.attr(name).filter(|_| !unwritable) else { continue };
            let (key, path) = (join(prefix, name), path.join(Step::attr(name)));
            let field = self.fields.entry(key.clone()).or_default();
            field.required =
                attribute.map_or(nested.is_some_and(|nested| nested.min_items > 0), |found| found.required);
            field.deprecated =
                attribute.map_or(nested.is_some_and(|nested| nested.block.deprecated), |found| found.deprecated);
            field.computed = attribute.is_some_and(|attribute| attribute.computed);
            field.secret |= attribute.is_some_and(|attribute| attribute.sensitive || attribute.write_only)
                || (nested.is_none() && holds_any(value, &self.withheld));
            field.is_block = attribute.is_none();
            field.is_string = *value.ty() == Type::String;
            field.is_bool = *value.ty() == Type::Bool;
            field.has_value |= !is_zero(value);
            field.has_zero |= is_zero(value) && !value.is_null();
            field.has_null |= value.is_null();
            field.values.extend(Some(value.clone()).filter(|value| !field.is_block && !is_zero(value)));
            let place = outside_sets(&path);
            if field.places.last() != Some(&place) {
                field.places.push(place);
            }
            if field.secret {
                value.walk(&mut |_, part| {
                    self.secrets.extend(part.as_str().map(str::to_owned));
                    true
                });
            } else if let Some(nested) = nested {
                for (step, element) in elements(nested, value) {
                    self.visit(&nested.block, element, &key, &path.iter().cloned().chain(step).collect());
                }
            } else if holds_a_placeholder(value) {
                match value.entries().filter(|_| matches!(value.ty(), Type::Map(_))) {
                    Some(entries) => {
                        let keys = entries.iter().filter(|(_, part)| holds_a_placeholder(part)).map(|(key, _)| key);
                        self.scrubbed.extend(
                            keys.map(|entry| (key.clone(), outside_sets(&path.join(Step::key(entry.clone()))))),
                        );
                    }
                    None => self.scrubbed.push((key, outside_sets(&path))),
                }
            }
        }
    }
}

fn holds_any(value: &Value, texts: &[String]) -> bool {
    value.as_str().is_some_and(|whole| texts.iter().any(|text| whole.contains(text)))
        || (!texts.is_empty() && value.children().iter().any(|part| holds_any(part, texts)))
}

pub(super) fn join(prefix: &str, name: &str) -> String {
    if prefix.is_empty() { name.to_owned() } else { format!("{prefix}.{name}") }
}

/// The field that a path leads to, or into.
pub(super) fn key_of(path: &[Step]) -> String {
    let names = path.iter().filter(|step| matches!(step, Step::Attr(_))).filter_map(Step::name);
    names.collect::<Vec<_>>().join(".")
}

fn outside_sets(path: &Path) -> Path {
    path.iter().take_while(|step| !matches!(step, Step::Element(_))).cloned().collect()
}

/// The objects in the value of a nested block or attribute, each with the step to it.
pub(in crate::generate) fn elements<'a>(nested: &Nested, value: &'a Value) -> Vec<(Option<Step>, &'a Value)> {
    match nested.nesting {
        _ if value.is_null() => Vec::new(),
        Nesting::Single | Nesting::Group => vec![(None, value)],
        _ => value.children().iter().enumerate().map(|(index, element)| (Some(value.step(index)), element)).collect(),
    }
}

/// Null, or what the old SDK gives in its place.
pub(super) fn is_zero(value: &Value) -> bool {
    let is_empty = value.is_known() && value.ty().is_collection() && value.children().is_empty();
    value.is_null()
        || is_empty
        || value.as_str() == Some("")
        || value.as_bool() == Some(false)
        || value.as_i64() == Some(0)
}
