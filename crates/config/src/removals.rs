//! Which `removed` block covers a resource.

use std::collections::HashMap;
use std::sync::Arc;

use terrane_address::{ConfigResource, ModulePath};

use crate::{Config, Removed, RemovedTarget};

/// The `removed` blocks of a whole tree, by absolute address.
#[derive(Debug)]
pub struct Removals(HashMap<RemovedTarget, Arc<Removed>>);

impl Removals {
    pub fn new(config: &Config) -> Self {
        let mut blocks = HashMap::new();
        for node in config.modules() {
            for block in &node.module.removed {
                blocks.entry(block.from.within(&node.path)).or_insert_with(|| block.clone());
            }
        }
        Self(blocks)
    }

    /// The block that names the resource, or else the one that names the nearest module around it.
    pub fn covering(&self, resource: &ConfigResource) -> Option<&Arc<Removed>> {
        let modules = std::iter::successors(Some(resource.module.clone()), |module| Some(module.parent()?.0));
        let mut targets =
            [RemovedTarget::Resource(resource.clone())].into_iter().chain(modules.map(RemovedTarget::Module));
        targets.find_map(|target| self.0.get(&target))
    }
}

impl RemovedTarget {
    pub(crate) fn within(&self, holder: &ModulePath) -> Self {
        match self {
            Self::Module(module) => Self::Module(holder.join(module)),
            Self::Resource(target) => Self::Resource(target.resource.in_module(&holder.join(&target.module))),
        }
    }
}
