//! Labels for generated resources. They depend on the objects alone, not on the order in which they were listed.

use std::collections::{HashMap, HashSet};

use terrane_provider::Object;
use terrane_value::{Value, json};

const LONGEST: usize = 60;

pub(super) struct Unlabelled<'a> {
    pub type_name: &'a str,
    /// See [`own_name`]; without one, the object is called after its parent.
    pub name: Option<String>,
    pub parent: Option<String>,
    /// The name of a second object that it refers to, as an attachment does.
    pub partner: Option<String>,
    pub object: &'a Object,
}

/// What people call the object: its `Name` tag, or its name.
pub(super) fn own_name(object: &Object, is_reference: impl Fn(&str, &str) -> bool) -> Option<String> {
    let value = &object.value;
    let tag = value.attr("tags").and_then(|tags| tags.attr("Name")?.as_str());
    let identity = object.identity.iter().filter_map(Value::entries).flat_map(|entries| entries.keys());
    let identifying = identity
        .map(|name| &**name)
        .filter(|name| name.ends_with("name") || ["bucket", "family", "statement_id"].contains(name));
    let names = ["name_prefix", "name"].into_iter().chain(identifying).chain(["description"]);
    let texts = names.filter_map(|name| {
        value
            .attr(name)?
            .as_str()
            .filter(|text| *text != "default" && !text.starts_with("terraform-") && !is_reference(name, text))
    });
    tag.into_iter().chain(texts).map(slug).find(|slug| !slug.is_empty())
}

/// A label for each, such that no two of a type are alike and none is `taken`.
pub(super) fn assign(all: &[Unlabelled], taken: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let choices: Vec<_> = all.iter().map(Unlabelled::choices).collect();
    let mut wishes = HashMap::<_, usize>::new();
    for (one, choices) in all.iter().zip(&choices) {
        choices.iter().for_each(|label| *wishes.entry((one.type_name, label)).or_default() += 1);
    }
    let mut given = HashSet::new();
    let choose = |(one, choices): (&Unlabelled, &Vec<String>)| {
        let uncontested = choices.iter().filter(|label| wishes[&(one.type_name, *label)] == 1).cloned();
        let numbered = (2..).map(|number| format!("{}_{number}", choices[choices.len() - 1]));
        let is_free =
            |label: &String| !taken(one.type_name, label) && given.insert((one.type_name.to_owned(), label.clone()));
        uncontested.chain(numbered).find(is_free).expect("the numbers do not end")
    };
    all.iter().zip(&choices).map(choose).collect()
}

impl Unlabelled<'_> {
    /// From the most readable to the most specific.
    fn choices(&self) -> Vec<String> {
        let kind = self.type_name.rsplit('_').next().unwrap_or(self.type_name);
        let base = self.name.as_deref().or(self.parent.as_deref()).unwrap_or(kind);
        let mut choices = vec![base.to_owned()];
        choices.extend(self.name.as_ref().and(self.parent.as_ref()).map(|parent| format!("{parent}_{base}")));
        choices.extend(self.partner.iter().map(|partner| format!("{base}_{partner}")));
        let details = ["type", "path_part", "cidr_block", "destination_cidr_block", "port", "from_port", "priority"];
        let details = details.iter().filter_map(|name| self.object.value.attr(name)).filter(|value| !value.is_null());
        let detail = details
            .filter_map(|value| json::encode_plain(value).ok())
            .map(|text| slug(&text))
            .find(|slug| !slug.is_empty());
        choices.extend(detail.map(|detail| format!("{base}_{detail}")));
        let identity =
            json::encode_plain(self.object.identity.as_ref().unwrap_or(&self.object.value)).unwrap_or_default();
        choices.push(format!("{base}_{:06x}", crc32fast::hash(identity.as_bytes()) >> 8));
        for label in choices.iter_mut().filter(|label| label.starts_with(|first: char| first.is_ascii_digit())) {
            *label = format!("{kind}_{label}");
        }
        choices
    }
}

/// Lower-case words joined by underscores.
fn slug(text: &str) -> String {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(text.chars()).zip(text.chars()) {
        if before.is_ascii_lowercase() && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_");
    joined[..joined.len().min(LONGEST)].trim_end_matches('_').to_owned()
}
