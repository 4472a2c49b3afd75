//! The steps by which a state changes during a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use terrane_address::{AbsProviderConfig, AbsResourceInstance};

use crate::object::same_members;
use crate::{CheckResult, DeposedKey, Output, State, StoredObject};

/// Its serde form is part of the journal's format. Where `deposed` is `None`, the current object is meant.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Put {
        address: AbsResourceInstance,
        provider: AbsProviderConfig,
        deposed: Option<DeposedKey>,
        object: Arc<StoredObject>,
    },
    Remove {
        address: AbsResourceInstance,
        deposed: Option<DeposedKey>,
    },
    /// The current object, if there is one, is deposed under `key`, and `object` takes its place.
    DeposeAndPut {
        address: AbsResourceInstance,
        provider: AbsProviderConfig,
        key: DeposedKey,
        object: Arc<StoredObject>,
    },
    SetOutputs(BTreeMap<String, Output>),
    SetCheckResults(Vec<CheckResult>),
}

impl State {
    pub fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Put { address, provider, deposed, object } => {
                self.entry(address, provider).put(deposed, object);
            }
            Edit::Remove { address, deposed } => {
                let Some(instance) = self.instances.get_mut(&address) else { return };
                match deposed {
                    Some(key) => instance.deposed.remove(&key),
                    None => instance.current.take(),
                };
                if instance.objects().next().is_none() {
                    self.instances.remove(&address);
                }
            }
            Edit::DeposeAndPut { address, provider, key, object } => {
                let instance = self.entry(address, provider);
                if let Some(replaced) = instance.put(None, object) {
                    instance.put(Some(key), replaced);
                }
            }
            Edit::SetOutputs(outputs) => self.outputs = outputs,
            Edit::SetCheckResults(results) => self.check_results = results,
        }
    }

    pub(crate) fn is_changed_by(&self, edit: &Edit) -> bool {
        match edit {
            Edit::Put { address, provider, deposed, object } => self.instance(address).is_none_or(|instance| {
                let is_same = |held: &Arc<StoredObject>| Arc::ptr_eq(held, object) || held == object;
                instance.provider != *provider || !instance.object(deposed.as_ref()).is_some_and(is_same)
            }),
            Edit::Remove { address, deposed } => {
                self.instance(address).is_some_and(|instance| instance.object(deposed.as_ref()).is_some())
            }
            Edit::DeposeAndPut { .. } => true,
            Edit::SetOutputs(outputs) => self.outputs != *outputs,
            Edit::SetCheckResults(results) => !same_members(&self.check_results, results),
        }
    }

    /// The edits that give this state the content of `newer`: none if it has it already.
    pub fn edits_to(&self, newer: &State) -> Vec<Edit> {
        let removals = self.instances.iter().flat_map(|(address, instance)| {
            let kept = newer.instance(address);
            let gone =
                instance.objects().filter(move |(deposed, _)| kept.and_then(|kept| kept.object(*deposed)).is_none());
            gone.map(|(deposed, _)| Edit::Remove { address: address.clone(), deposed: deposed.cloned() })
        });
        let puts = newer.instances.iter().flat_map(|(address, instance)| {
            instance.objects().map(|(deposed, object)| Edit::Put {
                address: address.clone(),
                provider: instance.provider.clone(),
                deposed: deposed.cloned(),
                object: object.clone(),
            })
        });
        let rest = [Edit::SetOutputs(newer.outputs.clone()), Edit::SetCheckResults(newer.check_results.clone())];
        removals.chain(puts).chain(rest).filter(|edit| self.is_changed_by(edit)).collect()
    }
}
