//! What all phases of one command share.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use futures::FutureExt;
use parking_lot::Mutex;
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ConfigResource, Name, ProviderSource};
use terrane_config::{Dialect, Removals};
use terrane_pace::{Lane, Pace, Permit};
use terrane_plan::{Event, ShownId, Step};
use terrane_provider::{ProviderFactory, ProviderSchema};
use terrane_state::{DeposedKey, State};
use terrane_syntax::Diagnostic;
use terrane_value::Value;

use crate::blocker::{Blocker, Outcome};
use crate::cell::Cells;
use crate::graph::{Graph, Key};
use crate::{Inputs, TestProvider, TestRun};

/// From this many objects, what a provider keeps of its calls outweighs what it needs to start.
const LARGE_RUN: usize = 2_000;
/// Provider settings that have no bearing on which account is reached.
const LABEL_SETTINGS: [&str; 3] = ["default_tags", "ignore_tags", "default_labels"];

pub struct Run {
    inputs: Inputs,
    pub removals: Removals,
    /// Its plans are never applied, so what guards an object against a destroy does not stop them.
    pub is_trial: bool,
    has_opentofu_state: AtomicBool,
    /// The most that it is known to work on.
    objects: AtomicUsize,
    /// With its roots. A plan, its apply and all further rounds mostly have the same.
    pub(crate) last_graph: Mutex<Option<(Vec<Key>, Arc<Graph>)>>,
    installed: Cells<ProviderSource, Installed>,
    pub pace: Pace,
    pub work: Work,
    pub test: Option<Arc<dyn TestRun>>,
}

/// How much the engine has done, in units that do not depend on the machine.
#[derive(Default)]
pub struct Work {
    /// Demands of a cell, evaluations of an instance, and elements converted for a variable.
    pub evaluations: AtomicUsize,
    /// Edges between operations.
    pub edges: AtomicUsize,
}

#[derive(Clone)]
pub struct Installed {
    pub factory: Arc<dyn ProviderFactory>,
    pub schema: Arc<ProviderSchema>,
}

impl Deref for Run {
    type Target = Inputs;

    fn deref(&self) -> &Inputs {
        &self.inputs
    }
}

impl Run {
    pub fn new(inputs: Inputs) -> Self {
        let (pace, removals) = (Pace::new(inputs.parallelism), Removals::new(&inputs.config));
        let (has_opentofu_state, objects, last_graph, installed, work) = Default::default();
        Self {
            pace,
            removals,
            has_opentofu_state,
            objects,
            last_graph,
            installed,
            work,
            test: None,
            is_trial: false,
            inputs,
        }
    }

    /// Takes note of the state that the run works on, which may show that the root is OpenTofu's.
    pub fn learn_dialect(&self, state: &State) {
        self.has_opentofu_state.fetch_or(state.is_opentofus(), Ordering::Relaxed);
    }

    pub fn expect_objects(&self, count: usize) {
        self.objects.fetch_max(count, Ordering::Relaxed);
    }

    pub(crate) fn is_large(&self) -> bool {
        self.objects.load(Ordering::Relaxed) >= LARGE_RUN
    }

    pub fn dialect(&self) -> Dialect {
        self.config.dialect().or_opentofu(self.has_opentofu_state.load(Ordering::Relaxed))
    }

    /// Whether a `removed` block has the objects of a resource forgotten rather than destroyed.
    pub fn forgets(&self, block: &ConfigResource) -> bool {
        self.removals.covering(block).is_some_and(|removed| !removed.destroys(self.dialect()))
    }

    pub async fn installed(&self, source: &ProviderSource) -> Outcome<Installed> {
        let load = || {
            let (providers, source) = (self.providers.clone(), source.clone());
            async move {
                let factory = providers.factory(&source).await?;
                let schema = factory.schema().await.map_err(|reports| reports.place(None, None))?;
                Ok(Installed { factory, schema })
            }
            .boxed()
        };
        self.installed.demand(source.clone(), load).await
    }

    pub fn test_provider(&self, address: &AbsProviderConfig) -> Option<&TestProvider> {
        self.test.as_ref()?.provider(&address.without_key())
    }

    /// Equal for types that describe one kind of object.
    pub fn kind_of(&self, type_name: &str) -> String {
        self.naming_rules.facts(type_name).kind.clone()
    }

    /// The schemas of the providers that the run has needed so far.
    pub fn loaded_schemas(&self) -> BTreeMap<ProviderSource, Arc<ProviderSchema>> {
        self.installed.ready().into_iter().map(|(source, installed)| (source, installed.schema)).collect()
    }

    /// One of the `-parallelism` permits to call providers. Its holder must not wait for a cell, which may need one too.
    pub async fn permit(&self) -> Outcome<Permit> {
        self.unless_stopped(self.pace.permit(0)).await
    }

    pub(crate) async fn unless_stopped(&self, asking: impl Future<Output = Permit>) -> Outcome<Permit> {
        let permit = self.stop.run_until_cancelled(asking).await;
        permit.filter(|_| !self.stop.is_cancelled()).ok_or_else(Blocker::silent)
    }

    /// Where the reads of a type wait. Configurations that sign in alike reach one account, and so share its limits.
    pub fn lane(&self, provider: &ProviderSource, settings: &Value, type_name: &str) -> Lane {
        let settings = settings.entries().into_iter().flat_map(|entries| entries.iter());
        let signing_in: Vec<_> = settings.filter(|(name, _)| !LABEL_SETTINGS.contains(&name.as_ref())).collect();
        self.pace.lane(self.naming_rules.facts(type_name).api.as_deref(), (provider, signing_in))
    }

    /// Does a job for each of `types`, by its position. The jobs take their own permits.
    pub fn side_by_side<Job: Future>(
        &self,
        types: impl IntoIterator<Item = Name>,
        job: impl Fn(usize) -> Job,
    ) -> impl Future<Output = Vec<Job::Output>> {
        terrane_pace::side_by_side(types, |type_name| self.width(type_name), job)
    }

    /// How many jobs on objects of one type to have under way.
    pub fn width(&self, type_name: &str) -> usize {
        self.pace.width(self.naming_rules.facts(type_name).api.is_some())
    }

    /// The error that accounts for all that a stop left undone.
    pub fn interruption(&self) -> Option<Diagnostic> {
        let error = || Diagnostic::error("the run was interrupted").help("run the command again to finish");
        self.stop.is_cancelled().then(error)
    }

    pub fn emit(&self, event: Event) {
        (self.events)(event);
    }

    pub fn start<'a>(&'a self, address: &'a AbsResourceInstance, step: Step, id: Option<ShownId>) -> Running<'a> {
        self.start_deposed(address, None, step, id)
    }

    pub fn start_deposed<'a>(
        &'a self,
        address: &'a AbsResourceInstance,
        deposed: Option<&'a DeposedKey>,
        step: Step,
        id: Option<ShownId>,
    ) -> Running<'a> {
        self.emit(Event::Started { address: address.clone(), deposed: deposed.cloned(), step, id });
        Running { run: self, address, deposed, step, began: Instant::now(), finished: None }
    }
}

/// A step that has been announced. Unless it is finished, dropping it reports a failure.
#[must_use]
pub struct Running<'a> {
    run: &'a Run,
    address: &'a AbsResourceInstance,
    deposed: Option<&'a DeposedKey>,
    step: Step,
    began: Instant,
    finished: Option<Option<ShownId>>,
}

impl Running<'_> {
    pub fn finish(mut self, id: Option<ShownId>) {
        self.finished = Some(id);
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let (address, deposed, step) = (self.address.clone(), self.deposed.cloned(), self.step);
        let elapsed = self.began.elapsed();
        self.run.emit(match self.finished.take() {
            Some(id) => Event::Finished { address, deposed, step, id, elapsed },
            None => Event::Failed { address, deposed, step, elapsed },
        });
    }
}
