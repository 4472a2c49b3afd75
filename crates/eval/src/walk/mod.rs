//! Evaluation on demand.
//!
//! Each declaration has a cell in each instance of its module. A cell awaits what it refers to, and then calls the pure
//! evaluator. Validating, planning and applying are all this one walk: they differ in what they demand, and in the
//! [`Phase`] that gives resources their values.

mod block;
mod checks;
mod client;
mod counting;
mod ephemeral;
mod expansion;
mod functions;
mod imports;
mod modules;
mod overridden;
mod protection;
mod provider;
mod provider_instances;
mod scope;
mod values;
mod wide_scopes;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
pub use block::{Block, Instance};
pub use checks::{Checks, Conditions, verdict};
pub use client::Client;
use client::Service;
pub use ephemeral::Ephemerals;
pub use expansion::RepetitionData;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
pub use imports::{ImportIndex, ImportTargets, named_twice};
pub use modules::ExpandedModule;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use terrane_address::{AbsProviderConfig, ConfigResource, Dependencies, ModuleInstance, Name};
use terrane_lang::Mode;
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::Value;
pub use values::settle;

use crate::blocker::{Blocker, Outcome};
use crate::cell::{Cell, Cells};
use crate::graph::{Declaration, Graph, NodeId, Selection};
use crate::pool::{Configured, Pool};
use crate::run::Run;

#[async_trait]
pub trait Phase: Send + Sync {
    /// The value of a managed resource or a data source, with all its instances.
    async fn resource(&self, block: &Block) -> Outcome<Value>;

    /// What demanding an import block means.
    async fn import(&self, walk: &Arc<Walk>, module_instance: &Arc<ExpandedModule>, id: NodeId) -> Outcome<()> {
        walk.import_targets(module_instance, id).await.map(drop)
    }

    /// If not, an ephemeral resource is this phase's to evaluate, like any other.
    fn opens_ephemerals(&self) -> bool {
        true
    }

    /// Whether any of these resources has yet to be changed or read, as seen from a module instance.
    fn is_pending(&self, _from: &ModuleInstance, _resources: &Dependencies) -> bool {
        false
    }

    fn access(&self) -> Access {
        Access::Full
    }
}

/// What a walk may call on. What it would need beyond that is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Full,
    /// Nobody is asked for a variable.
    NoPrompts,
    /// Nor is any provider configured.
    Offline,
}

#[derive(Clone)]
pub struct Settings {
    pub mode: Mode,
    /// The value of `plantimestamp()`.
    pub timestamp: Option<String>,
    pub conditions: Conditions,
}

pub struct Walk {
    pub run: Arc<Run>,
    pub graph: Arc<Graph>,
    pub pool: Arc<Pool>,
    pub root: Arc<ExpandedModule>,
    pub checks: Checks,
    pub ephemerals: Arc<Ephemerals>,
    pub settings: Settings,
    /// The root variables that have been evaluated, as they were given; `None` for those left to their defaults.
    pub given: Mutex<BTreeMap<Name, Option<Value>>>,
    phase: Arc<dyn Phase>,
    warnings: Arc<Mutex<Diagnostics>>,
    providers: Cells<AbsProviderConfig, Arc<Configured>>,
    services: Cells<(AbsProviderConfig, ConfigResource), Arc<Service>>,
    /// For each input, the last value that it was given, and that value in its type.
    settled: Mutex<FxHashMap<NodeId, (Value, Value)>>,
    instance_count: AtomicUsize,
}

/// A node that gave no value in one module instance.
pub struct BlockedNode {
    pub module_instance: Arc<ExpandedModule>,
    pub id: NodeId,
    pub blocker: Blocker,
}

impl Walk {
    pub fn new(
        run: &Arc<Run>,
        graph: &Arc<Graph>,
        pool: &Arc<Pool>,
        phase: Arc<dyn Phase>,
        settings: Settings,
    ) -> Arc<Self> {
        Self::sharing(run, graph, pool, phase, settings, Arc::default())
    }

    /// Another view of the same configuration, with the same providers and open ephemeral resources.
    pub fn beside(&self, phase: Arc<dyn Phase>, conditions: Conditions) -> Arc<Self> {
        let settings = Settings { conditions, ..self.settings.clone() };
        Self::sharing(&self.run, &self.graph, &self.pool, phase, settings, self.ephemerals.clone())
    }

    fn sharing(
        run: &Arc<Run>,
        graph: &Arc<Graph>,
        pool: &Arc<Pool>,
        phase: Arc<dyn Phase>,
        settings: Settings,
        ephemerals: Arc<Ephemerals>,
    ) -> Arc<Self> {
        Arc::new(Self {
            run: run.clone(),
            graph: graph.clone(),
            pool: pool.clone(),
            root: ExpandedModule::root(),
            checks: Checks::default(),
            ephemerals,
            settings,
            given: Mutex::default(),
            phase,
            warnings: Arc::default(),
            providers: Cells::default(),
            services: Cells::default(),
            settled: Mutex::default(),
            instance_count: AtomicUsize::new(0),
        })
    }

    /// Reports what does not stop the cell that found it.
    pub fn warn(&self, warnings: impl IntoIterator<Item = Diagnostic>) {
        self.warnings.lock().extend(warnings);
    }

    /// Closes the ephemeral resources, and returns the warnings of the walk. The pool stays open.
    pub async fn finish(&self) -> Diagnostics {
        let mut diagnostics = self.ephemerals.close().await;
        diagnostics.extend(std::mem::take(&mut *self.warnings.lock()));
        diagnostics
    }

    pub fn is_validating(&self) -> bool {
        self.settings.mode == Mode::Validate
    }

    pub fn access(&self) -> Access {
        self.phase.access()
    }

    pub fn is_pending(&self, module_instance: &ExpandedModule, resources: &Dependencies) -> bool {
        self.phase.is_pending(&module_instance.address, resources)
    }

    /// The cell of a node in an instance of its module. Nodes that have no value give a null.
    pub fn value(self: &Arc<Self>, module_instance: &Arc<ExpandedModule>, id: NodeId) -> Cell<Value> {
        self.run.work.evaluations.fetch_add(1, Ordering::Relaxed);
        module_instance.values.demand(id, || self.clone().evaluate(module_instance.clone(), id))
    }

    fn evaluate(
        self: Arc<Self>,
        module_instance: Arc<ExpandedModule>,
        id: NodeId,
    ) -> BoxFuture<'static, Outcome<Value>> {
        fn nothing<T>(_: T) -> Value {
            Value::null(terrane_value::Type::Dynamic)
        }
        async move {
            self.sound(id)?;
            let module_instance = &module_instance;
            if let Some(value) = self.overridden_value(module_instance, id) {
                return value;
            }
            // Boxed, or every cell would be as large as the largest kind.
            match &self.graph[id].declaration {
                Declaration::Input(variable) => self.input(module_instance, id, variable).boxed().await,
                Declaration::Variable { variable, input } => {
                    self.variable(module_instance, id, variable, *input).boxed().await
                }
                Declaration::Local(local) => self.local(module_instance, id, local).boxed().await,
                Declaration::Output(output) => self.output(module_instance, id, output).boxed().await,
                Declaration::Check(check) => self.check(module_instance, id, check).boxed().await.map(nothing),
                Declaration::Resource(_) => self.block(module_instance, id).evaluate().boxed().await,
                Declaration::Call(_) => self.children(module_instance, id).await.map(nothing),
                Declaration::Inside { call } => self.inside(module_instance, id, *call).boxed().await.map(nothing),
                Declaration::Provider(_) => self.provider_settings(module_instance, id).boxed().await,
                Declaration::ProviderKey(expr) => self.passed_provider_key(module_instance, id, expr).boxed().await,
                Declaration::Import(_) => self.phase.import(&self, module_instance, id).await.map(nothing),
            }
        }
        .boxed()
    }

    pub(crate) fn sound(&self, id: NodeId) -> Outcome<()> {
        self.graph[id].fault.clone().map_or(Ok(()), Err)
    }

    /// Demands the selected nodes in every module instance, and returns those that are blocked.
    pub async fn demand(self: &Arc<Self>, selection: &Selection) -> Vec<BlockedNode> {
        self.demand_in(self.root.clone(), selection).await
    }

    fn demand_in<'a>(
        self: &'a Arc<Self>,
        module_instance: Arc<ExpandedModule>,
        selection: &'a Selection,
    ) -> BoxFuture<'a, Vec<BlockedNode>> {
        async move {
            let selected =
                self.graph.in_module(&module_instance.path).iter().copied().filter(|&id| selection.contains(id));
            let cells: Vec<_> = selected.map(|id| (id, self.value(&module_instance, id))).collect();
            let calls = cells.iter().filter(|(id, _)| matches!(self.graph[*id].declaration, Declaration::Call(_)));
            let below = join_all(calls.map(async |(call, _)| {
                let Ok(children) = self.children(&module_instance, *call).await else { return Vec::new() };
                join_all(children.module_instances.iter().map(|child| self.demand_in(child.clone(), selection))).await
            }));
            let mut blocked: Vec<BlockedNode> = below.await.into_iter().flatten().flatten().collect();
            for (id, cell) in cells {
                blocked.extend(cell.await.err().map(|blocker| BlockedNode {
                    module_instance: module_instance.clone(),
                    id,
                    blocker,
                }));
            }
            blocked
        }
        .boxed()
    }
}

/// The errors among these blockers, each once.
pub fn errors<'a>(blockers: impl IntoIterator<Item = &'a Blocker>) -> Diagnostics {
    let mut seen = rustc_hash::FxHashSet::default();
    let failures = blockers.into_iter().filter_map(|blocker| match blocker {
        Blocker::Failed(failure) => seen.insert(Arc::as_ptr(failure)).then_some(failure),
        Blocker::Deferred(_) => None,
    });
    failures.flat_map(|failure| failure.iter().cloned()).collect()
}
