//! What a plan says about claims.

use serde::{Deserialize, Serialize};
use terrane_address::AbsResourceInstance;
use terrane_value::Value;

/// How the object that a change imports was named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Importing {
    Id(String),
    Identity(Value),
    /// The name is sensitive, so the plan does not hold it.
    Sensitive,
    /// The name is known only during apply: "will be imported during apply".
    Unknown,
}

/// A claim that is decided during apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LateClaim {
    /// The object is created if it is missing: "or adopt, if it exists by then".
    pub may_create: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adoption {
    pub address: AbsResourceInstance,
    pub outcome: AdoptionOutcome,
    /// For an object that was found, what a normal apply goes on to do; `None` where that cannot be worked out yet.
    pub preview: Option<Preview>,
    /// Why an import-only run lists this claim and leaves it.
    pub left: Option<LeftBecause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AdoptionOutcome {
    Found,
    Missing,
    /// Nothing was found, which does not show that there is nothing. People are never told that it is missing.
    Guessed,
    AtApply,
}

/// How an object differs from its configuration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// Names of the arguments that differ.
    pub differences: Vec<String>,
    /// Names of those that force a replacement.
    pub replaced_by: Vec<String>,
    /// The object as a normal apply would leave it, marked; kept in import-only plans alone, when it differs.
    #[serde(skip)]
    pub after: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftBecause {
    Missing,
    NearMisses(Vec<NearMiss>),
    /// Its name depends on something that does not exist yet.
    NotNamedYet,
    /// Each candidate as people would name it.
    Ambiguous(Vec<String>),
    /// No naming rule applies; holds the import block to write.
    Unnameable(String),
    WouldBeReplaced,
    NoImporter,
    /// Each of its other owners, as people would name it.
    Owned(Vec<String>),
}

/// An object that differs from a resource only in what can change in place. Nothing here holds a secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NearMiss {
    /// As people would name it.
    pub object: String,
    /// A phrase for each.
    pub differences: Vec<String>,
    /// Absent where the block of a later instance of the resource covers this one too.
    pub import_block: Option<String>,
}

impl NearMiss {
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let differences = self.differences.iter().map(|difference| format!("#   {difference}"));
        let block = self.import_block.iter().flat_map(|block| block.lines()).map(str::to_owned);
        std::iter::once(format!("# {} differs:", self.object)).chain(differences).chain(block)
    }
}
