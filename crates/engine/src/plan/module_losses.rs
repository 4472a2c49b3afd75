//! The objects that a module is about to lose with their block or their module instance.
//!
//! They are planned after everything else, but a data source that depends on the module must wait for them too.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::FutureExt;
use rustc_hash::FxHashMap;
use terrane_address::{ConfigResource, Dependencies, ModuleInstance, ModulePath, Targets};
use terrane_eval::blocker::Outcome;
use terrane_eval::cell::Cells;
use terrane_eval::walk::{Block, Walk};

use super::builder::PlanBuilder;
use super::removals::why_undeclared;

/// The blocks of those objects, by the instance of the module's caller.
type Losses = FxHashMap<ModuleInstance, BTreeSet<ConfigResource>>;

pub struct ModuleLosses {
    builder: Arc<PlanBuilder>,
    targets: Targets,
    by_module: Cells<ModulePath, Arc<Losses>>,
}

impl ModuleLosses {
    pub fn new(builder: &Arc<PlanBuilder>, targets: &Targets) -> Self {
        Self { builder: builder.clone(), targets: targets.clone(), by_module: Cells::default() }
    }

    /// The blocks that lose objects in the modules that this one has a `depends_on` for.
    pub async fn behind(&self, block: &Block) -> Outcome<Dependencies> {
        let mut blocks = Vec::new();
        for module in block.walk.graph.awaited_modules(block.id).collect::<Vec<_>>() {
            let find = || find(block.walk.clone(), self.builder.clone(), self.targets.clone(), module.clone()).boxed();
            let losses = self.by_module.demand(module.clone(), find).await?;
            blocks.extend(losses.get(&caller(&block.module_instance.address, &module)).into_iter().flatten().cloned());
        }
        Ok(blocks.into_iter().collect())
    }
}

/// The instance of the module that calls `module`, from somewhere inside that caller.
fn caller(within: &ModuleInstance, module: &ModulePath) -> ModuleInstance {
    within.ancestor(module.names().len() - 1)
}

async fn find(
    walk: Arc<Walk>,
    builder: Arc<PlanBuilder>,
    targets: Targets,
    module: ModulePath,
) -> Outcome<Arc<Losses>> {
    let is_inside = |inside: &ModuleInstance| {
        inside.steps().iter().map(|step| &step.name).take(module.names().len()).eq(module.names())
    };
    let inside: Vec<_> = builder.managed().filter(|it| is_inside(&it.module) && targets.selects(it)).collect();
    let mut losses = Losses::default();
    for address in inside {
        if why_undeclared(&walk, &builder, address).await.is_some() {
            losses.entry(caller(&address.module, &module)).or_default().insert(address.config());
        }
    }
    Ok(Arc::new(losses))
}
