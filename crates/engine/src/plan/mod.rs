//! Planning. It is handed providers that can only read.

mod aside;
mod builder;
mod data;
mod deferrals;
mod module_losses;
mod moved;
mod normal_phase;
mod outputs;
mod prior_state_phase;
mod protection;
mod relevant;
mod removals;
mod roots;
mod triggers;
mod unmatched;

use std::sync::Arc;

use aside::Aside;
use builder::PlanBuilder;
pub use moved::expanded;
use normal_phase::NormalPhase;
pub use prior_state_phase::PriorStatePhase;
use roots::scoped_roots;
use terrane_address::AbsResourceInstance;
use terrane_config::moves;
use terrane_eval::blocker::Blocker;
use terrane_eval::graph::{self, Declaration, Graph, Selection};
use terrane_eval::pool::Pool;
use terrane_eval::run::Run;
use terrane_eval::walk::{self, Access, BlockedNode, Conditions, Phase, Settings, Walk};
use terrane_lang::Mode as Evaluation;
use terrane_plan::{Action, Mode, Options, Plan};
use terrane_state::{InterruptedCreate, State};
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::adoption::at_plan::Claims;
use crate::adoption::interrupted::InterruptedCreates;
use crate::adoption::leads::Leads;
use crate::adoption::{self, Consent};
use crate::objects::{AsPlanned, PriorRounds, complete_targets, whole_roots};
use crate::validate::validate;

#[derive(Clone)]
pub struct Request<'a> {
    pub state: &'a State,
    pub interrupted: &'a [InterruptedCreate],
    pub options: Options,
    pub prior_rounds: Arc<PriorRounds>,
    pub command: Option<ImportCommand>,
}

/// `terrane import ADDRESS ID`.
#[derive(Clone)]
pub struct ImportCommand {
    pub address: AbsResourceInstance,
    pub id: String,
    pub dry_run: bool,
}

/// One plan in the making.
struct Planner {
    walk: Arc<Walk>,
    builder: Arc<PlanBuilder>,
    claims: Arc<Claims>,
    options: Options,
    selection: Selection,
    /// The nodes that gave no value.
    blocked: Vec<BlockedNode>,
    /// Failures that belong to no node.
    blockers: Vec<Blocker>,
}

pub async fn plan(run: &Arc<Run>, request: Request<'_>) -> (Plan, Diagnostics) {
    run.learn_dialect(request.state);
    run.expect_objects(request.state.instances().len());
    let pool = Pool::reading(run);
    let (mut plan, mut diagnostics) = plan_with(run, &pool, request, Leads::default()).await;
    // Others may change their states while this plan waits for approval.
    run.estate.forget().await;
    pool.close().await;
    diagnostics.extend(run.interruption());
    diagnostics.sort();
    plan.errored = diagnostics.has_errors();
    (plan, diagnostics)
}

async fn plan_with(run: &Arc<Run>, pool: &Arc<Pool>, request: Request<'_>, leads: Leads) -> (Plan, Diagnostics) {
    let Request { state, interrupted, mut options, prior_rounds, command } = request.clone();
    let timestamp = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let mut plan = Plan { options: options.clone(), timestamp, prior_state: state.clone(), ..Plan::default() };
    if options.import_only && options.mode == Mode::Destroy {
        return (
            plan,
            Diagnostic::error("-import-only cannot be combined with -destroy").help("drop one of them").into(),
        );
    }
    let is_scoped = options.import_only && options.mode == Mode::Normal;
    let refreshes = !options.skip_refresh && !is_scoped;
    let mut diagnostics = Diagnostics::new();
    let mut aside = is_scoped.then(|| Aside::new(run, pool, &plan.timestamp, command.is_some()));
    let moves = match &mut aside {
        Some(aside) => diagnostics.absorb(aside.begin(state).await),
        None => moves::apply(&run.config, run.dialect(), state.instances().keys()),
    };
    let builder = diagnostics.absorb(PlanBuilder::new(state, moves, refreshes, prior_rounds));
    let consent = Consent::new(&options, InterruptedCreates::new(&run.config, interrupted));
    let roots = match is_scoped {
        true => scoped_roots(run, &builder, &consent, command.as_ref()),
        false => [whole_roots(run, &builder.prior), consent.interrupted.providers(&run.config)].concat(),
    };
    let graph = graph::compile(run, roots).await;
    let is_validated = !builder.prior_rounds.is_empty() || run.test.as_ref().is_some_and(|test| test.is_validated());
    if !is_scoped && !is_validated {
        diagnostics.extend(validate(run, &graph, pool).await);
    }
    if diagnostics.has_errors() {
        return (plan, diagnostics);
    }

    options.targets = complete_targets(&options, &graph, &builder.prior);
    plan.options.targets = options.targets.clone();
    let builder = Arc::new(builder);
    let claims = Arc::new(Claims::new(consent, &builder.prior, &graph));
    claims.near_misses.go_by(leads);
    let start = |phase: Arc<dyn Phase>, conditions| {
        let settings = Settings { mode: Evaluation::Plan, timestamp: Some(plan.timestamp.clone()), conditions };
        let (walk, selection) =
            (Walk::new(run, &graph, pool, phase, settings), Selection::targeted(&graph, &options.targets));
        let (builder, claims, options) = (builder.clone(), claims.clone(), options.clone());
        Planner { walk, builder, claims, options, selection, blocked: Vec::new(), blockers: Vec::new() }
    };
    let mut planner;
    if options.mode == Mode::Normal && !options.import_only {
        planner = start(Arc::new(NormalPhase::new(&builder, &claims, &options)), Conditions::Enforced);
        planner.plan_changes().await;
    } else {
        let adopting = (options.import_only && command.is_none()).then(|| claims.clone());
        let phase = Arc::new(PriorStatePhase::new(&builder, adopting, &options.targets, !is_scoped));
        let conditions = if options.mode == Mode::RefreshOnly { Conditions::Advisory } else { Conditions::Skipped };
        planner = start(phase.clone(), conditions);
        match (options.mode, command) {
            (_, Some(command)) => planner.plan_command(&phase, command).await,
            (Mode::Normal, _) => planner.plan_imports(&phase).await,
            (Mode::RefreshOnly, _) => planner.plan_refresh(&phase).await,
            (Mode::Destroy, _) => planner.plan_destroy(&phase).await,
        }
    }
    if !is_scoped {
        if options.mode != Mode::Normal && (options.targets.is_empty() || builder.moves().next().is_some()) {
            moved::expand_sources(&planner.walk).await;
        }
        diagnostics.extend(moved::errors(&planner.walk));
    }
    let walk = planner.walk.clone();
    diagnostics.extend(planner.conclude(&mut plan).await);
    if let Some(leads) = claims.near_misses.more_leads(&walk, &plan).await {
        return Box::pin(plan_with(run, pool, request, leads)).await;
    }
    diagnostics.extend(claims.near_misses.after_plan(run, &mut plan));
    if let Some(aside) = aside {
        aside.conclude(&mut plan, &mut diagnostics).await;
    }
    (plan, diagnostics)
}

fn is_managed(address: &AbsResourceInstance) -> bool {
    address.resource.mode == terrane_address::ResourceMode::Managed
}

impl Planner {
    fn graph(&self) -> &Graph {
        &self.walk.graph
    }

    async fn plan_changes(&mut self) {
        self.walk.count_ahead(&self.selection).await;
        self.blocked = self.walk.demand(&self.selection).await;
        let removals = removals::plan_undeclared(&self.walk, &self.builder, &self.options).await;
        self.blockers.extend(removals);
        self.walk.warn(adoption::stray_imports(&self.walk, &self.options).await);
    }

    async fn plan_imports(&mut self, phase: &Arc<PriorStatePhase>) {
        let (graph, consent, options) = (self.walk.graph.clone(), &self.claims.consent, &self.options);
        self.selection = Selection::of(&graph, |node| match &node.declaration {
            Declaration::Resource(resource) => {
                consent.may_claim(resource) && options.targets.selects_block(&resource.address)
            }
            Declaration::Import(import) => options.targets.selects_block(&import.to.config_resource(&node.module)),
            _ => false,
        });
        self.selection.add_enclosing_calls(&graph);
        self.walk.count_ahead(&self.selection).await;
        self.blocked = self.walk.demand(&self.selection).await;
        self.blockers.extend(phase.carry_out_moves(&self.walk).await);
        self.walk.warn(adoption::stray_imports(&self.walk, &self.options).await);
    }

    async fn plan_command(&mut self, phase: &Arc<PriorStatePhase>, command: ImportCommand) {
        let ImportCommand { address, id, dry_run } = command;
        self.selection = Selection::of(self.graph(), |_| false);
        let taken = if !is_managed(&address) {
            Err(Diagnostic::error(format!("{address} is no managed resource"))
                .help("only those can be imported")
                .into())
        } else if self.builder.prior.current(&address).is_some() {
            let help = format!("to import another, first forget this one: terrane state rm '{address}'");
            Err(Diagnostic::error(format!("{address} has an object already")).help(help).into())
        } else {
            let offline = PriorStatePhase::aside(&self.builder.prior, moves::Outcome::default(), Access::Offline);
            let offline = self.walk.beside(offline, Conditions::Skipped);
            self.claims.take_by_id(&self.walk, &offline, &address, id, dry_run).await
        };
        match taken {
            Ok(taken) => taken.change.into_iter().for_each(|change| self.builder.add_change(change)),
            Err(blocker) => self.blockers.push(blocker.into_diagnostics().into()),
        }
        self.blockers.extend(phase.carry_out_moves(&self.walk).await);
    }

    async fn plan_refresh(&mut self, phase: &Arc<PriorStatePhase>) {
        let (graph, imports_too) = (self.walk.graph.clone(), self.options.import_only);
        self.selection.retain(&graph, |_, node| imports_too || !matches!(node.declaration, Declaration::Import(_)));
        self.blocked = self.walk.demand(&self.selection).await;
        let wanted = self.builder.managed().filter(|it| self.options.targets.selects(it));
        self.blockers.extend(phase.refresh_all(&self.walk, wanted.cloned().collect(), async |_, _| Ok(())).await);
        if imports_too {
            return self.walk.warn(adoption::stray_imports(&self.walk, &self.options).await);
        }
        let pending = adoption::pending_imports(&self.walk, &self.builder.prior).await;
        self.walk.warn(pending.first().map(|first| {
            Diagnostic::warning("imports are pending, and -refresh-only does not carry them out")
                .detail(format!("{} in all, beginning with {first}.", pending.len()))
                .help("add -import-only to do both")
        }));
    }

    async fn plan_destroy(&mut self, phase: &Arc<PriorStatePhase>) {
        let is_root_variable =
            |node: &graph::Node| node.module.is_root() && matches!(node.declaration, Declaration::Variable { .. });
        self.blocked = self.walk.demand(&Selection::of(self.graph(), is_root_variable)).await;
        let blockers = removals::plan_all(&self.walk, &self.builder, phase, &self.options).await;
        self.blockers.extend(blockers);
        self.blockers.extend(removals::plan_interrupted(&self.walk, &self.builder, &self.claims, &self.options).await);
    }

    async fn conclude(mut self, plan: &mut Plan) -> Diagnostics {
        self.blockers.extend(protection::refusals(&self.walk, &self.builder).await);
        let Self { walk, builder, claims, options, .. } = &self;
        let mut diagnostics = walk::errors(self.blocked.iter().map(|blocked| &blocked.blocker).chain(&self.blockers));
        builder.close(walk, plan).await;
        if options.mode == Mode::Destroy {
            plan.changes.iter_mut().filter(|it| it.action != Action::NoOp).for_each(|it| it.previous_address = None);
        }
        deferrals::list(walk, &self.blocked, &self.selection, plan);
        if !(options.import_only && options.mode == Mode::Normal) {
            outputs::plan(walk, &self.selection, plan).await;
            plan.checks = walk.checks.results(&walk.graph);
        }
        diagnostics.extend(claims.conclude(walk, plan).await);
        plan.relevant_attributes = relevant::attributes(&walk.graph, plan);
        for (name, given) in std::mem::take(&mut *walk.given.lock()) {
            let variable = &walk.run.config.root().module.variables[&name];
            if variable.ephemeral {
                plan.ephemeral_variables.extend(given.map(|_| name.to_string()));
            } else {
                plan.variables
                    .extend(given.or_else(|| variable.default.clone()).map(|value| (name.to_string(), value)));
            }
        }
        if let Some(test) = &walk.run.test {
            let as_planned = Arc::new(AsPlanned::new(&Arc::new(plan.clone())));
            test.observe(walk, &walk.beside(as_planned, Conditions::Skipped)).await;
        }
        diagnostics.extend(walk.finish().await);
        if !diagnostics.has_errors() && !walk.run.stop.is_cancelled() {
            diagnostics.extend(unmatched::options(walk, plan, builder));
            diagnostics.extend(deferrals::standstill(walk, plan));
            diagnostics.extend(terrane_plan::order::check(plan, &|type_name| walk.run.kind_of(type_name)).err());
        }
        diagnostics
    }
}
