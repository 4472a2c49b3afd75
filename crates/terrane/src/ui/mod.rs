//! All that reaches the user: results on stdout, diagnostics and notes on stderr, and questions.
//!
//! With `-json`, lines and diagnostics become events on stdout. Writing never fails a command midway: a closed pipe
//! is ignored, and any other failure is reported at the end.

mod diagnostics;
mod document;
mod flags;
mod json_file;
mod line_editor;
mod progress;
mod prompt;
mod sink;
mod table;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget};
use parking_lot::Mutex;
use terrane_render::{EventStream, Printer};
use tokio_util::sync::CancellationToken;

pub use flags::{DocumentArguments, JsonArguments, SensitiveArguments, ViewArguments};
pub use line_editor::Typed;
pub use progress::Progress;
pub use prompt::InputArguments;
use sink::Sink;

/// Cheap to clone.
#[derive(Clone)]
pub struct Ui(Arc<Shared>);

struct Shared {
    sink: Mutex<Sink>,
    colour: bool,
    colour_errors: bool,
    compact_warnings: bool,
    json: AtomicBool,
    json_file: Mutex<Option<io::BufWriter<fs_err::File>>>,
    is_concise: AtomicBool,
    shows_sensitive: AtomicBool,
    warns_on_stdout: AtomicBool,
    brief: AtomicBool,
    stop: CancellationToken,
    /// The names of the files whose lines no diagnostic may quote.
    concealed: Mutex<Vec<String>>,
    /// Set while a secret is typed.
    hidden_typing: Mutex<Option<terrane_system::terminal::HiddenTyping>>,
}

/// Writes a line to stderr without waiting for any other output, for a process that is ending.
pub fn say_at_once(text: &str) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{text}");
}

impl Ui {
    pub fn new(colour: bool, compact_warnings: bool, stop: CancellationToken) -> Self {
        Self(Arc::new(Shared {
            sink: Mutex::default(),
            colour: colour && AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            colour_errors: colour && AutoStream::choice(&io::stderr()) != ColorChoice::Never,
            compact_warnings,
            json: AtomicBool::new(false),
            json_file: Mutex::default(),
            is_concise: AtomicBool::new(false),
            shows_sensitive: AtomicBool::new(false),
            warns_on_stdout: AtomicBool::new(false),
            brief: AtomicBool::new(false),
            stop,
            concealed: Mutex::default(),
            hidden_typing: Mutex::default(),
        }))
    }

    /// Turns all further output into a stream of JSON events.
    pub fn start_json(&self) {
        self.0.json.store(true, Ordering::Relaxed);
        self.announce_version();
    }

    fn announce_version(&self) {
        self.events(|stream| stream.version(env!("CARGO_PKG_VERSION"), &terrane_config::LANGUAGE_VERSION.to_string()));
    }

    /// From now on, an object that is imported as it is takes one line.
    pub fn be_brief(&self, is_brief: bool) {
        self.0.brief.store(is_brief, Ordering::Relaxed);
    }

    pub fn is_json(&self) -> bool {
        self.0.json.load(Ordering::Relaxed)
    }

    /// Writes to stdout as it is, in any mode.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        self.buffer(write);
        self.flush();
    }

    /// One indented JSON document on stdout.
    pub fn document(&self, document: &impl serde::Serialize) {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, document).map_err(io::Error::from).and_then(|()| writeln!(out))
        });
    }

    /// A line for people on stdout, or a log event.
    pub fn line(&self, text: impl AsRef<str>) {
        match text.as_ref() {
            text if !self.is_json() => self.write(|out| writeln!(out, "{text}")),
            text if text.trim().is_empty() => {}
            text => self.events(|stream| stream.log(text.trim())),
        }
    }

    /// A line that announces success.
    pub fn success(&self, text: impl AsRef<str>) {
        self.line(self.paint(anstyle::AnsiColor::Green, text.as_ref()));
    }

    /// Text for a line on stdout, in bold and in colour if that is wanted.
    pub fn paint(&self, colour: anstyle::AnsiColor, text: &str) -> String {
        let style = if !self.0.colour || self.is_json() { anstyle::Style::new() } else { colour.on_default().bold() };
        format!("{style}{text}{style:#}")
    }

    /// A line on stderr, which is no part of the result; or a log event.
    pub fn note(&self, text: impl AsRef<str>) {
        if self.is_json() { self.line(text) } else { self.0.sink.lock().error(text.as_ref()) }
    }

    /// Prints for people; nothing in JSON mode.
    pub fn print(&self, print: impl FnOnce(&mut Printer) -> io::Result<()>) {
        if !self.is_json() {
            self.write(|out| print(&mut self.printer(out)));
        }
    }

    fn printer<'a>(&self, out: &'a mut dyn Write) -> Printer<'a> {
        Printer::new(out, self.0.colour)
            .brief(self.0.brief.load(Ordering::Relaxed))
            .showing_sensitive(self.0.shows_sensitive.load(Ordering::Relaxed))
    }

    /// Writes events in JSON mode, or to the file of `-json-into`; nothing otherwise.
    pub fn events(&self, emit: impl FnOnce(&mut EventStream) -> io::Result<()>) {
        if self.is_json() {
            self.write(|out| emit(&mut EventStream::new(out, jiff::Timestamp::now())));
        } else {
            self.copy_events(emit);
        }
    }

    /// A bar that other output is printed above, and that is hidden unless a person is watching. It replaces any other.
    pub fn progress_bar(&self) -> ProgressBar {
        let watched = io::stdout().is_terminal() && !self.is_json();
        let target = if watched { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let bar = ProgressBar::with_draw_target(None, target).with_finish(indicatif::ProgressFinish::AndClear);
        self.0.sink.lock().bar = Some(bar.downgrade());
        bar
    }

    /// The exit status, given what became of the output.
    pub fn finish(&self, status: ExitCode) -> ExitCode {
        self.flush();
        match self.0.sink.lock().failure() {
            Some(error) => {
                say_at_once(&format!("Error: the output is incomplete: {error}"));
                ExitCode::FAILURE
            }
            None => status,
        }
    }

    fn buffer(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let mut sink = self.0.sink.lock();
        let result = write(&mut *sink);
        sink.remember(result);
    }

    fn flush(&self) {
        self.0.sink.lock().drain();
    }
}
