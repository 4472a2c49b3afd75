//! `terrane test`.

mod junit;
mod report;
mod verbose;

use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use terrane_config::{Config, TestFile};
use terrane_state::Codec;
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_testing::{Settings, Status, Suite};

use self::report::Report;
use crate::backend;
use crate::context::{Context, Outcome};
use crate::session::{Loading, ParallelismArguments, Session, TestDirectory, VariableArguments, Variables};
use crate::ui::JsonArguments;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only this test file; may be repeated
    #[arg(long, value_name = "FILE")]
    filter: Vec<PathBuf>,
    /// Print the plan or the state of each run
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    format: JsonArguments,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit_xml: Option<PathBuf>,
    #[arg(long, hide = true)]
    cloud_run: Option<String>,
    #[command(flatten)]
    tests: TestDirectory,
    #[command(flatten)]
    variables: VariableArguments,
    #[command(flatten)]
    parallelism: ParallelismArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    arguments.format.apply(&context.ui)?;
    if arguments.cloud_run.is_some() {
        return Err(Diagnostic::error("terrane does not support -cloud-run").help("drop it, to test here").into());
    }
    let variables = Variables::read(context, &arguments.variables, false)?;
    let below = Variables::read_for_tests(context, &arguments.variables, &arguments.tests.test_directory)?;
    let (config, mut diagnostics) = Loading::with_tests(&arguments.tests).load(context, &variables)?;
    below.conceal_secrets(&config);
    diagnostics.extend(below.check_for_tests(&config));
    context.ui.warn_or_fail(diagnostics)?;
    let workspace = backend::workspace(context)?;
    let session = Session::new(context, config.clone(), variables.clone(), &workspace, arguments.parallelism)?;
    context.ui.warn_or_fail(session.providers.check(&config))?;
    let schemas = match arguments.verbose {
        true => Some(session.providers.schemas(config.installed_providers().into_keys()).await?),
        false => None,
    };

    let suite = Suite::new(Settings {
        config: config.clone(),
        providers: session.providers.clone(),
        stop: context.stop.clone(),
        naming_rules: session.naming_rules.clone(),
        parallelism: arguments.parallelism.parallelism,
        workspace,
        folder: context.folder.clone(),
        original_folder: context.original_folder.clone(),
        data_dir: context.data_dir.clone(),
        codec: codec(context)?,
    });
    let files = select(context, &config, &arguments.filter);
    let (report, mut results) = (Report::begin(context, &files, schemas), Vec::new());
    for file in files {
        report.file_started(&file.name);
        let given = if file.name.contains('/') { &below } else { &variables };
        results.push(suite.run(file, &**given, &|event| report.event(&file.name, event)).await);
        results.last().into_iter().for_each(|result| report.file_finished(result));
    }
    suite.close().await;
    let status = report.summary(&results);
    if let Some(path) = &arguments.junit_xml {
        junit::write(path, &results, &context.ui)?;
    }
    Ok(if status > Status::Pass { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The root's, if its keys can be had. A pull request's pipeline seldom has them, and needs none under OpenTofu.
fn codec(context: &Context) -> Result<Option<Arc<dyn Codec>>, Diagnostics> {
    let codec = context.encryption()?.state().ok().filter(|codec| codec.encode("{}".into()).is_ok());
    if codec.is_none() {
        let warning =
            Diagnostic::warning("the keys of the root's state cannot be had, so the test's states stay in memory");
        context.ui.diagnostics(warning.detail("If the test is killed, nothing records what it has made."));
    }
    Ok(codec)
}

fn select<'a>(context: &Context, config: &'a Config, filters: &[PathBuf]) -> Vec<&'a TestFile> {
    let files = config.test_files();
    let names = |filter: &Path, file: &TestFile| {
        filter.components().filter(|part| *part != Component::CurDir).eq(Path::new(&file.name).components())
    };
    let unmatched = filters.iter().filter(|filter| !files.iter().any(|file| names(filter, file)));
    let warnings = unmatched.map(|filter| {
        Diagnostic::warning(format!("there is no test file {}", filter.display()))
            .help("give -filter the path from the root module's folder, as in tests/main.tftest.hcl")
            .suggest(&filter.to_string_lossy(), files.iter().map(|file| &file.name))
    });
    context.ui.diagnostics(warnings.collect::<Diagnostics>());
    files.iter().filter(|file| filters.is_empty() || filters.iter().any(|filter| names(filter, file))).collect()
}
