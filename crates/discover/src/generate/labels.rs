//! Labels for generated resources. They depend on the objects alone, not on the order in which they were listed.

use std::collections::{HashMap, HashSet};

use terrane_provider::Object;
use terrane_value::{Value, json};

use super::secrets::holds_a_secret;

/// Of a name in a label, and of a label that is made of two.
const LONGEST_NAME: usize = 30;
const LONGEST_PAIR: usize = 44;
const WORDS_OF_A_DESCRIPTION: usize = 3;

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
        let text = value.attr(name)?.as_str()?;
        (text != "default" && !text.starts_with("terraform-") && !is_reference(name, text)).then_some((name, text))
    });
    let shown = tag.map(|text| ("tag", text)).into_iter().chain(texts).filter(|(_, text)| !holds_a_secret(text));
    shown.map(|(name, text)| shortened(&slug(text), name == "description")).find(|slug| !slug.is_empty())
}

/// A sentence says what it is about first. Names that share a path or a prefix differ at their ends.
fn shortened(slug: &str, is_sentence: bool) -> String {
    let mut words: Vec<_> =
        slug.strip_prefix("aws_").or(slug.strip_prefix("alias_")).unwrap_or(slug).split('_').collect();
    if is_sentence {
        words.truncate(WORDS_OF_A_DESCRIPTION);
    }
    // What a machine has added to make a name unique tells people nothing.
    words
        .pop_if(|last| last.len() >= 8 && last.chars().filter(char::is_ascii_digit).count() >= 3 && slug.contains('_'));
    let mut endings = (0..words.len()).map(|start| words[start..].join("_"));
    endings
        .find(|ending| ending.len() <= LONGEST_NAME)
        .unwrap_or_else(|| slug.chars().take(LONGEST_NAME).collect::<String>().trim_end_matches('_').to_owned())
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
        choices.extend(self.partner.iter().flat_map(|partner| [format!("{base}_{partner}"), partner.clone()]));
        let details = ["type", "path_part", "cidr_block", "destination_cidr_block", "port", "from_port", "priority"];
        let details = details.iter().filter_map(|name| self.object.value.attr(name)).filter(|value| !value.is_null());
        let detail = details
            .filter_map(|value| json::encode_plain(value).ok())
            .map(|text| slug(&text))
            .find(|slug| !slug.is_empty());
        choices.extend(detail.map(|detail| format!("{base}_{detail}")));
        choices.retain(|label| label.len() <= LONGEST_PAIR || label == base);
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
    words.collect::<Vec<_>>().join("_")
}
