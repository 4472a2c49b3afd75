//! Values to YAML, laid out byte for byte as Terraform does: block style, strings in double quotes and folded at
//! 80 columns, and those of several lines as literal blocks.

use terrane_value::{Value, View};

const WIDTH: usize = 80;
const MAX_SIMPLE_KEY_BYTES: usize = 128;

pub(super) fn encode(value: &Value) -> String {
    let mut writer = Writer::default();
    writer.value(value, 0, Place::Item);
    writer.start_line(0);
    let is_plain = matches!(value.view(), View::Null | View::Bool(_) | View::Number(_));
    writer.text + if is_plain { "...\n" } else { "" }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// At the start of the document, or after `- `, `? ` or a `: ` at the start of a line.
    Item,
    /// After `"key":`.
    AfterKey,
}

#[derive(Default)]
struct Writer {
    text: String,
    column: usize,
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

impl Writer {
    fn put(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    fn start_line(&mut self, indent: usize) {
        if std::mem::take(&mut self.column) > 0 {
            self.text.push('\n');
        }
        self.put(&" ".repeat(indent));
    }

    /// `indent` is that of the value's own lines.
    fn value(&mut self, value: &Value, indent: usize, place: Place) {
        if place == Place::AfterKey && value.children().is_empty() {
            self.put(" ");
        }
        // A sequence that is the value of a key is not indented below it.
        let own = if place == Place::AfterKey && value.entries().is_none() { indent - 2 } else { indent };
        for (index, child) in value.children().iter().enumerate() {
            if index > 0 || place == Place::AfterKey {
                self.start_line(own);
            }
            let place = match value.entries() {
                Some(entries) => self.key(&entries.keys()[index], own),
                None => self.marker("- "),
            };
            self.value(child, own + 2, place);
        }
        match value.view() {
            View::Null | View::Unknown => self.put("null"),
            View::Bool(flag) => self.put(&flag.to_string()),
            View::Number(number) => self.put(&number.to_string()),
            View::String(text) => self.string(text, indent.max(2)),
            _ if !value.children().is_empty() => {}
            View::Map(_) | View::Object(_) => self.put("{}"),
            _ => self.put("[]"),
        }
    }

    fn marker(&mut self, marker: &str) -> Place {
        self.put(marker);
        Place::Item
    }

    fn key(&mut self, key: &str, indent: usize) -> Place {
        if key.len() <= MAX_SIMPLE_KEY_BYTES && !key.contains(is_break) {
            self.quoted(key, None);
            self.put(":");
            return Place::AfterKey;
        }
        self.put("? ");
        self.string(key, indent + 2);
        self.start_line(indent);
        self.marker(": ")
    }

    fn string(&mut self, text: &str, indent: usize) {
        let ends_in_space = text.split(is_break).any(|line| line.ends_with(' '));
        if text.contains('\n') && !ends_in_space && text.chars().all(is_printable) {
            self.literal(text, indent);
        } else {
            self.quoted(text, Some(indent));
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put(if text.starts_with(' ') || text.starts_with(is_break) { "|2" } else { "|" });
        self.put(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        self.start_line(0);
        for line in text.split_inclusive(is_break) {
            if !line.starts_with(is_break) {
                self.start_line(indent);
            }
            self.put(line);
            if line.ends_with(is_break) {
                self.column = 0;
            }
        }
    }

    /// With an indent for its further lines, the string is folded at spaces.
    fn quoted(&mut self, text: &str, fold: Option<usize>) {
        self.put("\"");
        for (index, character) in text.char_indices() {
            let (before, after) = (&text[..index], &text[index + character.len_utf8()..]);
            let may_fold = character == ' ' && !before.is_empty() && !before.ends_with(' ') && !after.is_empty();
            if let Some(indent) = fold.filter(|_| may_fold && self.column > WIDTH) {
                self.start_line(indent);
                self.put(if after.starts_with(' ') { "\\" } else { "" });
            } else if is_printable(character) && !is_break(character) && !matches!(character, '"' | '\\') {
                self.put(character.encode_utf8(&mut [0; 4]));
            } else {
                self.put(&escape(character));
            }
        }
        self.put("\"");
    }
}

fn escape(character: char) -> String {
    let mut named = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\NLP".chars());
    match (named.find(|(special, _)| *special == character), u32::from(character)) {
        (Some((_, letter)), _) => format!("\\{letter}"),
        (None, code @ ..=0xff) => format!("\\x{code:02X}"),
        (None, code @ ..=0xffff) => format!("\\u{code:04X}"),
        (None, code) => format!("\\U{code:08X}"),
    }
}
