//! Puts providers and modules into a working folder, and finds them there again: registries, mirrors, git and
//! archives, the CLI configuration, and the lock file.
//!
//! The folder and the lock file are shared with Terraform and OpenTofu, and stay valid for them. This crate must not
//! know how a provider is run, what a state holds, or how progress is shown.

mod archive;
mod cli_config;
mod environment;
mod error;
mod events;
mod files;
mod login;
mod modules;
mod network;
mod platform;
mod providers;
mod versions;

use std::path::PathBuf;

pub use cli_config::{CliConfig, Location, Token, TokenStore};
pub use environment::Environment;
pub use events::{Event, Trust};
pub use login::{LoginMethod, Redirect, TokenPage};
pub use modules::{Fetch, InstalledModules, shown_source};
pub use platform::Platform;
pub use providers::{InstalledProvider, InstalledProviders, LockOptions, MirrorOptions, Needs, ProviderOptions};

const PARALLEL_DOWNLOADS: usize = 8;

/// A root module's folder, with its data folder.
#[derive(Clone, Debug)]
pub struct Project {
    root_dir: PathBuf,
    data_dir: PathBuf,
}

impl Project {
    /// `data_dir` is `.terraform` or what `TF_DATA_DIR` says: absolute, or relative to `root_dir`.
    pub fn new(root_dir: impl Into<PathBuf>, data_dir: impl Into<PathBuf>) -> Self {
        Self { root_dir: root_dir.into(), data_dir: data_dir.into() }
    }

    fn in_data_dir(&self, name: &str) -> PathBuf {
        files::clean(&self.root_dir.join(&self.data_dir).join(name))
    }
}

/// Changes a project's data folder and lock files. Only this reaches the network.
pub struct Installer<'a> {
    project: &'a Project,
    config: &'a CliConfig,
    network: network::Network<'a>,
    report: &'a (dyn Fn(Event) + Sync),
}

impl<'a> Installer<'a> {
    pub fn new(
        project: &'a Project,
        config: &'a CliConfig,
        report: &'a (dyn Fn(Event) + Sync),
    ) -> Result<Self, terrane_syntax::Diagnostic> {
        if config.is_damaged {
            let error =
                terrane_syntax::Diagnostic::error("nothing is installed while the CLI configuration has a mistake");
            return Err(error.detail("It says where providers may come from.").help("correct what the warning names"));
        }
        Ok(Self { project, config, network: network::Network::new(config), report })
    }

    fn transfer(&self, name: String) -> events::Transfer<'a> {
        events::Transfer { name, report: self.report }
    }
}
