//! `terrane validate`.

use std::collections::HashSet;
use std::process::ExitCode;

use terrane_syntax::{Diagnostic, Diagnostics};

use crate::backend;
use crate::context::{Context, Outcome};
use crate::session::{Loading, ParallelismArguments, Session, TestDirectory, VariableArguments, Variables};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Also check .tfquery.hcl files
    #[arg(long)]
    query: bool,
    /// Leave the test files and their modules out
    #[arg(long)]
    no_tests: bool,
    #[command(flatten)]
    tests: TestDirectory,
    #[command(flatten)]
    variables: VariableArguments,
}

#[derive(serde::Serialize)]
struct Report {
    format_version: &'static str,
    valid: bool,
    error_count: usize,
    warning_count: usize,
    diagnostics: Vec<serde_json::Value>,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let diagnostics = context.ui.presentable(validate(context, &arguments).await.unwrap_or_else(|failure| failure));
    if !arguments.json {
        let despite = if diagnostics.is_empty() { "" } else { ", but see the warnings above" };
        context.ui.warn_or_fail(diagnostics)?;
        context.ui.success(format!("Success! The configuration is valid{despite}."));
        return Ok(ExitCode::SUCCESS);
    }
    let error_count = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    context.ui.document(&Report {
        format_version: "1.0",
        valid: error_count == 0,
        error_count,
        warning_count: diagnostics.len() - error_count,
        diagnostics: diagnostics.iter().map(Diagnostic::to_json).collect(),
    });
    Ok(if error_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn validate(context: &Context, arguments: &Arguments) -> Result<Diagnostics, Diagnostics> {
    let variables = Variables::read(context, &arguments.variables, false)?;
    let loading = Loading { queries: arguments.query, ..Loading::default() };
    let (config, mut diagnostics) = loading.load(context, &variables)?;
    // Variables files are no part of the configuration, unless the user asks about values.
    if !diagnostics.has_errors() && !arguments.variables.is_empty() {
        diagnostics.extend(variables.check(&config));
    }
    let mut configs = vec![config];
    if !diagnostics.has_errors() && !arguments.no_tests {
        // Loaded apart, since a test lets the root module have what it may not have by itself.
        let tested = diagnostics.absorb(Loading::with_tests(&arguments.tests).load(context, &variables)?);
        let mut folders = HashSet::from([tested.root().dir.clone()]);
        configs.extend(tested.run_modules().filter(|module| folders.insert(module.root().dir.clone())).cloned());
    }
    let workspace = backend::workspace(context)?;
    for config in configs {
        if diagnostics.has_errors() {
            break;
        }
        let session = Session::new(context, config, variables.clone(), &workspace, ParallelismArguments::default())?;
        diagnostics.extend(session.providers.check(&session.config));
        if !diagnostics.has_errors() {
            diagnostics.extend(session.engine.validate().await);
        }
    }
    Ok(diagnostics)
}
