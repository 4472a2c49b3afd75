use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgAction;
use terrane_address::ProviderSource;
use terrane_config::{Config, ModuleNode};
use terrane_install::{Installer, Location, LockOptions, MirrorOptions, Needs, Platform};

use super::init::{providers_in_state, reporter};
use super::tree::{self, Branch};
use crate::context::{Context, Outcome};
use crate::session::{self, Loading, Providers, TestDirectory, VariableArguments, Variables};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    tests: TestDirectory,

    #[command(flatten)]
    variables: VariableArguments,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the schemas of the providers in the configuration and the state
    Schema(SchemaArguments),
    /// Record the providers' checksums in the lock file, for this platform or for others
    Lock(LockArguments),
    /// Save the providers' packages in a folder, for use as a filesystem or network mirror
    Mirror(MirrorArguments),
}

#[derive(clap::Args)]
struct SchemaArguments {
    /// Print JSON, which is the only form
    #[arg(long, required = true)]
    json: bool,

    #[command(flatten)]
    variables: VariableArguments,
}

#[derive(clap::Args)]
struct LockArguments {
    /// The providers to lock, such as hashicorp/aws; all by default
    #[arg(value_name = "PROVIDER")]
    providers: Vec<ProviderSource>,

    /// A platform to record checksums for, such as darwin_arm64; may be repeated
    #[arg(long, value_name = "OS_ARCH", default_values_t = [Platform::current()])]
    platform: Vec<Platform>,

    /// Take the packages from this filesystem mirror, and not from their registries
    #[arg(long, value_name = "FOLDER", conflicts_with = "net_mirror")]
    fs_mirror: Option<PathBuf>,

    /// Take the packages from this network mirror, and not from their registries
    #[arg(long, value_name = "URL", value_parser = Location::network_mirror)]
    net_mirror: Option<Location>,

    #[command(flatten)]
    tests: TestDirectory,

    #[command(flatten)]
    variables: VariableArguments,
}

#[derive(clap::Args)]
struct MirrorArguments {
    folder: PathBuf,

    /// A platform to save packages for, such as darwin_arm64; may be repeated
    #[arg(long, value_name = "OS_ARCH", default_values_t = [Platform::current()])]
    platform: Vec<Platform>,

    /// With `false`, take the newest versions that fit, whatever the lock file selects
    #[arg(long, default_value_t = true, action = ArgAction::Set, hide_possible_values = true, value_name = "BOOL")]
    lock_file: bool,

    #[command(flatten)]
    variables: VariableArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let load =
        |variables, loading| session::load_config(context, &*Variables::read(context, variables, false)?, &loading);
    match &arguments.command {
        None => {
            let config = load(&arguments.variables, Loading::with_tests(&arguments.tests))?;
            context.ui.line(listing(&config, &providers_in_state(context, &config).await?));
        }
        Some(Command::Schema(schema)) => {
            let config = load(&schema.variables, Loading::default())?;
            let mut providers = providers_in_state(context, &config).await?;
            providers.extend(config.provider_requirements().into_keys());
            let schemas = Providers::new(context).schemas(providers).await?;
            context.ui.write(|out| terrane_render::json::schemas(out, &schemas));
        }
        Some(Command::Lock(lock)) => {
            let needs = Needs::new(&*load(&lock.variables, Loading::with_tests(&lock.tests))?, BTreeSet::new());
            let mirror = lock.fs_mirror.clone().map(Location::FilesystemMirror).or(lock.net_mirror.clone());
            let options = LockOptions {
                location: mirror.unwrap_or(Location::Direct),
                platforms: lock.platform.clone(),
                providers: lock.providers.clone(),
            };
            let (project, report) = (context.project(), reporter(&context.ui));
            let warnings = Installer::new(&project, context.cli_config()?, &report)?.lock(&needs, &options).await?;
            context.ui.diagnostics(warnings);
            context.ui.success("Success! The lock file has the checksums for each platform.");
        }
        Some(Command::Mirror(mirror)) => {
            let needs = Needs::new(&*load(&mirror.variables, Loading::default())?, BTreeSet::new());
            let (folder, platforms) = (mirror.folder.clone(), mirror.platform.clone());
            let options = MirrorOptions { folder, platforms, follows_lock_file: mirror.lock_file };
            let (project, report) = (context.project(), reporter(&context.ui));
            let warnings = Installer::new(&project, context.cli_config()?, &report)?.mirror(&needs, &options).await?;
            context.ui.diagnostics(warnings);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn listing(config: &Config, in_state: &BTreeSet<ProviderSource>) -> String {
    let mut branches = branches_of(config, config.root());
    branches.extend(config.test_files().iter().map(|file| {
        let runs = file.runs.iter().filter_map(|run| Some((&run.name, run.config()?)));
        Branch(
            file.key(),
            runs.map(|(name, own)| Branch(format!("run.{name}"), branches_of(own, own.root()))).collect(),
        )
    }));
    let mut text = format!("\nProviders required by configuration:\n{}", tree::draw(&branches));
    if !in_state.is_empty() {
        text += "\nProviders required by state:\n";
        text.extend(in_state.iter().map(|provider| format!("\n    provider[{provider}]\n")));
    }
    text
}

fn branches_of(config: &Config, node: &ModuleNode) -> Vec<Branch> {
    let providers = node.module.provider_requirements().into_iter();
    let providers =
        providers.map(|(provider, it)| Branch(format!("provider[{provider}] {}", it.constraints), Vec::new()));
    let modules = node.module.calls.keys().filter_map(|name| {
        Some(Branch(format!("module.{name}"), branches_of(config, config.module(&node.path.child(name.clone()))?)))
    });
    providers.chain(modules).collect()
}
