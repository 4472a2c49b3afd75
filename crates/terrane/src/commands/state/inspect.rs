//! `state list`, `state show` and `state pull`.

use std::path::PathBuf;
use std::process::ExitCode;

use terrane_address::{AbsResourceInstance, Target};
use terrane_render::{Schemas, json};
use terrane_state::{Instance, State};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::absent;
use crate::backend::{Selected, StateFileArguments};
use crate::context::{Context, Outcome, failed};
use crate::session::Providers;
use crate::ui::SensitiveArguments;

#[derive(clap::Args)]
pub struct ListArguments {
    /// Only these resources, instances and modules
    addresses: Vec<Target>,
    /// Only objects with this id
    #[arg(long)]
    id: Option<String>,
    /// The file of a local state, in place of the backend's own
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ShowArguments {
    /// A resource instance, such as aws_instance.web[0]
    address: AbsResourceInstance,
    #[command(flatten)]
    sensitive: SensitiveArguments,
    /// Print one JSON document, sensitive values included
    #[arg(long)]
    json: bool,
    /// The file of a local state, in place of the backend's own
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

pub async fn list(context: &Context, arguments: ListArguments) -> Outcome {
    let state = existing_state(context, arguments.state).await?;
    let unmatched = arguments.addresses.iter().filter(|target| state.instances_in(target).next().is_none());
    unmatched.map(|target| absent(target, &state)).collect::<Diagnostics>().into_result(())?;
    let is_wanted = |(address, instance): &(&AbsResourceInstance, &Instance)| {
        (arguments.addresses.is_empty() || arguments.addresses.iter().any(|target| target.contains(address)))
            && (arguments.id.is_none() || instance.current.as_ref().and_then(|object| object.id()) == arguments.id)
    };
    let mut wanted = state.instances().iter().filter(is_wanted);
    context.ui.write(|out| wanted.try_for_each(|(address, _)| writeln!(out, "{address}")));
    Ok(ExitCode::SUCCESS)
}

pub async fn show(context: &Context, arguments: ShowArguments) -> Outcome {
    let (ui, address) = (&context.ui, &arguments.address);
    let found = with_schema(context, arguments.state, address).await;
    if arguments.json {
        let resource = found.and_then(|(state, schemas)| {
            let resource = json::resource(address, &state.instances()[address], &schemas);
            Ok(resource.map_err(failed("cannot show the object"))?)
        });
        return Ok(ui.result_document("resource", resource, serde_json::json!({})));
    }
    let (state, schemas) = found?;
    arguments.sensitive.apply(ui);
    ui.print(|printer| printer.object(&state, address, &schemas));
    Ok(ExitCode::SUCCESS)
}

/// A state that has an object at the address, and the schema to read it by.
async fn with_schema(
    context: &Context,
    file: Option<PathBuf>,
    address: &AbsResourceInstance,
) -> Result<(State, Schemas), Diagnostics> {
    let state = existing_state(context, file).await?;
    let instance = state.instance(address).ok_or_else(|| absent(address, &state))?;
    let schemas = Providers::new(context).for_state(&state).schemas([instance.provider.provider.clone()]).await?;
    Ok((state, schemas))
}

pub async fn pull(context: &Context) -> Outcome {
    let selected = Selected::current(context, None, &StateFileArguments::default()).await?;
    if let Some(state) = selected.read(context).await? {
        context.ui.write(|out| out.write_all(&state.encode()));
    }
    Ok(ExitCode::SUCCESS)
}

async fn existing_state(context: &Context, file: Option<PathBuf>) -> Result<State, Diagnostics> {
    let selected = Selected::current(context, None, &StateFileArguments::reading(file)).await?;
    Ok(selected.read(context).await?.ok_or_else(|| {
        Diagnostic::error(format!("no state file was found at {}", selected.storage.store().location()))
            .help("the first apply or import makes it")
    })?)
}
