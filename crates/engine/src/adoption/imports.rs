//! Import blocks that are faulty, pending, or would come to nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use terrane_address::{AbsResourceInstance, InstanceKey};
use terrane_config::{Import, Repetition};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::{Declaration, NodeId};
use terrane_eval::walk::{ExpandedModule, ImportTargets, Walk, named_twice};
use terrane_plan::Options;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics, Suggestions};

use super::claim::Claim;

/// Evaluates every expression of an import block for an instance of which nothing is known.
pub async fn validate_import(walk: &Arc<Walk>, module_instance: &Arc<ExpandedModule>, id: NodeId) -> Outcome<()> {
    let repetition_data = walk.validate_import_target(module_instance, id).await?;
    let resource = walk.graph.resource(&walk.import_block(id).to.config_resource(&module_instance.path));
    Claim::of_block(walk, module_instance, id, &repetition_data, resource.map(|(_, node)| &*node.schema), false)
        .await
        .map(drop)
}

/// Every import block in every instance of its module, with its targets. Blocks that are blocked are left out.
pub(super) async fn expanded(
    walk: &Arc<Walk>,
    wanted: impl Fn(&Import, NodeId) -> bool,
) -> Vec<(NodeId, Arc<ImportTargets>)> {
    let mut all = Vec::new();
    for (id, node) in walk.graph.nodes() {
        if matches!(&node.declaration, Declaration::Import(import) if wanted(import, id)) {
            for module_instance in walk.module_instances(&node.module).await {
                all.extend(walk.import_targets(&module_instance, id).await.ok().map(|targets| (id, targets)));
            }
        }
    }
    all
}

/// The targets of import blocks that have no object yet.
pub async fn pending_imports(walk: &Arc<Walk>, state: &State) -> Vec<AbsResourceInstance> {
    let all = expanded(walk, |_, _| true).await;
    let targets = all.iter().flat_map(|(_, targets)| targets.0.keys());
    targets.filter(|address| state.current(address).is_none()).cloned().collect()
}

/// An error for each import that would otherwise come to nothing, unless `-target` leaves it out.
pub async fn stray_imports(walk: &Arc<Walk>, options: &Options) -> Diagnostics {
    let is_wanted =
        |import: &Import, id: NodeId| options.targets.selects_block(&import.to.config_resource(&walk.graph[id].module));
    let (mut errors, mut suggestions) = (Diagnostics::new(), Suggestions::default());
    let mut named = FxHashMap::default();
    for (id, expansion) in expanded(walk, is_wanted).await {
        let span = &walk.import_block(id).to.span;
        let block = walk.import_block(id).to.config_resource(&walk.graph[id].module);
        if expansion.0.is_empty() && walk.run.config.resource(&block).is_none() && options.import_only {
            errors.push(Diagnostic::error(format!("there is no {block} to import into")).at(span));
        }
        for address in expansion.0.keys() {
            let found: Diagnostics = match named.insert((address.clone(), walk.graph[id].module.clone()), span) {
                Some(first) => named_twice(address, span).related(first, "first imported here").into(),
                None => match walk.declares(address).await {
                    Ok(false) => undeclared_target(walk, address, &mut suggestions).await.at(span).into(),
                    Err(failure @ Blocker::Failed(_)) => failure.into_diagnostics(),
                    Ok(true) | Err(Blocker::Deferred(_)) => continue,
                },
            };
            // One is enough for a block: the others have the same cause as a rule, and may be thousands.
            errors.extend(found);
            break;
        }
    }
    errors
}

/// Says which part of an address the configuration lacks, and what may have been meant.
pub(super) async fn undeclared_target(
    walk: &Arc<Walk>,
    address: &AbsResourceInstance,
    suggestions: &mut Suggestions,
) -> Diagnostic {
    let error = Diagnostic::error(format!("there is no {address} to import into"));
    let (config, block) = (&walk.run.config, address.config());
    let Some(resource) = config.resource(&block) else {
        let declared =
            config.resources().map(|(module, resource)| resource.address.in_module(&module.path).to_string());
        let error = match config.module(&block.module) {
            Some(_) if block.module.is_root() => error.help(
                "write the resource block, or have `terrane plan -generate-config-out=FILE` write it from an import block",
            ),
            Some(module) => error.help(format!(
                "write the resource block in {}: code is generated only for the root module",
                module.dir.display()
            )),
            None => error.detail(format!("No {} is loaded.", block.module)).help("correct the address, or the call"),
        };
        return suggestions.add(error, &block.to_string(), declared);
    };
    let detail = match (&resource.repetition, &address.key) {
        (Repetition::Count(_), InstanceKey::None | InstanceKey::String(_)) => "It has `count`, so it takes a number.",
        (Repetition::ForEach(_), InstanceKey::None | InstanceKey::Int(_)) => "It has `for_each`, so it takes a string.",
        (Repetition::Single | Repetition::Enabled(_), InstanceKey::Int(_) | InstanceKey::String(_)) => {
            "It has one instance, and takes no key."
        }
        (Repetition::Enabled(_), _) => "Its `enabled` is false, or its module has no such instance.",
        _ => "The configuration makes no instance with that key.",
    };
    if !suggestions.take() {
        return error.detail(detail).help("correct the key, or `count` or `for_each`");
    }
    let mut instances = Vec::new();
    if let Some((id, _)) = walk.graph.resource(&block) {
        for module_instance in walk.module_instances(&block.module).await {
            let block = walk.block(&module_instance, id);
            if let Ok(expansion) = block.expansion().await {
                instances.extend(
                    expansion
                        .instances
                        .iter()
                        .map(|repetition_data| block.instance(repetition_data).address.to_string()),
                );
            }
        }
    }
    let written = address.to_string();
    let help = match terrane_syntax::suggest(&written, &instances).or(instances.first()) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "it has no instances at present: check `count` or `for_each`".to_owned(),
    };
    error.detail(detail).help(help)
}
