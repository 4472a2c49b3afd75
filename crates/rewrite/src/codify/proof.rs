//! Keeping only the edits that remove a difference, and cause none anywhere else.

use std::collections::BTreeMap;

use terrane_address::{AbsResourceInstance, ResourceMode};
use terrane_naming::stays;
use terrane_plan::{Action, Change, Plan};

use super::text::{self, TextEdit};
use super::{Codifier, Difference, FIRST_ATTEMPT, Obstacle, differences};
use crate::trials::Trial;

/// Of the objects that a trial has harmed, how many are traced to find the edits at fault.
const MOST_TRACED: usize = 200;

/// The edits for one difference.
pub(super) struct Candidate {
    pub difference: Difference,
    pub edits: Vec<TextEdit>,
}

#[derive(Default)]
pub(super) struct Verdict {
    pub kept: Vec<Candidate>,
    /// The plan with those.
    pub trial: Option<Trial>,
    pub refused: Vec<(Candidate, Obstacle)>,
}

impl Candidate {
    pub fn meets(&self, edits: &[TextEdit]) -> bool {
        self.edits.iter().any(|ours| edits.iter().any(|theirs| ours.meets(theirs)))
    }
}

impl Codifier<'_> {
    /// All are tried at once. Those at fault are found by tracing the harm, or else by halves.
    pub(super) async fn prove(&self, candidates: Vec<Candidate>) -> Verdict {
        let (mut verdict, mut groups) = (Verdict::default(), vec![candidates]);
        while let Some(mut group) = groups.pop().filter(|_| !self.trials.inputs.stop.is_cancelled()) {
            if group.is_empty() {
                continue;
            }
            let edits = verdict.kept.iter().chain(&group).flat_map(|candidate| &candidate.edits);
            let trial = self.trials.plan(&text::apply(&self.drafts, edits)).await;
            let (mut faults, blameless) = self.faults(&group, &trial).await;
            if !faults.is_empty() {
                let mut rest = Vec::new();
                for (index, candidate) in group.into_iter().enumerate() {
                    match faults.remove(&index) {
                        Some(obstacle) => verdict.refused.push((candidate, obstacle)),
                        None => rest.push(candidate),
                    }
                }
                groups.push(rest);
                continue;
            }
            match blameless {
                None => {
                    verdict.kept.extend(group);
                    verdict.trial = Some(trial);
                }
                Some(obstacle) if group.len() == 1 => verdict.refused.push((group.remove(0), obstacle)),
                Some(_) => {
                    let second = group.split_off(group.len() / 2);
                    groups.extend([second, group]);
                }
            }
        }
        verdict
    }

    /// The candidates that are at fault, by position; and what is wrong with the trial, if that is anything.
    async fn faults(&self, group: &[Candidate], trial: &Trial) -> (BTreeMap<usize, Obstacle>, Option<Obstacle>) {
        if let Some(error) = trial.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            return (BTreeMap::new(), Some(Obstacle::PlanFails(error.summary.clone())));
        }
        let (before, after) = (&*self.current.plan, &*trial.plan);
        let harms = harms(before, after);
        let traceable: Vec<_> = harms.iter().filter(|harm| !harm.argument.is_empty()).take(MOST_TRACED).collect();
        let mut faults = BTreeMap::new();
        self.tracing(traceable.iter().map(|harm| &harm.address), |trace| {
            for harm in &traceable {
                let Some(changed) = after.change(&harm.address) else { continue };
                let origins = trace(harm, &changed.after, FIRST_ATTEMPT).0;
                for index in (0..group.len()).filter(|&index| group[index].meets(&origins)) {
                    faults.entry(index).or_insert_with(|| Obstacle::Shared(harm.address.clone()));
                }
            }
        })
        .await;
        if harms.is_empty() {
            let distance = |plan: &Plan, it: &Difference| {
                plan.change(&it.address).and_then(|change| differences::of(change).get(&*it.argument).copied())
            };
            let is_idle = |index: &usize| {
                distance(after, &group[*index].difference) >= distance(before, &group[*index].difference)
            };
            faults.extend((0..group.len()).filter(is_idle).map(|index| (index, Obstacle::Ineffective)));
        }
        (faults, harms.first().map(|harm| Obstacle::Shared(harm.address.clone())))
    }
}

/// What the second plan does that the first did not. An empty argument stands for the whole object.
fn harms(before: &Plan, after: &Plan) -> Vec<Difference> {
    let managed = |change: &&Change| change.address.resource.mode == ResourceMode::Managed && change.deposed.is_none();
    let whole = |address: &AbsResourceInstance| vec![Difference { address: address.clone(), argument: String::new() }];
    let vanished = before.changes.iter().filter(managed).filter(|old| after.change(&old.address).is_none());
    let harm = |new: &Change| {
        let Some(old) = before.change(&new.address) else {
            // Its block was deferred, since it depended on what was to be replaced.
            let was_deferred = before.deferred.iter().any(|it| it.block == new.address.config());
            return if was_deferred { Vec::new() } else { whole(&new.address) };
        };
        if old.action == new.action && old.after == new.after {
            return Vec::new();
        }
        let (had, has) = (differences::of(old), differences::of(new));
        let (planned, replanned) = (old.after.unmarked(), new.after.unmarked());
        let altered = planned.entries().into_iter().flatten().filter(|(name, planned)| {
            let (had, has) = (had.get(&***name), has.get(&***name));
            let is_altered = replanned.attr(name).is_some_and(|replanned| !stays(replanned, planned));
            is_altered && if new.action == Action::Create { true } else { has.is_some() && has >= had }
        });
        let altered: Vec<_> =
            altered.map(|(name, _)| Difference { address: new.address.clone(), argument: name.to_string() }).collect();
        let is_worse = gravity(new.action) > gravity(old.action) || old.importing.is_some() != new.importing.is_some();
        if altered.is_empty() && is_worse { whole(&new.address) } else { altered }
    };
    vanished.flat_map(|old| whole(&old.address)).chain(after.changes.iter().filter(managed).flat_map(harm)).collect()
}

fn gravity(action: Action) -> u8 {
    match action {
        Action::NoOp | Action::Read => 0,
        Action::Update => 1,
        Action::Delete | Action::Forget => 3,
        _ => 2,
    }
}
