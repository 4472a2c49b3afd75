//! What a saved plan holds, in this order:
//!
//! 1. a MessagePack [`Header`];
//! 2. a MessagePack record for each change, then for each drift, then for each claim;
//! 3. the prior state.
//!
//! Records are written and read one at a time. Their fields have names, so that a later version can add one.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use terrane_address::{
    AbsProviderConfig, AbsResourceInstance, InstanceKey, ModuleInstance, Name, ProviderSource, Resource,
};
use terrane_state::{DeposedKey, State};
use terrane_value::{Marks, Path, Type, Value, msgpack};

use super::interning::{Interned, Known, Written};
use super::{Origin, dependencies};
use crate::{Action, Adoption, Change, Importing, LateClaim, Plan, Reason};

#[derive(Serialize, Deserialize)]
struct Header<P, C> {
    plan: P,
    configuration: C,
    providers: BTreeMap<ProviderSource, String>,
    /// As JSON.
    backend: String,
    workspace: String,
    #[serde(default)]
    naming_rules: Option<BTreeMap<String, String>>,
    #[serde(default)]
    estate: Option<String>,
    changes: usize,
    drift: usize,
    adoptions: usize,
}

#[derive(Serialize, Deserialize)]
struct SavedChange {
    module: Interned<ModuleInstance>,
    resource: Interned<Resource>,
    index: Option<i64>,
    key: Option<Name>,
    previous_address: Option<AbsResourceInstance>,
    deposed: Option<DeposedKey>,
    provider: Interned<AbsProviderConfig>,
    action: Action,
    reason: Option<Reason>,
    /// The object before and after, and then its identity before and after.
    values: [SavedValue; 4],
    replace_paths: Vec<Path>,
    private: Bytes,
    importing: Option<Importing>,
    late_claim: Option<LateClaim>,
    dependencies: dependencies::Blocks,
    #[serde(default)]
    toggled: dependencies::Toggled,
    create_before_destroy: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedValue {
    Absent,
    /// The value saved last: most objects are the same before and after.
    Same,
    /// In the providers' form, which keeps unknowns and their refinements.
    Packed(Interned<Type>, Bytes, Vec<(Path, Marks)>),
}

pub(super) fn write(out: &mut impl Write, plan: &Plan, origin: &Origin) -> io::Result<()> {
    let header = Header {
        plan,
        configuration: &origin.configuration,
        providers: origin.providers.clone(),
        backend: origin.backend.to_string(),
        workspace: origin.workspace.clone(),
        naming_rules: origin.naming_rules.clone(),
        estate: origin.estate.clone(),
        changes: plan.changes.len(),
        drift: plan.drift.len(),
        adoptions: plan.adoptions.len(),
    };
    put(out, &header)?;
    let mut packer = Packer::default();
    for change in plan.changes.iter().chain(&plan.drift) {
        put(out, &packer.change(change)?)?;
    }
    for adoption in &plan.adoptions {
        put(out, &(adoption, packer.value(adoption.preview.as_ref().and_then(|preview| preview.after.as_ref()))?))?;
    }
    Ok(serde_json::to_writer(out, &plan.prior_state)?)
}

pub(super) fn read(mut input: impl Read) -> io::Result<(Plan, Origin)> {
    let header: Header<Plan, _> = take(&mut input)?;
    let Header { mut plan, configuration, providers, backend, workspace, naming_rules, estate, .. } = header;
    let mut unpacker = Unpacker::default();
    for (changes, count) in [(&mut plan.changes, header.changes), (&mut plan.drift, header.drift)] {
        for _ in 0..count {
            changes.push(unpacker.change(take(&mut input)?)?);
        }
    }
    for _ in 0..header.adoptions {
        let (mut adoption, after): (Adoption, _) = take(&mut input)?;
        let after = unpacker.value(after)?;
        if let Some(preview) = &mut adoption.preview {
            preview.after = after;
        }
        plan.adoptions.push(adoption);
    }
    let mut state = Vec::new();
    input.read_to_end(&mut state)?;
    plan.prior_state = State::decode(&state).map_err(io::Error::other)?;
    Ok((
        plan,
        Origin { configuration, providers, backend: serde_json::from_str(&backend)?, workspace, naming_rules, estate },
    ))
}

fn put(out: &mut impl Write, record: &impl Serialize) -> io::Result<()> {
    rmp_serde::encode::write_named(out, record).map_err(io::Error::other)
}

fn take<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    rmp_serde::from_read(input).map_err(io::Error::other)
}

#[derive(Default)]
struct Packer {
    modules: Written<ModuleInstance>,
    resources: Written<Resource>,
    providers: Written<AbsProviderConfig>,
    dependencies: dependencies::Packer,
    types: Written<Type>,
    last: Option<Value>,
}

impl Packer {
    fn change(&mut self, change: &Change) -> io::Result<SavedChange> {
        let (index, key) = match &change.address.key {
            InstanceKey::None => (None, None),
            InstanceKey::Int(index) => (Some(*index), None),
            InstanceKey::String(key) => (None, Some(key.clone())),
        };
        let (dependencies, toggled) = self.dependencies.pack(&change.dependencies);
        Ok(SavedChange {
            module: self.modules.intern(&change.address.module),
            resource: self.resources.intern(&change.address.resource),
            index,
            key,
            previous_address: change.previous_address.clone(),
            deposed: change.deposed.clone(),
            provider: self.providers.intern(&change.provider),
            action: change.action,
            reason: change.reason,
            values: [
                self.value(Some(&change.before))?,
                self.value(Some(&change.after))?,
                self.value(change.before_identity.as_ref())?,
                self.value(change.after_identity.as_ref())?,
            ],
            replace_paths: change.replace_paths.clone(),
            private: Bytes::copy_from_slice(&change.private),
            importing: change.importing.clone(),
            late_claim: change.late_claim,
            dependencies,
            toggled,
            create_before_destroy: change.create_before_destroy,
        })
    }

    fn value(&mut self, value: Option<&Value>) -> io::Result<SavedValue> {
        let Some(value) = value else { return Ok(SavedValue::Absent) };
        if self.last.replace(value.clone()).as_ref() == Some(value) {
            return Ok(SavedValue::Same);
        }
        let packed = msgpack::encode(value, value.ty()).map_err(io::Error::other)?;
        Ok(SavedValue::Packed(self.types.intern(value.ty()), packed.into(), value.marked_paths()))
    }
}

#[derive(Default)]
struct Unpacker {
    modules: Known<ModuleInstance>,
    resources: Known<Resource>,
    providers: Known<AbsProviderConfig>,
    dependencies: dependencies::Unpacker,
    types: Known<Type>,
    last: Option<Value>,
}

impl Unpacker {
    fn change(&mut self, saved: SavedChange) -> io::Result<Change> {
        let [before, after, before_identity, after_identity] = saved.values.map(|value| self.value(value));
        let absent = || io::Error::other("a change lacks its object");
        Ok(Change {
            address: AbsResourceInstance {
                module: self.modules.resolve(saved.module)?,
                resource: self.resources.resolve(saved.resource)?,
                key: saved.index.map(InstanceKey::Int).or(saved.key.map(InstanceKey::String)).unwrap_or_default(),
            },
            previous_address: saved.previous_address,
            deposed: saved.deposed,
            provider: self.providers.resolve(saved.provider)?,
            action: saved.action,
            reason: saved.reason,
            before: before?.ok_or_else(absent)?,
            after: after?.ok_or_else(absent)?,
            before_identity: before_identity?,
            after_identity: after_identity?,
            replace_paths: saved.replace_paths,
            private: saved.private.into(),
            importing: saved.importing,
            late_claim: saved.late_claim,
            dependencies: self.dependencies.unpack(saved.dependencies, saved.toggled)?,
            create_before_destroy: saved.create_before_destroy,
        })
    }

    fn value(&mut self, saved: SavedValue) -> io::Result<Option<Value>> {
        match saved {
            SavedValue::Absent => return Ok(None),
            SavedValue::Same => {}
            SavedValue::Packed(ty, packed, marks) => {
                let value = msgpack::decode(&packed, &self.types.resolve(ty)?).map_err(io::Error::other)?;
                self.last = Some(value.mark_paths(&marks));
            }
        }
        Ok(self.last.clone())
    }
}
