//! `codify`: edits that make the code say what the cloud has.
//!
//! Each argument in which a plan departs from an object is a [`Difference`]. It is traced back to the text that it comes
//! from, and the edits found there are proved by another plan. That goes on in rounds, since one edit may uncover the
//! next difference, or make the place for another.

mod blocks;
mod calls;
mod differences;
mod expressions;
mod obstacle;
mod operations;
mod origins;
mod proof;
mod report;
mod secrets;
mod sources;
mod templates;
mod text;
mod tracer;
mod wanted;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

pub use obstacle::Obstacle;
use proof::Candidate;
pub use report::{Codified, Edit, Left};
use sources::Sources;
use terrane_address::{AbsResourceInstance, Target};
use terrane_plan::{Change, Plan};
use terrane_syntax::{Diagnostic, Diagnostics, Span};
use terrane_value::Value;
use text::TextEdit;
use tracer::{Attempt, Tracer};
use wanted::Manner;

use crate::trials::Trial;
use crate::{Drafts, Trials};

const MOST_ROUNDS: usize = 16;

const FIRST_ATTEMPT: Attempt = Attempt { manner: Manner::Tidy, choice: 0 };
const ATTEMPTS: [Attempt; 4] = [
    FIRST_ATTEMPT,
    Attempt { manner: Manner::Tidy, choice: 1 },
    Attempt { manner: Manner::Literal, choice: 0 },
    Attempt { manner: Manner::Tidy, choice: 2 },
];

pub struct Request<'a> {
    /// Every difference there is wanted. Without any, drift and imports are.
    pub addresses: &'a [Target],
    pub folder: &'a Path,
    pub data_dir: &'a Path,
    pub may_edit_outside: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Difference {
    address: AbsResourceInstance,
    argument: String,
}

/// How far one difference has come.
#[derive(Default)]
struct Progress {
    attempts: usize,
    /// What the edits that were refused would have written, and in place of what.
    refused: Vec<Vec<(String, String)>>,
    obstacle: Option<(Obstacle, Option<Span>)>,
}

struct Codifier<'a> {
    trials: &'a Trials,
    request: &'a Request<'a>,
    drafts: Drafts,
    /// The plan with the drafts.
    current: Trial,
    /// The plan that the state alone leads to. `None` if every difference is wanted.
    unapplied: Option<Arc<Plan>>,
    progress: BTreeMap<Difference, Progress>,
    kept: Vec<Candidate>,
    secrets: terrane_provider::Secrets,
}

type Traced = (Vec<TextEdit>, Vec<(Obstacle, Span)>);

pub async fn codify(trials: &Trials, request: &Request<'_>) -> Result<Codified, Diagnostics> {
    let current = trials.plan(&Drafts::default()).await;
    current.diagnostics.clone().into_result(())?;
    let is_unknown = |target: &&Target| !current.plan.changes.iter().any(|change| target.contains(&change.address));
    if let Some(target) = request.addresses.iter().find(is_unknown) {
        let known = current.plan.changes.iter().map(|change| change.address.to_string());
        let error = Diagnostic::error(format!("the plan has no object at {target}"))
            .help("`terrane state list` shows the addresses");
        return Err(error.suggest(&target.to_string(), known).into());
    }
    let mut unapplied = None;
    if request.addresses.is_empty() {
        let has_drift = !current.plan.drift.is_empty();
        // With an error in it, it still shows what it got to.
        unapplied = Some(if has_drift { trials.plan_without_refresh().await.plan } else { Arc::default() });
    }
    let (drafts, progress, kept) = Default::default();
    let mut codifier =
        Codifier { secrets: secrets::known_to(&current), trials, request, drafts, current, unapplied, progress, kept };
    for _ in 0..MOST_ROUNDS {
        let candidates = codifier.candidates().await;
        if candidates.is_empty() {
            break;
        }
        codifier.try_out(candidates).await;
    }
    match trials.inputs.stop.is_cancelled() {
        true => Err(Diagnostic::error("the run was interrupted").detail("Nothing was written.").into()),
        false => Ok(codifier.report()),
    }
}

impl Codifier<'_> {
    /// The differences that the user has asked about, each with what rules it out from the start.
    fn differences(&self) -> Vec<(Difference, Option<Obstacle>)> {
        let mut all = Vec::new();
        for change in &self.current.plan.changes {
            for argument in differences::of(change).into_keys() {
                let difference = || Difference { address: change.address.clone(), argument: argument.to_owned() };
                all.extend(self.standing(change, argument).map(|obstacle| (difference(), obstacle)));
            }
        }
        all
    }

    /// `None` if nobody asked about it.
    fn standing(&self, change: &Change, argument: &str) -> Option<Option<Obstacle>> {
        let drift = &self.current.plan.drift;
        let drift =
            drift.binary_search_by_key(&&change.address, |it| &it.address).ok().map(|position| &drift[position]);
        let sides = drift.and_then(|drift| drift.before.attr(argument).zip(drift.after.attr(argument)));
        let has_drifted =
            sides.is_some_and(|(stored, found)| differences::distance(&found.unmarked(), &stored.unmarked()) > 0);
        let is_wanted = match &self.unapplied {
            None => self.request.addresses.iter().any(|target| target.contains(&change.address)),
            Some(_) if change.importing.is_some() => true,
            Some(plan)
                if has_drifted
                    && plan.change(&change.address).is_none_or(|it| differences::of(it).contains_key(argument)) =>
            {
                return Some(Some(Obstacle::Unapplied));
            }
            Some(_) => has_drifted,
        };
        let is_unread =
            !has_drifted && change.before.attr(argument).is_some_and(|it| it.is_null() && it.ty().is_primitive());
        is_wanted.then_some(is_unread.then_some(Obstacle::Unread))
    }

    /// Lends `work` the means to trace a difference to the value that an object has, in the current configuration.
    async fn tracing<'d>(
        &self,
        addresses: impl Iterator<Item = &'d AbsResourceInstance>,
        work: impl FnOnce(&dyn Fn(&Difference, &Value, Attempt) -> Traced),
    ) {
        let (Trial { engine, config, plan, .. }, addresses) = (&self.current, addresses.collect::<Vec<_>>());
        if addresses.is_empty() {
            return;
        }
        let (scopes, mut given) = (engine.scopes(plan, &addresses).await, HashMap::new());
        for (name, variable) in &config.root().module.variables {
            given.extend(
                engine.inputs().variables.given(variable).await.ok().flatten().map(|(_, span)| (name.clone(), span)),
            );
        }
        let sources = Sources {
            request: self.request,
            secrets: &self.secrets,
            config,
            plan,
            scopes: &scopes,
            given: &given,
            links: Default::default(),
        };
        let trace = |Difference { address, argument }: &Difference, found: &Value, attempt| {
            let (block, schema) = (config.resource(&address.config())?, &scopes.schemas.get(&address.config())?.block);
            let place =
                &sources.instance(&address.module, scopes.instances.get(address)?, &block.repetition, &address.key)?;
            let (edits, obstacles, asked_of_new) = Default::default();
            let mut tracer = Tracer {
                sources: &sources,
                address: address.clone(),
                argument: String::new(),
                attempt,
                edits,
                obstacles,
                asked_of_new,
            };
            tracer.trace_member(
                blocks::Written { body: &block.body, schema, place },
                argument,
                &plan.change(address)?.after,
                found,
            );
            Some((tracer.edits, tracer.obstacles))
        };
        work(&|difference, found, attempt| trace(difference, found, attempt).unwrap_or_default());
    }

    /// For each open difference, the next edits that have not been refused.
    async fn candidates(&mut self) -> Vec<Candidate> {
        let mut progress = std::mem::take(&mut self.progress);
        let is_open = |difference: &Difference| progress.get(difference).is_none_or(|it| it.attempts < ATTEMPTS.len());
        let open =
            self.differences().into_iter().filter(|(difference, obstacle)| obstacle.is_none() && is_open(difference));
        let (open, mut candidates): (Vec<_>, _) = (open.map(|(difference, _)| difference).collect(), Vec::new());
        self.tracing(open.iter().map(|difference| &difference.address), |trace| {
            for (difference, change) in open.iter().filter_map(|it| Some((it, self.current.plan.change(&it.address)?)))
            {
                let progress = progress.entry(difference.clone()).or_default();
                while let Some(&attempt) = ATTEMPTS.get(progress.attempts) {
                    let (edits, obstacles) = trace(difference, &change.before, attempt);
                    let first = obstacles.into_iter().next().map(|(obstacle, span)| (obstacle, Some(span)));
                    progress.obstacle = progress.obstacle.take().or(first);
                    if !edits.is_empty() && !progress.refused.contains(&gist(&edits)) {
                        candidates.push(Candidate { difference: difference.clone(), edits });
                        break;
                    }
                    progress.attempts += 1;
                }
            }
        })
        .await;
        self.progress = progress;
        candidates
    }

    async fn try_out(&mut self, candidates: Vec<Candidate>) {
        let (mut batch, mut refused): (Vec<Candidate>, _) = (Vec::new(), Vec::new());
        let rivals: Vec<_> = candidates
            .iter()
            .map(|it| candidates.iter().find(|other| disagree(it, other)).map(|other| other.difference.address.clone()))
            .collect();
        for (candidate, rival) in candidates.into_iter().zip(rivals) {
            let clashes = |other: &Candidate| {
                candidate.edits.iter().any(|ours| other.edits.iter().any(|theirs| ours != theirs && ours.meets(theirs)))
            };
            match rival {
                Some(rival) => refused.push((candidate, Obstacle::Shared(rival))),
                // It is traced again, in the text that the other leaves.
                None if batch.iter().any(clashes) => {}
                None => batch.push(candidate),
            }
        }
        let verdict = self.prove(batch).await;
        for (Candidate { difference, edits }, obstacle) in refused.into_iter().chain(verdict.refused) {
            let progress = self.progress.entry(difference).or_default();
            progress.obstacle.get_or_insert((obstacle, edits.first().map(|it| it.file.span(it.range.clone()))));
            progress.refused.push(gist(&edits));
        }
        if let Some(trial) = verdict.trial {
            self.drafts = text::apply(&self.drafts, verdict.kept.iter().flat_map(|candidate| &candidate.edits));
            self.current = trial;
            verdict.kept.iter().for_each(|candidate| _ = self.progress.remove(&candidate.difference));
            self.kept.extend(verdict.kept);
        }
    }
}

/// The same whatever else is edited in the files.
fn gist(edits: &[TextEdit]) -> Vec<(String, String)> {
    let line_of = |edit: &TextEdit| {
        edit.file.text()[..edit.range.end].trim_end().lines().next_back().unwrap_or_default().to_owned()
    };
    edits.iter().map(|edit| (format!("{} {}", edit.file.name(), line_of(edit)), edit.text.clone())).collect()
}

/// Whether they put different values in place of one literal.
fn disagree(one: &Candidate, other: &Candidate) -> bool {
    let is_literal =
        |edit: &TextEdit| !edit.range.is_empty() && !edit.text.is_empty() && !edit.text.starts_with(['{', '[']);
    one.edits
        .iter()
        .filter(|edit| is_literal(edit))
        .any(|ours| other.edits.iter().any(|theirs| ours.meets(theirs) && ours.range == theirs.range && ours != theirs))
}
