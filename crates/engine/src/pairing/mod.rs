//! Pairing objects that have lost their address with instances that have no object.
//!
//! One walk goes down the dependencies. An instance that has a single best fit takes its value at once, so that those
//! after it can be paired too. Only at the end is it known whether another instance wanted the same object: then the
//! walk is made again without that choice.

mod fits;
mod index;
mod names;
mod rivals;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use fits::{Fits, Fitter};
pub use names::names_of;
use parking_lot::Mutex;
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ModuleInstance, ResourceMode};
use terrane_eval::blocker::Outcome;
use terrane_eval::graph::Selection;
use terrane_eval::walk::{Block, Instance, Phase};
use terrane_plan::{Action, Plan};
use terrane_state::StoredObject;
use terrane_value::Value;

use crate::Engine;
use crate::objects::AsPlanned;

/// An object that its configuration would destroy.
#[derive(Clone)]
pub struct Orphan {
    pub address: AbsResourceInstance,
    pub provider: AbsProviderConfig,
    pub object: Arc<StoredObject>,
    /// It is in another state, so this root's provider must be seen to reach it.
    pub is_foreign: bool,
}

pub struct Pair {
    pub from: AbsResourceInstance,
    pub to: AbsResourceInstance,
    /// These two are as the state would have them at `to`.
    pub provider: AbsProviderConfig,
    pub object: Arc<StoredObject>,
    /// Present if the provider cannot move the object to the new type.
    pub import_id: Option<String>,
}

pub struct Unpaired {
    pub address: AbsResourceInstance,
    pub reason: String,
    pub candidates: Vec<AbsResourceInstance>,
}

#[derive(Default)]
pub struct Pairing {
    pub pairs: Vec<Pair>,
    pub left: Vec<Unpaired>,
    /// The instances of modules that the configuration makes.
    pub modules: HashSet<ModuleInstance>,
}

/// An instance without an object.
struct Vacancy {
    fits: Arc<Fits>,
    /// The position among the orphans of the one that it has taken.
    choice: Option<(usize, Pair)>,
}

type Vacancies = BTreeMap<AbsResourceInstance, Vacancy>;

struct PairingPhase {
    plan: Arc<Plan>,
    as_planned: AsPlanned,
    fitter: Arc<Fitter>,
    /// They choose nothing: they have a rival, or the state still has an object there, although that is gone.
    barred: HashSet<AbsResourceInstance>,
    vacancies: Mutex<Vacancies>,
}

impl Engine {
    /// It asks the providers the same questions many times, so they should remember their answers.
    pub async fn pair(&self, plan: &Arc<Plan>, orphans: Vec<Orphan>) -> Pairing {
        if orphans.is_empty() {
            return Pairing::default();
        }
        let fitter = Arc::new(Fitter::new(&self.run, orphans));
        let gone = plan.drift.iter().filter(|drift| drift.action == Action::Delete);
        let mut barred: HashSet<_> = gone.map(|drift| drift.address.clone()).collect();
        loop {
            let (as_planned, vacancies) = (AsPlanned::new(plan), Mutex::default());
            let phase = Arc::new(PairingPhase {
                plan: plan.clone(),
                as_planned,
                fitter: fitter.clone(),
                barred: barred.clone(),
                vacancies,
            });
            let walk = self.walk_after(plan, phase.clone()).await;
            let mut selection = Selection::of(&walk.graph, |node| {
                node.resource().is_some_and(|it| it.address.resource.mode == ResourceMode::Managed)
            });
            selection.add_enclosing_calls(&walk.graph);
            walk.demand(&selection).await;
            walk.finish().await;
            walk.pool.close().await;
            let vacancies = std::mem::take(&mut *phase.vacancies.lock());
            let rivals = rivals::Rivals::new(&fitter, &vacancies);
            let contested = rivals.contested();
            if contested.is_empty() {
                let (left, modules) =
                    (rivals.left(), crate::plan::expanded(&walk).module_instances.into_iter().collect());
                let pairs = vacancies.into_values().filter_map(|vacancy| Some(vacancy.choice?.1)).collect();
                return Pairing { pairs, left, modules };
            }
            barred.extend(contested);
        }
    }
}

#[async_trait]
impl Phase for PairingPhase {
    async fn resource(&self, block: &Block) -> Outcome<Value> {
        block.each_instance(|instance| self.value(instance)).await
    }
}

impl PairingPhase {
    async fn value(&self, instance: Instance) -> Outcome<Value> {
        let address = &instance.address;
        let imported =
            self.plan.change(address).filter(|change| change.importing.is_some()).map(|change| &change.before);
        let is_vacant = imported.is_some() || self.plan.prior_state.current(address).is_none();
        if address.resource.mode != ResourceMode::Managed || !is_vacant {
            return self.as_planned.value(instance).await;
        }
        let (config, client) = (instance.decode(&instance.scope().await?)?, instance.client().await?);
        let fits = self.fitter.fits(&instance, &client, &config, imported).await?;
        let (mut choice, mut value) = (None, None);
        if let Some(fit) = fits.choose(address).filter(|_| !self.barred.contains(address)) {
            choice = Some((fit.orphan, self.fitter.pair(&instance, &client, fit)?));
            value = Some(fit.after.clone());
        }
        self.vacancies.lock().insert(address.clone(), Vacancy { fits, choice });
        match value {
            Some(value) => Ok(value),
            None => self.as_planned.value(instance).await,
        }
    }
}
