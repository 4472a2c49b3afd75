//! A plan: everything that one round of `apply` will do, and why.

mod adoption;
mod change;
mod event;

use std::collections::BTreeMap;

pub use adoption::{Adoption, AdoptionOutcome, Importing, LateClaim, LeftBecause, NearMiss, Preview};
pub use change::{Action, Change, OutputChange, Reason};
pub use event::{Event, ShownId, Step, Tally};
use serde::{Deserialize, Serialize};
use terrane_address::{AbsResource, AbsResourceInstance, ConfigResource, Targets};
use terrane_state::{CheckResult, State};
use terrane_value::{Path, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Normal,
    Destroy,
    RefreshOnly,
}

/// What the user asked of a plan.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub mode: Mode,
    pub import_only: bool,
    pub skip_refresh: bool,
    pub create_when_missing: bool,
    pub take_ownership: bool,
    pub targets: Targets,
    pub replace: Vec<AbsResourceInstance>,
}

/// The names here are those of the saved form. What serde skips is bulky, and saved in a way of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub options: Options,
    /// When the plan was made, in RFC 3339: the value of `plantimestamp()`.
    pub timestamp: String,
    /// The root variables that were evaluated, as given or by default, unmarked. Ephemeral ones are absent.
    pub variables: BTreeMap<String, Value>,
    /// Ephemeral variables that were given for the plan, and so must be given again to apply it.
    pub ephemeral_variables: Vec<String>,
    /// The state after moves, refreshing and data reads, with the objects found for import.
    /// Its lineage and serial are those of the state that the plan was made from.
    #[serde(skip)]
    pub prior_state: State,
    /// In address order, no-ops included.
    #[serde(skip)]
    pub changes: Vec<Change>,
    /// What changed behind our back, as updates and deletes; in refresh-only mode, moves too, as no-ops.
    #[serde(skip)]
    pub drift: Vec<Change>,
    /// Root outputs, in order of name, no-ops included.
    pub outputs: Vec<OutputChange>,
    /// One entry for each claim, in address order.
    #[serde(skip)]
    pub adoptions: Vec<Adoption>,
    /// The addresses, in order, whose found objects may have no other owner. Applying makes sure of that again.
    pub sole_owners: Vec<AbsResourceInstance>,
    pub deferred: Vec<Deferred>,
    pub checks: Vec<CheckResult>,
    /// Attributes that the changes draw on: drift is shown to people only where it touches one.
    pub relevant_attributes: Vec<RelevantAttribute>,
    /// Interrupted creates that this plan has accounted for; applying it dismisses them.
    pub interrupted: Vec<AbsResourceInstance>,
    /// Planning failed: the plan is partial and can be shown, but not applied.
    pub errored: bool,
}

impl Plan {
    /// Whether applying would do anything: the condition for exit status 2 under `-detailed-exitcode`.
    pub fn has_changes(&self) -> bool {
        self.changes.iter().any(Change::does_something)
            || self.outputs.iter().any(|output| output.action != Action::NoOp)
            || (self.options.mode == Mode::RefreshOnly && !self.drift.is_empty())
            || self.needs_another_round()
    }

    /// A run that changes no object would get no further in a second round.
    pub fn needs_another_round(&self) -> bool {
        !self.deferred.is_empty() && !self.options.import_only && self.options.mode != Mode::RefreshOnly
    }

    /// Whether nothing is left for a later plan.
    pub fn is_complete(&self) -> bool {
        !self.errored && self.deferred.is_empty() && self.options.targets.is_empty()
    }

    /// The changes that an import-only run may not make.
    pub fn writes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| !matches!(change.action, Action::NoOp | Action::Read))
    }

    /// The change of an instance's current object.
    pub fn change(&self, address: &AbsResourceInstance) -> Option<&Change> {
        let first = self.changes.get(self.changes.partition_point(|change| change.address < *address));
        first.filter(|change| change.address == *address && change.deposed.is_none())
    }

    /// The figures of the summary line.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for change in &self.changes {
            let is_late_import = change.surely_imports() && change.importing == Some(Importing::Unknown);
            tally.imported += usize::from(change.surely_imports());
            tally.added += usize::from(change.action.creates() && !is_late_import);
            tally.changed += usize::from(change.action == Action::Update);
            tally.destroyed += usize::from(change.action.deletes());
            tally.forgotten += usize::from(change.action.forgets());
        }
        tally
    }
}

/// A block, or one instance of it, that is left untouched in this round.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Deferred {
    /// As text, since it may be only partly expanded: `module.a[*].aws_vpc.b`.
    pub address: String,
    pub block: ConfigResource,
    pub reason: DeferralReason,
    /// The block whose unknown value is the cause; the same as `address` unless the reason is `Dependency`.
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeferralReason {
    /// Its `count` or `for_each`, or that of its module or import block, is not known yet.
    UnknownInstances,
    UnknownProviderConfiguration,
    /// It depends on something that is deferred.
    Dependency,
    /// An object adopted during apply had other values than the plan promised.
    ChangedByAdoption,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelevantAttribute {
    pub resource: AbsResource,
    /// The instance, where the reference names one.
    pub instance: Option<AbsResourceInstance>,
    pub path: Path,
}
