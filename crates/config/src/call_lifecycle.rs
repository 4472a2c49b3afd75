//! What the `lifecycle` of a module call means for the resources within it.

use terrane_address::{ConfigResource, ModulePath};

use crate::{Config, IgnoreChanges, ModuleCall};

impl Config {
    /// The call of a module, then that of its caller, and so on, each with the module that it calls.
    pub fn calls_around(&self, path: &ModulePath) -> impl Iterator<Item = (&ModulePath, &ModuleCall)> {
        let paths = std::iter::successors(Some(path.clone()), |path| Some(path.parent()?.0));
        paths.filter_map(|path| self.module(&path)).filter_map(|node| Some((&node.path, node.call.as_deref()?)))
    }

    /// A resource's own `ignore_changes`, with those of the calls around it.
    pub fn ignore_changes(&self, address: &ConfigResource) -> IgnoreChanges {
        let own = self.resource(address).map(|resource| &resource.lifecycle.ignore_changes);
        let of_calls = self.calls_around(&address.module).flat_map(|(module, call)| {
            let entries = call.ignore_changes.iter();
            entries.filter(move |entry| entry.resource_within(module).is_none_or(|named| named == *address))
        });
        let mut paths = Vec::new();
        for ignored in own.into_iter().chain(of_calls.map(|entry| &entry.changes)) {
            match ignored {
                IgnoreChanges::All => return IgnoreChanges::All,
                IgnoreChanges::Listed(listed) => paths.extend(listed.iter().cloned()),
            }
        }
        IgnoreChanges::Listed(paths)
    }
}
