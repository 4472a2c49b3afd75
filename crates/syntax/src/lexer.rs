//! Native syntax as tokens. It never fails: what is wrong becomes a token for the parser to report.

use std::ops::Range;

use crate::BinaryOperator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Identifier,
    Number,
    Operator(BinaryOperator),
    Bang,
    Equals,
    Arrow,
    Question,
    Colon,
    DoubleColon,
    Comma,
    Dot,
    Ellipsis,
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    OpenParenthesis,
    CloseParenthesis,
    OpenQuote,
    CloseQuote,
    /// `<<NAME` and its line ending.
    OpenHeredoc,
    /// The closing line, without its ending.
    CloseHeredoc,
    /// `${` or `${~`.
    OpenInterpolation,
    /// `%{` or `%{~`.
    OpenDirective,
    /// The `}` or `~}` of either.
    CloseSequence,
    /// Literal text of a template, escapes undecoded. It never runs past the end of a line.
    Text,
    /// Empty: where a quoted string met the end of its line.
    BrokenQuote,
    /// Without the line ending.
    LineComment,
    BlockComment,
    Newline,
    Invalid,
    End,
}

impl Kind {
    /// 1 for a token that opens a bracket, -1 for one that closes it.
    pub fn nesting(self) -> isize {
        use Kind::*;
        match self {
            OpenBrace | OpenBracket | OpenParenthesis | OpenInterpolation | OpenDirective => 1,
            CloseBrace | CloseBracket | CloseParenthesis | CloseSequence => -1,
            _ => 0,
        }
    }
}

pub(crate) const MINUS: Kind = Kind::Operator(BinaryOperator::Subtract);
pub(crate) const STAR: Kind = Kind::Operator(BinaryOperator::Multiply);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    start: u32,
    end: u32,
}

impl Token {
    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }
}

/// What the text at hand is part of.
#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    Code,
    /// Inside `${ }` or `%{ }`, with this many braces of its own open.
    Sequence {
        braces: usize,
    },
    Quoted,
    Heredoc {
        marker: &'a str,
    },
    /// A whole source that is a template.
    Template,
}

/// Whether the text could stand unquoted as a name.
pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && identifier_length(text) == text.len()
}

/// Whether a bracket or a heredoc is still open at the end of the text, so that a prompt should ask for more.
pub fn is_unfinished(text: &str) -> bool {
    let open = |token: &Token| match token.kind {
        Kind::OpenHeredoc => 1,
        Kind::CloseHeredoc => -1,
        kind => kind.nesting(),
    };
    tokens(text, 0, Mode::Code).iter().map(open).sum::<isize>() > 0
}

fn identifier_length(text: &str) -> usize {
    if !text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        return 0;
    }
    text.find(|next| next != '-' && !unicode_ident::is_xid_continue(next)).unwrap_or(text.len())
}

/// Digits, points and exponents in any order, but for a final point. The parser judges the whole.
pub(crate) fn number_length(text: &str) -> usize {
    let (mut at, mut length) = (0, 0);
    loop {
        at += match text.as_bytes()[at..] {
            [b'.', ..] => {
                at += 1;
                continue;
            }
            [b'0'..=b'9', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        length = at;
    }
}

fn newline_length(text: &str) -> Option<usize> {
    ["\n", "\r\n"].into_iter().find(|ending| text.starts_with(ending)).map(str::len)
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// With no LF to end it, a comment stops at a CR, which is then reported. Otherwise the first comment of a file saved
/// with CR endings would hide all the rest.
fn comment_length(text: &str) -> usize {
    let line = first_line(text);
    if line.len() == text.len() { line.find('\r').unwrap_or(line.len()) } else { line.len() }
}

/// The tokens of the text from `start` on. The last is [`Kind::End`].
pub(crate) fn tokens<'a>(text: &'a str, start: usize, mode: Mode<'a>) -> Vec<Token> {
    let mut lexer = Lexer { text, at: start, mode, outer: Vec::new(), tokens: Vec::new() };
    while lexer.at < text.len() {
        match lexer.mode {
            Mode::Code | Mode::Sequence { .. } => lexer.code(),
            Mode::Quoted | Mode::Heredoc { .. } | Mode::Template => lexer.template(),
        }
    }
    lexer.emit(Kind::End, 0);
    lexer.tokens
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    mode: Mode<'a>,
    outer: Vec<Mode<'a>>,
    tokens: Vec<Token>,
}

impl<'a> Lexer<'a> {
    fn emit(&mut self, kind: Kind, length: usize) {
        self.tokens.push(Token { kind, start: self.at as u32, end: (self.at + length) as u32 });
        self.at += length;
    }

    fn open(&mut self, kind: Kind, length: usize, mode: Mode<'a>) {
        self.emit(kind, length);
        self.outer.push(std::mem::replace(&mut self.mode, mode));
    }

    fn close(&mut self, kind: Kind, length: usize) {
        self.emit(kind, length);
        self.mode = self.outer.pop().unwrap_or(Mode::Code);
    }

    fn code(&mut self) {
        use BinaryOperator::*;
        let rest = &self.text[self.at..];
        let ends_sequence = matches!(self.mode, Mode::Sequence { braces: 0 });
        let (kind, length) = match rest.as_bytes() {
            [b' ' | b'\t', ..] => return self.at += 1,
            [b'\n', ..] => (Kind::Newline, 1),
            [b'\r', b'\n', ..] => (Kind::Newline, 2),
            [b'#', ..] | [b'/', b'/', ..] => (Kind::LineComment, comment_length(rest)),
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(inside) => (Kind::BlockComment, inside + 4),
                None => (Kind::Invalid, rest.len()),
            },
            [b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [b'"', ..] => return self.open(Kind::OpenQuote, 1, Mode::Quoted),
            [b'<', b'<', ..] => return self.heredoc(rest),
            [b'}', ..] if ends_sequence => return self.close(Kind::CloseSequence, 1),
            [b'~', b'}', ..] if ends_sequence => return self.close(Kind::CloseSequence, 2),
            [b'{', ..] => (Kind::OpenBrace, 1),
            [b'}', ..] => (Kind::CloseBrace, 1),
            [b'[', ..] => (Kind::OpenBracket, 1),
            [b']', ..] => (Kind::CloseBracket, 1),
            [b'(', ..] => (Kind::OpenParenthesis, 1),
            [b')', ..] => (Kind::CloseParenthesis, 1),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [b'.', ..] => (Kind::Dot, 1),
            [b':', b':', ..] => (Kind::DoubleColon, 2),
            [b':', ..] => (Kind::Colon, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b'?', ..] => (Kind::Question, 1),
            [b'=', b'>', ..] => (Kind::Arrow, 2),
            [b'=', b'=', ..] => (Kind::Operator(Equal), 2),
            [b'=', ..] => (Kind::Equals, 1),
            [b'!', b'=', ..] => (Kind::Operator(NotEqual), 2),
            [b'!', ..] => (Kind::Bang, 1),
            [b'<', b'=', ..] => (Kind::Operator(LessOrEqual), 2),
            [b'<', ..] => (Kind::Operator(Less), 1),
            [b'>', b'=', ..] => (Kind::Operator(GreaterOrEqual), 2),
            [b'>', ..] => (Kind::Operator(Greater), 1),
            [b'&', b'&', ..] => (Kind::Operator(And), 2),
            [b'|', b'|', ..] => (Kind::Operator(Or), 2),
            [b'+', ..] => (Kind::Operator(Add), 1),
            [b'-', ..] => (Kind::Operator(Subtract), 1),
            [b'*', ..] => (Kind::Operator(Multiply), 1),
            [b'/', ..] => (Kind::Operator(Divide), 1),
            [b'%', ..] => (Kind::Operator(Modulo), 1),
            _ => match identifier_length(rest) {
                0 => (Kind::Invalid, rest.ceil_char_boundary(1)),
                length => (Kind::Identifier, length),
            },
        };
        match (&mut self.mode, kind) {
            (Mode::Sequence { braces }, Kind::OpenBrace) => *braces += 1,
            (Mode::Sequence { braces }, Kind::CloseBrace) => *braces -= 1,
            _ => {}
        }
        self.emit(kind, length);
    }

    fn heredoc(&mut self, rest: &'a str) {
        let start = if rest.starts_with("<<-") { 3 } else { 2 };
        let end = start + identifier_length(&rest[start..]);
        match newline_length(&rest[end..]) {
            Some(ending) if end > start => {
                self.open(Kind::OpenHeredoc, end + ending, Mode::Heredoc { marker: &rest[start..end] })
            }
            _ => self.emit(Kind::Invalid, 2),
        }
    }

    fn template(&mut self) {
        let rest = &self.text[self.at..];
        let quoted = matches!(self.mode, Mode::Quoted);
        if let Mode::Heredoc { marker } = self.mode
            && self.text[..self.at].ends_with('\n')
            && first_line(rest).trim() == marker
        {
            return self.close(Kind::CloseHeredoc, first_line(rest).len());
        }
        match rest.as_bytes() {
            [sign @ (b'$' | b'%'), b'{', after @ ..] => {
                let kind = if *sign == b'$' { Kind::OpenInterpolation } else { Kind::OpenDirective };
                self.open(kind, if after.starts_with(b"~") { 3 } else { 2 }, Mode::Sequence { braces: 0 })
            }
            [b'"', ..] if quoted => self.close(Kind::CloseQuote, 1),
            [b'\n' | b'\r', ..] if quoted => self.close(Kind::BrokenQuote, 0),
            _ => self.emit(Kind::Text, text_length(rest.as_bytes(), quoted)),
        }
    }
}

fn text_length(bytes: &[u8], quoted: bool) -> usize {
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [] | [b'$' | b'%', b'{', ..] => return length,
            [b'"' | b'\n' | b'\r', ..] if quoted => return length,
            [b'\\', b'"' | b'\\', ..] if quoted => 2,
            [b'\n', ..] => return length + 1,
            _ => 1,
        };
    }
}
