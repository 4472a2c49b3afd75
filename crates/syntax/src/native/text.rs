//! The literal text of templates: escapes, and the indentation of `<<-` heredocs.

use super::template::{Part, PartKind};
use super::{Parsed, Parser};
use crate::Diagnostic;
use crate::lexer::Token;

impl Parser<'_> {
    /// Backslashes escape only in quoted strings; `$${` and `%%{` do everywhere.
    pub(super) fn decode(&self, token: Token, quoted: bool) -> Parsed<String> {
        let mut rest = self.text_of(token);
        let mut decoded = String::with_capacity(rest.len());
        while let Some(at) = rest.find(['\\', '$', '%']) {
            decoded.push_str(&rest[..at]);
            rest = &rest[at..];
            let (character, length) = match rest.as_bytes() {
                [b'\\', ..] if quoted => escape(rest).ok_or_else(|| self.bad_escape(token.end() - rest.len(), rest))?,
                [b'$', b'$', b'{', ..] => ('$', 2),
                [b'%', b'%', b'{', ..] => ('%', 2),
                bytes => (char::from(bytes[0]), 1),
            };
            decoded.push(character);
            rest = &rest[length..];
        }
        decoded.push_str(rest);
        Ok(decoded)
    }

    fn bad_escape(&self, start: usize, rest: &str) -> Diagnostic {
        Diagnostic::error("this is not a valid escape")
            .at(&self.span(start..start + rest.ceil_char_boundary(2)))
            .detail(r#"The escapes are \n, \r, \t, \", \\, and a character's code as \uXXXX or \UXXXXXXXX."#)
            .help(r"write `\\` for a backslash, and `$${` for a literal `${`")
    }
}

/// The character that a backslash begins, and the length of its escape.
fn escape(text: &str) -> Option<(char, usize)> {
    let digits = match text.as_bytes().get(1)? {
        b'n' => return Some(('\n', 2)),
        b'r' => return Some(('\r', 2)),
        b't' => return Some(('\t', 2)),
        b'"' => return Some(('"', 2)),
        b'\\' => return Some(('\\', 2)),
        b'u' => 4,
        b'U' => 8,
        _ => return None,
    };
    let code = text.get(2..2 + digits)?.chars().try_fold(0, |code, digit| Some(code << 4 | digit.to_digit(16)?))?;
    Some((char::from_u32(code)?, 2 + digits))
}

/// Removes the indentation that all lines share. Blank lines neither count nor change, and a line that `~` has joined
/// to the one before is no line of its own.
pub(super) fn dedent(parts: &mut [Part]) {
    let mut shared = usize::MAX;
    let mut lines = Vec::new();
    let mut starts_line = true;
    for part in parts {
        let PartKind::Text(text) = &mut part.kind else {
            if std::mem::take(&mut starts_line) {
                shared = 0;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        if starts_line && !(ends_line && text.trim_start().is_empty()) {
            shared = shared.min(text.chars().take_while(|character| character.is_whitespace()).count());
            lines.push(text);
        }
        starts_line = ends_line;
    }
    for line in lines {
        let length: usize = line.chars().take(shared).map(char::len_utf8).sum();
        line.drain(..length);
    }
}
