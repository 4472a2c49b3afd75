//! Looking at a configuration with its state, without planning: for the console, discovery and pruning.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{AbsProviderConfig, AbsResourceInstance, LocalProviderConfig, ModulePath, ResourceMode};
use terrane_config::{Import, moves};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::{self, Declaration, Key, NodeId};
use terrane_eval::pool::Pool;
use terrane_eval::run::Run;
use terrane_eval::walk::{Conditions, RepetitionData, Settings, Walk};
use terrane_lang::{Mode, Scope};
use terrane_plan::{Plan, Step};
use terrane_provider::{Object, ProviderReader, Reports};
use terrane_state::State;
use terrane_syntax::{Diagnostics, Expr, Span, Traversal};
use terrane_value::Value;

use crate::adoption::{self, Claim};
use crate::objects::AsPlanned;
use crate::plan::PriorStatePhase;

/// It refreshes nothing, and evaluates only what it is asked about.
pub struct Inspector {
    /// Reads the data sources that it needs.
    reading: Arc<Walk>,
    /// Takes everything from the state.
    recalling: Arc<Walk>,
    phase: Arc<PriorStatePhase>,
}

/// An object that an import block names for a resource that has no block.
pub struct UndeclaredImport {
    pub address: AbsResourceInstance,
    pub provider: AbsProviderConfig,
    pub block: Arc<Import>,
    pub object: Object,
}

impl Inspector {
    pub(crate) async fn new(run: &Arc<Run>, state: &State) -> Self {
        run.learn_dialect(state);
        let graph = graph::compile(run, Key::all(&run.config).chain(Key::root_providers(&run.config))).await;
        let phase = Arc::new(PriorStatePhase::of_state(run, state, true));
        let settings = Settings { mode: Mode::Apply, timestamp: None, conditions: Conditions::Skipped };
        let reading = Walk::new(run, &graph, &Pool::reading(run), phase.clone(), settings);
        let recalling = reading.beside(Arc::new(PriorStatePhase::of_state(run, state, false)), Conditions::Skipped);
        Self { reading, recalling, phase }
    }

    /// From now on, [`Self::evaluate`] gives what this plan expects, rather than what the state holds.
    pub fn expecting(self, plan: Plan) -> Self {
        let Walk { run, graph, pool, settings, .. } = &*self.reading;
        let settings = Settings { mode: Mode::Plan, timestamp: Some(plan.timestamp.clone()), ..settings.clone() };
        Self { recalling: Walk::new(run, graph, pool, Arc::new(AsPlanned::new(&Arc::new(plan))), settings), ..self }
    }

    /// A scope of the root module that binds these references.
    pub async fn scope(&self, traversals: Vec<Traversal>) -> Result<Scope, Diagnostics> {
        scope(&self.reading, traversals.iter()).await
    }

    /// The same without any provider being asked: what the state lacks is unknown.
    pub async fn stored_scope(&self, expr: &Expr) -> Result<Scope, Diagnostics> {
        scope(&self.recalling, expr.traversals().into_iter()).await
    }

    pub async fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        terrane_lang::evaluate(expr, &self.stored_scope(expr).await?)
    }

    /// A provider with its configuration applied.
    pub async fn provider(&self, address: &AbsProviderConfig) -> Result<Arc<dyn ProviderReader>, Diagnostics> {
        Ok(self.reading.provider(address).await.map_err(Blocker::into_diagnostics)?.reader.clone())
    }

    /// A further process of that provider, with other settings. `None` if it cannot be had, for whatever reason.
    pub async fn provider_with(&self, address: &AbsProviderConfig, settings: Value) -> Option<Arc<dyn ProviderReader>> {
        let judge = |reports: Reports| if reports.has_errors() { Err(Blocker::silent()) } else { Ok(()) };
        Some(self.reading.pool.configured(address, settings, judge).await.ok()?.reader.clone())
    }

    /// It sets the pace of calls to those providers.
    pub fn run(&self) -> &Run {
        &self.reading.run
    }

    /// With their marks.
    pub async fn settings(&self, address: &AbsProviderConfig) -> Result<Value, Diagnostics> {
        self.reading.settings_of(address).await.map_err(Blocker::into_diagnostics)
    }

    /// Looks up each target of the root module's import blocks that has no resource block. One that is missing, and may
    /// be, is left out. The others that cannot be had come as errors.
    pub async fn undeclared_imports(&self) -> Result<(Vec<UndeclaredImport>, Diagnostics), Diagnostics> {
        let walk = &self.reading;
        let mut wanted = Vec::new();
        for &id in walk.graph.in_module(&walk.root.path) {
            if let Declaration::Import(import) = &walk.graph[id].declaration
                && import.to.calls.is_empty()
                && walk.run.config.resource(&import.to.config_resource(&walk.root.path)).is_none()
            {
                let targets = walk.import_targets(&walk.root, id).await.map_err(Blocker::into_diagnostics)?;
                wanted.extend(
                    targets.0.iter().map(|(address, repetition_data)| {
                        (id, import.clone(), address.clone(), repetition_data.clone())
                    }),
                );
            }
        }
        let types: Vec<_> = wanted.iter().map(|(_, _, address, _)| address.resource.type_name.clone()).collect();
        let look_up = |position: usize| {
            let (id, import, address, repetition_data) = wanted[position].clone();
            self.look_up(id, import, address, repetition_data)
        };
        let outcomes = walk.run.side_by_side(types, look_up).await;
        let mut errors = Diagnostics::new();
        let found =
            outcomes.into_iter().filter_map(|outcome| errors.collect(outcome.map_err(Blocker::into_diagnostics))?);
        Ok((found.collect(), errors))
    }

    async fn look_up(
        &self,
        id: NodeId,
        block: Arc<Import>,
        address: AbsResourceInstance,
        repetition_data: RepetitionData,
    ) -> Outcome<Option<UndeclaredImport>> {
        let walk = &self.reading;
        let implied = || LocalProviderConfig { name: address.resource.implied_provider().into(), alias: None };
        let local = block.provider.as_ref().map_or_else(implied, |provider| provider.address.clone());
        let provider = walk.run.config.provider_for(&ModulePath::root(), &local);
        let client = walk.client(&address, &provider).await?;
        let claim = Claim::of_block(walk, &walk.root, id, &repetition_data, Some(client.schema()), false).await?;
        let _permit = client.permit(Some(Step::Lookup)).await?;
        let found = adoption::look_up_now(&client, &claim).await?;
        Ok(found.map(|object| UndeclaredImport { address, provider, block, object }))
    }

    /// Whether the configuration makes an instance for an object of a state, once its `moved` blocks are followed.
    /// `None` where that cannot be worked out.
    pub async fn declared(&self, state: &State) -> BTreeMap<AbsResourceInstance, Option<bool>> {
        let run = &self.reading.run;
        let moved = moves::apply(&run.config, run.dialect(), state.instances().keys()).moved;
        let mut declared = BTreeMap::new();
        for address in state.instances().keys().filter(|address| address.resource.mode == ResourceMode::Managed) {
            declared.insert(address.clone(), self.reading.declares(moved.get(address).unwrap_or(address)).await.ok());
        }
        declared
    }

    pub(crate) async fn finished_imports(&self) -> Result<Vec<Span>, Diagnostics> {
        adoption::finished_imports(&self.reading, self.phase.state()).await.map_err(Blocker::into_diagnostics)
    }

    /// Ends the providers, and returns the warnings that have gathered.
    pub async fn close(self) -> Diagnostics {
        let mut diagnostics = self.reading.finish().await;
        diagnostics.extend(self.recalling.finish().await);
        self.reading.pool.close().await;
        diagnostics
    }
}

async fn scope(walk: &Arc<Walk>, traversals: impl Iterator<Item = &Traversal>) -> Result<Scope, Diagnostics> {
    let reads = walk.graph.resolve(&walk.run, traversals)?;
    walk.scope(&walk.root, &reads).await.map_err(Blocker::into_diagnostics)
}
