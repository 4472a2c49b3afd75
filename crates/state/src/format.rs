//! State format 4, which Terraform and OpenTofu read and write too.

mod object;
mod typed;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use terrane_address::{AbsProviderConfig, AbsResourceInstance, Dependencies, ModuleInstance, Resource, ResourceMode};

use self::object::{Listed, ObjectEntry, parse_dependencies};
use crate::model::are_siblings;
use crate::{CheckResult, Instance, Output, RawJson, State, raw_json};

const VERSION: u64 = 4;

/// Peers demand that this parses as a version, and compare it with nothing.
const TERRAFORM_VERSION: &str = "1.15.0";

/// Why some bytes are no state. It never quotes a value, which may be a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FormatError {
    #[error("it is not UTF-8 text; save it as UTF-8")]
    Encoding,
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Undecodable(String),
    #[error("it is encrypted, and neither an `encryption` block nor TF_ENCRYPTION says how to decrypt it")]
    Encrypted,
    #[error("it has no `version`, so it is not a state")]
    NoVersion,
    #[error("it is in format {0}, older than format {VERSION}; an apply with Terraform 0.13 upgrades it")]
    Older(u64),
    #[error("it is in format {0}, and this version of terrane reads only format {VERSION}")]
    Later(u64),
    #[error("it uses {0}, which terrane does not support")]
    Unsupported(&'static str),
    #[error("it holds {0} twice")]
    Duplicate(String),
}

impl From<serde_json::Error> for FormatError {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        // What serde says before this quotes the value that it found.
        Self::Damaged(match message.rsplit_once(", expected ") {
            Some((_, expected)) if error.is_data() => format!("expected {}", expected.replace("u64", "a whole number")),
            _ => message,
        })
    }
}

/// `D` is the form of an object's dependencies: raw text when reading, so that equal lists are parsed once.
#[derive(Serialize, Deserialize)]
struct File<D> {
    version: Option<u64>,
    terraform_version: Option<String>,
    #[serde(default)]
    serial: u64,
    #[serde(default)]
    lineage: String,
    outputs: Option<BTreeMap<String, Output>>,
    resources: Option<Vec<ResourceEntry<D>>>,
    check_results: Option<Vec<CheckResult>>,
}

#[derive(Serialize, Deserialize)]
struct ResourceEntry<D> {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    module: String,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<String>,
    instances: Option<Vec<ObjectEntry<D>>>,
}

/// What is worth knowing of a file that is not in format 4.
#[derive(Deserialize)]
struct Envelope {
    version: Option<u64>,
    encryption_version: Option<String>,
}

impl State {
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        let text = str::from_utf8(bytes).map_err(|_| FormatError::Encoding)?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let file = serde_json::from_str::<File<RawJson>>(text);
        // Another format has another shape, so its version explains more than the error does.
        if !file.as_ref().is_ok_and(|file| file.version == Some(VERSION)) {
            match serde_json::from_str(text)? {
                Envelope { encryption_version: Some(_), .. } => Err(FormatError::Encrypted),
                Envelope { version: None, .. } => Err(FormatError::NoVersion),
                Envelope { version: Some(version @ ..VERSION), .. } => Err(FormatError::Older(version)),
                Envelope { version: Some(VERSION), .. } => Ok(()),
                Envelope { version: Some(version), .. } => Err(FormatError::Later(version)),
            }?;
        }
        file?.into_state()
    }

    pub fn encode(&self) -> Vec<u8> {
        let compact = serde_json::to_string(self).expect("a state holds only known values");
        raw_json::indent(&compact).into_bytes()
    }
}

impl File<RawJson> {
    fn into_state(self) -> Result<State, FormatError> {
        if self.serial > i64::MAX as u64 {
            return Err(FormatError::Damaged("its serial is out of range".to_owned()));
        }
        let mut state = State {
            lineage: self.lineage,
            serial: self.serial,
            outputs: self.outputs.unwrap_or_default(),
            check_results: self.check_results.unwrap_or_default(),
            ..State::default()
        };
        let mut dependency_lists = HashMap::new();
        for entry in self.resources.unwrap_or_default() {
            entry.add_to(&mut state, &mut dependency_lists)?;
        }
        Ok(state)
    }
}

impl ResourceEntry<RawJson> {
    fn add_to(
        self,
        state: &mut State,
        dependency_lists: &mut HashMap<String, Dependencies>,
    ) -> Result<(), FormatError> {
        let damaged = |fault: &str| FormatError::Damaged(format!("{}.{} has {fault}", self.type_name, self.name));
        let module = match self.module.as_str() {
            "" => ModuleInstance::root(),
            module => module.parse().map_err(|_| damaged("an invalid module address"))?,
        };
        let mode = [ResourceMode::Managed, ResourceMode::Data].into_iter().find(|mode| mode.as_str() == self.mode);
        let mode = mode.ok_or_else(|| damaged("an unknown mode"))?;
        let resource = Resource::new(mode, self.type_name.as_str(), self.name.as_str());
        // Journals and plans name it as text, and must be able to read that back.
        if resource.to_string().parse::<Resource>().ok().as_ref() != Some(&resource) {
            return Err(damaged("an invalid type or name"));
        }
        let resource = resource.absolute(&module);
        let objects = self.instances.unwrap_or_default();
        let mut parse_provider = |text: &str| {
            let invalid = |_| damaged("no valid provider address; those of Terraform 0.12 need an apply with 0.13");
            let provider: AbsProviderConfig = text.parse().map_err(invalid)?;
            state.spellings.insert(provider.provider.clone());
            Ok::<_, FormatError>(provider)
        };
        let shared = self.provider.as_deref().filter(|text| !text.is_empty()).map(&mut parse_provider).transpose()?;
        let providers = objects.iter().map(|object| match (&object.provider, &shared) {
            (None, Some(shared)) => Ok(shared.clone()),
            (own, _) => parse_provider(own.as_deref().unwrap_or_default()),
        });
        let providers = providers.collect::<Result<Vec<_>, _>>()?;
        if state.instances_of(&resource).next().is_some() {
            return Err(FormatError::Duplicate(resource.to_string()));
        }

        for (mut entry, provider) in objects.into_iter().zip(providers) {
            let address = resource.instance(entry.key().ok_or_else(|| damaged("an invalid index_key"))?);
            let dependencies = match &entry.dependencies {
                None => Dependencies::default(),
                Some(list) if let Some(known) = dependency_lists.get(list.as_str()) => known.clone(),
                Some(list) => {
                    let parsed = parse_dependencies(list).ok_or_else(|| damaged("an invalid dependency"))?;
                    dependency_lists.entry(list.as_str().to_owned()).or_insert(parsed).clone()
                }
            };
            let deposed = entry.deposed.take().filter(|key| !key.as_str().is_empty());
            let object = Arc::new(entry.into_object(dependencies).map_err(damaged)?);
            let instance = state.instances.entry(address.clone()).or_insert_with(|| Instance::empty(provider));
            if instance.put(deposed, object).is_some() {
                return Err(FormatError::Duplicate(address.to_string()));
            }
        }
        Ok(())
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let instances: Vec<_> = self.instances.iter().collect();
        let mut resources: Vec<_> =
            instances.chunk_by(|(left, _), (right, _)| are_siblings(left, right)).map(resource_entry).collect();
        resources.sort_by(|left, right| left.order().cmp(&right.order()));
        File {
            version: Some(VERSION),
            terraform_version: Some(TERRAFORM_VERSION.to_owned()),
            serial: self.serial,
            lineage: self.lineage.clone(),
            outputs: Some(self.outputs.clone()),
            resources: Some(resources),
            check_results: Some(self.check_results.clone()).filter(|results| !results.is_empty()),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::decode(Box::<RawValue>::deserialize(deserializer)?.get().as_bytes()).map_err(serde::de::Error::custom)
    }
}

impl<D> ResourceEntry<D> {
    /// The peers' order, so that a state under version control does not churn.
    fn order(&self) -> [&str; 4] {
        [&self.module, &self.mode, &self.type_name, &self.name]
    }
}

fn resource_entry<'a>(siblings: &[(&'a AbsResourceInstance, &'a Instance)]) -> ResourceEntry<Listed<'a>> {
    let (first, instance) = siblings[0];
    let is_shared = instance.provider.key.is_none() && siblings.iter().all(|(_, it)| it.provider == instance.provider);
    let objects = siblings.iter().flat_map(|&(address, instance)| {
        let own = move || (!is_shared).then(|| instance.provider.to_string());
        instance.objects().map(move |(key, object)| ObjectEntry::new(&address.key, key, object).with_provider(own()))
    });
    ResourceEntry {
        module: first.module.to_string(),
        mode: first.resource.mode.as_str().to_owned(),
        type_name: first.resource.type_name.to_string(),
        name: first.resource.name.to_string(),
        provider: is_shared.then(|| instance.provider.to_string()),
        instances: Some(objects.collect()),
    }
}
