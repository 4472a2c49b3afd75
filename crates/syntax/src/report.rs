//! Diagnostics as people and programs read them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{Annotation, AnnotationKind, Level, Origin, Renderer, Snippet};
use serde_json::json;

use crate::{Diagnostic, Severity, Span};

/// The most lines of a span that are shown.
const LINES: usize = 5;
/// The most bytes of a summary or detail, and of the shorter texts.
const LONG_TEXT: usize = 3000;
const SHORT_TEXT: usize = 600;

/// Drops the middle of a long text, since what a program printed last often matters most.
fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    format!("{} [{} bytes left out] {}", &text[..head], tail - head, &text[tail..]).into()
}

/// The lines around a span.
struct Excerpt {
    first_line: usize,
    lines: Range<usize>,
    marked: Range<usize>,
}

impl Excerpt {
    fn of(span: &Span) -> Self {
        let (file, range, first_line) = (span.file(), span.range(), span.line());
        let last_line = file.line_at(range.end.saturating_sub(1).max(range.start));
        let last_line = if last_line - first_line < LINES { last_line } else { first_line };
        let lines = file.line_range(first_line).start..file.line_range(last_line).end;
        let marked = range.start.clamp(lines.start, lines.end)..range.end.clamp(lines.start, lines.end);
        Self { first_line, lines, marked }
    }

    fn annotation<'a>(&self, kind: AnnotationKind, origin: usize, label: Option<&'a str>) -> Annotation<'a> {
        kind.span(self.marked.start - origin..self.marked.end - origin)
            .label(label.map(|label| shorten(label, SHORT_TEXT)))
    }
}

/// Folding reads every line between two places, so those that are far apart are shown apart.
fn are_near(one: &Span, other: &Span) -> bool {
    const FARTHEST: usize = 100;
    Arc::ptr_eq(one.file(), other.file()) && one.line().abs_diff(other.line()) <= FARTHEST
}

/// One snippet for places near one another; the lines between them are folded away.
fn snippet<'a>(places: &[(&'a Span, AnnotationKind, Option<&'a str>)]) -> Option<Snippet<'a, Annotation<'a>>> {
    let file = places.first()?.0.file();
    let excerpts: Vec<_> = places.iter().map(|(span, ..)| Excerpt::of(span)).collect();
    let first = excerpts.iter().min_by_key(|excerpt| excerpt.first_line)?;
    let (start, end) = (first.lines.start, excerpts.iter().map(|excerpt| excerpt.lines.end).max()?);
    let marks = excerpts.iter().zip(places).map(|(excerpt, (_, kind, label))| excerpt.annotation(*kind, start, *label));
    // An empty last line has to hold something to count as a line.
    let lines = Cow::from(&file.text()[start..end]);
    let lines = if lines.ends_with('\n') { lines + " " } else { lines };
    Some(Snippet::source(lines).path(file.name()).line_start(first.first_line).annotations(marks))
}

impl Diagnostic {
    /// The text for people, without a final newline.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR.with_name("Error"),
            Severity::Warning => Level::WARNING.with_name("Warning"),
        };
        // Providers put whole reports in the summary.
        let (title, more) = self.summary.split_once('\n').unwrap_or((&self.summary, ""));
        let mut group = annotate_snippets::Group::with_title(level.primary_title(shorten(title, LONG_TEXT)));
        let mut notes: Vec<Cow<str>> = Vec::new();

        let primary = self.span.iter().map(|span| (span, AnnotationKind::Primary, self.label.as_deref()));
        let related = self.related.iter().map(|(span, label)| (span, AnnotationKind::Context, Some(label.as_str())));
        let places: Vec<_> = primary.chain(related).collect();
        if self.source_hidden {
            for (span, _, label) in places {
                let start = span.start();
                group = group.element(Origin::path(span.file().name()).line(start.line).char_column(start.column));
                notes.extend(label.map(Cow::from));
            }
        } else {
            group = group.elements(places.chunk_by(|one, next| are_near(one.0, next.0)).filter_map(snippet));
            notes.extend(self.label.as_deref().filter(|_| self.span.is_none()).map(Cow::from));
        }

        notes.extend(self.address.iter().map(|address| format!("with {}", shorten(address, SHORT_TEXT)).into()));
        notes.extend(self.values.iter().map(|(name, holds)| format!("{name} {}", shorten(holds, SHORT_TEXT)).into()));
        notes.extend(
            [more, &self.detail]
                .map(str::trim_end)
                .into_iter()
                .filter(|text| !text.is_empty())
                .map(|text| shorten(text, LONG_TEXT)),
        );
        group = group.elements(notes.into_iter().map(|note| Level::NOTE.no_name().message(note)));
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(shorten(help, LONG_TEXT))));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    /// The form that Terraform's `-json` output gives a diagnostic.
    pub fn to_json(&self) -> serde_json::Value {
        let help = self.help.as_ref().map(|help| format!("Help: {help}"));
        let paragraphs = [self.label.as_deref(), Some(&self.detail), help.as_deref()];
        let detail: Vec<_> = paragraphs.into_iter().flatten().filter(|text| !text.is_empty()).collect();
        let severity = if self.is_error() { "error" } else { "warning" };
        let mut object = json!({ "severity": severity, "summary": self.summary, "detail": detail.join("\n\n") });
        if let Some(address) = &self.address {
            object["address"] = json!(address);
        }
        if let Some(span) = &self.span {
            object["range"] = json!({ "filename": span.file().name(), "start": span.start(), "end": span.end() });
            let Excerpt { first_line, lines, marked } = Excerpt::of(span);
            if !self.source_hidden && lines.len() <= LONG_TEXT {
                let values = self.values.iter().map(|(name, holds)| json!({ "traversal": name, "statement": holds }));
                object["snippet"] = json!({
                    "context": null,
                    "start_line": first_line,
                    "highlight_start_offset": marked.start - lines.start,
                    "highlight_end_offset": marked.end - lines.start,
                    "code": span.file().text()[lines],
                    "values": values.collect::<Vec<_>>(),
                });
            }
        }
        object
    }
}
