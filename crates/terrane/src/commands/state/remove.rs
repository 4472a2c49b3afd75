//! `state rm`.

use std::process::ExitCode;

use terrane_address::Target;
use terrane_state::StateWriter;
use terrane_syntax::{Diagnostics, Severity};

use super::{EditArguments, absent};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The resources, instances and modules to forget
    #[arg(required = true)]
    addresses: Vec<Target>,
    /// Only say what would be forgotten
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    edit: EditArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let remove = async |writer: &StateWriter| {
        let before = writer.state();
        let (mut state, mut removed, mut unmatched) = (before.clone(), Vec::new(), Diagnostics::new());
        for target in &arguments.addresses {
            let mut named = before.instances_in(target).map(|(address, _)| address).peekable();
            if named.peek().is_none() {
                unmatched.push(absent(target, &before));
            }
            removed.extend(named.filter(|address| state.remove_instance(address).is_some()));
        }
        if removed.is_empty() && !arguments.dry_run {
            return Err(unmatched);
        }
        context.ui.diagnostics(unmatched.map(|mut error| {
            error.severity = Severity::Warning;
            error
        }));
        if !arguments.dry_run {
            writer.replace(state).await?;
        }
        let verb = if arguments.dry_run { "Would remove" } else { "Removed" };
        context.ui.write(|out| removed.iter().try_for_each(|address| writeln!(out, "{verb} {address}")));
        if !arguments.dry_run {
            context.ui.line(format!("Successfully removed {} resource instance(s).", removed.len()));
        }
        Ok(ExitCode::SUCCESS)
    };
    arguments.edit.lock.holding(context, &arguments.edit.storage(context).await?, "state-rm", remove).await
}
