//! Edits to a file's text. What they add is laid out as `fmt` would, and no other byte changes.

use std::ops::Range;
use std::sync::Arc;

use terrane_syntax::{SourceFile, Span, with_own_lines};

use crate::Drafts;
use crate::drafts::line_ending;

#[derive(Clone)]
pub(super) struct TextEdit {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
    pub text: String,
    /// What an insertion adds, so that two which add the same key are seen to clash.
    pub key: String,
}

impl PartialEq for TextEdit {
    fn eq(&self, other: &Self) -> bool {
        self.file.name() == other.file.name() && self.range == other.range && self.text == other.text
    }
}

impl TextEdit {
    fn new(span: &Span, range: Range<usize>, text: &str, key: &str) -> Self {
        let text = text.replace('\n', line_ending(span.file().text()));
        Self { file: span.file().clone(), range, text, key: key.to_owned() }
    }

    /// `code` is laid out as if it stood at the margin.
    pub fn replace(span: &Span, code: &str) -> Self {
        Self::verbatim(span, &indented(code, indentation(span.file().text(), span.range().start)))
    }

    pub fn verbatim(span: &Span, text: &str) -> Self {
        Self::new(span, span.range(), text, "")
    }

    /// Whether the two concern the same place.
    pub fn meets(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.range, &other.range);
        self.file.name() == other.file.name()
            && ((ours == theirs && self.key == other.key) || (ours.start < theirs.end && theirs.start < ours.end))
    }

    pub fn line(&self) -> usize {
        self.file.span(self.range.clone()).line()
    }
}

pub(super) fn apply<'a>(drafts: &Drafts, edits: impl Iterator<Item = &'a TextEdit>) -> Drafts {
    let mut edits: Vec<_> = edits.collect();
    // What joins the lines before it comes ahead of what stands apart.
    edits.sort_by_key(|it| (it.file.name(), it.range.start, it.range.end, it.text.lines().count() > 1, &it.text));
    edits.dedup();
    let mut drafts = drafts.clone();
    for of_file in edits.chunk_by(|one, next| one.file.name() == next.file.name()) {
        let (file, mut text, mut done) = (&of_file[0].file, String::new(), 0);
        for edit in of_file {
            text.extend([&file.text()[done..edit.range.start.max(done)], &edit.text]);
            done = done.max(edit.range.end);
        }
        drafts.set(file.name(), Some(file.text()), text + &file.text()[done..]);
    }
    drafts
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

fn next_line(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

fn indentation(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// All lines but the first.
fn indented(code: &str, indentation: &str) -> String {
    let line = |(index, line): (usize, &str)| {
        if index == 0 || line.is_empty() { line.to_owned() } else { format!("{indentation}{line}") }
    };
    code.split('\n').enumerate().map(line).collect::<Vec<_>>().join("\n")
}

/// A body, an object or a list.
pub(super) struct Container {
    /// With its brackets.
    pub span: Span,
    pub items: Vec<Span>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Body,
    Object,
    List,
    /// Either of the last two, where no comma may follow the last item.
    Json,
}

pub(super) struct NewItem {
    /// As it is to be written. Empty for an element or a block.
    pub key: String,
    pub code: String,
    /// The item that it is to follow, if not the last.
    pub after: Option<usize>,
}

impl Container {
    /// `removed` are positions among the items.
    pub fn edit(&self, removed: &[usize], added: &[NewItem]) -> Vec<TextEdit> {
        let (text, whole) = (self.span.file().text(), self.span.range());
        let stands_alone = |at: usize| text[line_start(text, at)..at].trim().is_empty();
        let has_lines = stands_alone(whole.end - 1) && self.items.iter().all(|item| stands_alone(item.range().start));
        match self.kind {
            Kind::Body | Kind::Object | Kind::List if has_lines => self.edit_lines(removed, added),
            Kind::Body => vec![self.open_up(removed, added)],
            _ => self.edit_inline(removed, added),
        }
    }

    fn item_code(&self, item: &NewItem, width: usize) -> String {
        match (item.key.as_str(), self.kind) {
            ("", _) => item.code.clone(),
            (key, Kind::Json) => format!("{key}: {}", item.code),
            (key, _) => format!("{key:width$} = {}", item.code),
        }
    }

    fn edit_lines(&self, removed: &[usize], added: &[NewItem]) -> Vec<TextEdit> {
        let text = self.span.file().text();
        let past_comma = |item: &Span| {
            let rest = text[item.range().end..].trim_start_matches([' ', '\t']);
            rest.strip_prefix(',').map_or(item.range().end, |rest| text.len() - rest.len())
        };
        let removal = |&index: &usize| {
            let item = &self.items[index];
            let Range { mut start, end } = with_own_lines(text, item.range().start..past_comma(item));
            // The empty line that set it apart goes with it.
            let above = line_start(text, start.saturating_sub(1));
            let below = text[end..next_line(text, end)].trim();
            if text[above..start].trim().is_empty() && text[..start].ends_with('\n') && matches!(below, "" | "}") {
                start = above;
            }
            TextEdit::new(item, start..end, "", "")
        };
        let mut edits: Vec<_> = removed.iter().map(removal).collect();
        let last = (0..self.items.len()).rfind(|index| !removed.contains(index));
        let has_commas =
            self.kind == Kind::List || self.items.first().is_some_and(|item| past_comma(item) > item.range().end);
        if let Some(item) = last
            .map(|last| &self.items[last])
            .filter(|it| has_commas && !added.is_empty() && past_comma(it) == it.range().end)
        {
            edits.push(TextEdit::new(item, item.range().end..item.range().end, ",", ","));
        }
        let closing = self.span.range().end - 1;
        let inside = self
            .items
            .first()
            .map_or(format!("{}  ", indentation(text, closing)), |it| indentation(text, it.range().start).to_owned());
        for new in added {
            let before = new.after.filter(|index| !removed.contains(index)).or(last).map(|index| &self.items[index]);
            let at = before.map_or(line_start(text, closing), |item| next_line(text, item.range().end));
            // `fmt` aligns the equals signs of neighbours, so a key that does not fit starts a group of its own.
            let key =
                before.map(Span::text).filter(|line| !line.contains('\n')).and_then(|line| line.split_once(" = "));
            let width = key.filter(|(key, _)| !key.contains('{')).map(|(key, _)| key.chars().count());
            let is_one_line = !new.code.contains('\n');
            let is_apart = match (self.kind, width) {
                (Kind::List, _) => false,
                (_, Some(width)) if is_one_line && !new.key.is_empty() => new.key.chars().count() > width,
                (kind, _) => {
                    kind == Kind::Body
                        && text[..at].lines().next_back().is_some_and(|line| !line.trim_end().ends_with('{'))
                }
            };
            let code = indented(&self.item_code(new, width.filter(|_| is_one_line).unwrap_or(0)), &inside);
            let is_crowded =
                is_apart && !matches!(text[at..next_line(text, at)].trim().chars().next(), None | Some('}'));
            let [above, comma, below] =
                [(is_apart, "\n"), (has_commas, ","), (is_crowded, "\n")].map(|(is, text)| if is { text } else { "" });
            edits.push(TextEdit::new(
                &self.span,
                at..at,
                &format!("{above}{inside}{code}{comma}\n{below}"),
                if new.key.is_empty() { &new.code } else { &new.key },
            ));
        }
        edits
    }

    /// A block on one line can hold one argument and no more.
    fn open_up(&self, removed: &[usize], added: &[NewItem]) -> TextEdit {
        let old = self.span.text();
        let kept = Some(old[1..old.len() - 1].trim().to_owned()).filter(|kept| !kept.is_empty() && removed.is_empty());
        let items: Vec<_> = kept.into_iter().chain(added.iter().map(|new| self.item_code(new, 0))).collect();
        let code = if items.is_empty() {
            "{}".to_owned()
        } else {
            format!("{{\n  {}\n}}", indented(&items.join("\n\n"), "  "))
        };
        TextEdit::replace(&self.span, &code)
    }

    fn edit_inline(&self, removed: &[usize], added: &[NewItem]) -> Vec<TextEdit> {
        let (text, whole) = (self.span.file().text(), self.span.range());
        let kept = |index: &usize| !removed.contains(index);
        let Some(last) = (0..self.items.len()).rfind(kept) else {
            let items: Vec<_> = added.iter().map(|new| self.item_code(new, 0)).collect();
            let space = if self.kind == Kind::Object && !items.is_empty() { " " } else { "" };
            let code = format!(
                "{}{space}{}{space}{}",
                &text[whole.start..][..1],
                items.join(", "),
                &text[whole.end - 1..][..1]
            );
            return vec![TextEdit::replace(&self.span, &code)];
        };
        let (start, end) =
            (|index: usize| self.items[index].range().start, |index: usize| self.items[index].range().end);
        let removal = |&index: &usize| {
            // With one comma, and without its neighbours' comments.
            let (before, after) = (text[..start(index)].trim_end(), text[end(index)..].trim_start());
            let range = match index < last {
                true => start(index)..text.len() - after.strip_prefix(',').unwrap_or(after).trim_start().len(),
                false => before.strip_suffix(',').map_or(start(index), str::len)..end(index),
            };
            TextEdit::new(&self.span, range, "", "")
        };
        let (at, margin) = (end(self.items.len() - 1), indentation(text, start(last)));
        let has_lines = text[line_start(text, start(last))..start(last)].trim().is_empty();
        let separator = if has_lines { format!(",\n{margin}") } else { ", ".to_owned() };
        let addition = |new: &NewItem| {
            let code = separator.clone() + &indented(&self.item_code(new, 0), margin);
            TextEdit::new(&self.span, at..at, &code, if new.key.is_empty() { &new.code } else { &new.key })
        };
        removed.iter().map(removal).chain(added.iter().map(addition)).collect()
    }
}
