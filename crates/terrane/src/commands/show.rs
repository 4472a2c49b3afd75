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
use crate::ui::{DocumentArguments, SensitiveArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// A saved plan or a state file; by default, the current state
    file: Option<PathBuf>,
    #[command(flatten)]
    format: DocumentArguments,
    #[command(flatten)]
    sensitive: SensitiveArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    arguments.sensitive.apply(&context.ui);
    let (format, version) = (&arguments.format, LANGUAGE_VERSION.to_string());
    let state = match &arguments.file {
        None => Selected::current(context, None, &StateFileArguments::default()).await?.read(context).await?,
        Some(path) => match SavedPlan::read(path, &*context.encryption()?.plan()?) {
            Ok(saved) => return show_plan(context, &saved, format).await,
            Err(error) if error.is_not_a_plan() => {
                Some(read_file(context, path).map_err(|error| error.help("name a saved plan or a state file"))?)
            }
            Err(error) if error.is_undecodable() => {
                Some(read_file(context, path).map_err(|_| Diagnostic::from(error))?)
            }
            Err(error) => return Err(Diagnostic::from(error).into()),
        },
    };
    let providers = state.iter().fold(Providers::new(context), Providers::for_state);
    let schemas = providers.schemas(state.iter().flat_map(State::providers)).await?;
    format.write(&context.ui, |out| json::state(out, state.as_ref(), &schemas, &version))?;
    match &state {
        _ if format.json => {}
        Some(state) => context.ui.print(|printer| printer.state(state, &schemas)),
        None => context.ui.line("No state."),
    }
    Ok(ExitCode::SUCCESS)
}

async fn show_plan(context: &Context, saved: &SavedPlan, format: &DocumentArguments) -> Outcome {
    let providers = Providers::new(context).for_config(&saved.origin.configuration.load().0);
    let mut sources = providers_of_plan(&saved.plan);
    if format.is_wanted() {
        let config = saved.config()?;
        sources.extend(config.provider_requirements().into_keys());
        let schemas = providers.schemas(sources.clone()).await?;
        format
            .write(&context.ui, |out| json::plan(out, &saved.plan, &config, &schemas, &LANGUAGE_VERSION.to_string()))?;
    }
    if !format.json {
        let schemas = providers.schemas(sources).await?;
        context.ui.print(|printer| printer.plan(&saved.plan, &schemas));
    }
    Ok(ExitCode::SUCCESS)
}
