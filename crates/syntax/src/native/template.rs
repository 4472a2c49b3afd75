//! Templates. They are read flat first, since `~` and `<<-` act on neighbouring text whatever the nesting.

use std::iter::Peekable;
use std::vec::IntoIter;

use terrane_value::Value;

use super::collection::ForHeader;
use super::text::dedent;
use super::{Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::{Diagnostic, Expr, ExprKind, Span};

pub(super) struct Part {
    pub kind: PartKind,
    span: Span,
}

pub(super) enum PartKind {
    Text(String),
    Interpolation(Expr),
    If(Expr),
    For(ForHeader),
    /// `else`, `endif` or `endfor`.
    Boundary(&'static str),
}

type Parts = Peekable<IntoIter<Part>>;

impl Parser<'_> {
    pub fn whole_template(mut self) -> Parsed<Expr> {
        let start = self.end;
        let parts = self.parts(false)?;
        self.assemble(parts, start)
    }

    /// A quoted string or a heredoc.
    pub(super) fn string(&mut self) -> Parsed<Expr> {
        let open = self.take();
        let mut parts = self.parts(open.kind == Kind::OpenQuote)?;
        self.close_template(open)?;
        if self.text_of(open).starts_with("<<-") {
            dedent(&mut parts);
        }
        self.assemble(parts, open.start())
    }

    pub(super) fn close_template(&mut self, open: Token) -> Parsed<()> {
        let token = self.take();
        if matches!(token.kind, Kind::CloseQuote | Kind::CloseHeredoc) {
            return Ok(());
        }
        if open.kind == Kind::OpenQuote {
            return Err(Diagnostic::error("this string is not closed on its line")
                .at(&self.span(token.range()))
                .help(r#"end it with `"`; for several lines, write `\n` or use a heredoc"#));
        }
        let opening = self.text_of(open).trim_end();
        Err(Diagnostic::error("a heredoc is never closed")
            .at(&self.span(token.range()))
            .related(&self.span(open.start()..open.start() + opening.len()), "opened here")
            .help(format!("end it with a line that holds only `{}`", opening.trim_start_matches(['<', '-']))))
    }

    fn parts(&mut self, quoted: bool) -> Parsed<Vec<Part>> {
        let mut parts: Vec<Part> = Vec::new();
        let mut strip_next = false;
        loop {
            let token = self.peek();
            let kind = match token.kind {
                Kind::Text => {
                    self.take();
                    let text = self.decode(token, quoted)?;
                    PartKind::Text(if std::mem::take(&mut strip_next) { text.trim_start().to_owned() } else { text })
                }
                Kind::OpenInterpolation | Kind::OpenDirective => {
                    if self.text_of(token).ends_with('~')
                        && let Some(Part { kind: PartKind::Text(text), .. }) = parts.last_mut()
                    {
                        text.truncate(text.trim_end().len());
                    }
                    let kind = self.with_newlines(false, Self::sequence)?;
                    strip_next = self.text[..self.end].ends_with("~}");
                    kind
                }
                _ => return Ok(parts),
            };
            parts.push(Part { kind, span: self.span_from(token.start()) });
        }
    }

    /// One `${ }` or `%{ }`.
    fn sequence(&mut self) -> Parsed<PartKind> {
        let open = self.take();
        let kind = if open.kind == Kind::OpenInterpolation {
            PartKind::Interpolation(self.expression()?)
        } else if self.eat_keyword("if").is_some() {
            PartKind::If(self.expression()?)
        } else if self.eat_keyword("for").is_some() {
            PartKind::For(self.for_header()?)
        } else if let Some(word) = ["else", "endif", "endfor"].into_iter().find(|word| self.eat_keyword(word).is_some())
        {
            PartKind::Boundary(word)
        } else {
            return Err(self
                .unexpected("`if`, `else`, `endif`, `for` or `endfor`")
                .help("write `%%{` for a literal `%{`"));
        };
        self.close(open, Kind::CloseSequence, "`}`").map_err(|error| {
            let opening = &self.text_of(open)[..2];
            error.help(format!("close it with `}}`, or write `{}{opening}` for a literal `{opening}`", &opening[..1]))
        })?;
        Ok(kind)
    }

    fn assemble(&mut self, parts: Vec<Part>, start: usize) -> Parsed<Expr> {
        if let [Part { kind: PartKind::Interpolation(only), .. }] = &parts[..] {
            return self.node(ExprKind::TemplateWrap(only.clone()), start);
        }
        let mut parts = parts.into_iter().peekable();
        let kind = self.concatenation(&mut parts)?;
        match parts.next() {
            Some(stray) => Err(Diagnostic::error("this directive has no `if` or `for` to belong to").at(&stray.span)),
            None => self.node(kind, start),
        }
    }

    /// The parts up to the next boundary of this level.
    fn concatenation(&mut self, parts: &mut Parts) -> Parsed<ExprKind> {
        let mut items = Vec::new();
        while let Some(Part { kind, mut span }) = parts.next_if(|part| !matches!(part.kind, PartKind::Boundary(_))) {
            items.push(match kind {
                PartKind::Text(mut text) => {
                    while let Some(Part { kind: PartKind::Text(more), span: last }) =
                        parts.next_if(|part| matches!(part.kind, PartKind::Text(_)))
                    {
                        text.push_str(&more);
                        span = span.to(&last);
                    }
                    let value = Value::string(text);
                    if items.is_empty() && parts.peek().is_none_or(|part| matches!(part.kind, PartKind::Boundary(_))) {
                        return Ok(ExprKind::Literal(value));
                    }
                    Expr::literal(value, span)
                }
                PartKind::Interpolation(expr) => expr,
                PartKind::If(condition) => self.if_directive(condition, &span, parts)?,
                PartKind::For(header) => self.for_directive(header, &span, parts)?,
                PartKind::Boundary(_) => break,
            });
        }
        Ok(if items.is_empty() { ExprKind::Literal(Value::string("")) } else { ExprKind::Template(items) })
    }

    fn branch(&mut self, opening: &Span, parts: &mut Parts) -> Parsed<Expr> {
        let kind = self.nested(|parser| parser.concatenation(parts))?;
        Ok(Expr::new(kind, parts.peek().map_or_else(|| opening.clone(), |boundary| opening.to(&boundary.span))))
    }

    fn if_directive(&mut self, condition: Expr, opening: &Span, parts: &mut Parts) -> Parsed<Expr> {
        let then = self.branch(opening, parts)?;
        let otherwise = match parts.next_if(|part| matches!(part.kind, PartKind::Boundary("else"))) {
            Some(boundary) => self.branch(&boundary.span, parts)?,
            None => Expr::literal(Value::string(""), opening.clone()),
        };
        let span = self.end_directive("endif", opening, parts)?;
        Ok(Expr::new(ExprKind::Conditional { condition, then, otherwise }, span))
    }

    fn for_directive(&mut self, header: ForHeader, opening: &Span, parts: &mut Parts) -> Parsed<Expr> {
        let each = header.yielding(self.branch(opening, parts)?);
        let span = self.end_directive("endfor", opening, parts)?;
        Ok(Expr::new(ExprKind::TemplateJoin(Expr::new(ExprKind::For(each), span.clone())), span))
    }

    /// The span of the whole directive.
    fn end_directive(&self, word: &str, opening: &Span, parts: &mut Parts) -> Parsed<Span> {
        let place = match parts.next() {
            Some(Part { kind: PartKind::Boundary(found), span }) if found == word => return Ok(opening.to(&span)),
            Some(other) => other.span,
            None => self.span_from(self.end),
        };
        Err(Diagnostic::error(format!("expected `%{{ {word} }}`")).at(&place).related(opening, "to end this"))
    }
}
