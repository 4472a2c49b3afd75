//! `terrane show`.

use std::path::PathBuf;
use std::process::ExitCode;

use terrane_config::LANGUAGE_VERSION;
use terrane_render::{json, providers_of_plan};
use terrane_state::State;
use terrane_syntax::Diagnostic;

use super::state::read_file;
use crate::backend::{Selected, StateFileArguments};
use crate::context::{Context, Outcome};
use crate::session::{Providers, SavedPlan};

#[derive(clap::Args)]
pub struct Arguments {
    /// A saved plan or a state file; by default, the current state
    file: Option<PathBuf>,
    /// Print JSON, sensitive values included
    #[arg(long)]
    json: bool,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let state = match &arguments.file {
        None => Selected::current(context, None, &StateFileArguments::default()).await?.read(context).await?,
        Some(path) => match SavedPlan::load(path) {
            Ok(saved) => return show_plan(context, &saved, arguments.json).await,
            Err(error) if error.is_not_a_plan() => {
                Some(read_file(path).map_err(|error| error.help("name a saved plan or a state file"))?)
            }
            Err(error) => return Err(Diagnostic::from(error).into()),
        },
    };
    let schemas = Providers::new(context).schemas(state.iter().flat_map(State::providers)).await?;
    match &state {
        _ if arguments.json => {
            context.ui.write(|out| json::state(out, state.as_ref(), &schemas, &LANGUAGE_VERSION.to_string()))
        }
        Some(state) => context.ui.print(|printer| printer.state(state, &schemas)),
        None => context.ui.line("No state."),
    }
    Ok(ExitCode::SUCCESS)
}

async fn show_plan(context: &Context, saved: &SavedPlan, as_json: bool) -> Outcome {
    let (providers, mut sources) = (Providers::new(context), providers_of_plan(&saved.plan));
    if as_json {
        let config = saved.config()?;
        sources.extend(config.provider_requirements().into_keys());
        let schemas = providers.schemas(sources).await?;
        context.ui.write(|out| json::plan(out, &saved.plan, &config, &schemas, &LANGUAGE_VERSION.to_string()));
    } else {
        let schemas = providers.schemas(sources).await?;
        context.ui.print(|printer| printer.plan(&saved.plan, &schemas));
    }
    Ok(ExitCode::SUCCESS)
}
