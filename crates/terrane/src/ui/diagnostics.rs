//! Printing diagnostics, with those that repeat folded into one.

use std::sync::atomic::Ordering;

use indexmap::IndexMap;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::Ui;

/// How many of the other addresses with the same diagnostic are named.
const NAMED_REPEATS: usize = 5;

impl Ui {
    /// Keeps a file's lines out of every diagnostic from now on.
    pub fn conceal(&self, file_name: &str) {
        self.0.concealed.lock().push(file_name.to_owned());
    }

    /// For a command whose output no program parses.
    pub fn warn_on_stdout(&self) {
        self.0.warns_on_stdout.store(true, Ordering::Relaxed);
    }

    /// The diagnostics as they may be shown: in order, without repeats, quoting no concealed file.
    pub fn presentable(&self, mut diagnostics: Diagnostics) -> Diagnostics {
        let concealed = self.0.concealed.lock();
        diagnostics.sort();
        diagnostics.map(|diagnostic| {
            let mut places = diagnostic.span.iter().chain(diagnostic.related.iter().map(|(span, _)| span));
            let quotes_secret = places.any(|span| concealed.iter().any(|name| name == span.file().name()));
            if quotes_secret { diagnostic.hide_source() } else { diagnostic }
        })
    }

    pub fn diagnostics(&self, diagnostics: impl Into<Diagnostics>) {
        let diagnostics = self.presentable(diagnostics.into());
        self.events(|stream| diagnostics.iter().try_for_each(|diagnostic| stream.diagnostic(diagnostic)));
        self.print_diagnostics(diagnostics);
    }

    /// For people; nothing in JSON mode. They must be presentable.
    pub fn print_diagnostics(&self, diagnostics: Diagnostics) {
        if self.is_json() {
            return;
        }
        let compact = self.0.compact_warnings && !diagnostics.has_errors();
        for diagnostic in fold_repeats(diagnostics) {
            let is_on_stdout = !diagnostic.is_error() && self.0.warns_on_stdout.load(Ordering::Relaxed);
            let colour = if is_on_stdout { self.0.colour } else { self.0.colour_errors };
            let text = match &diagnostic.span {
                Some(span) if compact => format!("Warning: {} ({span})", diagnostic.summary),
                None if compact => format!("Warning: {}", diagnostic.summary),
                _ => format!("\n{}", diagnostic.render(colour)),
            };
            if is_on_stdout { self.line(text) } else { self.0.sink.lock().error(&text) }
        }
    }

    /// Prints the diagnostics if they are only warnings, and else returns them all as the failure.
    pub fn warn_or_fail(&self, diagnostics: Diagnostics) -> Result<(), Diagnostics> {
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        self.diagnostics(diagnostics);
        Ok(())
    }
}

/// One mistake in a block with ten thousand instances is reported once.
fn fold_repeats(diagnostics: Diagnostics) -> impl Iterator<Item = Diagnostic> {
    let mut groups: IndexMap<Diagnostic, Vec<Diagnostic>> = IndexMap::new();
    for diagnostic in diagnostics {
        let mut key = diagnostic.clone();
        if key.address.take().is_some() {
            key.values.clear();
        }
        groups.entry(key).or_default().push(diagnostic);
    }
    groups.into_values().map(|mut group| {
        let mut first = group.remove(0);
        let others: Vec<&str> = group.iter().filter_map(|other| other.address.as_deref()).collect();
        if !others.is_empty() {
            let named = others[..others.len().min(NAMED_REPEATS)].join(", ");
            let rest = others.len().saturating_sub(NAMED_REPEATS);
            let more = if rest == 0 { String::new() } else { format!(" and {rest} more") };
            first.detail = format!("{}\nThe same goes for {named}{more}.", first.detail).trim_start().to_owned();
        }
        first
    })
}
