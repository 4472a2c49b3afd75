//! Which types to list, and in what order.

use std::collections::{BTreeMap, BTreeSet};

use globset::GlobMatcher;
use terrane_naming::Rules;
use terrane_provider::{Block, ProviderSchema};
use terrane_syntax::Diagnostic;

use super::filters::glob;
use super::parents::{parent_type, required};
use super::plural;

/// The arguments of what lists a type: its list operation, or else its plural data source.
pub(super) fn list_block<'a>(schema: &'a ProviderSchema, type_name: &str) -> Option<&'a Block> {
    let plural = || Some(plural::data_source(schema, type_name)?.1);
    schema.list_resources.get(type_name).or_else(plural).map(|list| &list.block)
}

pub(super) fn listable(schema: &ProviderSchema) -> impl Iterator<Item = &str> {
    schema
        .resources
        .names()
        .filter(|name| schema.list_resources.contains(name) || plural::data_source(schema, name).is_some())
}

/// The types that the user asked for.
pub struct Types(Vec<GlobMatcher>);

impl Types {
    /// No pattern means every type.
    pub fn new(patterns: &[String]) -> Result<Self, Diagnostic> {
        patterns.iter().map(|pattern| glob(pattern)).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn matches(&self, type_name: &str) -> bool {
        self.is_all() || self.0.iter().any(|pattern| pattern.is_match(type_name))
    }

    pub(super) fn include(&self, type_name: &str, rules: &Rules) -> bool {
        let is_named = self.0.iter().any(|pattern| pattern.glob().glob() == type_name);
        is_named || (self.matches(type_name) && !rules.is_on_request(type_name))
    }

    /// A warning for each pattern that matches no type that can be listed.
    pub(super) fn unmatched(&self, schemas: &[&ProviderSchema]) -> Vec<Diagnostic> {
        let listable = || schemas.iter().flat_map(|schema| listable(schema));
        let warn = |pattern: &GlobMatcher| {
            let text = pattern.glob().glob();
            if schemas.iter().flat_map(|schema| schema.resources.names()).any(|name| pattern.is_match(name)) {
                Diagnostic::warning(format!("{text} cannot be listed"))
                    .detail("Its provider has neither a list operation nor a plural data source for it.")
                    .help("write import blocks, and run `terrane plan -generate-config-out=FILE`")
            } else {
                Diagnostic::warning(format!("no provider of this configuration has a type {text}"))
                    .suggest(text, listable())
            }
        };
        self.0.iter().filter(|pattern| !listable().any(|name| pattern.is_match(name))).map(warn).collect()
    }
}

pub(super) enum Needs<'a> {
    Nothing,
    Parent(&'a str),
    /// Arguments that no object supplies.
    Arguments(Vec<&'a str>),
}

/// A type that needs no parent and those below it, in stages: each type's parent is in an earlier one.
pub(super) type Family<'a> = Vec<Vec<(&'a str, Needs<'a>)>>;

/// The wanted types and the parents that they need. No family waits for another.
pub(super) fn families<'a>(
    schema: &'a ProviderSchema,
    wanted: &BTreeSet<&'a str>,
    rules: &'a Rules,
) -> Vec<Family<'a>> {
    let mut all = BTreeMap::new();
    let mut pending: Vec<_> = wanted.iter().copied().collect();
    while let Some(type_name) = pending.pop() {
        let Some(list) = list_block(schema, type_name).filter(|_| !all.contains_key(type_name)) else {
            continue;
        };
        let has = |parent: &str, name: &str| {
            schema.resources.get(parent).is_some_and(|parent| parent.block.attributes.contains_key(name))
        };
        let parent =
            || rules.listed_under(type_name).or_else(|| parent_type(type_name, list, schema.resources.names(), has));
        let arguments = required(list);
        let needs = if arguments.is_empty() && rules.listed_under(type_name).is_none() {
            Needs::Nothing
        } else {
            parent().map_or(Needs::Arguments(arguments), Needs::Parent)
        };
        if let Needs::Parent(parent) = needs {
            pending.push(parent);
        }
        all.insert(type_name, needs);
    }
    let parent = |type_name: &&str| match all.get(type_name)? {
        Needs::Parent(parent) => Some(*parent),
        _ => None,
    };
    // Bounded, since a user's rules may make a cycle.
    let lineage = |name| std::iter::successors(Some(name), parent).take(all.len() + 1).enumerate().last();
    let places: Vec<_> = all.keys().filter_map(|&name| lineage(name)).collect();
    let mut families = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for ((depth, eldest), step) in places.into_iter().zip(all) {
        families.entry(eldest).or_default().entry(depth).or_default().push(step);
    }
    families.into_values().map(|stages| stages.into_values().collect()).collect()
}
