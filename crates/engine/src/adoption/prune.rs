//! Which import blocks have done their work.

use std::sync::Arc;

use terrane_address::ResourceMode;
use terrane_config::Import;
use terrane_eval::blocker::Outcome;
use terrane_eval::graph::NodeId;
use terrane_eval::walk::Walk;
use terrane_state::State;
use terrane_syntax::Span;

/// The root module's blocks that have targets, all of them in the state, and that cannot apply again.
pub async fn finished_imports(walk: &Arc<Walk>, state: &State) -> Outcome<Vec<Span>> {
    let mut finished = Vec::new();
    for &id in walk.graph.in_module(&walk.root.path) {
        let terrane_eval::graph::Declaration::Import(import) = &walk.graph[id].declaration else { continue };
        if import.external || may_apply_again(walk, id, import) {
            continue;
        }
        let targets = match walk.import_targets(&walk.root, id).await {
            Err(terrane_eval::blocker::Blocker::Deferred(_)) => continue,
            targets => targets?,
        };
        if !targets.0.is_empty() && targets.0.keys().all(|address| state.current(address).is_some()) {
            finished.push(walk.import_block(id).whole.clone());
        }
    }
    Ok(finished)
}

fn may_apply_again(walk: &Walk, id: NodeId, import: &Import) -> bool {
    let is_off = |expr| terrane_lang::evaluate_constant(expr).is_ok_and(|value| value.as_bool() == Some(false));
    import.create_when_missing.as_ref().is_some_and(|expr| !is_off(expr))
        || walk.graph[id].resources.iter().any(|source| source.resource.mode == ResourceMode::Managed)
}
