//! Errors and warnings, with their place and a next step.

use std::collections::HashSet;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::{Span, suggest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

/// One error or warning. It dereferences to its [`DiagnosticData`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic(Box<DiagnosticData>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiagnosticData {
    pub severity: Severity,
    /// One line, with no full stop.
    pub summary: String,
    /// Whole sentences; empty if the summary says it all.
    pub detail: String,
    /// The next step.
    pub help: Option<String>,
    pub span: Option<Span>,
    /// A few words shown beside the span.
    pub label: Option<String>,
    /// Other places that matter, each with its label.
    pub related: Vec<(Span, String)>,
    /// The resource instance, or other object, that this is about.
    pub address: Option<String>,
    /// What the references in a failed expression held: `("var.size", "is 3")`.
    pub values: Vec<(String, String)>,
    /// The variable, output, check or resource instance whose condition does not hold, which a test may expect.
    pub failed_object: Option<String>,
    /// The source lines may hold a secret, so only their place is shown.
    pub source_hidden: bool,
}

impl Diagnostic {
    pub fn new(severity: Severity, summary: impl Into<String>) -> Self {
        Self(Box::new(DiagnosticData {
            severity,
            summary: summary.into(),
            detail: String::new(),
            help: None,
            span: None,
            label: None,
            related: Vec::new(),
            address: None,
            values: Vec::new(),
            failed_object: None,
            source_hidden: false,
        }))
    }

    pub fn error(summary: impl Into<String>) -> Self {
        Self::new(Severity::Error, summary)
    }

    pub fn warning(summary: impl Into<String>) -> Self {
        Self::new(Severity::Warning, summary)
    }

    pub fn at(mut self, span: &Span) -> Self {
        self.0.span = Some(span.clone());
        self
    }

    /// Sets the place unless there is one already.
    pub fn or_at(self, span: &Span) -> Self {
        if self.span.is_some() { self } else { self.at(span) }
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.0.detail = detail.into();
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.0.label = Some(label.into());
        self
    }

    pub fn related(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.0.related.push((span.clone(), label.into()));
        self
    }

    pub fn address(mut self, address: impl fmt::Display) -> Self {
        self.0.address = Some(address.to_string());
        self
    }

    pub fn value(mut self, reference: impl Into<String>, statement: impl Into<String>) -> Self {
        self.0.values.push((reference.into(), statement.into()));
        self
    }

    pub fn failure_of(mut self, object: impl Into<String>) -> Self {
        self.0.failed_object = Some(object.into());
        self
    }

    pub fn hide_source(mut self) -> Self {
        self.0.source_hidden = true;
        self
    }

    /// Makes "did you mean" the help, if one of the candidates is close to the name.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match suggest(name, candidates) {
            Some(closest) => self.help(format!("did you mean `{}`?", closest.as_ref())),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Deref for Diagnostic {
    type Target = DiagnosticData;

    fn deref(&self) -> &DiagnosticData {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut DiagnosticData {
        &mut self.0
    }
}

/// The short form, for quoting inside another message: place, summary and detail.
impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = &self.span {
            write!(formatter, "{span}: ")?;
        }
        formatter.write_str(&self.summary)?;
        if !self.detail.is_empty() {
            write!(formatter, ": {}", self.0.detail)?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// A list of diagnostics. It dereferences to a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }

    /// Keeps a failure's diagnostics, so that the caller can go on.
    pub fn collect<T>(&mut self, result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        result.map_err(|failure| self.extend(failure.into())).ok()
    }

    /// Keeps the diagnostics that came with a partial result.
    pub fn absorb<T>(&mut self, (value, diagnostics): (T, Diagnostics)) -> T {
        self.extend(diagnostics);
        value
    }

    /// The value if there is no error. Warnings are dropped with it, so this is for code that raises none.
    pub fn into_result<T>(self, value: T) -> Result<T, Diagnostics> {
        if self.has_errors() { Err(self) } else { Ok(value) }
    }

    pub fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        self.0.into_iter().map(change).collect()
    }

    pub fn retain(&mut self, keep: impl FnMut(&Diagnostic) -> bool) {
        self.0.retain(keep);
    }

    /// Drops repeats and orders the rest for reading: warnings first, so that errors end up nearest the prompt.
    pub fn sort(&mut self) {
        let mut seen = HashSet::new();
        self.0.retain(|diagnostic| seen.insert(diagnostic.clone()));
        // Shorter addresses first puts `a[9]` before `a[10]`.
        self.0.sort_by_cached_key(|one| {
            (one.severity, one.span.clone(), one.0.address.clone().map(|address| (address.len(), address)))
        });
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl DerefMut for Diagnostics {
    fn deref_mut(&mut self) -> &mut [Diagnostic] {
        &mut self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Diagnostics {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for Diagnostics {}
