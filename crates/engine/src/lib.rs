//! Validates, plans and applies a configuration, and adopts what exists already.
//!
//! The engine takes [`Inputs`] and emits events. It must not know of a terminal, of environment variables, or of where
//! providers and states come from.

mod adoption;
mod apply;
mod handover;
mod inspect;
mod naming;
mod objects;
mod pairing;
mod plan;
mod rounds;
mod scopes;
mod validate;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use apply::Applied;
pub use inspect::{Inspector, UndeclaredImport};
pub use pairing::{Orphan, Pair, Pairing, Unpaired, names_of};
use parking_lot::Mutex;
pub use rounds::Frontend;
pub use scopes::Scopes;
use terrane_address::{AbsResourceInstance, ConfigResource, ProviderSource};
use terrane_eval::blocker::Blocker;
use terrane_eval::graph::{self, Graph, Key};
use terrane_eval::pool::Pool;
use terrane_eval::run::Run;
pub use terrane_eval::run::Work;
use terrane_eval::walk;
pub use terrane_eval::{Inputs, Providers, Variables};
use terrane_naming::Explanation;
use terrane_plan::{Options, Plan};
use terrane_provider::ProviderSchema;
use terrane_state::{InterruptedCreate, State, StateWriter};
use terrane_syntax::{Diagnostic, Diagnostics, Span};

use crate::objects::PriorRounds;
use crate::plan::{ImportCommand, Request};

/// One command's use of a configuration. It needs a multi-threaded Tokio runtime.
pub struct Engine {
    run: Arc<Run>,
    prior_rounds: Mutex<Arc<PriorRounds>>,
}

impl Engine {
    pub fn new(inputs: Inputs) -> Self {
        Self { run: Arc::new(Run::new(inputs)), prior_rounds: Mutex::default() }
    }

    /// For one `run` block of a test file, or for the clean-up after it.
    pub fn for_test(inputs: Inputs, test: Arc<dyn terrane_eval::TestRun>) -> Self {
        let mut run = Run::new(inputs);
        run.test = Some(test);
        Self { run: Arc::new(run), prior_rounds: Mutex::default() }
    }

    /// For plans that are only looked at.
    pub fn for_trials(inputs: Inputs) -> Self {
        let mut run = Run::new(inputs);
        run.is_trial = true;
        Self { run: Arc::new(run), prior_rounds: Mutex::default() }
    }

    pub fn inputs(&self) -> &Inputs {
        &self.run
    }

    /// A walk that only evaluates, at the time of a plan. Its pool is the caller's to close.
    async fn walk_after(&self, plan: &Plan, phase: Arc<dyn walk::Phase>) -> Arc<walk::Walk> {
        let (mode, timestamp) = (terrane_lang::Mode::Plan, Some(plan.timestamp.clone()));
        let settings = walk::Settings { mode, timestamp, conditions: walk::Conditions::Skipped };
        let graph = graph::compile(&self.run, objects::whole_roots(&self.run, &plan.prior_state)).await;
        walk::Walk::new(&self.run, &graph, &Pool::reading(&self.run), phase, settings)
    }

    async fn whole_graph(&self) -> Arc<Graph> {
        graph::compile(&self.run, Key::all(&self.run.config).collect::<Vec<_>>()).await
    }

    pub async fn validate(&self) -> Diagnostics {
        let pool = Pool::reading(&self.run);
        let mut diagnostics = validate::validate(&self.run, &self.whole_graph().await, &pool).await;
        pool.close().await;
        diagnostics.extend(self.check_naming_rules().await);
        diagnostics.extend(self.run.interruption());
        diagnostics.sort();
        diagnostics
    }

    /// Checks the user's naming rules against the schemas. A provider that is not installed is for others to report.
    pub async fn check_naming_rules(&self) -> Diagnostics {
        let mut schemas = Vec::new();
        for source in self.run.config.provider_requirements().keys().filter(|_| self.run.naming_rules.has_own()) {
            schemas.extend(self.schema(source).await.ok());
        }
        self.run.naming_rules.check(&schemas.iter().map(|schema| &**schema).collect::<Vec<_>>())
    }

    /// How the object of each managed resource would be found.
    pub async fn explain_naming(&self) -> (BTreeMap<AbsResourceInstance, Explanation>, Diagnostics) {
        naming::explain(&self.run, &self.whole_graph().await).await
    }

    /// Plans one round. After [`apply`](Self::apply) it plans the next, in which no object is changed again.
    ///
    /// An import-only plan looks only at what its claims need; any other validates the whole configuration first.
    pub async fn plan(
        &self,
        state: &State,
        interrupted: &[InterruptedCreate],
        options: Options,
    ) -> (Plan, Diagnostics) {
        let prior_rounds = self.prior_rounds.lock().clone();
        plan::plan(&self.run, Request { state, interrupted, options, prior_rounds, command: None }).await
    }

    /// The same for an open state, of which some objects may be on their way to another.
    pub async fn plan_open(&self, writer: &StateWriter, options: Options) -> (Plan, Diagnostics) {
        let (mut plan, mut diagnostics) = self.plan(&writer.state(), &writer.interrupted(), options).await;
        plan.errored |= diagnostics.collect(handover::check(&plan, writer).await).is_none();
        (plan, diagnostics)
    }

    /// An import-only plan of one claim. A dry run works out the differences too, and a missing object is no error in it.
    pub async fn plan_import(
        &self,
        state: &State,
        address: AbsResourceInstance,
        id: String,
        dry_run: bool,
    ) -> (Plan, Diagnostics) {
        let (options, command) =
            (Options { import_only: true, ..Options::default() }, ImportCommand { address, id, dry_run });
        plan::plan(
            &self.run,
            Request { state, interrupted: &[], options, prior_rounds: Arc::default(), command: Some(command) },
        )
        .await
    }

    /// Carries a plan out, and saves the state. With `import_only`, a plan with any write is refused.
    pub async fn apply(&self, plan: Arc<Plan>, writer: &StateWriter, import_only: bool) -> Applied {
        let (mut applied, done) = apply::apply(&self.run, plan, writer, import_only).await;
        applied.diagnostics.collect(writer.finish().await.map_err(Diagnostic::from));
        if !applied.deferred.is_empty() {
            Arc::make_mut(&mut self.prior_rounds.lock()).extend(done);
        }
        applied
    }

    /// The import blocks that `import -prune` may delete.
    pub async fn finished_imports(&self, state: &State) -> Result<Vec<Span>, Diagnostics> {
        let inspector = self.inspect(state).await;
        let finished = inspector.finished_imports().await;
        inspector.close().await;
        finished
    }

    /// Each resource, with those that it depends on through no other resource.
    pub async fn dependencies(&self) -> Result<BTreeMap<ConfigResource, Vec<ConfigResource>>, Diagnostics> {
        let graph = self.whole_graph().await;
        let mut errors = walk::errors(graph.nodes().filter_map(|(_, node)| node.fault.as_ref()));
        errors.sort();
        errors.into_result(
            graph.resources().map(|(id, node)| (node.address.clone(), graph.nearest_resources(id))).collect(),
        )
    }

    pub async fn inspect(&self, state: &State) -> Inspector {
        Inspector::new(&self.run, state).await
    }

    /// For tests of how costs grow.
    pub fn work(&self) -> &Work {
        &self.run.work
    }

    pub async fn schema(&self, source: &ProviderSource) -> Result<Arc<ProviderSchema>, Diagnostics> {
        Ok(self.run.installed(source).await.map_err(Blocker::into_diagnostics)?.schema)
    }
}
