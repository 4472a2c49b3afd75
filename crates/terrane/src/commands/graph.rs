//! `terrane graph`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use terrane_address::{ConfigResource, ModulePath};
use terrane_syntax::Diagnostic;

use crate::backend;
use crate::context::{Context, Outcome};
use crate::session::{Loading, ParallelismArguments, SavedPlan, Session, VariableArguments, Variables, load_config};

#[derive(clap::Args)]
pub struct Arguments {
    /// Draw the configuration that this saved plan holds
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    variables: VariableArguments,
    #[arg(long = "type", hide = true)]
    kind: Option<String>,
    #[arg(long, hide = true)]
    draw_cycles: bool,
    #[arg(long, hide = true)]
    module_depth: Option<String>,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let refused = [
        ("-type", arguments.kind.is_some()),
        ("-draw-cycles", arguments.draw_cycles),
        ("-module-depth", arguments.module_depth.is_some()),
    ];
    if let Some((flag, _)) = refused.into_iter().find(|(_, given)| *given) {
        let error = Diagnostic::error(format!("{flag} is not supported"));
        return Err(error
            .detail("terrane draws only the graph of resources; `terrane validate` names any cycle.")
            .into());
    }
    let variables = Variables::read(context, &arguments.variables, false)?;
    let config = match &arguments.plan {
        Some(path) => SavedPlan::load(context, path)?.config()?,
        None => load_config(context, &variables, &Loading::default())?,
    };
    let session =
        Session::new(context, config, variables, &backend::workspace(context)?, ParallelismArguments::default())?;
    let dependencies = session.engine.dependencies().await?;
    context.ui.write(|out| draw(out, &dependencies));
    Ok(ExitCode::SUCCESS)
}

/// Addresses without keys are identifiers and dots, so they need no escapes.
fn draw(out: &mut dyn Write, dependencies: &BTreeMap<ConfigResource, Vec<ConfigResource>>) -> io::Result<()> {
    writeln!(out, "digraph G {{\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];")?;
    let mut modules: BTreeMap<&ModulePath, Vec<&ConfigResource>> = BTreeMap::new();
    for address in dependencies.keys() {
        modules.entry(&address.module).or_default().push(address);
    }
    for (module, addresses) in modules {
        let indent = if module.is_root() { "  " } else { "    " };
        if !module.is_root() {
            writeln!(
                out,
                "  subgraph \"cluster_{module}\" {{\n    label = \"{module}\"\n    fontname = \"sans-serif\""
            )?;
        }
        for address in addresses {
            writeln!(out, "{indent}\"{address}\" [label=\"{}\"];", address.resource)?;
        }
        if !module.is_root() {
            writeln!(out, "  }}")?;
        }
    }
    for (address, needed) in dependencies {
        needed.iter().try_for_each(|needed| writeln!(out, "  \"{address}\" -> \"{needed}\";"))?;
    }
    writeln!(out, "}}")
}
