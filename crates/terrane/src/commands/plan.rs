//! `terrane plan`.

use std::path::PathBuf;
use std::process::ExitCode;

use terrane_plan::Plan;

use super::discover::generate_missing;
use crate::context::{Context, Outcome};
use crate::session::{PlanningArguments, RunArguments};
use crate::ui::ViewArguments;

/// The status under `-detailed-exitcode` of a plan that would change something.
const HAS_CHANGES: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// Save the plan, for `terrane apply FILE`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit with 0 if there is nothing to do, 2 if there is, and 1 after an error
    #[arg(long)]
    detailed_exitcode: bool,
    /// Write resource blocks for the import blocks that lack one to this new file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["destroy", "refresh_only"])]
    generate_config_out: Option<PathBuf>,
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    run: RunArguments,
    #[command(flatten)]
    planning: PlanningArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    arguments.view.apply(&context.ui)?;
    let (options, loading) = (arguments.planning.options()?, arguments.planning.loading());
    context.ui.be_brief(options.import_only && !arguments.planning.verbose);
    let variables = arguments.run.variables(context)?;
    let (mut session, backend) = arguments.run.open(context, &variables, &loading).await?;
    session.require_files(options.mode)?;

    let (plan, mut diagnostics) = arguments
        .run
        .lock
        .holding(context, &backend.storage, "plan", async |writer| {
            if let Some(path) = &arguments.generate_config_out {
                generate_missing(context, &session, &writer.state(), path).await?;
                (session, _) = arguments.run.open(context, &variables, &loading).await?;
            }
            Ok(session.plan(writer, &options).await)
        })
        .await?;

    // A failed plan is saved too, so that an older file of that name cannot be applied in its place.
    if let Some(path) = &arguments.out {
        diagnostics.collect(session.save(&plan, &backend, &arguments.run.estate, path));
    }
    session.show(&plan, diagnostics).await?;
    advise(context, &plan, &arguments);
    Ok(if arguments.detailed_exitcode && plan.has_changes() { HAS_CHANGES.into() } else { ExitCode::SUCCESS })
}

fn advise(context: &Context, plan: &Plan, arguments: &Arguments) {
    if context.in_automation() || context.ui.is_json() || !plan.has_changes() {
        return;
    }
    context.ui.line(match arguments.out.as_ref().map(|path| path.to_string_lossy()) {
        Some(path) => {
            let quoted = shlex::try_quote(&path).unwrap_or_default();
            format!("\nSaved the plan to: {path}\n\nTo carry out exactly this plan, run:\n    terrane apply {quoted}")
        }
        None => "\nThis plan was not saved (-out=FILE), so `terrane apply` will make a new one.".to_owned(),
    });
}
