//! The state in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use terrane_address::{AbsProviderConfig, AbsResource, AbsResourceInstance, InstanceKey, ProviderSource, Target};
use terrane_value::Value;

use crate::{CheckResult, DeposedKey, StoredObject};

#[derive(Clone, Debug, Default)]
pub struct State {
    /// Empty until the state is first saved.
    pub lineage: String,
    pub serial: u64,
    pub outputs: BTreeMap<String, Output>,
    pub check_results: Vec<CheckResult>,
    pub(crate) instances: BTreeMap<AbsResourceInstance, Instance>,
    /// How the stored state spelled each provider. The two public registries compare equal, and we keep its choice.
    pub(crate) spellings: BTreeSet<ProviderSource>,
}

/// The objects of one address. A state never holds an instance without any.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// The same for all instances of a resource, unless it is or was an instance of a block with `for_each`.
    pub provider: AbsProviderConfig,
    pub current: Option<Arc<StoredObject>>,
    pub deposed: BTreeMap<DeposedKey, Arc<StoredObject>>,
}

/// An output of the root module. Its value is known and has no marks.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub value: Value,
    pub sensitive: bool,
}

impl Instance {
    pub(crate) fn empty(provider: AbsProviderConfig) -> Self {
        Self { provider, current: None, deposed: BTreeMap::new() }
    }

    /// The current object, then the deposed ones with their keys.
    pub fn objects(&self) -> impl Iterator<Item = (Option<&DeposedKey>, &Arc<StoredObject>)> {
        let deposed = self.deposed.iter().map(|(key, object)| (Some(key), object));
        self.current.iter().map(|object| (None, object)).chain(deposed)
    }

    pub fn object(&self, deposed: Option<&DeposedKey>) -> Option<&Arc<StoredObject>> {
        deposed.map_or(self.current.as_ref(), |key| self.deposed.get(key))
    }

    /// Returns the object that was in that place.
    pub(crate) fn put(&mut self, deposed: Option<DeposedKey>, object: Arc<StoredObject>) -> Option<Arc<StoredObject>> {
        match deposed {
            Some(key) => self.deposed.insert(key, object),
            None => self.current.replace(object),
        }
    }
}

impl State {
    pub fn instances(&self) -> &BTreeMap<AbsResourceInstance, Instance> {
        &self.instances
    }

    pub fn instance(&self, address: &AbsResourceInstance) -> Option<&Instance> {
        self.instances.get(address)
    }

    pub fn current(&self, address: &AbsResourceInstance) -> Option<&Arc<StoredObject>> {
        self.instance(address)?.current.as_ref()
    }

    pub fn instances_of(
        &self,
        resource: &AbsResource,
    ) -> impl Iterator<Item = (&AbsResourceInstance, &Instance)> + use<'_> {
        let first = resource.instance(InstanceKey::None);
        self.instances.range(first.clone()..).take_while(move |(address, _)| are_siblings(address, &first))
    }

    /// Only a module takes a pass over the whole state.
    pub fn instances_in<'a>(
        &'a self,
        target: &'a Target,
    ) -> Box<dyn Iterator<Item = (&'a AbsResourceInstance, &'a Instance)> + Send + 'a> {
        match target {
            Target::Module(_) => Box::new(self.instances.iter().filter(|(address, _)| target.contains(address))),
            Target::Resource(resource) => Box::new(self.instances_of(resource)),
            Target::Instance(address) => Box::new(self.instances.get_key_value(address).into_iter()),
        }
    }

    pub fn providers(&self) -> BTreeSet<ProviderSource> {
        self.instances.values().map(|instance| instance.provider.provider.clone()).collect()
    }

    /// Whether it names providers as only OpenTofu does.
    pub fn is_opentofus(&self) -> bool {
        self.spellings.iter().any(|provider| provider.host() == terrane_address::OPENTOFU_REGISTRY)
    }

    /// Whether there are neither objects nor outputs.
    pub fn is_empty(&self) -> bool {
        self.instances.is_empty() && self.outputs.is_empty()
    }

    pub fn remove_instance(&mut self, address: &AbsResourceInstance) -> Option<Instance> {
        self.instances.remove(address)
    }

    /// Replaces whatever the address held.
    pub fn insert_instance(&mut self, address: AbsResourceInstance, instance: Instance) {
        self.instances.remove(&address);
        for (deposed, object) in instance.objects() {
            self.entry(address.clone(), instance.provider.clone()).put(deposed.cloned(), object.clone());
        }
    }

    /// Gives every resource of the provider `old` to `new`, spelled exactly so.
    pub fn replace_provider(&mut self, old: &ProviderSource, new: &ProviderSource) {
        self.spellings.replace(new.clone());
        for instance in self.instances.values_mut().filter(|instance| instance.provider.provider == *old) {
            instance.provider.provider = new.clone();
        }
    }

    /// The instance at an address, made if need be, with its whole resource given to `provider`. Only the state tells
    /// through which instance of a provider an object was made, so a key is neither given to siblings nor taken from them.
    /// The caller puts an object in it.
    pub(crate) fn entry(&mut self, address: AbsResourceInstance, mut provider: AbsProviderConfig) -> &mut Instance {
        let first = AbsResourceInstance { key: InstanceKey::None, ..address.clone() };
        let mut siblings =
            self.instances.range_mut(&first..).take_while(|(other, _)| are_siblings(other, &first)).peekable();
        match siblings.peek() {
            Some((_, sibling)) if sibling.provider == provider => provider = sibling.provider.clone(),
            _ => {
                if let Some(spelling) = self.spellings.get(&provider.provider) {
                    provider.provider = spelling.clone();
                }
                let unkeyed = siblings.take_while(|(_, it)| provider.key.is_none() && it.provider.key.is_none());
                unkeyed.for_each(|(_, sibling)| sibling.provider = provider.clone());
            }
        }
        let instance = self.instances.entry(address).or_insert_with(|| Instance::empty(provider.clone()));
        instance.provider = provider;
        instance
    }
}

pub(crate) fn are_siblings(left: &AbsResourceInstance, right: &AbsResourceInstance) -> bool {
    left.resource == right.resource && left.module == right.module
}
