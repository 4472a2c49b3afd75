//! A configuration that describes an object, found by asking its provider: it has all of the object's settings, is valid
//! as a create, and plans no change.
//!
//! The search starts from all the settings, and answers the provider's complaints and plans. Where that fails, it starts
//! again from the required arguments, and adds as many settings as the provider takes.

mod differences;
mod mend;
mod selection;
mod settings;
mod survey;
mod tripwire;

use std::collections::BTreeSet;

use terrane_naming::Writing;
use terrane_provider::{ChangeKind, ChangeRequest, Ignore, Object, ProviderReader, Reports, Schema, plan_change};
use terrane_value::{Path, Type, Value, convert};

use super::Undescribed;
use super::secrets::Scrubber;
use differences::{Differences, differences};
use selection::Selection;
use settings::Settings;
pub(super) use survey::elements;
use survey::{Survey, key_of};
pub(super) use tripwire::Tripwire;

/// The most candidates tried for one object. Each costs a validation and one or two plans.
const MAX_CANDIDATES: usize = 64;

/// The most of them spent on one starting point. Each level of nested blocks takes one or two.
const STEPS: usize = 20;

pub(super) struct Fit {
    pub config: Value,
    pub ignore_changes: Vec<Path>,
    /// What stands in for, or leaves out, a secret or a value that cannot be read back.
    pub to_fill_in: Vec<String>,
    pub tripwires: Vec<Tripwire>,
    /// Settings that the provider does not take back as it has read them.
    pub lost: Vec<String>,
    pub verdict: Verdict,
}

/// What is known of an object's code beyond its schema.
pub(super) struct Guide {
    pub writing: Writing,
    /// The arguments that stand in for resources which the code does not have.
    pub inline: Vec<String>,
}

/// From best to worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Clean,
    Changes {
        replaces: bool,
        count: usize,
        fields: Vec<String>,
    },
    /// It serves for this object, and could not make another.
    NoCreate(String),
    Refused(String),
}

impl Verdict {
    fn is_worse_than(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::NoCreate(_), Self::NoCreate(_)) | (Self::Refused(_), Self::Refused(_)) => false,
            _ => self > other,
        }
    }
}

#[derive(Clone)]
struct Attempt {
    selection: Selection,
    verdict: Verdict,
    /// The plan for a new object, if it was asked for and given.
    created: Option<Value>,
}

enum Reply {
    Refused(Reports),
    Changes { replaces: bool, differences: Differences },
    Clean,
}

struct Fitter<'a> {
    provider: &'a dyn ProviderReader,
    type_name: &'a str,
    schema: &'a Schema,
    object: &'a Object,
    /// The object as code would give it, with placeholders for its secrets.
    source: Value,
    guide: Guide,
    survey: Survey,
    budget: usize,
}

pub(super) async fn fit(one: &Undescribed, guide: Guide) -> Fit {
    let Undescribed { type_name, schema, provider, object, secrets, .. } = one;
    let mut scrubber = Scrubber::default();
    let source = source(schema, &object.value, &guide.writing, &mut scrubber);
    let mut survey = Survey::of(&schema.block, &source, secrets);
    survey.secrets.extend(scrubber.secrets);
    for (key, field) in &mut survey.fields {
        field.cannot_be_ignored = field.required && object.value.attr(key).is_some_and(Value::is_null);
    }
    let mut fitter =
        Fitter { provider: &**provider, type_name, schema, object, source, guide, survey, budget: MAX_CANDIDATES };

    let settings = fitter.settings().await;
    let mut required = Selection::required(&fitter.survey);
    required.ignored.extend(fitter.guide.writing.create_only.iter().cloned());
    let mut best = fitter.settle(with(required.clone(), &settings)).await;
    if fitter.may_be_at_fault(&best) {
        let least = fitter.settle(required).await;
        if best.verdict.is_worse_than(&least.verdict) {
            best = fitter.grow(least, &settings).await;
        }
    }
    fitter.finish(best, &settings)
}

fn source(schema: &Schema, object: &Value, writing: &Writing, scrubber: &mut Scrubber) -> Value {
    Value::object(object.entries().into_iter().flatten().map(|(name, value)| {
        let ty = schema.block.attributes.get(&**name).map(|attribute| &attribute.ty);
        let written =
            writing.written_as.get(&**name).zip(ty).and_then(|(value, ty)| convert(&without_nulls(value), ty).ok());
        (name.clone(), scrubber.scrub(name, written.as_ref().unwrap_or(value), ty == Some(&Type::Dynamic)))
    }))
}

/// A provider fills a document with nulls for all that it might have.
fn without_nulls(value: &Value) -> Value {
    let is_unset = |part: &Value| {
        part.is_null()
            || (part.entries().is_some() && !part.children().is_empty() && without_nulls(part).children().is_empty())
    };
    match (value.entries(), value.elements()) {
        (Some(entries), _) => Value::object(
            entries.iter().filter(|(_, part)| !is_unset(part)).map(|(key, part)| (key.clone(), without_nulls(part))),
        ),
        (_, Some(elements)) => Value::tuple(elements.iter().map(without_nulls)),
        _ => value.clone(),
    }
}

fn with(mut selection: Selection, settings: &[(String, selection::Choice)]) -> Selection {
    settings.iter().for_each(|(key, choice)| selection.add(key, *choice));
    selection
}

impl Fitter<'_> {
    fn config(&self, selection: &Selection) -> Value {
        selection.config(&self.schema.block, &self.source, "")
    }

    async fn ask(&mut self, selection: &Selection) -> Reply {
        self.budget = self.budget.saturating_sub(1);
        let config = self.config(selection);
        let reports = self.provider.validate_resource(self.type_name, &config).await;
        if reports.has_errors() {
            return Reply::Refused(reports);
        }
        let ignored = selection.ignore_changes(&self.survey);
        match plan_change(self.provider, self.request(Some(self.object), &config, &ignored)).await {
            Err(reports) => Reply::Refused(reports),
            Ok((change, _)) if change.kind == ChangeKind::NoOp => Reply::Clean,
            Ok((change, _)) => {
                let mut differences = differences(&self.schema.block, &self.object.value, &change.object.value, "");
                // A replacement is planned from nothing, so most of its differences would be none in an update.
                let causes: Vec<_> = change.replace_paths.iter().map(|path| key_of(path)).collect();
                let is_cause = |key: &String| causes.iter().any(|cause| is_within(key, cause) || is_within(cause, key));
                if differences.keys().any(is_cause) {
                    differences.retain(|key, _| is_cause(key));
                }
                Reply::Changes { replaces: change.kind == ChangeKind::Replace, differences }
            }
        }
    }

    fn request<'r>(&'r self, prior: Option<&'r Object>, config: &'r Value, ignored: &'r [Path]) -> ChangeRequest<'r> {
        let ignore = Ignore::Paths(ignored);
        ChangeRequest { type_name: self.type_name, prior, config, ignore, force_replace: false, meta: None }
    }

    /// Judges a candidate, and turns it into the next.
    async fn step(&mut self, selection: &mut Selection) -> Attempt {
        let (tried, mut created) = (selection.clone(), None);
        let mut verdict = match self.ask(&tried).await {
            Reply::Clean => Verdict::Clean,
            Reply::Changes { replaces, differences } => {
                selection.answer_differences(&self.survey, &differences);
                let fields: Vec<_> =
                    differences.into_keys().filter(|key| self.survey.fields.contains_key(key)).collect();
                Verdict::Changes { replaces, count: fields.len(), fields }
            }
            Reply::Refused(reports) => {
                reports.errors().for_each(|error| selection.answer_error(&self.survey, error));
                Verdict::Refused(self.said(reports))
            }
        };
        if *selection == tried && !matches!(verdict, Verdict::Refused(_)) {
            match plan_change(self.provider, self.request(None, &self.config(&tried), &[])).await {
                Ok((change, _)) => created = Some(change.object.value),
                Err(reports) => {
                    reports.errors().for_each(|error| selection.add_mentioned(&self.survey, error));
                    if *selection == tried {
                        reports.errors().for_each(|error| selection.answer_error(&self.survey, error));
                    }
                    // A replacement is the graver news.
                    if !matches!(verdict, Verdict::Changes { replaces: true, .. }) {
                        verdict = Verdict::NoCreate(self.said(reports));
                    }
                }
            }
        }
        Attempt { selection: tried, verdict, created }
    }

    fn said(&self, reports: Reports) -> String {
        let reports = reports.redact(&self.survey.secrets.iter().collect());
        let said = reports.errors().next().map(|error| format!("{} {}", error.summary, error.detail));
        said.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The best of the candidates that the provider's replies lead to.
    async fn settle(&mut self, mut selection: Selection) -> Attempt {
        let mut best = self.step(&mut selection).await;
        let mut last = best.selection.clone();
        for _ in 1..STEPS {
            if selection == last || self.budget == 0 {
                break;
            }
            let attempt = self.step(&mut selection).await;
            last = attempt.selection.clone();
            let is_unfinished =
                matches!(best.verdict, Verdict::Refused(_) | Verdict::Changes { .. }) && best.created.is_none();
            let is_as_good = attempt.created.is_some() && !attempt.verdict.is_worse_than(&best.verdict);
            let only_lacks_create = matches!(attempt.verdict, Verdict::NoCreate(_));
            if best.verdict.is_worse_than(&attempt.verdict)
                || (is_unfinished && (is_as_good || only_lacks_create))
                || matches!(best.verdict, Verdict::Refused(_))
            {
                best = attempt;
            }
        }
        best
    }

    /// Whether fewer settings might do better.
    fn may_be_at_fault(&self, attempt: &Attempt) -> bool {
        let is_ours = |key: &String| attempt.selection.writes(key) && !self.guide.writing.written_as.contains_key(key);
        match &attempt.verdict {
            Verdict::Clean => false,
            Verdict::Changes { replaces: false, fields, .. } => fields.is_empty() || fields.iter().any(is_ours),
            _ => true,
        }
    }

    /// Adds the settings by halves, and leaves out those that make the verdict worse.
    async fn grow(&mut self, mut best: Attempt, settings: &Settings) -> Attempt {
        // What is inside one block stands or falls together at first, so the halves are cut in the order of the names.
        let (first, second) = settings.split_at(settings.len() / 2);
        let mut pending = vec![second, first];
        while let Some(group) = pending.pop().filter(|_| self.budget > 0) {
            let selection = with(best.selection.clone(), group);
            if selection == best.selection {
                continue;
            }
            let attempt = self.settle(selection).await;
            if !attempt.verdict.is_worse_than(&best.verdict) {
                best = attempt;
            } else if group.len() > 1 {
                let (first, second) = group.split_at(group.len() / 2);
                pending.extend([second, first]);
            }
        }
        best
    }

    fn finish(&self, Attempt { selection, verdict, created }: Attempt, settings: &Settings) -> Fit {
        let config = self.config(&selection);
        let withheld =
            self.survey.fields.iter().filter(|(_, field)| field.secret && field.has_value).map(|(key, _)| key);
        let scrubbed = || self.survey.scrubbed.iter().filter(|(key, _)| selection.writes(key));
        let places = scrubbed().map(|(_, path)| path.to_string());
        let to_fill_in: BTreeSet<_> =
            withheld.chain(selection.placeholders()).chain(&selection.unread).cloned().chain(places).collect();
        let with_placeholder: BTreeSet<_> = selection.placeholders().chain(scrubbed().map(|(key, _)| key)).collect();
        let tripwire = |key: &String| Tripwire::new(key, &config, created.as_ref(), &self.object.value);
        let is_lost = |key: &&String| {
            self.survey.fields[*key].has_value
                && !selection.writes(key)
                && !selection.redundant.iter().any(|outer| is_within(key, outer))
        };
        Fit {
            ignore_changes: selection.ignore_changes(&self.survey),
            to_fill_in: to_fill_in.into_iter().collect(),
            tripwires: with_placeholder.into_iter().map(tripwire).collect(),
            lost: settings.iter().map(|(key, _)| key).filter(is_lost).cloned().collect(),
            config,
            verdict,
        }
    }
}

fn is_within(key: &str, outer: &str) -> bool {
    key.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
