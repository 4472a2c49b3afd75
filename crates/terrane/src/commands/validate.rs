//! `terrane validate`.

use std::path::PathBuf;
use std::process::ExitCode;

use terrane_syntax::{Diagnostic, Diagnostics};

use crate::backend;
use crate::context::{Context, Outcome};
use crate::session::{Loading, ParallelismArguments, Session, VariableArguments, Variables};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Also check .tfquery.hcl files
    #[arg(long)]
    query: bool,
    /// Test files are never read.
    #[arg(long, hide = true)]
    no_tests: bool,
    #[arg(long, hide = true)]
    test_directory: Option<PathBuf>,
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
    if arguments.test_directory.is_some() && !arguments.no_tests {
        return Err(Diagnostic::error("-test-directory is not supported")
            .detail("terrane reads no test files.")
            .into());
    }
    let variables = Variables::read(context, &arguments.variables, false)?;
    let loading = Loading { queries: arguments.query, ..Loading::default() };
    let (config, mut diagnostics) = loading.load(context, &variables)?;
    // Variables files are no part of the configuration, unless the user asks about values.
    if !diagnostics.has_errors() && !arguments.variables.is_empty() {
        diagnostics.extend(variables.check(&config));
    }
    if diagnostics.has_errors() {
        return Ok(diagnostics);
    }
    let session =
        Session::new(context, config, variables, &backend::workspace(context)?, ParallelismArguments::default())?;
    diagnostics.extend(session.providers.check(&session.config));
    if !diagnostics.has_errors() {
        diagnostics.extend(session.engine.validate().await);
    }
    Ok(diagnostics)
}
