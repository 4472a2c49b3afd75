//! Lays a difference out as lines.

use terrane_syntax::is_identifier;
use terrane_value::{Name, Value, View, write_quoted};

use super::page::{GREY, Page, RED, YELLOW, counted};
use crate::diff::{Blocks, Diff, Remarked, Shape, Verb};

/// Attributes that tell which object this is, and so are shown even when they stay the same.
const TELLING: [&str; 3] = ["id", "name", "tags"];
/// Values line up after the longest name, but one enormous key must not pad every other line.
const WIDEST_NAME: usize = 200;

/// Where on the page a difference stands, and how much of it is shown.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    depth: usize,
    /// Lines have a column for the sign of their change.
    signed: bool,
    shows_unchanged: bool,
    /// A removal ends in `-> null`.
    ends_in_null: bool,
}

impl Layout {
    pub(crate) const CHANGES: Self = Self { depth: 0, signed: true, shows_unchanged: false, ends_in_null: true };
    pub(crate) const CHANGES_AND_THE_REST: Self = Self { shows_unchanged: true, ..Self::CHANGES };
    pub(crate) const VALUES: Self = Self { signed: false, ..Self::CHANGES_AND_THE_REST };

    fn inner(self, ends_in_null: bool) -> Self {
        Self { depth: self.depth + 1, ends_in_null, ..self }
    }

    fn whole_if(self, whole: bool) -> Self {
        Self { shows_unchanged: self.shows_unchanged || whole, ..self }
    }

    fn start(self, page: &mut Page, verb: Verb) -> &mut Page {
        page.spaces(4 * self.depth);
        if !self.signed {
            return page;
        }
        page.sign(match verb {
            Verb::Keep => "",
            Verb::Add => "+",
            Verb::Remove => "-",
            Verb::Update => "~",
        })
    }

    /// Writes `name = value` on lines of its own, with the name padded to `width`.
    pub(crate) fn entry(self, page: &mut Page, name: &str, width: usize, diff: &Diff) {
        let width = width.min(WIDEST_NAME);
        self.sensitivity_warning(page, diff);
        self.start(page, diff.verb).put(format_args!("{name:width$} = "));
        self.value(page, diff);
        page.end_line();
    }

    /// Writes a value from where the line has got to, and leaves its last line open.
    pub(crate) fn value(self, page: &mut Page, diff: &Diff) {
        let bare = Self { ends_in_null: false, ..self };
        let mut blamed = false;
        match &diff.shape {
            Shape::Scalar { before, after } => {
                if diff.verb == Verb::Update {
                    scalar(page, before.as_ref());
                    arrow(page);
                }
                scalar(page, after.as_ref().or(before.as_ref()));
            }
            Shape::Sensitive(_) => _ = page.put("(sensitive value)"),
            Shape::WriteOnly => _ = page.put("(write-only attribute)"),
            Shape::Unknown(before) => {
                if let Some(before) = before {
                    bare.value(page, before);
                    page.put(" -> ");
                }
                page.put("(known after apply)");
            }
            Shape::Retyped(sides) => {
                bare.value(page, &sides[0]);
                arrow(page);
                bare.value(page, &sides[1]);
            }
            Shape::Json(document) => self.json(page, diff, document),
            Shape::Lines(lines) => blamed = self.heredoc(page, diff, lines),
            Shape::List(items) | Shape::Set(items) => {
                let is_list = matches!(diff.shape, Shape::List(_));
                blamed = self.enclose(page, diff, ['[', ']'], |page| self.inner(false).elements(page, items, is_list));
            }
            Shape::Map(entries) => {
                let inner = self.inner(diff.verb != Verb::Remove);
                blamed = self.enclose(page, diff, ['{', '}'], |page| inner.entries(page, entries, "element"));
            }
            Shape::Object(entries) => {
                let inner = self.inner(false);
                blamed = self.enclose(page, diff, ['{', '}'], |page| inner.entries(page, entries, "attribute"));
            }
            Shape::Body { attributes, blocks } => {
                blamed = self.enclose(page, diff, ['{', '}'], |page| self.inner(true).body(page, attributes, blocks));
            }
        }
        if diff.verb == Verb::Remove && self.ends_in_null {
            page.spaces(1).paint(GREY, "-> null");
        }
        if !blamed {
            blame(page, diff);
        }
    }

    /// Writes what follows the name of a block.
    pub(crate) fn block(self, page: &mut Page, diff: &Diff) {
        if let Shape::Sensitive(_) = diff.shape {
            self.enclose(page, diff, ['{', '}'], |page| {
                self.inner(false)
                    .start(page, Verb::Keep)
                    .line("# This block holds a sensitive value, so it is not shown.");
            });
        } else {
            Self { ends_in_null: false, ..self }.value(page, diff);
        }
        page.end_line();
    }

    /// Writes brackets, on one line if nothing stands between them. Returns whether it wrote more than one.
    fn enclose(self, page: &mut Page, diff: &Diff, [open, close]: [char; 2], inside: impl FnOnce(&mut Page)) -> bool {
        let opened = page.put(open).text.len();
        blame(page, diff);
        let empty = page.end_line().text.len();
        inside(page);
        let is_filled = page.text.len() > empty;
        if is_filled {
            self.start(page, Verb::Keep);
        } else {
            page.text.truncate(opened);
        }
        page.put(close);
        is_filled
    }

    fn heredoc(self, page: &mut Page, diff: &Diff, lines: &[(Verb, String)]) -> bool {
        page.put("<<-EOT");
        if diff.verb == Verb::Update && lines.iter().all(|(verb, _)| *verb == Verb::Keep) {
            page.put(" # whitespace changes");
        }
        blame(page, diff);
        page.end_line();
        for (verb, line) in lines {
            self.inner(false).start(page, *verb).foreign(line).end_line();
        }
        self.start(page, Verb::Keep).put("EOT");
        true
    }

    fn json(self, page: &mut Page, diff: &Diff, document: &Diff) {
        let only_whitespace = diff.verb == Verb::Update && !document.is_changed();
        let inner = self.inner(false).whole_if(only_whitespace);
        let mut inside = Page { text: String::new(), colour: page.colour, shows_sensitive: page.shows_sensitive };
        inner.value(&mut inside, document);
        let note = if only_whitespace { " # whitespace changes" } else { "" };
        if inside.text.contains('\n') {
            page.put("jsonencode(").line(note);
            inner.start(page, if document.verb == Verb::Update { Verb::Update } else { Verb::Keep }).line(inside.text);
            self.start(page, Verb::Keep).put(')');
        } else {
            page.put(format_args!("jsonencode({}){note}", inside.text));
        }
    }

    /// In a list, the neighbours of a change are shown too, to tell where it is.
    fn elements(self, page: &mut Page, items: &[Diff], is_list: bool) {
        let mut hidden = 0;
        for (index, item) in items.iter().enumerate() {
            let neighbours = &items[index.saturating_sub(1)..items.len().min(index + 2)];
            if !(self.shows_unchanged || item.is_changed() || (is_list && neighbours.iter().any(Diff::is_changed))) {
                hidden += 1;
                continue;
            }
            if is_list {
                self.hidden(page, std::mem::take(&mut hidden), "element");
            }
            self.sensitivity_warning(page, item);
            self.start(page, item.verb);
            self.whole_if(!item.is_changed()).value(page, item);
            page.line(',');
        }
        self.hidden(page, hidden, "element");
    }

    /// The keys of elements are always quoted, those of attributes only where they must be.
    fn entries(self, page: &mut Page, entries: &[(Name, Diff)], noun: &str) {
        let is_attribute = noun == "attribute";
        let label = |name: &str| if is_attribute && is_identifier(name) { name.to_owned() } else { quoted(name) };
        let labels: Vec<_> = entries.iter().map(|(name, _)| label(name)).collect();
        let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let mut hidden = 0;
        for ((name, diff), label) in entries.iter().zip(&labels) {
            let layout = self.whole_if(is_attribute && TELLING.contains(&&**name));
            if diff.is_changed() || layout.shows_unchanged {
                layout.entry(page, label, width, diff);
            } else {
                hidden += 1;
            }
        }
        self.hidden(page, hidden, noun);
    }

    fn body(self, page: &mut Page, attributes: &[(Name, Diff)], blocks: &[Blocks]) {
        self.entries(page, attributes, "attribute");
        let mut hidden = 0;
        for Blocks { name, items } in blocks {
            let shown = items.iter().filter(|(_, diff)| diff.is_changed() || self.shows_unchanged);
            hidden += items.len() - shown.clone().count();
            for (index, (label, diff)) in shown.enumerate() {
                if index == 0 && !attributes.is_empty() {
                    page.end_line();
                }
                self.sensitivity_warning(page, diff);
                self.start(page, diff.verb).put(name).spaces(1);
                if let Some(label) = label {
                    page.put(quoted(label)).spaces(1);
                }
                self.block(page, diff);
            }
        }
        if hidden > 0 {
            self.hidden(page.end_line(), hidden, "block");
        }
    }

    fn hidden(self, page: &mut Page, count: usize, noun: &str) {
        if count > 0 {
            let things = counted(count, &format!("unchanged {noun}"));
            self.start(page, Verb::Keep).paint(GREY, format_args!("# ({things} hidden)")).end_line();
        }
    }

    fn sensitivity_warning(self, page: &mut Page, diff: &Diff) {
        if let Shape::Sensitive(Some(Remarked { becomes_sensitive, same_value })) = diff.shape {
            let what = if becomes_sensitive { "becomes sensitive" } else { "stops being sensitive" };
            let rest = if same_value { " The value itself stays the same." } else { "" };
            page.spaces(4 * self.depth).put("  # ").paint(YELLOW, "Warning").line(format_args!(": this {what}.{rest}"));
        }
    }
}

fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    write_quoted(&mut quoted, text);
    quoted
}

fn scalar(page: &mut Page, value: Option<&Value>) {
    match value.map(Value::view) {
        Some(View::String(text)) => write_quoted(&mut page.text, text),
        Some(View::Number(number)) => _ = page.put(number),
        Some(View::Bool(flag)) => _ = page.put(flag),
        _ => _ = page.paint(GREY, "null"),
    }
}

fn arrow(page: &mut Page) {
    page.spaces(1).paint(YELLOW, "->").spaces(1);
}

fn blame(page: &mut Page, diff: &Diff) {
    if diff.forces_replacement {
        page.spaces(1).paint(RED, "# forces replacement");
    }
}
