//! Text under construction, with or without colour.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use terrane_provider::Block;
use terrane_value::{Marks, Path, Value};

use crate::diff::Diff;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();
pub(crate) const GREY: Style = AnsiColor::BrightBlack.on_default();

pub(crate) struct Page {
    pub text: String,
    pub colour: bool,
    pub shows_sensitive: bool,
}

impl Page {
    /// A value with the marks that are to hide it: its own, and one for the whole if it is `sensitive`.
    pub(crate) fn presentable(&self, value: &Value, sensitive: bool) -> Value {
        match self.shows_sensitive {
            true => value.unmarked(),
            false => value.clone().mark(if sensitive { Marks::SENSITIVE } else { Marks::NONE }),
        }
    }

    /// Compares two objects of a resource type. A null is no object.
    pub(crate) fn compare(&self, schema: &Block, before: &Value, after: &Value, replace_paths: &[Path]) -> Diff {
        let (before, after) = (self.presentable(before, false), self.presentable(after, false));
        Diff::of_objects(schema, &before, &after, replace_paths, self.shows_sensitive)
    }

    pub(crate) fn put(&mut self, text: impl Display) -> &mut Self {
        write!(self.text, "{text}").expect("writing to a string cannot fail");
        self
    }

    pub(crate) fn line(&mut self, text: impl Display) -> &mut Self {
        self.put(text).end_line()
    }

    pub(crate) fn end_line(&mut self) -> &mut Self {
        self.text.push('\n');
        self
    }

    pub(crate) fn paint(&mut self, style: Style, text: impl Display) -> &mut Self {
        if self.colour { self.put(format_args!("{style}{text}{style:#}")) } else { self.put(text) }
    }

    pub(crate) fn spaces(&mut self, count: usize) -> &mut Self {
        self.text.extend(std::iter::repeat_n(' ', count));
        self
    }

    /// Text from outside, with its control characters spelled out so that it cannot redraw the terminal.
    pub(crate) fn foreign(&mut self, text: &str) -> &mut Self {
        for character in text.chars() {
            if character.is_control() && character != '\t' {
                self.text.extend(character.escape_default());
            } else {
                self.text.push(character);
            }
        }
        self
    }

    /// The sign of an action, such as `+` or `-/+`, in a column of its own.
    pub(crate) fn sign(&mut self, sign: &str) -> &mut Self {
        self.spaces(3 - sign.len());
        for character in sign.chars() {
            match character {
                '+' => self.paint(GREEN, character),
                '-' | '.' => self.paint(RED, character),
                '~' => self.paint(YELLOW, character),
                '<' | '=' => self.paint(CYAN, character),
                _ => self.put(character),
            };
        }
        self.spaces(1)
    }
}

/// `1 object`, `2 objects`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
