//! `terrane apply` and `terrane destroy`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use terrane_engine::{Applied, Frontend};
use terrane_plan::{Mode, Options, Plan};
use terrane_state::{State, StateWriter};
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::backend::{self, Selected};
use crate::context::{Context, Outcome};
use crate::encryption;
use crate::estate::EstateArguments;
use crate::session::{PlanningArguments, RunArguments, SavedPlan, Session};
use crate::ui::ViewArguments;

/// The status after a saved plan that leaves work for another round.
const INCOMPLETE: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// A plan saved by `terrane plan -out`, which needs no approval
    plan: Option<PathBuf>,
    /// Do not ask for approval
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    run: RunArguments,
    #[command(flatten)]
    planning: PlanningArguments,
}

impl Arguments {
    /// The arguments of `destroy`, as those of `apply`.
    pub fn destroying(mut self) -> Result<Self, Diagnostic> {
        if self.plan.is_some() {
            let error = Diagnostic::error("`terrane destroy` takes no saved plan");
            return Err(error.help("make one with `terrane plan -destroy -out=FILE`, and run `terrane apply FILE`"));
        }
        self.planning.destroy = true;
        Ok(self)
    }
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    arguments.view.apply(&context.ui)?;
    if let Some(path) = &arguments.plan {
        return apply_saved(context, path, &arguments).await;
    }
    if context.ui.is_json() && !arguments.auto_approve {
        return Err(Diagnostic::error("-json cannot ask for approval")
            .help("pass -auto-approve, or a saved plan")
            .into());
    }
    let options = arguments.planning.options()?;
    context.ui.be_brief(options.import_only && !arguments.planning.verbose);
    let variables = arguments.run.variables(context)?;
    let (session, backend) = arguments.run.open(context, &variables, &arguments.planning.loading()).await?;
    session.require_files(options.mode)?;

    let rounds =
        Rounds { context, session, options, workspace: backend.workspace(), auto_approve: arguments.auto_approve };
    let apply =
        async |writer: &StateWriter| rounds.session.engine.apply_in_rounds(writer, &rounds.options, &rounds).await;
    let (last_plan, applied) = arguments.run.lock.holding(context, &backend.storage, "apply", apply).await?;
    report(context, &last_plan, &applied);
    Ok(ExitCode::SUCCESS)
}

struct Rounds<'a> {
    context: &'a Context,
    session: Session,
    options: Options,
    workspace: &'a str,
    auto_approve: bool,
}

impl Frontend for Rounds<'_> {
    async fn approve(
        &self,
        round: usize,
        planning: impl Future<Output = (Plan, Diagnostics)>,
    ) -> Result<Plan, Diagnostics> {
        if round > 1 {
            self.context.ui.line(format!("\nRound {round}: planning what was deferred."));
        }
        let (plan, diagnostics) = self.session.watch_planning(planning).await;
        self.session.show(&plan, diagnostics).await?;
        if plan.has_changes() {
            self.ask(round).await?;
        }
        Ok(plan)
    }

    async fn report(&self, plan: &Plan, applying: impl Future<Output = Applied>) -> Result<Applied, Diagnostics> {
        self.session.watch_applying(plan, applying).await
    }
}

impl Rounds<'_> {
    async fn ask(&self, round: usize) -> Result<(), Diagnostic> {
        if self.auto_approve {
            self.context.ui.line("");
            return Ok(());
        }
        let action = match self.options.mode {
            Mode::Destroy => "really want to destroy these objects",
            _ if self.options.import_only => "want to record these objects in the state",
            Mode::RefreshOnly => "want to record these changes in the state",
            Mode::Normal => "want to perform these actions",
        };
        let place = if self.workspace == "default" {
            String::new()
        } else {
            format!(" in the workspace \"{}\"", self.workspace)
        };
        let outcome = if round == 1 { "Nothing was changed." } else { "What earlier rounds did is saved." };
        match self.context.ui.confirm(&format!("Do you {action}{place}?")).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(Diagnostic::error("apply cancelled").detail(outcome)),
            Err(unanswered) => {
                Err(unanswered.detail(outcome).help("to apply unattended, pass -auto-approve or a saved plan"))
            }
        }
    }
}

async fn apply_saved(context: &Context, path: &Path, arguments: &Arguments) -> Outcome {
    let Arguments { run, planning, .. } = arguments;
    let saved = SavedPlan::load(context, path)?;
    planning.check_against(&saved.plan.options)?;
    saved.check_workspace(&backend::workspace(context)?)?;

    let (config, variables) = (saved.config()?, run.variables(context)?);
    variables.conceal_secrets(&config);
    context.ui.warn_or_fail(variables.check(&config))?;
    variables.follow(&saved.plan, &config)?;
    // The state is for the next run to read, which goes by the folder's keys: they may have changed since the plan.
    let current = encryption::declared_in_working_folder(context, variables.clone())?;
    let session = saved.session(context, config, variables, run.parallelism)?;
    saved.check_usable(&session.providers)?;

    let codec = current.as_ref().unwrap_or(&session.encryption).state()?;
    let backend = Selected::from_saved(context, &saved.origin, &run.state_files, codec).await?;
    let estate = run.estate.estate.clone().or(saved.origin.estate.clone());
    session.join_estate(&EstateArguments { estate }, &backend)?;
    let import_only = planning.import_only || saved.plan.options.import_only;
    context.ui.be_brief(saved.plan.options.import_only && !planning.verbose);
    let applied = run
        .lock
        .holding(context, &backend.storage, "apply", async |writer| {
            saved.check_fresh(&writer.state())?;
            context.ui.events(|stream| stream.planned_changes(&saved.plan));
            session.apply(Arc::clone(&saved.plan), writer, import_only).await
        })
        .await?;

    if saved.plan.options.import_only {
        context.ui.print(|printer| printer.claims(&saved.plan));
    }
    report(context, &saved.plan, &applied);
    if applied.deferred.is_empty() || import_only {
        return Ok(ExitCode::SUCCESS);
    }
    context.ui.print(|printer| printer.deferred(&applied.deferred));
    context.ui.events(|stream| stream.deferred(&applied.deferred));
    context.ui.line("\nA saved plan covers one round. Plan and apply again for what remains.");
    Ok(INCOMPLETE.into())
}

fn report(context: &Context, plan: &Plan, applied: &Applied) {
    context.ui.print(|printer| printer.applied(applied.tally, plan.options.mode));
    context.ui.events(|stream| stream.applied(applied.tally, plan.options.mode));
    if plan.options.mode != Mode::Destroy {
        report_outputs(context, &applied.state);
    }
}

pub(super) fn report_outputs(context: &Context, state: &State) {
    context.ui.events(|stream| stream.outputs(state));
    if !context.ui.is_json() && !state.outputs.is_empty() {
        context.ui.line("\nOutputs:\n");
        context.ui.print(|printer| printer.outputs(state));
    }
}
