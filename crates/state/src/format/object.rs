//! An entry of a resource's `instances`. Journals and plans hold objects in the same form.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use terrane_address::{AbsResourceInstance, Dependencies, InstanceKey};

use super::typed::StoredPath;
use crate::{Attributes, DeposedKey, RawJson, StoredObject};

#[derive(Serialize, Deserialize)]
pub(super) struct ObjectEntry<D> {
    #[serde(skip_serializing_if = "Option::is_none")]
    index_key: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposed: Option<DeposedKey>,
    /// In place of the resource's, as OpenTofu writes the instances of a provider block with `for_each`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(default)]
    schema_version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes: Option<RawJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes_flat: Option<BTreeMap<String, String>>,
    sensitive_attributes: Option<Vec<StoredPath>>,
    #[serde(default)]
    identity_schema_version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<RawJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    private: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependencies: Option<D>,
    #[serde(default, skip_serializing_if = "Not::not")]
    create_before_destroy: bool,
}

/// Dependencies to write. The peers sort them as text.
pub(super) struct Listed<'a>(&'a Dependencies);

impl Serialize for Listed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(ToString::to_string).collect::<BTreeSet<_>>())
    }
}

impl<'a> ObjectEntry<Listed<'a>> {
    pub fn with_provider(self, provider: Option<String>) -> Self {
        Self { provider, ..self }
    }

    pub fn new(key: &InstanceKey, deposed: Option<&DeposedKey>, object: &'a StoredObject) -> Self {
        let (attributes, attributes_flat) = match &object.attributes {
            Attributes::Json(json) => (Some(json.clone()), None),
            Attributes::Flat(flat) => (None, Some(flat.clone())),
        };
        Self {
            index_key: match key {
                InstanceKey::None => None,
                InstanceKey::Int(index) => Some((*index).into()),
                InstanceKey::String(key) => Some(key.as_ref().into()),
            },
            status: object.tainted.then(|| "tainted".to_owned()),
            deposed: deposed.cloned(),
            provider: None,
            schema_version: object.schema_version,
            attributes,
            attributes_flat,
            sensitive_attributes: Some(object.sensitive_paths.iter().cloned().map(StoredPath).collect()),
            identity_schema_version: object.identity_schema_version,
            identity: object.identity.clone(),
            private: (!object.private.is_empty()).then(|| BASE64_STANDARD.encode(&object.private)),
            dependencies: (!object.dependencies.is_empty()).then_some(Listed(&object.dependencies)),
            create_before_destroy: object.create_before_destroy,
        }
    }
}

impl ObjectEntry<RawJson> {
    pub fn key(&self) -> Option<InstanceKey> {
        match &self.index_key {
            None => Some(InstanceKey::None),
            Some(serde_json::Value::String(key)) => Some(key.as_str().into()),
            Some(index) => index.as_i64().filter(|index| *index >= 0).map(InstanceKey::Int),
        }
    }

    /// The error is what the object "has".
    pub fn into_object(self, dependencies: Dependencies) -> Result<StoredObject, &'static str> {
        let private = BASE64_STANDARD.decode(self.private.unwrap_or_default());
        Ok(StoredObject {
            schema_version: self.schema_version,
            attributes: match (self.attributes, self.attributes_flat) {
                (Some(json), _) if json.as_str().starts_with('{') => Attributes::Json(json),
                (None, Some(flat)) => Attributes::Flat(flat),
                _ => return Err("an object without attributes"),
            },
            identity: self.identity,
            identity_schema_version: self.identity_schema_version,
            private: private.map_err(|_| "private data that is not Base64")?.into(),
            sensitive_paths: self.sensitive_attributes.into_iter().flatten().map(|path| path.0).collect(),
            tainted: match self.status.as_deref() {
                None | Some("") => false,
                Some("tainted") => true,
                Some(_) => return Err("an object of unknown status"),
            },
            create_before_destroy: self.create_before_destroy,
            dependencies,
        })
    }
}

/// Old states name dependencies with instance keys, which count for nothing.
pub(super) fn parse_dependencies(list: &RawJson) -> Option<Dependencies> {
    let addresses: Vec<AbsResourceInstance> = serde_json::from_str(list.as_str()).ok()?;
    Some(addresses.iter().map(AbsResourceInstance::config).collect())
}

impl Serialize for StoredObject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ObjectEntry::new(&InstanceKey::None, None, self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for StoredObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = ObjectEntry::<RawJson>::deserialize(deserializer)?;
        let dependencies = entry.dependencies.as_ref().map_or(Some(Dependencies::default()), parse_dependencies);
        let dependencies = dependencies.ok_or_else(|| D::Error::custom("an invalid dependency"))?;
        entry.into_object(dependencies).map_err(D::Error::custom)
    }
}
