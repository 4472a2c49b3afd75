//! `terrane refresh`: `apply -refresh-only -auto-approve`, without showing the plan.

use std::process::ExitCode;
use std::sync::Arc;

use terrane_plan::{Mode, Options};

use super::apply::report_outputs;
use crate::context::{Context, Outcome};
use crate::session::{Loading, RunArguments, TargetArguments};
use crate::ui::ViewArguments;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    run: RunArguments,
    #[command(flatten)]
    targeting: TargetArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    arguments.view.apply(&context.ui)?;
    let options = Options { mode: Mode::RefreshOnly, targets: arguments.targeting.targets()?, ..Options::default() };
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
