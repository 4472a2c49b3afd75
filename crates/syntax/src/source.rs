//! Source text, and places in it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use unicode_segmentation::UnicodeSegmentation;

use crate::Diagnostic;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A named piece of text: a file, a flag's value, a line typed at the console.
pub struct SourceFile {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// Takes a file's bytes, which must be UTF-8.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Result<Arc<Self>, Diagnostic> {
        let name = name.into();
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self::new(name, text)),
            Err(error) => {
                let offset = error.utf8_error().valid_up_to();
                let valid = String::from_utf8_lossy(&error.as_bytes()[..offset]).into_owned();
                Err(Diagnostic::error("this file is not UTF-8 text")
                    .at(&Self::new(name, valid).span(offset..offset))
                    .hide_source()
                    .detail(format!("The byte 0x{:02X} is not valid here in UTF-8.", error.as_bytes()[offset]))
                    .help("save the file with the UTF-8 encoding, rather than UTF-16 or a Windows code page"))
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_json(&self) -> bool {
        self.name.ends_with(".json")
    }

    /// The span of a range of bytes.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span { file: Arc::clone(self), start: range.start as u32, end: range.end as u32 }
    }

    pub fn whole(self: &Arc<Self>) -> Span {
        self.span(0..self.text.len())
    }

    /// Where the text proper begins: after any byte order mark.
    pub(crate) fn content_start(&self) -> usize {
        if self.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(self.content_start()).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        })
    }

    /// The line, counted from 1, that holds a byte.
    pub(crate) fn line_at(&self, byte: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= byte).max(1)
    }

    /// The bytes of a line, counted from 1, without its ending.
    pub(crate) fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts()[line - 1];
        let end = self.line_starts().get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    fn position(&self, byte: usize) -> Position {
        let line = self.line_at(byte);
        let before = self.text.get(self.line_starts()[line - 1]..byte).unwrap_or_default();
        let width = if before.is_ascii() { before.len() } else { before.graphemes(true).count() };
        Position { line, column: width + 1, byte }
    }
}

/// Lines and columns count from 1, bytes from 0. A column is one character as a reader sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub byte: usize,
}

/// A range of a source. It keeps the source alive, so it can be shown with no other context.
#[derive(Clone)]
pub struct Span {
    file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range()]
    }

    pub fn line(&self) -> usize {
        self.file.line_at(self.start as usize)
    }

    pub fn start(&self) -> Position {
        self.file.position(self.start as usize)
    }

    pub fn end(&self) -> Position {
        self.file.position(self.end as usize)
    }

    /// The smallest span that covers both; this one if they lie in different sources.
    pub fn to(&self, other: &Span) -> Span {
        if !Arc::ptr_eq(&self.file, &other.file) {
            return self.clone();
        }
        Span { file: Arc::clone(&self.file), start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    fn key(&self) -> (&str, u32, u32) {
        (&self.file.name, self.start, self.end)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Span {}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Span {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// `file:line:column`.
impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column, .. } = self.start();
        write!(formatter, "{}:{line}:{column}", self.file.name)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
