//! What a run is about to ask of a provider. The serde forms are part of the journal's format.

use serde::{Deserialize, Serialize};
use terrane_address::AbsResourceInstance;

use crate::RawJson;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub address: AbsResourceInstance,
    pub operation: Operation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Create(Look),
    Update,
    Delete,
}

/// What a look for the object found, just before it was to be created.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Look {
    Missing(Sought),
    Existed,
    /// The object could not be named, or the look failed.
    NotLooked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sought {
    Id(String),
    Identity(RawJson),
}

/// Differs from those of other runs too, so a saved plan may hold one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct IntentId(u64);

impl IntentId {
    /// Small enough for any reader of JSON to keep exact.
    pub(crate) fn random() -> Self {
        Self(uuid::Uuid::new_v4().as_u64_pair().1 & ((1 << 52) - 1))
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A create that was begun and whose result never came: the object may exist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InterruptedCreate {
    pub id: IntentId,
    pub address: AbsResourceInstance,
    pub look: Look,
}

impl InterruptedCreate {
    pub(crate) fn of(id: IntentId, intent: &Intent) -> Option<Self> {
        let Operation::Create(look) = &intent.operation else { return None };
        Some(Self { id, address: intent.address.clone(), look: look.clone() })
    }
}
