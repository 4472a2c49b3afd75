//! The declarations from which a run compiles its graph, if it may touch any object.

use std::collections::BTreeSet;

use terrane_address::ResourceMode;
use terrane_eval::graph::Key;
use terrane_eval::run::Run;
use terrane_state::State;

/// Every declaration, and the providers that objects may need although no block names them.
pub fn whole_roots(run: &Run, state: &State) -> Vec<Key> {
    let config = &run.config;
    let undeclared = state.instances().iter().filter(|(it, instance)| {
        it.resource.mode == ResourceMode::Managed && config.sole_provider(&it.config(), &instance.provider).is_none()
    });
    let providers: BTreeSet<_> =
        undeclared.map(|(_, instance)| config.resolve_provider(&instance.provider).without_key()).collect();
    Key::all(config).chain(providers.into_iter().filter(|it| config.has_provider(it)).map(Key::Provider)).collect()
}
