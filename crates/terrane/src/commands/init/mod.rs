mod progress;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgAction;
use terrane_address::ProviderSource;
use terrane_config::{Config, LoadOptions};
use terrane_install::{Fetch, Installer, Needs, ProviderOptions};
use terrane_syntax::{Diagnostic, Diagnostics};

pub use self::progress::reporter;
use crate::backend::{self, InitArguments, LockArguments, Selected, StateFileArguments};
use crate::context::{Context, Outcome};
use crate::session::{TestDirectory, VariableArguments, Variables};
use crate::ui::{InputArguments, JsonArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// Select the newest modules and providers that fit the constraints, whatever is installed or locked
    #[arg(long)]
    upgrade: bool,

    /// With `readonly`, install only what the lock file allows, and never change it
    #[arg(long, value_name = "MODE")]
    lockfile: Option<LockFileMode>,

    /// Take providers only from this filesystem mirror; may be repeated
    #[arg(long, value_name = "FOLDER")]
    plugin_dir: Vec<String>,

    /// With `false`, fetch no module
    #[arg(long, default_value_t = true, action = ArgAction::Set, hide_possible_values = true, value_name = "BOOL")]
    get: bool,

    /// With `false`, leave the backend alone, as for `validate`
    #[arg(long, alias = "cloud", default_value_t = true, action = ArgAction::Set, hide_possible_values = true, value_name = "BOOL")]
    backend: bool,

    /// First copy this module into the folder, which must be empty
    #[arg(long, value_name = "SOURCE")]
    from_module: Option<String>,

    #[command(flatten)]
    format: JsonArguments,

    // It concerns only HCP Terraform, whose backends are refused by name.
    #[arg(long, hide = true)]
    ignore_remote_version: bool,

    #[command(flatten)]
    backend_setup: InitArguments,
    #[command(flatten)]
    lock: LockArguments,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    variables: VariableArguments,
    #[command(flatten)]
    tests: TestDirectory,
}

#[derive(Clone, clap::ValueEnum)]
enum LockFileMode {
    Readonly,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    arguments.format.apply(&context.ui)?;
    // Terragrunt runs `init` by itself, and logs whatever comes on stderr as an error.
    context.ui.warn_on_stdout();
    if arguments.upgrade && arguments.lockfile.is_some() {
        let error = Diagnostic::error("-upgrade changes the lock file, which -lockfile=readonly forbids");
        return Err(error.help("leave out one of the two").into());
    }
    let (project, cli_config, report) = (context.project(), context.cli_config()?, reporter(&context.ui));
    let installer = Installer::new(&project, cli_config, &report)?;
    if let Some(source) = &arguments.from_module {
        unless_stopped(context, installer.copy_module(source)).await??;
    }

    let variables = Variables::read(context, &arguments.variables, false)?;
    let fetch = match (arguments.get, arguments.upgrade) {
        (false, _) => Fetch::Nothing,
        (true, false) => Fetch::Missing,
        (true, true) => Fetch::All,
    };
    let config = install_modules(context, &installer, &variables, &arguments.tests, fetch).await?;
    if !config.has_files() && config.test_files().is_empty() {
        announce(
            context,
            "output_init_empty_message",
            "terrane initialized in an empty directory: it has no .tf files yet.",
        );
        return Ok(ExitCode::SUCCESS);
    }

    let needs = Needs::new(&config, set_up_backend(context, &config, &arguments).await?);
    announce(context, "initializing_provider_plugin_message", "Initializing provider plugins...");
    let options = ProviderOptions {
        upgrade: arguments.upgrade,
        lock_file_read_only: arguments.lockfile.is_some(),
        plugin_dirs: arguments.plugin_dir.iter().filter(|folder| !folder.is_empty()).map(PathBuf::from).collect(),
    };
    let warnings = unless_stopped(context, installer.providers(&needs, &options)).await??;
    context.ui.diagnostics(warnings);
    context.ui.diagnostics(Diagnostics::from_iter(project.providers(cli_config)?.override_warning()));

    context.ui.line("");
    announce(context, SUCCESS, "terrane has been successfully initialized!");
    if !context.in_automation() {
        context
            .ui
            .line("Next, run `terrane plan`. Run `terrane init` again when modules, providers or the backend change.");
    }
    Ok(ExitCode::SUCCESS)
}

const SUCCESS: &str = "output_init_success_message";

/// A step of `init`; programs that read `-json` know it by its code.
fn announce(context: &Context, code: &str, message: &str) {
    context.ui.events(|stream| stream.init_output(code, message));
    match context.ui.is_json() {
        true => {}
        false if code == SUCCESS => context.ui.success(message),
        false => context.ui.line(message),
    }
}

pub async fn install_modules(
    context: &Context,
    installer: &Installer<'_>,
    variables: &Variables,
    tests: &TestDirectory,
    fetch: Fetch,
) -> Result<Config, Diagnostics> {
    let test_directory = Some(&*tests.test_directory);
    let options = LoadOptions { variables: Some(variables), test_directory, ..LoadOptions::default() };
    let (config, diagnostics) = unless_stopped(context, installer.modules(options, fetch)).await?;
    context.ui.warn_or_fail(diagnostics)?;
    Ok(config)
}

/// Returns the providers that the state needs.
async fn set_up_backend(
    context: &Context,
    config: &Config,
    arguments: &Arguments,
) -> Result<BTreeSet<ProviderSource>, Diagnostics> {
    let root = &config.root().module;
    if !arguments.backend {
        // A local state can be read without setting anything up; if it cannot, that is not this run's concern.
        return Ok(if root.backend.is_none() {
            providers_in_state(context, config).await.unwrap_or_default()
        } else {
            BTreeSet::new()
        });
    }
    announce(context, "initializing_backend_message", "Initializing the backend...");
    let may_ask = arguments.input.is_enabled() && !context.ui.is_json();
    let selected = backend::initialise(context, root, &arguments.backend_setup, &arguments.lock, may_ask).await?;
    providers_in(context, &selected).await
}

pub async fn providers_in_state(context: &Context, config: &Config) -> Result<BTreeSet<ProviderSource>, Diagnostics> {
    let selected = Selected::current(context, Some(&config.root().module), &StateFileArguments::default()).await?;
    providers_in(context, &selected).await
}

async fn providers_in(context: &Context, selected: &Selected) -> Result<BTreeSet<ProviderSource>, Diagnostics> {
    Ok(selected.read(context).await?.map(|state| state.providers()).unwrap_or_default())
}

/// Downloads go to scratch folders, which are removed when their work is dropped.
async fn unless_stopped<T>(context: &Context, work: impl Future<Output = T>) -> Result<T, Diagnostic> {
    let interrupted = || Diagnostic::error("the installation was interrupted").help("run the command again");
    context.stop.run_until_cancelled(work).await.ok_or_else(interrupted)
}
