//! What `codify` has edited, and what it has left.

use std::collections::{BTreeMap, BTreeSet};

use terrane_address::AbsResourceInstance;
use terrane_plan::{Action, Tally};
use terrane_provider::Secrets;
use terrane_syntax::{Diagnostics, Span};
use terrane_value::Value;

use super::{ATTEMPTS, Codifier, Difference, Obstacle};
use crate::Drafts;

pub struct Codified {
    pub drafts: Drafts,
    pub edits: Vec<Edit>,
    pub left: Vec<Left>,
    /// Of the plan with the edits.
    pub tally: Tally,
    pub warnings: Diagnostics,
    /// The lines around an edit may hold one of these.
    pub secrets: Secrets,
}

pub struct Edit {
    pub file: String,
    pub line: usize,
    pub addresses: BTreeSet<AbsResourceInstance>,
}

pub struct Left {
    pub address: AbsResourceInstance,
    /// `None` for an object that was deleted.
    pub argument: Option<String>,
    pub obstacle: Obstacle,
    pub place: Option<Span>,
    /// What the cloud has, unless that may not be shown.
    pub found: Option<Value>,
}

impl Codifier<'_> {
    pub(super) fn report(self) -> Codified {
        let (plan, config) = (&self.current.plan, &self.current.config);
        let block_of =
            |address: &AbsResourceInstance| config.resource(&address.config()).map(|block| block.span.clone());
        let mut left: Vec<_> = self
            .differences()
            .into_iter()
            .map(|(difference, ruled_out)| {
                let progress = self.progress.get(&difference).filter(|progress| progress.attempts >= ATTEMPTS.len());
                let traced = progress.map(|progress| progress.obstacle.clone().unwrap_or((Obstacle::Derived, None)));
                let (obstacle, place) =
                    ruled_out.map(|obstacle| (obstacle, None)).or(traced).unwrap_or((Obstacle::Unfinished, None));
                let Difference { address, argument } = difference;
                let sides = plan
                    .change(&address)
                    .and_then(|change| change.before.attr(&argument).zip(change.after.attr(&argument)));
                let may_be_shown = |(found, planned): &(&Value, &Value)| {
                    !matches!(obstacle, Obstacle::Sensitive | Obstacle::Unread)
                        && !found.contains_marks()
                        && !planned.contains_marks()
                        && !super::secrets::holds_one(&self.secrets, &argument, found)
                };
                let found = sides.filter(may_be_shown).map(|(found, _)| found.clone());
                Left { place: place.or_else(|| block_of(&address)), address, argument: Some(argument), obstacle, found }
            })
            .collect();
        // What is derived differs because something else does.
        let explained: BTreeSet<_> =
            left.iter().filter(|it| it.obstacle != Obstacle::Derived).map(|it| it.address.clone()).collect();
        left.retain(|it| it.obstacle != Obstacle::Derived || !explained.contains(&it.address));

        let is_asked_about = |address| {
            self.request.addresses.is_empty() || self.request.addresses.iter().any(|target| target.contains(address))
        };
        let deleted =
            plan.drift.iter().filter(|drift| drift.action == Action::Delete && is_asked_about(&drift.address));
        for address in deleted.map(|drift| &drift.address).filter(|address| plan.change(address).is_some()) {
            left.push(Left {
                address: address.clone(),
                argument: None,
                obstacle: Obstacle::Deleted,
                place: block_of(address),
                found: None,
            });
        }
        left.sort_by(|one, other| one.address.cmp(&other.address));

        let mut edits = BTreeMap::<_, BTreeSet<_>>::new();
        for candidate in &self.kept {
            for edit in &candidate.edits {
                edits
                    .entry((edit.file.name().to_owned(), edit.line()))
                    .or_default()
                    .insert(candidate.difference.address.clone());
            }
        }
        Codified {
            edits: edits.into_iter().map(|((file, line), addresses)| Edit { file, line, addresses }).collect(),
            tally: plan.tally(),
            warnings: self.current.diagnostics.clone(),
            drafts: self.drafts,
            left,
            secrets: self.secrets,
        }
    }
}
