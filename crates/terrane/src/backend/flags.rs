//! The flags that say how a state is locked, and which local files hold it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgAction;
use terrane_backend::parse_duration;
use terrane_state::{LocalPaths, LockInfo, LockRequest, StateWriter, Storage};
use terrane_syntax::Diagnostics;

use crate::context::{Context, setting};

/// How long a command may wait for a lock before it says so.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::Args, Clone, Copy)]
pub struct LockArguments {
    /// Whether to lock the state. Without the lock, runs at the same time can undo each other
    #[arg(long, default_value_t = true, action = ArgAction::Set, hide_possible_values = true, value_name = "BOOL")]
    lock: bool,
    /// How long to wait for another run's lock, such as 30s or 5m
    #[arg(long, default_value = "0s", value_parser = parse_duration, value_name = "DURATION")]
    lock_timeout: Duration,
}

impl LockArguments {
    async fn open(&self, context: &Context, storage: &Storage, operation: &str) -> Result<StateWriter, Diagnostics> {
        let request = self.lock.then(|| {
            let who = format!("{}@{}", setting("USER").unwrap_or_default(), terrane_system::host_name());
            let info = LockInfo::new(operation, who);
            LockRequest { info, timeout: self.lock_timeout, stop: context.stop.clone() }
        });
        let mut opening = std::pin::pin!(storage.open(request));
        let (writer, warnings) = match tokio::time::timeout(PATIENCE, &mut opening).await {
            Ok(opened) => opened?,
            Err(_) => {
                if self.lock && !self.lock_timeout.is_zero() && !context.ui.is_json() {
                    context.ui.note("Waiting for the lock on the state...");
                }
                opening.await?
            }
        };
        context.ui.diagnostics(warnings);
        let ui = context.ui.clone();
        writer.on_warning(move |warning| ui.diagnostics(warning));
        Ok(writer)
    }

    /// Does some work on an open state, and closes it whatever comes of that.
    pub async fn holding<T>(
        &self,
        context: &Context,
        storage: &Storage,
        operation: &str,
        work: impl AsyncFnOnce(&StateWriter) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let writer = self.open(context, storage, operation).await?;
        match (work(&writer).await, writer.close().await) {
            (outcome, Ok(())) => outcome,
            (outcome, Err(error)) => Err(outcome.err().into_iter().flatten().chain([error.into()]).collect()),
        }
    }
}

/// A new file beside a state's. Edits by hand come in series, so each has a backup of its own.
pub fn dated_backup(state: &Path) -> Option<PathBuf> {
    let dated = |second: i64| state.with_added_extension(format!("{second}.backup"));
    (jiff::Timestamp::now().as_second()..).map(dated).find(|path| !path.exists())
}

#[derive(clap::Args, Clone, Default)]
pub struct StateFileArguments {
    /// The file of a local state, in place of the backend's own
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// Where to write a local state, if not where it was read
    #[arg(long, value_name = "FILE")]
    pub state_out: Option<PathBuf>,
    /// Where to keep what a local state was before; `-` for nowhere
    #[arg(long, value_name = "FILE")]
    pub backup: Option<PathBuf>,
}

impl StateFileArguments {
    /// For a command that has only `-state`.
    pub fn reading(state: Option<PathBuf>) -> Self {
        Self { state, ..Self::default() }
    }

    /// The files to use, where the backend's own is `default`.
    pub fn paths(&self, default: PathBuf) -> LocalPaths {
        let input = self.state.clone().unwrap_or(default);
        let mut paths = LocalPaths::new(self.state_out.clone().unwrap_or_else(|| input.clone()));
        paths.input = input;
        if let Some(backup) = &self.backup {
            paths.backup = (backup.as_os_str() != "-").then(|| backup.clone());
        }
        paths
    }

    pub(super) fn first_given(&self) -> Option<&'static str> {
        let flags = [("-state", &self.state), ("-state-out", &self.state_out), ("-backup", &self.backup)];
        flags.into_iter().find_map(|(flag, path)| path.is_some().then_some(flag))
    }
}
