//! The addresses of a state as a tree, in which a module moves in one step whatever it holds.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use terrane_address::{AbsResourceInstance, InstanceKey, ModuleInstance, ModulePath, Name, Resource};

use super::statement::{Endpoint, Segment};

type ByKey<T> = HashMap<InstanceKey, T>;

/// A module instance. Each leaf is the address that its object had at first.
#[derive(Default)]
pub(super) struct Store<'a> {
    calls: HashMap<Name, ByKey<Store<'a>>>,
    /// No entry is empty.
    resources: HashMap<Resource, ByKey<&'a AbsResourceInstance>>,
}

impl<'a> Store<'a> {
    pub(super) fn new(instances: Vec<&'a AbsResourceInstance>) -> Self {
        let mut store = Self::default();
        for instance in instances {
            let resource = store.make(&instance.module).resources.entry(instance.resource.clone());
            resource.or_default().insert(instance.key.clone(), instance);
        }
        store
    }

    fn make(&mut self, module: &ModuleInstance) -> &mut Self {
        module.steps().iter().fold(self, |store, step| {
            store.calls.entry(step.name.clone()).or_default().entry(step.key.clone()).or_default()
        })
    }

    fn find(&mut self, module: &ModuleInstance) -> Option<&mut Self> {
        module.steps().iter().try_fold(self, |store, step| store.calls.get_mut(&step.name)?.get_mut(&step.key))
    }

    pub(super) fn instances_of(&self, module: &ModulePath) -> Vec<ModuleInstance> {
        let mut found = vec![(ModuleInstance::root(), self)];
        for name in module.names() {
            let children = found.iter().flat_map(|(parent, store)| {
                let children = store.calls.get(name).into_iter().flatten();
                children.map(move |(key, child)| (parent.child(name.clone(), key.clone()), child))
            });
            found = children.collect();
        }
        let mut instances: Vec<_> = found.into_iter().map(|(instance, _)| instance).collect();
        instances.sort();
        instances
    }

    /// Moves whatever is at `from`. False if some of it had to stay because its new place is taken.
    pub(super) fn relocate(&mut self, from: &Endpoint, to: &Endpoint) -> bool {
        match (&from.last, &to.last) {
            _ if from == to => true,
            (Segment::Resource(old), Segment::Resource(new)) => self.relocate_resource((from, old), (to, new)),
            (Segment::Call(old), Segment::Call(new)) => self.relocate_call((from, old), (to, new)),
            _ => true,
        }
    }

    fn relocate_resource(&mut self, (from, old): (&Endpoint, &Resource), (to, new): (&Endpoint, &Resource)) -> bool {
        let mut holds = |end: &Endpoint, resource| {
            let instances = self.find(&end.module).and_then(|store| store.resources.get(resource));
            instances.is_some_and(|instances| end.key.as_ref().is_none_or(|key| instances.contains_key(key)))
        };
        match (holds(from, old), holds(to, new)) {
            (false, _) => true,
            (true, true) => false,
            (true, false) => {
                let taken = take(self.make(&from.module).resources.entry(old.clone()), &from.key);
                let instances = self.make(&to.module).resources.entry(new.clone()).or_default();
                instances.extend(taken.into_iter().map(|(key, origin)| (to.key.clone().unwrap_or(key), origin)));
                true
            }
        }
    }

    fn relocate_call(&mut self, (from, old): (&Endpoint, &Name), (to, new): (&Endpoint, &Name)) -> bool {
        let Some(parent) = self.find(&from.module) else { return true };
        let mut complete = true;
        for (key, store) in take(parent.calls.entry(old.clone()), &from.key) {
            let destination = to.module.child(new.clone(), to.key.clone().unwrap_or_else(|| key.clone()));
            if let Some(left) = self.make(&destination).absorb(store) {
                self.make(&from.module.child(old.clone(), key)).absorb(left);
                complete = false;
            }
        }
        complete
    }

    /// Takes in each module of `other` whose place holds no resource, and returns the rest.
    fn absorb(&mut self, mut other: Self) -> Option<Self> {
        if self.resources.is_empty() {
            self.resources = std::mem::take(&mut other.resources);
        }
        for (name, children) in std::mem::take(&mut other.calls) {
            for (key, child) in children {
                let place = self.calls.entry(name.clone()).or_default().entry(key.clone()).or_default();
                if let Some(left) = place.absorb(child) {
                    other.calls.entry(name.clone()).or_default().insert(key, left);
                }
            }
        }
        (!other.resources.is_empty() || !other.calls.is_empty()).then_some(other)
    }

    pub(super) fn into_moves(self) -> HashMap<AbsResourceInstance, AbsResourceInstance> {
        let mut moves = HashMap::new();
        let mut pending = vec![(ModuleInstance::root(), self)];
        while let Some((module, store)) = pending.pop() {
            for (resource, instances) in store.resources {
                let places =
                    instances.into_iter().map(|(key, origin)| (origin, resource.absolute(&module).instance(key)));
                moves.extend(places.filter(|(origin, now)| *origin != now).map(|(origin, now)| (origin.clone(), now)));
            }
            for (name, children) in store.calls {
                pending.extend(children.into_iter().map(|(key, child)| (module.child(name.clone(), key), child)));
            }
        }
        moves
    }
}

/// Removes one instance, or all if there is no key, and leaves no empty entry behind.
fn take<K, T>(entry: Entry<K, ByKey<T>>, key: &Option<InstanceKey>) -> ByKey<T> {
    let Entry::Occupied(mut entry) = entry else { return ByKey::new() };
    let Some(key) = key else { return entry.remove() };
    let taken = entry.get_mut().remove_entry(key).into_iter().collect();
    if entry.get().is_empty() {
        entry.remove();
    }
    taken
}
