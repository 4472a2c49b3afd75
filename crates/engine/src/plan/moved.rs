//! Whether the `moved` blocks hold. No run records a move that a plan would refuse.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::{AbsResourceInstance, ModuleInstance, ModulePath};
use terrane_config::{Config, moves};
use terrane_eval::graph::Key;
use terrane_eval::walk::Walk;
use terrane_plan::Plan;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics, Severity};

use super::aside::Aside;

#[derive(Default)]
pub struct Expanded {
    modules: FxHashMap<ModulePath, Vec<ModuleInstance>>,
    pub module_instances: FxHashSet<ModuleInstance>,
    pub resource_instances: FxHashSet<AbsResourceInstance>,
}

impl moves::Expansion for Expanded {
    fn module_instances(&self, module: &ModulePath) -> Vec<ModuleInstance> {
        self.modules.get(module).cloned().unwrap_or_default()
    }

    fn has_module_instance(&self, module: &ModuleInstance) -> bool {
        self.module_instances.contains(module)
    }

    fn has_resource_instance(&self, instance: &AbsResourceInstance) -> bool {
        self.resource_instances.contains(instance)
    }
}

/// Errors for `moved` blocks whose source is still declared, as far as the walk has expanded anything.
pub fn errors(walk: &Arc<Walk>) -> Diagnostics {
    let config = &walk.run.config;
    if config.modules().all(|node| node.module.moved.is_empty()) {
        return Diagnostics::new();
    }
    moves::validate(config, &expanded(walk))
}

/// The instances that the walk has come upon so far.
pub fn expanded(walk: &Arc<Walk>) -> Expanded {
    let mut expanded = Expanded::default();
    let mut module_instances = vec![walk.root.clone()];
    while let Some(module_instance) = module_instances.pop() {
        expanded.modules.entry(module_instance.path.clone()).or_default().push(module_instance.address.clone());
        expanded.module_instances.insert(module_instance.address.clone());
        for (id, expansion) in module_instance.expanded_resources() {
            let block = walk.block(&module_instance, id);
            expanded
                .resource_instances
                .extend(expansion.instances.iter().map(|repetition_data| block.instance(repetition_data).address));
        }
        module_instances.extend(module_instance.expanded_children());
    }
    expanded
}

/// Expands what the moves come from, for a walk that has no other need to.
pub async fn expand_sources(walk: &Arc<Walk>) {
    let sources = moves::sources(&walk.run.config);
    for module in &sources.modules {
        walk.module_instances(module).await;
    }
    for (id, node) in sources.resources.iter().filter_map(|resource| walk.graph.resource(resource)) {
        for module_instance in walk.module_instances(&node.address.module).await {
            walk.block(&module_instance, id).expansion().await.ok();
        }
    }
}

/// Warnings for what a plan would or might say against the moves of a state, for a run
/// that only imports and goes on without them.
pub async fn objections(aside: &Aside, state: &State) -> Diagnostics {
    let config = &aside.run.config;
    let pending = moves::apply(config, aside.run.dialect(), state.instances().keys());
    let mut found = config.move_errors().clone();
    found.extend(pending.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).cloned());
    let mut undecided = None;
    if !pending.moved.is_empty() {
        let implied = moves::apply_implied(config, aside.run.dialect(), state.instances().keys()).moved;
        let is_doubtful =
            |from: &&AbsResourceInstance| !implied.contains_key(*from) && config.resource(&from.config()).is_some();
        let doubtful: BTreeSet<_> = pending.moved.keys().filter(is_doubtful).cloned().collect();
        let moves::Sources { modules, resources } = moves::sources(config);
        let calls = modules.iter().filter_map(|module| module.parent().map(|(at, name)| Key::Call(at, name.clone())));
        let resources = resources.into_iter().chain(doubtful.iter().map(AbsResourceInstance::config));
        let walk = aside.walk(calls.chain(resources.map(Key::Resource)).collect(), state, pending).await;
        expand_sources(&walk).await;
        found.extend(errors(&walk));
        for from in doubtful {
            if walk.declares(&from).await.is_err() {
                undecided = Some(cannot_be_checked(&from));
                break;
            }
        }
        walk.finish().await;
    }
    let mut warnings = found.map(|error| {
        let detail = format!("{}\nA plan refuses this, so no `moved` block is recorded now.", error.detail);
        let mut warning = error.detail(detail.trim_start());
        warning.severity = Severity::Warning;
        warning
    });
    warnings.extend(undecided);
    warnings
}

fn cannot_be_checked(from: &AbsResourceInstance) -> Diagnostic {
    Diagnostic::warning(format!("{from} is moved, but this run cannot tell whether it is still declared"))
        .detail("That takes a `count` or `for_each` which it does not know, so no `moved` block is recorded now.")
        .help("a normal apply records them")
}

/// Errors for imports that would take the place of a move that is left pending, and so turn it into a destroy.
pub fn imports_in_the_way(config: &Config, plan: &Plan) -> Vec<Diagnostic> {
    let leading_to = moves::leading_to(config);
    let imports = plan.changes.iter().filter(|change| change.importing.is_some());
    let in_the_way = imports.filter_map(|change| Some((&change.address, leading_to(&change.address.config())?)));
    let error = |(address, span)| {
        Diagnostic::error("an import here would stand in the way of a pending move")
            .address(address)
            .at(&span)
            .help("mend the `moved` blocks if need be, and first record them with `terrane apply -refresh-only`")
    };
    in_the_way.map(error).collect()
}
