//! One remote object, as a provider last described it.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use terrane_address::Dependencies;
use terrane_value::Path;

use crate::RawJson;

#[derive(Clone, Debug)]
pub struct StoredObject {
    pub schema_version: u64,
    pub attributes: Attributes,
    pub identity: Option<RawJson>,
    pub identity_schema_version: u64,
    pub private: Bytes,
    pub sensitive_paths: Vec<Path>,
    pub tainted: bool,
    pub create_before_destroy: bool,
    pub dependencies: Dependencies,
}

/// Attributes under the schema of their `schema_version`, which only the provider still knows.
#[derive(Clone, Debug, PartialEq)]
pub enum Attributes {
    Json(RawJson),
    /// The form of Terraform 0.11, which an object keeps until a provider upgrades it.
    Flat(BTreeMap<String, String>),
}

impl StoredObject {
    pub fn new(schema_version: u64, attributes: RawJson) -> Self {
        Self {
            schema_version,
            attributes: Attributes::Json(attributes),
            identity: None,
            identity_schema_version: 0,
            private: Bytes::new(),
            sensitive_paths: Vec::new(),
            tainted: false,
            create_before_destroy: false,
            dependencies: Dependencies::default(),
        }
    }

    /// The `id` attribute, if it is a string that may be shown.
    pub fn id(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Identified {
            id: Option<String>,
        }
        if self.sensitive_paths.iter().any(|path| path.first().is_none_or(|step| step.name() == Some("id"))) {
            return None;
        }
        match &self.attributes {
            Attributes::Json(json) => serde_json::from_str::<Identified>(json.as_str()).ok()?.id,
            Attributes::Flat(attributes) => attributes.get("id").cloned(),
        }
    }
}

/// The order of paths is not compared: the peers sort them in their own ways.
impl PartialEq for StoredObject {
    fn eq(&self, other: &Self) -> bool {
        self.schema_version == other.schema_version
            && self.identity_schema_version == other.identity_schema_version
            && self.tainted == other.tainted
            && self.create_before_destroy == other.create_before_destroy
            && self.private == other.private
            && same_members(&self.sensitive_paths, &other.sensitive_paths)
            && self.dependencies == other.dependencies
            && self.identity == other.identity
            && self.attributes == other.attributes
    }
}

pub(crate) fn same_members<T: Eq + Hash>(left: &[T], right: &[T]) -> bool {
    left == right || left.iter().collect::<HashSet<_>>() == right.iter().collect()
}

/// Names an object that was replaced under `create_before_destroy` and is not yet deleted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DeposedKey(Arc<str>);

impl DeposedKey {
    pub fn random() -> Self {
        Self(hex::encode(&uuid::Uuid::new_v4().as_bytes()[..4]).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for DeposedKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
