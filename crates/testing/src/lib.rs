//! Runs test files: each `run` block plans or applies a module on a state of the test's own, and what was made is
//! destroyed at the end of the file.
//!
//! This crate must not know of backends, and so cannot reach the root module's real state. Nor does it know of a
//! terminal: it reports [`Event`]s.

mod assertions;
mod cleanup;
mod expected_failures;
mod file;
mod mock;
mod prepare;
mod providers;
mod results;
mod run;
mod states;
mod under_test;
mod unsynced;
mod variables;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
pub use results::{Event, FileResult, Leftovers, Produced, RunResult, Status};
use terrane_config::{Config, TestFile, VariableSource};
use terrane_engine::Providers;
use terrane_naming::Rules;
use terrane_state::Codec;
use tokio_util::sync::CancellationToken;

use crate::providers::SharedProviders;

/// What all test files of one command share.
pub struct Settings {
    /// Loaded with its test files, and free of errors.
    pub config: Arc<Config>,
    pub providers: Arc<dyn Providers>,
    /// Once cancelled, the runs under way are stopped and the others skipped. The clean-up goes on.
    pub stop: CancellationToken,
    pub naming_rules: Arc<Rules>,
    pub parallelism: Option<usize>,
    pub workspace: String,
    /// The root module's folder, from which file functions and provisioners start.
    pub folder: PathBuf,
    /// The value of `path.cwd`.
    pub original_folder: PathBuf,
    /// Where the states lie while they hold objects.
    pub data_dir: PathBuf,
    /// `None` if they would have to be encrypted, and there is no key. They then stay in memory.
    pub codec: Option<Arc<dyn Codec>>,
}

/// It needs a multi-threaded Tokio runtime.
pub struct Suite {
    settings: Settings,
    providers: Arc<SharedProviders>,
    /// The folders of the modules that have passed validation.
    validated: Arc<Mutex<HashSet<PathBuf>>>,
}

impl Suite {
    pub fn new(settings: Settings) -> Self {
        Self {
            providers: Arc::new(SharedProviders::new(settings.providers.clone())),
            validated: Arc::default(),
            settings,
        }
    }

    /// `given` has the values from outside the file: flags, variables files and the environment.
    pub async fn run(&self, file: &TestFile, given: &dyn VariableSource, report: &dyn Fn(Event)) -> FileResult {
        file::run(self, file, given, report).await
    }

    /// Ends the providers.
    pub async fn close(self) {
        self.providers.close().await;
    }
}
