//! What to say of a token that does not belong.

use super::Parser;
use crate::Diagnostic;
use crate::lexer::{Kind, Token};

impl Parser<'_> {
    pub(super) fn unexpected(&mut self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::Invalid => return self.invalid(token),
            Kind::Newline => "the end of the line".to_owned(),
            Kind::End => "the end of the text".to_owned(),
            Kind::Identifier => "a name".to_owned(),
            Kind::Number => "a number".to_owned(),
            Kind::OpenQuote | Kind::OpenHeredoc => "a string".to_owned(),
            _ => format!("`{}`", self.text_of(token)),
        };
        Diagnostic::error(format!("expected {wanted}, but found {found}")).at(&self.span(token.range()))
    }

    /// As [`Self::unexpected`], inside a bracket.
    pub(super) fn unclosed(&mut self, open: Token, wanted: &str) -> Diagnostic {
        let opening = self.span(open.range());
        if self.at(Kind::End) {
            return Diagnostic::error(format!("this `{}` is never closed", self.text_of(open)))
                .at(&opening)
                .help("close it, or look for a bracket after it that lacks its partner");
        }
        let error = self.unexpected(wanted);
        let on_same_line = error.span.as_ref().is_some_and(|span| span.line() == opening.line());
        if on_same_line { error } else { error.related(&opening, "opened here") }
    }

    fn invalid(&self, token: Token) -> Diagnostic {
        let text = self.text_of(token);
        if text.starts_with("/*") {
            return Diagnostic::error("this comment is never closed")
                .at(&self.span(token.start()..token.start() + 2))
                .help("end it with `*/`");
        }
        let span = self.span(token.range());
        if text == "<<" {
            return Diagnostic::error("this heredoc has no valid opening")
                .at(&span)
                .help("write `<<NAME` or `<<-NAME`, with nothing after it on the line, not even a space");
        }
        let help = match text {
            "'" | "`" | "“" | "”" | "‘" | "’" => "write strings between straight double quotes: \"text\"",
            ";" => "put each argument on a line of its own, and separate items with commas",
            "$" => "outside a string, write the expression without `${` and `}`",
            "&" | "|" | "^" | "~" => "there are no bitwise operators; the logical ones are `&&`, `||` and `!`",
            "\r" => "save the file with LF or CRLF line endings, rather than CR alone",
            "\0" => "save the file with the UTF-8 encoding, rather than UTF-16",
            "\u{feff}" => "remove this byte order mark: one may stand only at the start of a file",
            _ if text.trim().is_empty() => "replace it with an ordinary space",
            _ => "remove it, or put it inside a quoted string",
        };
        Diagnostic::error(format!(
            "the character `{}` cannot stand here",
            text.escape_debug().collect::<String>().replace("\\'", "'")
        ))
        .at(&span)
        .help(help)
    }
}
