//! Which declarations a run compiles its graph from.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use terrane_address::{AbsResourceInstance, ConfigResource};
use terrane_state::State;

use super::ledger::Ledger;
use super::{ImportCommand, is_managed};
use crate::adoption::Consent;
use crate::graph::Key;
use crate::run::Run;

/// Every declaration, and the providers of the objects that have none.
pub fn whole_roots(run: &Run, state: &State) -> Vec<Key> {
    let config = &run.config;
    let undeclared =
        state.instances().iter().filter(|(it, _)| is_managed(it) && config.resource(&it.config()).is_none());
    let providers: BTreeSet<_> = undeclared.map(|(_, instance)| config.resolve_provider(&instance.provider)).collect();
    Key::all(config).chain(providers.into_iter().filter(|it| config.has_provider(it)).map(Key::Provider)).collect()
}

/// The resources that may have a claim, and those that may hold what they find.
pub(super) fn scoped_roots(run: &Run, ledger: &Ledger, consent: &Consent, command: Option<&ImportCommand>) -> Vec<Key> {
    let config = &run.config;
    let imports = config.modules().filter(|_| command.is_none()).flat_map(|node| {
        let blocks = node.module.imports.iter().enumerate();
        blocks.map(|(index, import)| (Key::Import(node.path.clone(), index), import.to.config_resource(&node.path)))
    });
    let (mut roots, mut claimed): (Vec<Key>, Vec<ConfigResource>) = imports.unzip();
    match command {
        Some(command) => claimed.push(command.address.config()),
        None => {
            let blocks = config.resources().map(|(node, resource)| (resource.address.in_module(&node.path), resource));
            claimed.extend(
                blocks.filter(|(address, resource)| consent.reaches(address, resource)).map(|(address, _)| address),
            );
        }
    }
    let types: FxHashSet<_> = claimed.iter().map(|address| address.resource.type_name.clone()).collect();
    let holders =
        ledger.prior.instances().keys().filter(|it| types.contains(&it.resource.type_name) || ledger.changes_type(it));
    claimed.extend(holders.map(AbsResourceInstance::config));
    claimed.dedup();
    roots.extend(claimed.into_iter().filter(|address| config.resource(address).is_some()).map(Key::Resource));
    roots
}
