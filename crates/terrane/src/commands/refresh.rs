//! `terrane refresh`: `apply -refresh-only -auto-approve`, without showing the plan.

use std::process::ExitCode;
use std::sync::Arc;

use terrane_address::Target;
use terrane_plan::{Mode, Options};

use super::apply::report_outputs;
use crate::context::{Context, Outcome};
use crate::session::{Loading, RunArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep to this module, resource or instance, and what it needs; may be repeated
    #[arg(long, value_name = "ADDRESS")]
    target: Vec<Target>,
    /// Print a stream of JSON events, and ask for nothing
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    run: RunArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    if arguments.json {
        context.ui.start_json();
    }
    let options = Options { mode: Mode::RefreshOnly, targets: arguments.target.into(), ..Options::default() };
    let (session, backend) =
        arguments.run.open(context, &arguments.run.variables(context)?, &Loading::default()).await?;
    let applied = arguments
        .run
        .lock
        .holding(context, &backend.storage, "refresh", async |writer| {
            let (plan, diagnostics) = session.plan(writer, &options).await;
            context.ui.warn_or_fail(diagnostics)?;
            session.apply(Arc::new(plan), writer, false).await
        })
        .await?;
    report_outputs(context, &applied.state);
    Ok(ExitCode::SUCCESS)
}
