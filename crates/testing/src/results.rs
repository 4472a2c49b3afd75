//! What tests report.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use terrane_address::{AbsResourceInstance, Name};
use terrane_config::Config;
use terrane_plan::Plan;
use terrane_state::{DeposedKey, State};
use terrane_syntax::Diagnostics;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skip,
    Pass,
    /// An assertion is false. The next run goes on.
    Fail,
    /// The run could not be carried out, and the rest of its file is skipped.
    Error,
}

pub struct RunResult {
    pub name: Name,
    pub status: Status,
    pub diagnostics: Diagnostics,
    pub started: Timestamp,
    pub elapsed: Duration,
}

/// What a run has left to look at, without ephemeral outputs.
pub enum Produced {
    Plan(Box<Plan>, Arc<Config>),
    State(State),
}

pub struct FileResult {
    pub name: String,
    pub status: Status,
    /// In the order of the file.
    pub runs: Vec<RunResult>,
    /// Those that belong to no run, such as the errors of the clean-up.
    pub diagnostics: Diagnostics,
}

/// The objects that a clean-up could not destroy.
pub struct Leftovers {
    pub objects: Vec<(AbsResourceInstance, Option<DeposedKey>)>,
    /// The file that is kept for them, unless the state was only in memory.
    pub state: Option<PathBuf>,
}

pub enum Event<'a> {
    RunStarted(&'a str),
    StillRunning(&'a str, Duration),
    RunFinished(&'a RunResult, Option<Produced>),
    /// The runs are over. If any has applied, their states lie in this folder until the clean-up ends.
    TearingDown(Option<PathBuf>),
    /// A state is being destroyed, with the module and the variables of this run.
    CleaningUp(&'a str),
    LeftBehind(&'a str, Leftovers),
}

impl Status {
    /// As in Terraform's JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Skip => "skip",
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Error => "error",
        }
    }
}
