//! Creates whose outcome an earlier run never learnt.
//!
//! This is the one adoption without consent. The user consented to making an object, so it is ours if it was missing
//! just before the create, exists now in the same place, and has nothing that we did not ask for.

mod recovery;
mod report;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
pub use recovery::{Recovery, request};
pub use report::{account, provisioners_not_run};
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ConfigResource};
use terrane_config::{Config, moves};
use terrane_eval::blocker::Outcome;
use terrane_eval::graph::Key;
use terrane_eval::walk::{Client, Walk};
use terrane_plan::{Importing, Plan};
use terrane_state::{IntentId, InterruptedCreate, PriorLookup, State};

use super::find::Found;
use super::owners::{Claimant, Owners};

#[derive(Default)]
pub struct InterruptedCreates {
    /// Under the address to which `moved` blocks and a new `count` have taken each.
    by_address: BTreeMap<AbsResourceInstance, Vec<InterruptedCreate>>,
    blocks: FxHashSet<ConfigResource>,
    recoveries: Mutex<FxHashMap<IntentId, Recovery>>,
}

impl InterruptedCreates {
    pub fn new(config: &Config, creates: &[InterruptedCreate]) -> Self {
        let mut all = Self::default();
        if creates.is_empty() {
            return all;
        }
        let addresses: FxHashSet<_> = creates.iter().map(|create| &create.address).collect();
        let moved = moves::apply(config, config.dialect(), addresses).moved;
        for create in creates {
            // What was asked of one type says nothing under another.
            let has_its_type = |to: &&AbsResourceInstance| to.resource.type_name == create.address.resource.type_name;
            let address = moved.get(&create.address).filter(has_its_type).unwrap_or(&create.address);
            all.blocks.insert(address.config());
            all.by_address.entry(address.clone()).or_default().push(create.clone());
        }
        all
    }

    pub fn addresses(&self) -> impl Iterator<Item = &AbsResourceInstance> {
        self.by_address.keys()
    }

    pub fn in_block(&self, block: &ConfigResource) -> bool {
        self.blocks.contains(block)
    }

    pub fn at(&self, address: &AbsResourceInstance) -> &[InterruptedCreate] {
        self.by_address.get(address).map_or(&[], Vec::as_slice)
    }

    /// Whether a create of this address began when its name was free.
    pub fn found_it_missing(&self, address: &AbsResourceInstance) -> bool {
        let was_free =
            |it: &InterruptedCreate| matches!(it.lookup, PriorLookup::Missing(_) | PriorLookup::MissingSomewhere(_));
        self.at(address).iter().any(was_free)
    }

    /// What became of one create, looked into once. The caller holds a permit.
    async fn recovery(&self, client: &Client, create: &InterruptedCreate) -> Recovery {
        if let Some(recovery) = self.recoveries.lock().get(&create.id) {
            return recovery.clone();
        }
        let recovery = Box::pin(recovery::recover(client, &create.lookup)).await;
        self.recoveries.lock().insert(create.id, recovery.clone());
        recovery
    }

    /// The objects that creates of the client's address made, and that nobody holds. The caller holds a permit.
    pub async fn objects(&self, walk: &Arc<Walk>, client: &Client, owners: &Owners) -> Vec<Found> {
        let mut objects: Vec<Found> = Vec::new();
        for create in self.at(&client.address) {
            if let Recovery::Ours(found) = self.recovery(client, create).await
                && objects.iter().all(|other| other.target != found.target)
                && owners.holder_of(walk, &Claimant::of_object(client, &found.object, None)).await.is_none()
            {
                objects.push(found);
            }
        }
        objects
    }

    /// The creates of the client's address that turn out to have made nothing. The caller holds a permit.
    pub async fn without_object(&self, client: &Client) -> Vec<IntentId> {
        let mut ids = Vec::new();
        for create in self.at(&client.address) {
            ids.extend(matches!(self.recovery(client, create).await, Recovery::NotMade).then_some(create.id));
        }
        ids
    }

    pub async fn client(&self, walk: &Arc<Walk>, address: &AbsResourceInstance) -> Option<Outcome<Client>> {
        let provider = self.provider(&walk.run.config, address)?;
        walk.graph.id(&Key::Provider(provider.without_key()))?;
        Some(walk.client(address, &provider).await)
    }

    /// Those that a plan needs to look for the objects, though nothing else may use them any more.
    pub fn providers(&self, config: &Config) -> Vec<Key> {
        let required = config.provider_requirements();
        let providers = self.addresses().filter_map(|address| self.provider(config, address));
        providers
            .filter(|it| required.contains_key(&it.provider) && config.has_provider(it))
            .map(|it| Key::Provider(it.without_key()))
            .collect()
    }

    /// The provider of the address's block, or else the one that was asked.
    fn provider(&self, config: &Config, address: &AbsResourceInstance) -> Option<AbsProviderConfig> {
        let asked = self.at(address).iter().find_map(|create| match &create.lookup {
            PriorLookup::Missing(request) => Some(config.resolve_provider(&request.provider)),
            _ => None,
        })?;
        Some(config.sole_provider(&address.config(), &asked).unwrap_or(asked))
    }

    /// Those that an apply has settled: the address has a new object now, or was to get none.
    pub fn settled(&self, plan: &Plan, state: &State, succeeded: bool) -> Vec<IntentId> {
        let is_new = |address: &AbsResourceInstance| {
            let is_imported =
                |it: &terrane_plan::Change| it.importing.as_ref().is_some_and(|it| *it != Importing::Unknown);
            state.current(address).is_some()
                && (plan.prior_state.current(address).is_none() || plan.change(address).is_some_and(is_imported))
        };
        let settled = self.by_address.iter().filter(|(address, _)| succeeded || is_new(address));
        let accounted =
            settled.flat_map(|(_, creates)| creates).filter(|it| plan.interrupted.binary_search(&it.address).is_ok());
        accounted.map(|create| create.id).collect()
    }
}
