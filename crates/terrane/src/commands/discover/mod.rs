//! `terrane discover`, and what it shares with `query` and `plan -generate-config-out`.

mod coverage;
mod generating;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;
use terrane_backend::parse_duration;
use terrane_discover::coverage::Gap;
use terrane_discover::inventory::{self, Condition, Inventory, Options, Types};
use terrane_discover::{Found, Site};
use terrane_render::counted;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::{Value, json::Plain};

use crate::backend::{self, Selected, StateFileArguments};
use crate::context::{Context, Outcome};
use crate::estate::{EstateArguments, EstateFile};
use crate::session::{Loading, ParallelismArguments, Session, VariableArguments, Variables};
use crate::ui::{InputArguments, Ui};

use coverage::Report;
pub use generating::{Destination, generate_for_found, generate_missing};

/// The status under `-detailed-exitcode` if anything is unmanaged.
const HAS_UNMANAGED: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// List only this type. May be repeated, and may hold * and ?
    #[arg(long = "type", value_name = "TYPE")]
    types: Vec<String>,
    /// Keep to the objects for which this holds, such as 'self.tags.Team == "shop"'
    #[arg(long = "where", value_name = "EXPRESSION")]
    condition: Option<String>,
    /// Exit with 2 if anything is unmanaged, and else with 1 if a listing failed
    #[arg(long)]
    detailed_exitcode: bool,
    /// Write the coverage to this .json or .html file; may be repeated
    #[arg(long, value_name = "FILE", value_parser = Report::parse)]
    report: Vec<Report>,
    /// Also list what the cloud made itself, such as default security groups
    #[arg(long)]
    include_built_in: bool,
    /// Give up a type whose provider sends nothing for this long
    #[arg(long, default_value = "30s", value_parser = parse_duration, value_name = "DURATION")]
    list_timeout: Duration,
    #[command(flatten)]
    common: CommonArguments,
}

#[derive(clap::Args)]
pub struct CommonArguments {
    /// Write resources and import blocks for the objects to this new file, or to a FOLDER/ with a file for each service
    #[arg(long, value_name = "FILE")]
    generate_config_out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    variables: VariableArguments,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    parallelism: ParallelismArguments,
    #[command(flatten)]
    estate: EstateArguments,
}

impl CommonArguments {
    pub fn destination(&self) -> Result<Option<Destination>, Diagnostics> {
        self.generate_config_out.as_deref().map(Destination::new).transpose()
    }

    /// Reads the configuration and, without a lock, the state.
    pub async fn open(&self, context: &Context, loading: &Loading) -> Result<(Session, State), Diagnostics> {
        let variables = Variables::read(context, &self.variables, self.input.is_enabled() && !self.json)?;
        let session = Session::open(context, variables, loading, &backend::workspace(context)?, self.parallelism)?;
        let root = &session.config.root().module;
        let backend = Selected::current(context, Some(root), &StateFileArguments::default()).await?;
        session.join_estate(&self.estate, &backend)?;
        let state = backend.read(context).await?.unwrap_or_default();
        Ok((session, state))
    }
}

/// Does some work with the session's providers, and closes them whatever comes of it.
pub async fn visiting<T>(
    ui: &Ui,
    session: &Session,
    state: &State,
    work: impl AsyncFnOnce(&Site<'_>) -> Result<T, Diagnostics>,
) -> Result<T, Diagnostics> {
    let inspector = session.engine.inspect(state).await;
    let site = Site {
        config: &session.config,
        state,
        engine: &session.engine,
        inspector: &inspector,
        rules: &session.naming_rules,
        estate: &session.estate,
    };
    let mut diagnostics = Diagnostics::new();
    let outcome = diagnostics.collect(work(&site).await);
    diagnostics.extend(inspector.close().await);
    match outcome {
        Some(outcome) => ui.warn_or_fail(diagnostics).map(|()| outcome),
        None => Err(diagnostics),
    }
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let Arguments { types, condition, detailed_exitcode, report, include_built_in, list_timeout, common } = arguments;
    let only_types = types.iter().map(|name| format!("only {name}"));
    let narrowing: Vec<_> = only_types.chain(condition.iter().map(|text| format!("only where {text}"))).collect();
    let condition = condition.as_deref().map(Condition::parse).transpose()?;
    report.iter().try_for_each(|report| generating::require_folder_of(report.path()))?;
    let estate = common.estate.path(context)?.map(|path| EstateFile::read(&path)).transpose()?;
    let ignores = estate.unwrap_or_default().ignores;
    let (ui, types, destination) = (&context.ui, Types::new(&types)?, common.destination()?);
    let (session, state) = common.open(context, &Loading::default()).await?;
    let discover = async |site: &Site<'_>| {
        let bar = ui.progress_bar().with_style(indicatif::ProgressStyle::default_spinner());
        bar.enable_steady_tick(Duration::from_millis(100));
        let last = parking_lot::Mutex::new(String::new());
        let progress = &|type_name: &str| {
            let message = format!("Listing {type_name}...");
            bar.set_message(message.clone());
            if bar.is_hidden() && std::mem::replace(&mut *last.lock(), message.clone()) != message {
                ui.note(message);
            }
        };
        let options =
            Options { types, condition, ignores, built_in: include_built_in, patience: list_timeout, progress };
        let Inventory { found, built_in, mut coverage, warnings } = inventory::take(site, &options).await?;
        coverage.scope.extend(narrowing);
        bar.finish_and_clear();
        ui.diagnostics(warnings);
        if common.json {
            ui.document(&found.iter().map(to_json).collect::<Vec<_>>());
        } else {
            print_table(ui, &found, built_in);
        }
        report.iter().try_for_each(|report| report.write(&coverage))?;
        if let Some(destination) = &destination {
            let summary = destination.write(&generate_for_found(ui, site, &found).await?, site.rules)?;
            if common.json { ui.note(summary) } else { ui.line(summary) }
        }
        if !common.json {
            coverage::print(ui, &coverage);
        }
        match (detailed_exitcode, found.is_empty()) {
            (true, false) => Ok(HAS_UNMANAGED.into()),
            (true, true) if coverage.gaps.values().any(|gap| matches!(gap, Gap::Failed(_))) => {
                let error = Diagnostic::error("a listing failed, so something may be unmanaged");
                Err(error.help("allow the provider to list those types, or leave them out with -type").into())
            }
            _ => Ok(ExitCode::SUCCESS),
        }
    };
    visiting(ui, &session, &state, discover).await
}

fn to_json(found: &Found) -> serde_json::Value {
    let mut fields = json!({
        "type": found.type_name,
        "identity": Plain(&found.listed.identity),
        "display_name": found.listed.display_name,
        "provider": found.connection.local.to_string(),
    });
    if let Some(id) = &found.import_id {
        fields["id"] = json!(id);
    }
    fields
}

fn print_table(ui: &Ui, found: &[Found], built_in: usize) {
    // Two providers may each find an object of one id.
    let has_several = found.iter().any(|one| one.connection.address != found[0].connection.address);
    let row = |found: &Found| {
        let through = if has_several { format!(" ({})", found.connection.local) } else { String::new() };
        [found.type_name.clone(), found.listed.display_name.clone(), found.id() + &through]
    };
    ui.table(["TYPE", "NAME", "ID"], found.iter().map(row));
    ui.line(format!("Found {} that no address owns.", counted(found.len(), "object")));
    if built_in > 0 {
        ui.line(format!("Left out: {built_in} that the cloud made itself. -include-built-in shows them."));
    }
}

pub fn identity_text(identity: &Value) -> String {
    terrane_naming::describe(&terrane_provider::ImportTarget::Identity(identity.clone()))
}
