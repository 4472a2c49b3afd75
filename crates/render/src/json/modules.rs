//! Objects, gathered into the tree of their modules.

use std::collections::BTreeMap;

use serde::Serialize;
use terrane_address::{AbsResourceInstance, ModuleInstance, ProviderSource};

use super::{Fields, json_object, values};

pub(super) struct ModuleTree<T> {
    address: ModuleInstance,
    resources: Vec<T>,
    /// By address as text, which is Terraform's order here.
    children: BTreeMap<String, ModuleTree<T>>,
}

impl<T> ModuleTree<T> {
    fn new(address: ModuleInstance) -> Self {
        Self { address, resources: Vec::new(), children: BTreeMap::new() }
    }

    pub(super) fn of<'a>(resources: impl Iterator<Item = (&'a ModuleInstance, T)>) -> Self {
        let mut root = Self::new(ModuleInstance::root());
        for (module, resource) in resources {
            let holder = module.steps().iter().fold(&mut root, |parent, step| {
                let address = parent.address.child(step.name.clone(), step.key.clone());
                parent.children.entry(address.to_string()).or_insert_with(|| Self::new(address))
            });
            holder.resources.push(resource);
        }
        root
    }
}

json_object!(<T: Serialize> for ModuleTree<T>, |module, fields| {
    fields.array("resources", module.resources.iter())?;
    fields.text("address", &module.address.to_string())?;
    fields.array("child_modules", module.children.values())?;
});

/// The fields that say what an object is, after its `address`.
pub(super) fn describe<F: Fields>(
    fields: &mut F,
    address: &AbsResourceInstance,
    provider: &ProviderSource,
) -> Result<(), F::Error> {
    fields.put("mode", address.resource.mode)?;
    fields.put("type", &address.resource.type_name)?;
    fields.put("name", &address.resource.name)?;
    fields.some("index", values::instance_key(&address.key))?;
    fields.put("provider_name", provider)
}
