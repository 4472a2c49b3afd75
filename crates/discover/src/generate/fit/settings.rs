//! Which fields are the object's settings: all that it has, but for what a create would give anyway.
//!
//! That a plan does not miss a field shows nothing. A provider leaves alone what it would compute, so code without a key's
//! policy plans no change, and does not notice when the key is opened to everyone.

use terrane_provider::plan_change;
use terrane_value::Value;

use super::Fitter;
use super::selection::{Choice, Selection};
use super::survey::{Field, Survey};

pub(super) type Settings = Vec<(String, Choice)>;

impl Fitter<'_> {
    pub(super) async fn settings(&self) -> Settings {
        let is_withheld = |key: &str| {
            let mut around = key.match_indices('.').map(|(end, _)| &key[..end]).chain([key]);
            // A deprecated argument has a successor. Where that is a resource which the code lacks, it must serve.
            around.any(|key| self.survey.fields[key].deprecated && !self.guide.inline.iter().any(|name| name == key))
        };
        let is_open = |(key, field): &(&String, &Field)| {
            !field.is_block && !field.secret && !is_withheld(key) && !self.guide.writing.leaves_out(key)
        };
        let open: Vec<_> = self.survey.fields.iter().filter(is_open).collect();
        let (given, defaults) = self.defaults(&open).await;
        let choice = |key: &str, field: &Field| {
            let default = defaults.fields.get(key).filter(|_| !given.writes(key));
            let default = default.filter(|default| default.values.iter().all(Value::is_wholly_known));
            match default {
                // Where the cloud decides, it may well turn on what the object has off.
                None if field.has_zero && field.computed && field.is_bool => Some(Choice::EvenZero),
                Some(default) if field.has_zero && field.is_bool && default.has_value => Some(Choice::EvenZero),
                Some(default) if field.values.is_subset(&default.values) => None,
                _ => field.has_value.then_some(Choice::Value),
            }
        };
        // Were a secret left out, nothing would stop a replacement that makes the object without it.
        let is_given_secret = |(key, field): &(&String, &Field)| {
            field.secret
                && field.has_value
                && field.is_string
                && !field.computed
                && !is_withheld(key)
                && !self.guide.writing.leaves_out(key)
        };
        let secrets =
            self.survey.fields.iter().filter(is_given_secret).map(|(key, _)| (key.clone(), Choice::Placeholder(0)));
        open.into_iter().filter_map(|(key, field)| Some((key.clone(), choice(key, field)?))).chain(secrets).collect()
    }

    /// What the provider plans for a new object with the same blocks, and what had to be given for that.
    async fn defaults(&self, open: &[(&String, &Field)]) -> (Selection, Survey) {
        const TRIES: usize = 4;
        let mut given = Selection::required(&self.survey);
        let set = || open.iter().filter(|(_, field)| field.has_value);
        for (block, _) in set().filter_map(|(key, _)| key.rsplit_once('.')) {
            given.add(block, Choice::Value);
        }
        for _ in 0..TRIES {
            let before = given.clone();
            match plan_change(self.provider, self.request(None, &self.config(&given), &[])).await {
                Ok((change, _)) => return (given, Survey::of(&self.schema.block, &change.object.value, &[])),
                Err(reports) => reports.errors().for_each(|error| given.add_mentioned(&self.survey, error)),
            }
            // The error names nothing that is missing. What chooses between kinds of an object is text, as a rule.
            for is_computed in [false, true] {
                let next = set().filter(|(_, field)| field.computed == is_computed && (is_computed || field.is_string));
                if given == before {
                    next.for_each(|(key, _)| given.add(key, Choice::Value));
                }
            }
        }
        (given, Survey::default())
    }
}
