//! Lists that need a parent: which type it is, and how its attributes fill the list's arguments.

use terrane_provider::Block;
use terrane_value::{Value, convert};

use crate::words::{shared_start, stem};

pub(super) fn required(list: &Block) -> Vec<&str> {
    list.attributes.iter().filter(|(_, attribute)| attribute.required).map(|(name, _)| name.as_str()).collect()
}

/// Among `types`, the one that an argument of the list is called after, and that has all its other arguments too.
pub(super) fn parent_type<'a>(
    child: &str,
    list: &Block,
    types: impl Iterator<Item = &'a str>,
    has_attribute: impl Fn(&str, &str) -> bool,
) -> Option<&'a str> {
    let required = required(list);
    let fits = |parent: &&str| {
        let is_kin = |argument: &str| {
            shared_start(parent, child) > 1 || parent.split_once('_').is_some_and(|(_, rest)| rest == stem(argument))
        };
        let names_it =
            |argument: &str| is_kin(argument) && parent.rsplit('_').next() == stem(argument).rsplit('_').next();
        let has_the_rest = |named: &str| required.iter().all(|other| *other == named || has_attribute(parent, other));
        *parent != child && required.iter().any(|argument| names_it(argument) && has_the_rest(argument))
    };
    types.filter(fits).max_by_key(|parent| (shared_start(parent, child), std::cmp::Reverse(parent.len())))
}

/// The configuration that lists the children of one object.
pub(super) fn list_config(list: &Block, parent: &Value) -> Option<Value> {
    let mut config = list.empty_value();
    for (name, attribute) in list.attributes.iter().filter(|(name, attribute)| attribute.required || *name == "region")
    {
        let ending = name.trim_end_matches('s').strip_prefix(stem(name)).and_then(|ending| ending.strip_prefix('_'));
        let sources = [name, ending.unwrap_or("name")];
        let sources = &sources[..if attribute.required { 2 } else { 1 }];
        let Some(value) =
            sources.iter().find_map(|source| parent.attr(source).filter(|value| value.as_str().is_some()))
        else {
            if attribute.required {
                return None;
            }
            continue;
        };
        let value = if attribute.ty.is_collection() { Value::tuple([value.clone()]) } else { value.clone() };
        config = config.with_attr(name, convert(&value, &attribute.ty).ok()?);
    }
    Some(config)
}
