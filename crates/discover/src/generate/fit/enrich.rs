//! What a plan does not miss, but a reader would: the smallest configuration of a network has no address range.

use terrane_provider::{PlanRequest, plan_change};
use terrane_value::Value;

use super::selection::{Choice, Selection};
use super::survey::{Field, Survey, key_of};
use super::{Attempt, Fitter};

/// Arguments that providers often fill in by themselves, and that people mostly set.
const TELLING: [&str; 4] = ["name", "description", "protocol", "priority"];

/// Blocks of the same kind.
const TELLING_BLOCKS: [&str; 2] = ["attribute", "health_check"];

impl Fitter<'_> {
    /// Adds what says which object this is, as far as that makes the verdict no worse.
    pub(super) async fn enrich(&mut self, plain: Attempt, refers: impl Fn(&str, &Value) -> bool) -> Attempt {
        let mut narrow = plain.selection.clone();
        let defaults = self.defaults(&mut narrow).await;
        let is_open = |(key, field): &(&String, &Field)| {
            let is_default = defaults.fields.get(*key).is_some_and(|default| field.values.is_subset(&default.values));
            field.has_value && !field.is_block && !field.secret && !field.deprecated && !is_default
        };
        let open =
            self.survey.fields.iter().filter(is_open).filter(|(key, _)| !plain.selection.choices.contains_key(*key));
        let (top, nested): (Vec<_>, Vec<_>) = open.partition(|(key, _)| !key.contains('.'));
        let is_simple = |value: &&Value| value.ty().element().unwrap_or(value.ty()).is_primitive();
        let top: Vec<_> = top
            .into_iter()
            .filter_map(|(name, field)| Some((name, field, self.object.value.attr(name).filter(is_simple)?)))
            .collect();
        for (name, field, value) in &top {
            if !field.computed || TELLING.contains(&name.as_str()) || self.is_identifying(name) || refers(name, value) {
                narrow.add(name, Choice::Value);
            }
        }
        let mut wide = narrow.clone();
        let fixed =
            self.fixed(&self.config(&plain.selection), top.iter().map(|(name, ..)| name.as_str()).collect()).await;
        let in_written_block = |key: &str| {
            key.split('.').next().is_some_and(|outer| narrow.writes(outer) || TELLING_BLOCKS.contains(&outer))
        };
        let inner =
            nested.into_iter().map(|(key, _)| key).filter(|key| in_written_block(key) && !self.is_withheld(key));
        top.iter()
            .map(|(name, ..)| *name)
            .filter(|name| fixed.contains(name))
            .chain(inner)
            .for_each(|key| wide.add(key, Choice::Value));

        let mut candidates = vec![wide, narrow];
        candidates.dedup();
        for selection in candidates.into_iter().filter(|selection| *selection != plain.selection) {
            let rich = self.settle(selection).await;
            if rich.verdict <= plain.verdict {
                return rich;
            }
        }
        plain
    }

    /// What the provider plans for a new object. If it wants more for that, `selection` gets what it mentions.
    async fn defaults(&self, selection: &mut Selection) -> Survey {
        for _ in 0..2 {
            match plan_change(self.provider, self.request(None, &self.config(selection), &[])).await {
                Ok((change, _)) => return Survey::of(&self.schema.block, &change.object.value, &[]),
                Err(reports) => reports.errors().for_each(|error| selection.add_mentioned(&self.survey, error)),
            }
        }
        Survey::default()
    }

    fn is_identifying(&self, name: &str) -> bool {
        let identity = self.schema.identity.as_ref().and_then(|identity| identity.block.attributes.get(name));
        identity.is_some_and(|attribute| attribute.required || name == "region")
    }

    /// Whether a field is inside a block that is deprecated.
    fn is_withheld(&self, key: &str) -> bool {
        key.match_indices('.').any(|(end, _)| self.survey.fields[&key[..end]].deprecated)
    }

    /// Which of these arguments force a replacement, learned by planning them for an object that lacks them.
    async fn fixed(&self, config: &Value, names: Vec<&str>) -> Vec<String> {
        if names.is_empty() {
            return Vec::new();
        }
        let (mut config, mut prior) = (config.clone(), self.object.clone());
        for (name, value) in names.into_iter().filter_map(|name| Some((name, self.object.value.attr(name)?))) {
            config = config.with_attr(name, value.clone());
            prior.value = prior.value.with_attr(name, Value::null(value.ty().clone()));
        }
        let (type_name, proposed) = (self.type_name, &self.object.value);
        let planned = self
            .provider
            .plan(PlanRequest { type_name, prior: &prior, proposed, config: &config, planned_private: &[], meta: None })
            .await;
        planned.iter().flat_map(|(planned, _)| &planned.requires_replace).map(|path| key_of(path)).collect()
    }
}
