//! Putting an engine together from the folder: its configuration, variables, providers and naming rules.

mod planning;
mod providers;
mod saved;
mod targeting;
mod variable_flags;
mod variables;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use terrane_config::{Config, LoadOptions};
use terrane_encryption::Encryption;
use terrane_engine::{Engine, Inputs};
use terrane_naming::{FILE_SUFFIX, Rules};
use terrane_ownership::estate::{Estate, LazyEstate};
use terrane_syntax::{Diagnostic, Diagnostics, SourceFile};

use crate::backend::Selected;
use crate::context::{Context, failed};
use crate::estate::{self, EstateArguments, EstateFile};
use crate::ui::Progress;

pub use planning::{PlanningArguments, RunArguments};
pub use providers::Providers;
pub use saved::SavedPlan;
pub use targeting::TargetArguments;
pub use variable_flags::VariableArguments;
pub use variables::Variables;

#[derive(clap::Args, Clone, Copy, Default)]
pub struct ParallelismArguments {
    /// The most provider calls to run at once. Without it, ten, but reads of a cloud find their own pace
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    pub parallelism: Option<usize>,
}

#[derive(clap::Args)]
pub struct TestDirectory {
    /// Where test files lie, besides the root module's folder
    #[arg(long, value_name = "FOLDER", default_value = terrane_config::DEFAULT_TEST_DIRECTORY)]
    pub test_directory: PathBuf,
}

/// How to load the configuration.
#[derive(Default)]
pub struct Loading {
    /// Files of import blocks from outside the configuration.
    pub import_files: Vec<PathBuf>,
    /// Also read `.tfquery.hcl` files.
    pub queries: bool,
    /// The command needs only a part, so nothing but a syntax error stops it here.
    pub partial: bool,
    /// Also read the test files.
    pub test_directory: Option<PathBuf>,
}

impl Loading {
    pub fn with_tests(tests: &TestDirectory) -> Self {
        Self { test_directory: Some(tests.test_directory.clone()), ..Self::default() }
    }

    /// The configuration, with the diagnostics that concern this way of loading it.
    pub fn load(&self, context: &Context, variables: &Variables) -> Result<(Arc<Config>, Diagnostics), Diagnostics> {
        let modules = context.project().modules()?;
        let options = LoadOptions {
            modules: Some(&modules),
            variables: Some(variables),
            import_files: &self.import_files,
            queries: self.queries,
            test_directory: self.test_directory.as_deref(),
        };
        let (config, diagnostics) = terrane_config::load(&context.folder, options);
        variables.conceal_secrets(&config);
        let diagnostics = if self.partial { config.syntax_errors().clone() } else { diagnostics };
        Ok((Arc::new(config), diagnostics))
    }
}

/// Loads the configuration and checks the given variables against it. Warnings are printed.
pub fn load_config(context: &Context, variables: &Variables, loading: &Loading) -> Result<Arc<Config>, Diagnostics> {
    let (config, mut diagnostics) = loading.load(context, variables)?;
    if !diagnostics.has_errors() {
        diagnostics.extend(variables.check(&config));
    }
    context.ui.warn_or_fail(diagnostics)?;
    Ok(config)
}

pub struct Session {
    pub config: Arc<Config>,
    pub engine: Engine,
    pub encryption: Arc<Encryption>,
    pub providers: Arc<Providers>,
    pub progress: Arc<Progress>,
    pub naming_rules: Arc<Rules>,
    pub estate: Arc<LazyEstate>,
    naming_files: NamingFiles,
    context: Context,
}

/// The text of each `*.naming.hcl` file, by its name.
type NamingFiles = BTreeMap<String, String>;

impl Session {
    pub fn open(
        context: &Context,
        variables: Arc<Variables>,
        loading: &Loading,
        workspace: &str,
        parallelism: ParallelismArguments,
    ) -> Result<Self, Diagnostics> {
        let config = load_config(context, &variables, loading)?;
        let session = Self::new(context, config, variables, workspace, parallelism)?;
        context.share_encryption(&session.encryption);
        if !loading.partial {
            context.ui.warn_or_fail(session.providers.check(&session.config))?;
        }
        Ok(session)
    }

    /// Checks nothing.
    pub fn new(
        context: &Context,
        config: Arc<Config>,
        variables: Arc<Variables>,
        workspace: &str,
        parallelism: ParallelismArguments,
    ) -> Result<Self, Diagnostics> {
        Self::with_naming_files(context, config, variables, workspace, parallelism, read_naming_files()?)
    }

    fn with_naming_files(
        context: &Context,
        config: Arc<Config>,
        variables: Arc<Variables>,
        workspace: &str,
        parallelism: ParallelismArguments,
        naming_files: NamingFiles,
    ) -> Result<Self, Diagnostics> {
        let (providers, progress) = (Providers::new(context).for_config(&config), Progress::new(&context.ui));
        let (naming_rules, estate) = (naming_rules(&naming_files)?, Arc::<LazyEstate>::default());
        let given = Arc::clone(&variables);
        let encryption = crate::encryption::of_root(&context.folder, &config.root().module, move || Ok(given))?;
        providers.read_remote_states_with(&encryption);
        let listener = Arc::clone(&progress);
        let engine = Engine::new(Inputs {
            config: Arc::clone(&config),
            providers: Arc::clone(&providers) as _,
            variables,
            events: Arc::new(move |event| listener.report(&event)),
            stop: context.stop.clone(),
            naming_rules: Arc::clone(&naming_rules),
            estate: Arc::clone(&estate),
            parallelism: parallelism.parallelism,
            workspace: workspace.to_owned(),
            folder: context.folder.clone(),
            original_folder: context.original_folder.clone(),
        });
        Ok(Self {
            config,
            engine,
            encryption,
            providers,
            progress,
            naming_rules,
            estate,
            naming_files,
            context: context.clone(),
        })
    }

    /// Tells the engine where the other states are. Nothing is read until an object is found.
    pub fn join_estate(&self, arguments: &EstateArguments, backend: &Selected) -> Result<(), Diagnostic> {
        let Some(path) = arguments.path(&self.context)? else { return Ok(()) };
        let reading = Arc::new((self.context.clone(), path, backend.as_own_state(), Arc::clone(&self.naming_rules)));
        self.estate.read_with(move || {
            let reading = Arc::clone(&reading);
            Box::pin(async move {
                let (context, path, own, rules) = &*reading;
                match EstateFile::read(path) {
                    Ok(file) => estate::read(context, &file, Some(own), rules).await,
                    Err(errors) => Estate::unreadable(errors),
                }
            })
        });
        Ok(())
    }
}

pub fn naming_rules(files: &NamingFiles) -> Result<Arc<Rules>, Diagnostics> {
    let files: Vec<_> = files.iter().map(|(name, text)| SourceFile::new(name, text)).collect();
    let environment =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Ok(Arc::new(Rules::with_files(&files)?.with_environment(environment)))
}

/// Those of the root module.
pub fn read_naming_files() -> Result<NamingFiles, Diagnostics> {
    let cannot_read = |error: std::io::Error| failed("cannot read the naming rules")(error);
    let mut files = NamingFiles::new();
    for entry in fs_err::read_dir(".").map_err(cannot_read)? {
        let name = entry.map_err(cannot_read)?.file_name().to_string_lossy().into_owned();
        if name.ends_with(FILE_SUFFIX) && !name.starts_with('.') {
            let file = SourceFile::from_bytes(&name, fs_err::read(&name).map_err(cannot_read)?)?;
            files.insert(name, file.text().to_owned());
        }
    }
    Ok(files)
}
