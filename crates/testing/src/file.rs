//! One test file: its runs, each once those that it must wait for are over, and then the clean-up.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures::future::join_all;
use jiff::Timestamp;
use terrane_config::{RunBlock, TestFile, VariableSource};
use terrane_syntax::{Diagnostic, Diagnostics, Severity};
use tokio_util::sync::CancellationToken;

use crate::prepare::{Preparation, provider_source};
use crate::states::{States, state_key};
use crate::variables::FileScope;
use crate::{Event, FileResult, RunResult, Status, Suite, cleanup, run};

/// How often a run says that it is still running.
const REMINDER: Duration = Duration::from_secs(2);

struct FileRunner<'a> {
    suite: &'a Suite,
    file: &'a TestFile,
    scope: FileScope<'a>,
    states: States<'a>,
    report: &'a dyn Fn(Event),
    /// One for each run, cancelled when it is over.
    ends: Vec<CancellationToken>,
    has_error: Cell<bool>,
}

pub async fn run(suite: &Suite, file: &TestFile, given: &dyn VariableSource, report: &dyn Fn(Event)) -> FileResult {
    let runner = FileRunner {
        suite,
        file,
        scope: FileScope::new(&suite.settings, file, given),
        states: States::new(&suite.settings),
        report,
        ends: file.runs.iter().map(|_| CancellationToken::new()).collect(),
        has_error: Cell::new(false),
    };
    let mut diagnostics = runner.unused_providers();
    runner.has_error.set(diagnostics.has_errors());
    let runs = join_all((0..file.runs.len()).map(|index| runner.in_its_turn(index))).await;
    if !runner.is_over() {
        diagnostics.extend(runner.scope.check_the_rest());
    }
    report(Event::TearingDown(runner.states.folder().map(Into::into)));
    diagnostics.extend(cleanup::destroy_all(suite, &runner.states, report).await);
    let statuses = runs.iter().map(|run| run.status).chain(diagnostics.has_errors().then_some(Status::Error));
    FileResult { name: file.name.clone(), status: statuses.max().unwrap_or(Status::Pass), runs, diagnostics }
}

impl<'a> FileRunner<'a> {
    fn is_over(&self) -> bool {
        self.has_error.get() || self.suite.settings.stop.is_cancelled()
    }

    async fn in_its_turn(&self, index: usize) -> RunResult {
        let (run, _end) = (&self.file.runs[index], self.ends[index].clone().drop_guard());
        self.wait_for(index, |earlier| !run.parallel || !earlier.parallel || state_key(earlier) == state_key(run))
            .await;
        let preparation = if self.is_over() { None } else { Some(Preparation::new(self.suite, self.file, run).await) };
        if let Some(Ok(preparation)) = &preparation {
            let read = preparation.runs_read(&self.scope);
            self.wait_for(index, |earlier| read.contains(&earlier.name)).await;
        }
        let (started, clock) = (Timestamp::now(), Instant::now());
        let (status, mut diagnostics, produced) = match preparation.filter(|_| !self.is_over()) {
            None => (Status::Skip, Diagnostics::new(), None),
            Some(preparation) => {
                (self.report)(Event::RunStarted(&run.name));
                let work = run::execute(self.suite, run, preparation, &self.scope, &self.states);
                self.with_reminders(run, Box::pin(work)).await
            }
        };
        self.has_error.set(self.has_error.get() || status == Status::Error);
        diagnostics.sort();
        let result = RunResult { name: run.name.clone(), status, diagnostics, started, elapsed: clock.elapsed() };
        (self.report)(Event::RunFinished(&result, produced));
        result
    }

    async fn wait_for(&self, index: usize, matters: impl Fn(&RunBlock) -> bool) {
        for (_, end) in self.file.runs[..index].iter().zip(&self.ends).rev().filter(|(earlier, _)| matters(earlier)) {
            end.cancelled().await;
        }
    }

    async fn with_reminders<T>(&self, run: &RunBlock, mut work: impl Future<Output = T> + Unpin) -> T {
        let clock = Instant::now();
        loop {
            match tokio::time::timeout(REMINDER, &mut work).await {
                Ok(result) => return result,
                Err(_) => (self.report)(Event::StillRunning(&run.name, clock.elapsed())),
            }
        }
    }

    /// A misspelt mock would leave the real provider in charge. OpenTofu lets that pass.
    fn unused_providers(&self) -> Diagnostics {
        let root = &self.suite.settings.config;
        let is_passed = |name: &str| {
            self.file.runs.iter().flat_map(|run| &run.providers).any(|it| &*it.in_parent.address.name == name)
        };
        let is_needed = |name: &str| {
            let mut configs = std::iter::once(root).chain(root.run_modules());
            is_passed(name) || configs.any(|config| provider_source(config, root, name).is_some())
        };
        let unused = self.file.providers.iter().filter(|(address, _)| !is_needed(&address.name));
        let diagnostics = unused.map(|(address, provider)| {
            let is_fatal = provider.mock.is_some() && !self.file.is_opentofus;
            let severity = if is_fatal { Severity::Error } else { Severity::Warning };
            Diagnostic::new(severity, format!("no module under test uses a provider `{}`", address.name))
                .at(&provider.block.span)
                .help("correct the name, or remove the block")
        });
        diagnostics.collect()
    }
}
