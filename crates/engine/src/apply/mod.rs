//! Applying a plan: its operations run in order, and each is evaluated and planned again before it is carried out.

mod conclusions;
mod create;
mod imports;
mod operations;
mod provisioner;
mod remove;
mod results;
mod schedule;
mod write;

use std::sync::Arc;

use conclusions::planned_outputs;
use parking_lot::Mutex;
use results::Results;
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_eval::blocker::{Blocker, Deferral, Outcome};
use terrane_eval::graph::{self, Graph, Key};
use terrane_eval::pool::{Pool, Writers};
use terrane_eval::run::Run;
use terrane_eval::walk::{self, Conditions, Settings, Walk};
use terrane_lang::Mode as Evaluation;
use terrane_plan::order::order_of;
use terrane_plan::{Action, Change, Deferred, Plan, Tally};
use terrane_state::{DeposedKey, Edit, IntentId, State, StateWriter};
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::adoption::at_apply::LateClaims;
use crate::adoption::interrupted::InterruptedCreates;
use crate::objects::{AsPlanned, PriorRounds, whole_roots};

pub struct Applied {
    pub diagnostics: Diagnostics,
    /// What really happened.
    pub tally: Tally,
    pub state: State,
    /// What is left for another round.
    pub deferred: Vec<Deferred>,
}

/// What an apply has to report so far.
#[derive(Default)]
struct Report {
    blockers: Vec<Blocker>,
    warnings: Diagnostics,
    tally: Tally,
    deferred: Vec<Deferred>,
    done: PriorRounds,
}

/// What the operations of one apply share.
struct Applier {
    plan: Arc<Plan>,
    writer: StateWriter,
    writers: Writers,
    /// Gives resources the values that their operations leave, and so waits for those.
    live: Arc<Walk>,
    /// Gives resources their planned values at once. Removals take their providers from it, and so wait for no write.
    planned: Arc<Walk>,
    results: Arc<Results>,
    claims: LateClaims,
    /// For each change that creates before it removes, the key under which its old object waits.
    deposed_keys: FxHashMap<usize, DeposedKey>,
    report: Mutex<Report>,
}

/// Returns once the edits are on disk. The writer's failure is reported once, when the apply ends.
pub async fn record(writer: &StateWriter, edits: Vec<Edit>, settles: Option<IntentId>) -> Outcome<()> {
    writer.record(edits, settles).await.map_err(|_| Blocker::silent())
}

/// Also returns what was done, for the next round.
pub async fn apply(run: &Arc<Run>, plan: Arc<Plan>, writer: &StateWriter, import_only: bool) -> (Applied, PriorRounds) {
    let import_only = import_only || plan.options.import_only;
    run.learn_dialect(&plan.prior_state);
    run.expect_objects(plan.changes.len());
    let report = match begin(&plan, writer, import_only).await {
        Err(error) => Report { blockers: vec![error.into()], ..Report::default() },
        Ok(()) if import_only => record_imports(run, &plan, writer).await,
        Ok(()) => carry_out(run, &plan, writer).await,
    };
    run.estate.forget().await;
    let Report { blockers, warnings, tally, mut deferred, done } = report;
    let mut diagnostics = walk::errors(&blockers);
    diagnostics.extend(conclusions::failed_output_preconditions(&run.config, &plan));
    let state = writer.state();
    let settled =
        InterruptedCreates::new(&run.config, &writer.interrupted()).settled(&plan, &state, blockers.is_empty());
    if !settled.is_empty() {
        diagnostics.collect(writer.dismiss(settled).await.map_err(Diagnostic::from));
    }
    diagnostics.extend(writer.failure().map(Diagnostic::from).into_iter().chain(run.interruption()).chain(warnings));
    if !blockers.is_empty() && !diagnostics.has_errors() {
        diagnostics.push(Diagnostic::error("part of the plan was not applied").help("make a new plan"));
    }
    diagnostics.sort();
    if plan.needs_another_round() {
        deferred.extend(plan.deferred.iter().cloned());
    }
    deferred.sort();
    (Applied { diagnostics, tally, state, deferred }, done)
}

async fn begin(plan: &Plan, writer: &StateWriter, import_only: bool) -> Result<(), Diagnostic> {
    crate::handover::check(plan, writer).await?;
    if plan.errored {
        return Err(
            Diagnostic::error("this plan failed, and cannot be applied").help("mend its errors, and plan again")
        );
    }
    if import_only {
        imports::refuse_writes(plan)?;
    }
    Ok(writer.begin(&imports::before_imports(plan)).await?)
}

fn planned_walk(run: &Arc<Run>, graph: &Arc<Graph>, pool: &Arc<Pool>, plan: &Arc<Plan>) -> Arc<Walk> {
    let settings =
        Settings { mode: Evaluation::Apply, timestamp: Some(plan.timestamp.clone()), conditions: Conditions::Skipped };
    Walk::new(run, graph, pool, Arc::new(AsPlanned::new(plan)), settings)
}

/// All of an import-only apply. Its pool has no writers.
async fn record_imports(run: &Arc<Run>, plan: &Arc<Plan>, writer: &StateWriter) -> Report {
    let pool = Pool::reading(run);
    let providers: FxHashSet<_> =
        plan.changes.iter().filter(|it| it.importing.is_some()).map(|it| it.provider.without_key()).collect();
    let graph = graph::compile(run, providers.into_iter().map(Key::Provider)).await;
    let walk = planned_walk(run, &graph, &pool, plan);
    let mut report = Report::default();
    report.count_imports(imports::record_found(&walk, plan, writer).await);
    if report.blockers.is_empty() && !plan.outputs.is_empty() {
        report.blockers.extend(record(writer, vec![planned_outputs(plan)], None).await.err());
    }
    report.warnings = walk.finish().await;
    pool.close().await;
    report
}

async fn carry_out(run: &Arc<Run>, plan: &Arc<Plan>, writer: &StateWriter) -> Report {
    let (pool, writers) = Pool::writing(run);
    let graph = graph::compile(run, whole_roots(run, &plan.prior_state)).await;
    let planned = planned_walk(run, &graph, &pool, plan);
    let results = Arc::new(Results::new(plan));
    let creates_first = |change: &Change| matches!(change.action, Action::CreateThenDelete | Action::CreateThenForget);
    let creating_first = plan.changes.iter().enumerate().filter(|(_, change)| creates_first(change));
    let applier = Arc::new(Applier {
        plan: plan.clone(),
        writer: writer.clone(),
        writers,
        live: planned.beside(results.clone(), Conditions::Enforced),
        claims: LateClaims::new(plan, InterruptedCreates::new(&run.config, &writer.interrupted()), &planned),
        deposed_keys: creating_first.map(|(index, _)| (index, DeposedKey::random())).collect(),
        planned,
        results,
        report: Mutex::default(),
    });
    let recorded = imports::record_found(&applier.planned, plan, writer).await;
    let are_all_there = recorded.iter().all(Result::is_ok);
    applier.report.lock().count_imports(recorded);
    // The plan counted on every one of those objects.
    if are_all_there {
        match order_of(plan, &|type_name| run.kind_of(type_name)) {
            Ok(order) => schedule::run(&applier, order).await,
            Err(error) => return Report { blockers: vec![error.into()], ..Report::default() },
        }
        let edits = applier.conclusions().await;
        let recorded = record(writer, edits, None).await;
        applier.report.lock().blockers.extend(recorded.err());
        if let Some(test) = &run.test {
            test.observe(&applier.live, &applier.planned).await;
        }
    }
    let mut report = std::mem::take(&mut *applier.report.lock());
    report.warnings.extend(applier.claims.near_misses.after_apply(&applier.live.run, plan, &writer.state()));
    report.warnings.extend(applier.live.finish().await);
    report.warnings.extend(applier.planned.finish().await);
    pool.close().await;
    report
}

impl Report {
    fn count_imports(&mut self, outcomes: Vec<Outcome<()>>) {
        self.tally.imported += outcomes.iter().flatten().count();
        self.blockers.extend(outcomes.into_iter().filter_map(Result::err));
    }
}

impl Applier {
    fn count(&self, add: impl FnOnce(&mut Tally) -> &mut usize) {
        *add(&mut self.report.lock().tally) += 1;
    }

    fn defer(&self, change: &Change, deferral: &Deferral) {
        let (address, block) = (change.address.to_string(), change.address.config());
        let is_own = matches!(deferral, Deferral::Adoption(cause) if *cause == change.address);
        self.report.lock().deferred.push(deferral.of(address, block, is_own));
    }
}
