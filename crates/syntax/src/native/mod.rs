//! The parser of native syntax. An error ends the argument or block header that it is in; the next one is read afresh.

mod collection;
mod expression;
mod structure;
mod template;
mod text;
mod unexpected;

use std::ops::Range;
use std::sync::Arc;

use crate::lexer::{self, Kind, Mode, Token};
use crate::limits::{MAX_DEPTH, too_deep};
use crate::{Diagnostic, Diagnostics, Expr, ExprKind, SourceFile, Span};

type Parsed<T> = Result<T, Diagnostic>;

pub(crate) struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    text: &'a str,
    /// Where each byte of the text lies in the file, if the text was decoded from a JSON string.
    offsets: Option<&'a [usize]>,
    tokens: Vec<Token>,
    next: usize,
    /// The end of the last token taken.
    end: usize,
    /// Line endings mean something here, as in a body; inside most brackets they do not.
    newlines: bool,
    depth: usize,
    diagnostics: Diagnostics,
}

impl<'a> Parser<'a> {
    pub fn new(file: &'a Arc<SourceFile>, mode: Mode<'a>) -> Self {
        Self::of_text(file, file.text(), file.content_start(), None, mode)
    }

    pub fn of_json_string(file: &'a Arc<SourceFile>, text: &'a str, offsets: &'a [usize], mode: Mode<'a>) -> Self {
        Self::of_text(file, text, 0, Some(offsets), mode)
    }

    fn of_text(
        file: &'a Arc<SourceFile>,
        text: &'a str,
        start: usize,
        offsets: Option<&'a [usize]>,
        mode: Mode<'a>,
    ) -> Self {
        let tokens = lexer::tokens(text, start, mode);
        let diagnostics = Diagnostics::new();
        Self { file, text, offsets, tokens, next: 0, end: start, newlines: false, depth: 0, diagnostics }
    }

    pub fn whole_expression(mut self) -> Parsed<Expr> {
        let expr = self.expression()?;
        self.expect(Kind::End, "the end of the expression")?;
        Ok(expr)
    }

    fn peek(&mut self) -> Token {
        loop {
            let token = self.tokens[self.next];
            match token.kind {
                Kind::LineComment | Kind::BlockComment => self.next += 1,
                Kind::Newline if !self.newlines => self.next += 1,
                _ => return token,
            }
        }
    }

    fn take(&mut self) -> Token {
        let token = self.peek();
        if token.kind != Kind::End {
            self.next += 1;
            self.end = token.end();
        }
        token
    }

    fn at(&mut self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    fn eat(&mut self, kind: Kind) -> Option<Token> {
        self.at(kind).then(|| self.take())
    }

    fn eat_keyword(&mut self, keyword: &str) -> Option<Token> {
        let token = self.peek();
        (token.kind == Kind::Identifier && self.text_of(token) == keyword).then(|| self.take())
    }

    fn expect(&mut self, kind: Kind, wanted: &str) -> Parsed<Token> {
        self.eat(kind).ok_or_else(|| self.unexpected(wanted))
    }

    /// Takes the token that closes `open`.
    fn close(&mut self, open: Token, kind: Kind, wanted: &str) -> Parsed<Token> {
        self.eat(kind).ok_or_else(|| self.unclosed(open, wanted))
    }

    fn text_of(&self, token: Token) -> &'a str {
        &self.text[token.range()]
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.file.span(match self.offsets {
            Some(offsets) => offsets[range.start]..offsets[range.end],
            None => range,
        })
    }

    /// From a byte to the end of the last token taken.
    fn span_from(&self, start: usize) -> Span {
        self.span(start..self.end.max(start))
    }

    /// Parses one level further in.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            let token = self.peek();
            return Err(too_deep(&self.span(token.range())));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn with_newlines<T>(&mut self, newlines: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.newlines, newlines);
        let result = parse(self);
        self.newlines = outer;
        result
    }

    /// An expression from a byte to the last token taken. Chains grow a tree without nesting the parser, hence the check.
    fn node(&self, kind: ExprKind, start: usize) -> Parsed<Expr> {
        let expr = Expr::new(kind, self.span_from(start));
        if expr.height() > MAX_DEPTH { Err(too_deep(expr.span())) } else { Ok(expr) }
    }
}
