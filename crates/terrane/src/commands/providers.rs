use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use terrane_address::{ModulePath, ProviderSource};
use terrane_config::{Config, ModuleNode};
use terrane_install::{Installer, Location, LockOptions, Needs, Platform};

use super::init::{providers_in_state, reporter};
use crate::context::{Context, Outcome};
use crate::session::{self, Loading, Providers, VariableArguments, Variables};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    variables: VariableArguments,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the schemas of the providers in the configuration and the state
    Schema(SchemaArguments),
    /// Record the providers' checksums in the lock file, for this platform or for others
    Lock(LockArguments),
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
    variables: VariableArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let load =
        |variables| session::load_config(context, &*Variables::read(context, variables, false)?, &Loading::default());
    match &arguments.command {
        None => {
            let config = load(&arguments.variables)?;
            context.ui.line(listing(&config, &providers_in_state(context, &config).await?));
        }
        Some(Command::Schema(schema)) => {
            let config = load(&schema.variables)?;
            let mut providers = providers_in_state(context, &config).await?;
            providers.extend(config.provider_requirements().into_keys());
            let schemas = Providers::new(context).schemas(providers).await?;
            context.ui.write(|out| terrane_render::json::schemas(out, &schemas));
        }
        Some(Command::Lock(lock)) => {
            let needs = Needs::new(&*load(&lock.variables)?, BTreeSet::new());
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
    }
    Ok(ExitCode::SUCCESS)
}

fn listing(config: &Config, in_state: &BTreeSet<ProviderSource>) -> String {
    let mut children = BTreeMap::<_, Vec<_>>::new();
    for module in config.modules() {
        if let Some((parent, _)) = module.path.parent() {
            children.entry(parent).or_default().push(module);
        }
    }
    let mut text = String::from("\nProviders required by configuration:\n.\n");
    write_branches(&mut text, config.root(), &children, "");
    if !in_state.is_empty() {
        text += "\nProviders required by state:\n";
        text.extend(in_state.iter().map(|provider| format!("\n    provider[{provider}]\n")));
    }
    text
}

fn write_branches(
    text: &mut String,
    node: &ModuleNode,
    children: &BTreeMap<ModulePath, Vec<&ModuleNode>>,
    indent: &str,
) {
    let providers = node.module.provider_requirements().into_iter();
    let providers =
        providers.map(|(provider, requirement)| (format!("provider[{provider}] {}", requirement.constraints), None));
    let modules = children.get(&node.path).into_iter().flatten();
    let modules = modules.filter_map(|child| Some((format!("module.{}", child.path.names().last()?), Some(child))));
    let mut branches = providers.chain(modules).peekable();
    while let Some((label, child)) = branches.next() {
        let (twig, below) = if branches.peek().is_some() { ("├── ", "│   ") } else { ("└── ", "    ") };
        *text += &format!("{indent}{twig}{}\n", label.trim_end());
        if let Some(child) = child {
            write_branches(text, child, children, &format!("{indent}{below}"));
        }
    }
}
