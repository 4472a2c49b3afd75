//! The next candidate, from what the provider said of the last.

use std::sync::LazyLock;

use regex::Regex;
use terrane_provider::Report;

use super::differences::Differences;
use super::selection::{Choice, Selection};
use super::survey::{Field, Survey, key_of};
use crate::generate::secrets::PLACEHOLDERS;

// Errors have no codes. These are the phrases of the validators that both SDKs offer to providers.
static TOO_MANY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)conflicts? with|can be (specified|set)|cannot be (specified|set|used)|\d attributes specified")
});
static TOO_FEW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)must (also )?be (specified|set|configured|provided)|must have a configuration|\brequire[ds]\b|missing|insufficient",
    )
});
static ONE_WILL_DO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bone\b.* of|either"));

/// Ignoring such a default would leave a zero in the state for good, and a secret would be deleted with no time to
/// recover it. A harmless update is better.
static STEERS_DELETION: LazyLock<Regex> = LazyLock::new(|| pattern("recover|delet|destroy|retain|snapshot|protect"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl Selection {
    pub fn answer_error(&mut self, survey: &Survey, error: &Report) {
        let text = format!("{} {}", error.summary, error.detail);
        let at = key_of(&error.path);
        let mentioned = self.mentioned(survey, &at, &text);
        let (written, unwritten): (Vec<_>, Vec<_>) = mentioned.into_iter().partition(|(key, _)| self.writes(key));
        if TOO_MANY.is_match(&text) {
            // Both sides of a conflict complain, and answering one is enough.
            if written.len() > 1 || (unwritten.is_empty() && !written.is_empty()) {
                self.withdraw(written.iter().rev());
            }
        } else if TOO_FEW.is_match(&text) && !unwritten.is_empty() {
            let one = ONE_WILL_DO.is_match(&text);
            if !one || written.is_empty() {
                self.supply(&unwritten, one, written.iter());
            }
        } else if let Some((key, field)) = written.iter().find(|(key, _)| *key == at).or(written.last()) {
            self.replace_value(key, field);
        }
    }

    pub fn add_mentioned(&mut self, survey: &Survey, error: &Report) {
        let mentioned = self.mentioned(survey, &key_of(&error.path), &format!("{} {}", error.summary, error.detail));
        for (key, _) in mentioned.into_iter().filter(|(_, field)| field.has_value && !field.secret && !field.deprecated)
        {
            self.add(key, Choice::Value);
        }
    }

    /// The fields that an error may be about, the one best kept first.
    fn mentioned<'a>(&self, survey: &'a Survey, at: &str, text: &str) -> Vec<(&'a str, &'a Field)> {
        let words: Vec<_> = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').collect();
        let outer = |key: &str| key.rsplit_once('.').map_or("", |(outer, _)| outer).to_owned();
        let is_near = |key: &str| {
            let outer_key = outer(key);
            if at.is_empty() {
                outer_key.is_empty() || self.writes(&outer_key)
            } else {
                outer_key == outer(at) || outer_key == at
            }
        };
        let is_named = |key: &str| key.rsplit('.').next().is_some_and(|name| words.contains(&name));
        let is_around = |key: &str| at.strip_prefix(key).is_some_and(|rest| rest.starts_with('.'));
        let fields = survey.fields.iter().map(|(key, field)| (key.as_str(), field));
        let mut found: Vec<_> =
            fields.filter(|(key, _)| *key == at || (is_named(key) && is_near(key) && !is_around(key))).collect();
        found.sort_by_key(|(key, field)| (!field.has_value, field.secret, field.deprecated, field.is_block, key.len()));
        found
    }

    fn withdraw<'a>(&mut self, mut fields: impl Iterator<Item = &'a (&'a str, &'a Field)>) {
        if let Some((key, _)) = fields.find(|(_, field)| !field.required) {
            self.choices.insert((*key).to_owned(), Choice::Never);
            self.redundant.insert((*key).to_owned());
        }
    }

    fn supply<'a>(
        &mut self,
        fields: &[(&str, &Field)],
        one: bool,
        needy: impl Iterator<Item = &'a (&'a str, &'a Field)>,
    ) {
        let untried: Vec<_> = fields.iter().filter(|(key, _)| !self.choices.contains_key(*key)).collect();
        let readable =
            untried.iter().filter(|(_, field)| field.has_value || (!one && field.has_zero && !field.is_string));
        let readable: Vec<_> = readable.take(if one { 1 } else { usize::MAX }).collect();
        for (key, field) in &readable {
            self.add(key, if field.secret { Choice::Placeholder(0) } else { Choice::EvenZero });
        }
        if readable.is_empty() {
            // Nothing that could be read back will do.
            let before = self.clone();
            self.withdraw(needy);
            if let Some((key, _)) = untried.iter().find(|(_, field)| !field.is_block && *self == before) {
                self.add(key, Choice::Placeholder(0));
            }
        }
    }

    /// The provider refuses the value that it read itself, or our placeholder.
    fn replace_value(&mut self, key: &str, field: &Field) {
        let choice = match self.choices[key] {
            Choice::Placeholder(attempt) if attempt + 1 < PLACEHOLDERS.len() => Choice::Placeholder(attempt + 1),
            Choice::Placeholder(_) if field.required => return,
            _ if field.required && (field.is_block || !field.is_string && field.has_value) => return,
            _ if field.required => Choice::Placeholder(0),
            Choice::EvenZero if field.has_value && field.has_zero => Choice::Value,
            _ => Choice::Never,
        };
        self.choices.insert(key.to_owned(), choice);
    }

    pub fn answer_differences(&mut self, survey: &Survey, differences: &Differences) {
        let before = self.clone();
        let known = || differences.iter().filter_map(|(key, slight)| Some((key, survey.fields.get(key)?, *slight)));
        // What the provider derives, such as all tags with the default ones, follows once the rest is written.
        for computed in [false, true] {
            for (key, field, _) in known().filter(|(_, field, slight)| field.computed == computed && !slight) {
                self.answer_difference(key, field);
            }
            if *self != before {
                return;
            }
        }
        // What is left, no value settles. Ignoring it is worth while only if all of it can be ignored.
        let is_unread =
            |key: &str, field: &Field| !field.has_value && !field.has_zero && !STEERS_DELETION.is_match(key);
        if known().any(|(key, field, slight)| !slight && !is_unread(key, field)) {
            return;
        }
        self.unread.extend(known().filter(|(.., slight)| !slight).map(|(key, ..)| key.clone()));
        for (key, field, _) in known().filter(|(.., slight)| *slight) {
            if field.has_zero && !field.is_block && !field.secret && !self.choices.contains_key(key) {
                self.add(key, Choice::EvenZero);
            } else {
                self.ignored.insert(key.clone());
            }
        }
    }

    fn answer_difference(&mut self, key: &str, field: &Field) {
        match self.choices.get(key) {
            _ if field.secret => {
                self.ignored.insert(key.to_owned());
            }
            None if field.has_value => self.add(key, Choice::Value),
            None | Some(Choice::Value) if field.has_zero && !field.is_block => {
                self.choices.insert(key.to_owned(), Choice::EvenZero);
            }
            Some(Choice::Value | Choice::EvenZero) if !field.is_block && field.has_value => {
                self.verbatim.insert(key.to_owned());
            }
            _ => {}
        }
    }
}
