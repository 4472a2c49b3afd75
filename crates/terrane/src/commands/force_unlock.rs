//! `force-unlock`: releases the lock of a run that is no more.

use std::process::ExitCode;

use terrane_syntax::Diagnostic;

use crate::backend::{Selected, StateFileArguments};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The lock's ID, as the refusal showed it
    lock_id: String,
    /// Do not ask
    #[arg(long)]
    force: bool,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let selected = Selected::current(context, None, &StateFileArguments::default()).await?;
    let store = selected.storage.store();
    let question =
        format!("Unlock {}? If its holder is still running, two runs may overwrite each other.", store.location());
    if !arguments.force && !context.ui.confirm(&question).await? {
        return Err(Diagnostic::error("the lock was left in place").into());
    }
    store.force_unlock(&arguments.lock_id).await?;
    context.ui.success("The state has been successfully unlocked.");
    Ok(ExitCode::SUCCESS)
}
