//! `terrane modules`.

use std::process::ExitCode;

use serde_json::json;
use terrane_config::{Config, ModuleNode};
use terrane_install::shown_source;

use super::tree::{self, Branch};
use crate::context::{Context, Outcome};
use crate::session::{Loading, VariableArguments, Variables, load_config};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    variables: VariableArguments,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let variables = Variables::read(context, &arguments.variables, false)?;
    let config = load_config(context, &variables, &Loading::default())?;
    let entry = |node: &ModuleNode| {
        Some(
            json!({ "key": node.path.names().last()?, "source": shown_source(&node.source), "version": version(node) }),
        )
    };
    let entries: Vec<_> = config.modules().filter_map(entry).collect();
    context.ui.line(if arguments.json {
        json!({ "format_version": "1.0", "modules": Some(entries).filter(|all| !all.is_empty()) }).to_string()
    } else if entries.is_empty() {
        "No modules found in configuration.".to_owned()
    } else {
        format!("\nModules declared by configuration:\n{}", tree::draw(&branches_of(&config, config.root())))
    });
    Ok(ExitCode::SUCCESS)
}

fn branches_of(config: &Config, node: &ModuleNode) -> Vec<Branch> {
    let called =
        node.module.calls.keys().filter_map(|name| Some((name, config.module(&node.path.child(name.clone()))?)));
    called.map(|(name, child)| Branch(label(name, child), branches_of(config, child))).collect()
}

fn version(node: &ModuleNode) -> String {
    node.version.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn label(name: &str, node: &ModuleNode) -> String {
    let (version, constraints) =
        (version(node), node.version_requirement.as_ref().map(|it| it.constraints.to_string()));
    let constraints = constraints.filter(|it| *it != version).map(|it| format!(" ({it})")).unwrap_or_default();
    format!("\"{name}\"[{}] {version}{constraints}", shown_source(&node.source))
}
