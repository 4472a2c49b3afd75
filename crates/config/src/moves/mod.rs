//! Where the objects of a state end up after `moved` blocks, and after `count` is added to a resource or dropped.

use std::collections::HashMap;

use terrane_address::{AbsResourceInstance, ModuleInstance, ModulePath, Target};
use terrane_syntax::Diagnostics;

use crate::Config;

#[derive(Debug, Default)]
pub struct Outcome {
    /// From the address in the state to the new one, for each instance that ends up elsewhere. Apply them all at once:
    /// one may take the place that another leaves. A move may change the resource's type.
    pub moved: HashMap<AbsResourceInstance, AbsResourceInstance>,
    /// Warnings for moves whose destination was occupied, and errors for blocks that form a cycle.
    pub diagnostics: Diagnostics,
}

/// Carries out every move on the addresses of a state's resource instances, of every mode.
pub fn apply<'a>(_config: &Config, _instances: impl IntoIterator<Item = &'a AbsResourceInstance>) -> Outcome {
    todo!()
}

/// What a plan has learnt by evaluating `count` and `for_each`.
pub trait Expansion {
    /// The instances of a module, as far as they are known.
    fn module_instances(&self, module: &ModulePath) -> Vec<ModuleInstance>;

    fn has_module_instance(&self, module: &ModuleInstance) -> bool;

    fn has_resource_instance(&self, instance: &AbsResourceInstance) -> bool;
}

/// Refuses moves from something that is still declared, and moves that disagree. Call it after the plan's walk.
pub fn validate(_config: &Config, _expansion: &dyn Expansion) -> Diagnostics {
    let _: Option<Target> = None;
    todo!()
}
