//! The planned change of one object or output.

use serde::{Deserialize, Serialize};
use terrane_address::{AbsProviderConfig, AbsResourceInstance, Dependencies};
use terrane_state::DeposedKey;
use terrane_value::{Path, Value};

use super::{Importing, LateClaim};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    NoOp,
    Create,
    /// A data source that is read during apply.
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    /// A replacement under `lifecycle { destroy = false }`.
    CreateThenForget,
    Delete,
    Forget,
}

impl Action {
    pub fn replaces(self) -> bool {
        matches!(self, Self::DeleteThenCreate | Self::CreateThenDelete | Self::CreateThenForget)
    }

    pub fn creates(self) -> bool {
        self == Self::Create || self.replaces()
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    pub fn forgets(self) -> bool {
        matches!(self, Self::Forget | Self::CreateThenForget)
    }
}

/// Why an action was chosen, where the values alone do not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    ReplaceBecauseTainted,
    ReplaceBecauseCannotUpdate,
    ReplaceByRequest,
    ReplaceByTriggers,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseWrongRepetition,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    DeleteBecauseEnabledFalse,
    DeleteBecauseNoModule,
    DeleteBecauseNoMoveTarget,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
    ReadBecauseCheckNested,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub address: AbsResourceInstance,
    /// Where the object was before this plan's moves, if elsewhere.
    pub previous_address: Option<AbsResourceInstance>,
    pub deposed: Option<DeposedKey>,
    pub provider: AbsProviderConfig,
    pub action: Action,
    pub reason: Option<Reason>,
    /// Null if there is no object. Everything that must not be shown is marked sensitive, here and in `after`.
    pub before: Value,
    pub after: Value,
    pub before_identity: Option<Value>,
    pub after_identity: Option<Value>,
    pub replace_paths: Vec<Path>,
    /// The private data that came with the provider's plan.
    pub private: Vec<u8>,
    pub importing: Option<Importing>,
    /// Set on a create that looks for an existing object first.
    pub late_claim: Option<LateClaim>,
    /// The resources that the configuration makes this one depend on, directly or not.
    pub dependencies: Dependencies,
    pub create_before_destroy: bool,
}

impl Change {
    /// The change that leaves a value as it is.
    pub fn none(address: AbsResourceInstance, provider: AbsProviderConfig, value: Value) -> Self {
        Self {
            address,
            previous_address: None,
            deposed: None,
            provider,
            action: Action::NoOp,
            reason: None,
            before: value.clone(),
            after: value,
            before_identity: None,
            after_identity: None,
            replace_paths: Vec::new(),
            private: Vec::new(),
            importing: None,
            late_claim: None,
            dependencies: Dependencies::default(),
            create_before_destroy: false,
        }
    }

    /// Whether it ends in an import or else fails. One whose object may yet turn out to be missing counts as a create.
    pub fn surely_imports(&self) -> bool {
        self.importing.is_some() && !self.late_claim.is_some_and(|claim| claim.may_create)
    }

    /// Whether its address still has an object afterwards.
    pub fn keeps_an_object(&self) -> bool {
        !matches!(self.action, Action::Delete | Action::Forget)
    }

    pub fn does_something(&self) -> bool {
        self.action != Action::NoOp || self.importing.is_some() || self.previous_address.is_some()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutputChange {
    pub name: String,
    /// `NoOp`, `Create`, `Update` or `Delete`.
    pub action: Action,
    /// Unmarked; null if absent.
    pub before: Value,
    pub after: Value,
    pub before_sensitive: bool,
    pub after_sensitive: bool,
}
