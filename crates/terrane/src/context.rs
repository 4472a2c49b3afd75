//! What every command is given: its folders, its settings, the terminal, and the request to stop.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use terrane_encryption::Encryption;
use terrane_install::{CliConfig, Environment, Project};
use terrane_syntax::{Diagnostic, Diagnostics};
use tokio_util::sync::CancellationToken;

use crate::session::VariableArguments;
use crate::ui::Ui;

/// How a command ended. Diagnostics are printed for it, and mean exit status 1.
pub type Outcome = Result<ExitCode, Diagnostics>;

/// Cheap to clone.
#[derive(Clone)]
pub struct Context {
    pub ui: Ui,
    /// Cancelled by the first signal.
    pub stop: CancellationToken,
    /// The root module's folder, absolute.
    pub folder: PathBuf,
    /// The working folder before `-chdir`.
    pub original_folder: PathBuf,
    /// `.terraform`, or `TF_DATA_DIR`: absolute, or relative to `folder`.
    pub data_dir: PathBuf,
    /// What leads from the working folder of the process to `folder`. Empty, but for another root.
    way_there: PathBuf,
    pub environment: Arc<Environment>,
    /// For the settings of a backend, which any command may have to work out.
    pub variable_flags: VariableArguments,
    cli_config: Arc<OnceLock<Result<CliConfig, Diagnostics>>>,
    encryption: Arc<OnceLock<Result<Arc<Encryption>, Diagnostics>>>,
}

impl Context {
    pub fn enter(chdir: Option<&Path>, ui: Ui, stop: CancellationToken) -> Result<Self, Diagnostics> {
        let current = || std::env::current_dir().map_err(failed("cannot find the working folder"));
        let original_folder = current()?;
        if let Some(folder) = chdir {
            std::env::set_current_dir(folder).map_err(failed(format!("cannot enter {}", folder.display())))?;
        }
        Ok(Self {
            ui,
            stop,
            folder: current()?,
            data_dir: setting("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).into(),
            environment: Arc::new(Environment::from_process(&original_folder)),
            original_folder,
            way_there: PathBuf::new(),
            variable_flags: VariableArguments::default(),
            cli_config: Arc::default(),
            encryption: Arc::default(),
        })
    }

    /// For a second root module, beside the one that the command runs in.
    pub fn of_other_root(&self, folder: &Path, variable_flags: VariableArguments) -> Result<Self, Diagnostic> {
        let folder = folder.canonicalize().map_err(failed(format!("cannot find {}", folder.display())))?;
        let data_dir = self.data_dir_of(&folder);
        Ok(Self {
            way_there: folder.clone(),
            folder,
            data_dir,
            variable_flags,
            encryption: Arc::default(),
            ..self.clone()
        })
    }

    /// An absolute `TF_DATA_DIR` can serve only one root.
    pub fn data_dir_of(&self, root: &Path) -> PathBuf {
        let is_shared = self.data_dir.is_relative() || root.canonicalize().ok() == self.folder.canonicalize().ok();
        root.join(if is_shared { &self.data_dir } else { Path::new(".terraform") })
    }

    /// A path that is relative to the root module, as the process reaches it.
    pub fn reach(&self, path: impl AsRef<Path>) -> PathBuf {
        self.way_there.join(path)
    }

    /// The user's CLI configuration. Its warnings are printed when it is first read.
    pub fn cli_config(&self) -> Result<&CliConfig, Diagnostics> {
        let loaded = self.cli_config.get_or_init(|| {
            let (config, diagnostics) = CliConfig::load(&self.environment);
            self.ui.warn_or_fail(diagnostics).map(|()| config)
        });
        loaded.as_ref().map_err(Clone::clone)
    }

    /// That of the working folder.
    pub fn encryption(&self) -> Result<Arc<Encryption>, Diagnostics> {
        self.encryption.get_or_init(|| crate::encryption::of_working_folder(self)).clone()
    }

    /// Saves loading the folder again, and lets the answers to prompts count.
    pub fn share_encryption(&self, encryption: &Arc<Encryption>) {
        self.encryption.get_or_init(|| Ok(encryption.clone()));
    }

    pub fn project(&self) -> Project {
        Project::new(&self.folder, &self.data_dir)
    }

    /// Whether to leave out advice on what to type next.
    pub fn in_automation(&self) -> bool {
        setting("TF_IN_AUTOMATION").is_some()
    }
}

/// A variable of the environment. An empty one counts as unset.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// For `map_err`: a diagnostic with this summary, and the error as its detail.
pub fn failed<E: std::fmt::Display>(summary: impl Into<String>) -> impl FnOnce(E) -> Diagnostic {
    move |error| Diagnostic::error(summary).detail(error.to_string())
}
