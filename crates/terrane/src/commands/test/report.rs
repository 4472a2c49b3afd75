//! The progress and the results of tests, as lines or as Terraform's JSON events.

use std::io;

use anstyle::AnsiColor;
use serde_json::{Value as Json, json};
use terrane_config::TestFile;
use terrane_render::{EventStream, Schemas};
use terrane_syntax::Diagnostics;
use terrane_testing::{Event, FileResult, Leftovers, Status};

use super::verbose;
use crate::context::Context;

pub struct Report<'a> {
    context: &'a Context,
    /// With `-verbose`.
    schemas: Option<Schemas>,
}

/// A file, or one of its runs.
type Subject<'a> = (&'a str, Option<&'a str>);

impl<'a> Report<'a> {
    pub fn begin(context: &'a Context, files: &[&TestFile], schemas: Option<Schemas>) -> Self {
        let names = |file: &&TestFile| (file.name.clone(), file.runs.iter().map(|run| &*run.name).collect());
        let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let runs = count(files.iter().map(|file| file.runs.len()).sum(), "run block");
        let message = format!("Found {} and {runs}", count(files.len(), "file"));
        let fields = json!({"test_abstract": files.iter().map(names).collect::<serde_json::Map<_, _>>()});
        context.ui.events(|stream| stream.info("test_abstract", message, fields));
        Self { context, schemas }
    }

    pub fn file_started(&self, file: &str) {
        self.say(format!("{file}... in progress"));
        self.progress((file, None), "in progress", json!({"progress": "starting"}));
    }

    pub fn file_finished(&self, result: &FileResult) {
        self.diagnostics((&result.name, None), &result.diagnostics);
        self.complete((&result.name, None), result.status);
    }

    pub fn event(&self, file: &str, event: Event) {
        match event {
            Event::RunStarted(run) => {
                self.progress((file, Some(run)), "in progress", json!({"progress": "starting", "elapsed": 0}));
            }
            Event::StillRunning(run, elapsed) => {
                let fields = json!({"progress": "running", "elapsed": elapsed.as_millis()});
                self.progress((file, Some(run)), "in progress", fields);
            }
            Event::RunFinished(result, produced) => {
                let subject = (file, Some(&*result.name));
                self.complete(subject, result.status);
                if let Some((produced, schemas)) = produced.zip(self.schemas.as_ref()) {
                    verbose::print(&self.context.ui, &produced, schemas);
                    self.events(subject, |stream| verbose::emit(stream, &produced, schemas));
                }
                self.diagnostics(subject, &result.diagnostics);
            }
            Event::TearingDown(folder) => {
                self.say(format!("{file}... tearing down"));
                self.progress((file, None), "tearing down", json!({"progress": "teardown"}));
                if let Some(folder) = folder.filter(|_| self.context.stop.is_cancelled()) {
                    let place = folder.display();
                    self.context.ui.note(format!("Destroying what the test has made. Until then, {place} records it."));
                }
            }
            Event::CleaningUp(run) => {
                self.progress((file, Some(run)), "tearing down", json!({"progress": "teardown", "elapsed": 0}));
            }
            Event::LeftBehind(run, leftovers) => self.leftovers(file, run, &leftovers),
        }
    }

    /// Returns the status of the whole. Tests that were interrupted have not succeeded.
    pub fn summary(&self, results: &[FileResult]) -> Status {
        let count = |status| results.iter().flat_map(|file| &file.runs).filter(|run| run.status == status).count();
        let [passed, failed, errored, skipped] = [Status::Pass, Status::Fail, Status::Error, Status::Skip].map(count);
        let interruption = self.context.stop.is_cancelled().then_some(Status::Error);
        let status = results.iter().map(|file| file.status).chain(interruption).max().unwrap_or(Status::Pass);
        let verdict = if status > Status::Pass { "Failure!" } else { "Success!" };
        let skips = if skipped == 0 { String::new() } else { format!(", {skipped} skipped") };
        let counts = format!("{passed} passed, {} failed{skips}.", failed + errored);
        self.say(format!("\n{} {counts}", self.paint(status, verdict)));
        let fields = json!({"status": status.word(), "passed": passed, "failed": failed, "errored": errored, "skipped": skipped});
        let fields = json!({"test_summary": fields});
        self.context.ui.events(|stream| stream.info("test_summary", format!("{verdict} {counts}"), fields));
        status
    }

    fn complete(&self, subject @ (file, run): Subject, status: Status) {
        let word = status.min(Status::Fail).word();
        let name = run.map_or(file.to_owned(), |run| format!("  run \"{run}\""));
        self.say(format!("{name}... {}", self.paint(status, word)));
        self.progress(subject, word, json!({"progress": "complete", "status": status.word()}));
    }

    fn paint(&self, status: Status, text: &str) -> String {
        match status {
            Status::Skip => text.to_owned(),
            Status::Pass => self.context.ui.paint(AnsiColor::Green, text),
            Status::Fail | Status::Error => self.context.ui.paint(AnsiColor::Red, text),
        }
    }

    /// A line for people only.
    fn say(&self, text: String) {
        if !self.context.ui.is_json() {
            self.context.ui.write(|out| writeln!(out, "{text}"));
        }
    }

    fn progress(&self, subject @ (file, run): Subject, news: &str, mut fields: Json) {
        fields["path"] = json!(file);
        let (kind, message) = match run {
            None => ("test_file", format!("{file}... {news}")),
            Some(run) => {
                fields["run"] = json!(run);
                ("test_run", format!("  \"{run}\"... {news}"))
            }
        };
        self.events(subject, |stream| stream.info(kind, message, json!({kind: fields})));
    }

    fn leftovers(&self, file: &str, run: &str, Leftovers { objects, state }: &Leftovers) {
        let record = state.as_ref().map_or_else(|| "No state".to_owned(), |state| state.display().to_string());
        let message = format!("These objects of {file}/{run} could not be destroyed. {record} records them.");
        if !self.context.ui.is_json() {
            let lines = objects.iter().map(|(address, deposed)| match deposed {
                Some(key) => format!("\n  - {address} ({key})"),
                None => format!("\n  - {address}"),
            });
            self.context.ui.note(format!("\n{message}{}", lines.collect::<String>()));
        }
        let resources = objects.iter().map(|(address, deposed)| match deposed {
            Some(key) => json!({"instance": address, "deposed_key": key.to_string()}),
            None => json!({"instance": address}),
        });
        let fields = json!({"test_cleanup": {"failed_resources": resources.collect::<Vec<_>>()}});
        self.events((file, Some(run)), |stream| stream.error("test_cleanup", message, fields));
    }

    fn diagnostics(&self, subject: Subject, diagnostics: &Diagnostics) {
        let ui = &self.context.ui;
        let diagnostics = ui.presentable(diagnostics.clone());
        self.events(subject, |stream| diagnostics.iter().try_for_each(|diagnostic| stream.diagnostic(diagnostic)));
        ui.print_diagnostics(diagnostics);
    }

    fn events(&self, (file, run): Subject, emit: impl FnOnce(&mut EventStream) -> io::Result<()>) {
        self.context.ui.events(|stream| {
            stream.tag("@testfile", file);
            run.into_iter().for_each(|run| stream.tag("@testrun", run));
            emit(stream)
        });
    }
}
