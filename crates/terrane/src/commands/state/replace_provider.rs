//! `state replace-provider`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use terrane_address::ProviderSource;
use terrane_state::StateWriter;

use super::EditArguments;
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The provider that the resources have now, such as hashicorp/aws
    old: ProviderSource,
    /// The provider that they are to have
    new: ProviderSource,
    /// Do not ask
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    edit: EditArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let Arguments { old, new, .. } = &arguments;
    let replace = async |writer: &StateWriter| {
        let mut state = writer.state();
        let instances = state.instances().iter().filter(|(_, instance)| instance.provider.provider == *old);
        let resources: BTreeSet<_> = instances.map(|(address, _)| address.abs_resource()).collect();
        if resources.is_empty() {
            context.ui.line("No matching resources found.");
            return Ok(ExitCode::SUCCESS);
        }
        context.ui.line(format!("These resources go from {old} to {new}:\n"));
        context.ui.write(|out| resources.iter().try_for_each(|resource| writeln!(out, "  {resource}")));
        if !arguments.auto_approve && !context.ui.confirm("Do you want to make these changes?").await? {
            context.ui.line("Nothing was changed.");
            return Ok(ExitCode::SUCCESS);
        }
        state.replace_provider(old, new);
        writer.replace(state).await?;
        context.ui.line(format!("\nSuccessfully replaced provider for {} resources.", resources.len()));
        Ok(ExitCode::SUCCESS)
    };
    let storage = arguments.edit.storage(context).await?;
    arguments.edit.lock.holding(context, &storage, "state-replace-provider", replace).await
}
