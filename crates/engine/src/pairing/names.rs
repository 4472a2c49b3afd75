//! The name that people know an object by.

use terrane_eval::walk::Client;
use terrane_provider::Ignore;
use terrane_value::Value;

/// How the names begin that providers make up when no prefix is given.
const MADE_UP: [&str; 2] = ["terraform-", "tf-"];

/// The attributes that name an object or a configuration itself, and no other object, with their text.
pub fn names_of<'a>(type_name: &'a str, object: &'a Value) -> impl Iterator<Item = (&'a str, &'a str)> {
    let holder = holder(object);
    let is_name = move |attribute: &str| {
        let noun = ["_name", "_identifier"].iter().find_map(|end| attribute.strip_suffix(end));
        matches!(attribute, "name" | "identifier")
            || noun.is_some_and(|noun| type_name.strip_suffix(noun).is_some_and(|rest| rest.ends_with('_')))
            || holder.attr(&format!("{attribute}_prefix")).is_some()
    };
    let texts =
        holder.entries().into_iter().flatten().filter_map(|(attribute, value)| Some((&**attribute, value.as_str()?)));
    texts.filter(move |(attribute, text)| !text.is_empty() && is_name(attribute))
}

/// Kubernetes keeps the name one level down.
fn holder(object: &Value) -> &Value {
    let metadata = object.attr("metadata").and_then(|metadata| metadata.index(0));
    metadata.filter(|_| object.attr("name").is_none()).unwrap_or(object)
}

/// The attribute in which an object has a name that somebody chose, and that a configuration leaves unset; or sets to
/// another, which only `ignore_changes` hides.
pub fn dropped_name<'a>(client: &'a Client, object: &'a Value, config: &Value) -> Option<&'a str> {
    let (type_name, schema) = (client.type_name(), &client.schema().block);
    let is_hidden = |attribute: &str, name: &str| {
        let is_ignored = match client.ignore() {
            Ignore::All => true,
            Ignore::Paths(paths) => {
                paths.iter().filter_map(|path| path.0.first()?.name()).any(|it| it == attribute || it == "metadata")
            }
        };
        is_ignored && holder(config).attr(attribute).is_some_and(|it| !it.is_null() && it.as_str() != Some(name))
    };
    let is_made_up = |attribute: &str, name: &str| {
        let prefixes = [&format!("{attribute}_prefix"), "generate_name"].map(|prefix| holder(object).attr(prefix));
        let prefixes = prefixes.into_iter().filter_map(|prefix| prefix?.as_str().filter(|it| !it.is_empty()));
        prefixes.chain(MADE_UP).any(|prefix| name.starts_with(prefix))
            || schema.attributes.get(attribute).is_some_and(|it| it.is_computed_only())
    };
    let is_unset = |attribute: &str| holder(config).attr(attribute).is_some_and(Value::is_null);
    names_of(type_name, object)
        .find(|(attribute, name)| (is_unset(attribute) && !is_made_up(attribute, name)) || is_hidden(attribute, name))
        .map(|(it, _)| it)
}

pub fn share_a_name(type_name: &str, object: &Value, config: &Value) -> bool {
    names_of(type_name, config).any(|name| names_of(type_name, object).any(|other| other == name))
}
