use std::process::ExitCode;

use terrane_install::{Fetch, Installer};

use super::init::{install_modules, reporter};
use crate::context::{Context, Outcome};
use crate::session::{TestDirectory, VariableArguments, Variables};

#[derive(clap::Args)]
pub struct Arguments {
    /// Fetch every module again, in the newest version that fits
    #[arg(long)]
    update: bool,

    #[command(flatten)]
    variables: VariableArguments,
    #[command(flatten)]
    tests: TestDirectory,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let (project, report) = (context.project(), reporter(&context.ui));
    let installer = Installer::new(&project, context.cli_config()?, &report)?;
    let variables = Variables::read(context, &arguments.variables, false)?;
    let fetch = if arguments.update { Fetch::All } else { Fetch::Missing };
    install_modules(context, &installer, &variables, &arguments.tests, fetch).await?;
    Ok(ExitCode::SUCCESS)
}
