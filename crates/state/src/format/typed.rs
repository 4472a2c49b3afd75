//! The parts of a state that are values beside their types: outputs, and the keys in sensitive paths.

use std::ops::Not;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use terrane_value::{Path, Step, Type, Value, json};

use crate::{Output, RawJson};

#[derive(Serialize, Deserialize)]
struct OutputEntry<V> {
    value: V,
    #[serde(rename = "type")]
    ty: Type,
    #[serde(default, skip_serializing_if = "Not::not")]
    sensitive: bool,
}

impl Serialize for Output {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ty = self.value.ty();
        let value = json::Typed(&self.value, ty);
        OutputEntry { value, ty: ty.clone(), sensitive: self.sensitive }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Output {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = OutputEntry::<RawJson>::deserialize(deserializer)?;
        let value = json::decode(entry.value.as_str(), &entry.ty);
        let value = value.map_err(|_| D::Error::custom("an output's value is not of its type"))?;
        Ok(Self { value, sensitive: entry.sensitive })
    }
}

pub(super) struct StoredPath(pub Path);

#[derive(Serialize, Deserialize)]
struct StepEntry<V> {
    #[serde(rename = "type")]
    kind: StepKind,
    value: V,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StepKind {
    GetAttr,
    Index,
}

struct StoredStep<'a>(&'a Step);

impl Serialize for StoredStep<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let key = match self.0 {
            Step::Attr(name) => return StepEntry { kind: StepKind::GetAttr, value: name }.serialize(serializer),
            Step::Key(key) => Value::string(key.clone()),
            Step::Index(index) => Value::int(*index as i64),
            Step::Element(element) => element.clone(),
        };
        StepEntry { kind: StepKind::Index, value: json::Typed(&key, &Type::Dynamic) }.serialize(serializer)
    }
}

impl Serialize for StoredPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(StoredStep))
    }
}

impl StepEntry<RawJson> {
    fn into_step(self) -> Option<Step> {
        if let StepKind::GetAttr = self.kind {
            return serde_json::from_str(self.value.as_str()).ok().map(Step::Attr);
        }
        let key = json::decode(self.value.as_str(), &Type::Dynamic).ok()?;
        let index = key.as_number().and_then(|number| number.as_usize()).map(Step::Index);
        Some(index.or_else(|| key.as_name().cloned().map(Step::Key)).unwrap_or(Step::Element(key)))
    }
}

impl<'de> Deserialize<'de> for StoredPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let steps = Vec::<StepEntry<RawJson>>::deserialize(deserializer)?;
        let path = steps.into_iter().map(StepEntry::into_step).collect::<Option<Path>>();
        path.map(Self).ok_or_else(|| D::Error::custom("an invalid sensitive path"))
    }
}
