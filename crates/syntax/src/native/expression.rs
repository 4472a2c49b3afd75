//! Operators, terms, and what follows a term: attributes, indexes and splats.

use terrane_value::Value;

use super::{Parsed, Parser};
use crate::lexer::{Kind, MINUS, STAR, Token};
use crate::{BinaryOperator, Call, Diagnostic, Expr, ExprKind, Step, StepKind, Traversal, UnaryOperator, number};

fn precedence(operator: BinaryOperator) -> u8 {
    use BinaryOperator::*;
    match operator {
        Or => 1,
        And => 2,
        Equal | NotEqual => 3,
        Less | LessOrEqual | Greater | GreaterOrEqual => 4,
        Add | Subtract => 5,
        Multiply | Divide | Modulo => 6,
    }
}

/// An expression and the static steps read after it so far, which become one node.
struct Chain {
    source: Expr,
    steps: Vec<Step>,
}

impl From<Expr> for Chain {
    fn from(source: Expr) -> Self {
        Self { source, steps: Vec::new() }
    }
}

impl Chain {
    fn finish(self) -> Expr {
        let Some(last) = self.steps.last() else { return self.source };
        let span = self.source.span().to(&last.span);
        let kind = match self.source.kind() {
            ExprKind::Traversal(root) => ExprKind::Traversal(Traversal { steps: self.steps, ..root.clone() }),
            _ => ExprKind::Relative { source: self.source, steps: self.steps },
        };
        Expr::new(kind, span)
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.peek().start();
            let condition = parser.operation(0)?;
            if parser.at(Kind::Question) { parser.conditional(condition, start) } else { Ok(condition) }
        })
    }

    fn conditional(&mut self, condition: Expr, start: usize) -> Parsed<Expr> {
        self.take();
        let then = self.expression()?;
        self.expect(Kind::Colon, "`:` and the result for a false condition")?;
        let otherwise = self.expression()?;
        self.node(ExprKind::Conditional { condition, then, otherwise }, start)
    }

    /// Operands joined by operators that bind more tightly than `above`.
    fn operation(&mut self, above: u8) -> Parsed<Expr> {
        let start = self.peek().start();
        let mut left = self.operand()?;
        while let Kind::Operator(operator) = self.peek().kind
            && precedence(operator) > above
        {
            self.take();
            let right = self.nested(|parser| parser.operation(precedence(operator)))?;
            left = self.node(ExprKind::Binary { operator, left, right }, start)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let token = self.peek();
        let term = match token.kind {
            MINUS => return self.unary(UnaryOperator::Negate),
            Kind::Bang => return self.unary(UnaryOperator::Not),
            Kind::Number => self.number().map(|value| Expr::literal(value, self.span(token.range()))),
            Kind::Identifier => self.name_or_call(),
            Kind::OpenQuote | Kind::OpenHeredoc => self.string(),
            Kind::OpenBracket => self.with_newlines(false, Self::tuple),
            Kind::OpenBrace => self.with_newlines(false, Self::object),
            Kind::OpenParenthesis => self.with_newlines(false, Self::parentheses),
            Kind::Newline => Err(self.unexpected("a value").help("to go on in the next line, use parentheses")),
            _ => Err(self.unexpected("a value")),
        };
        self.accesses(term?, token.start())
    }

    fn unary(&mut self, operator: UnaryOperator) -> Parsed<Expr> {
        let start = self.take().start();
        let operand = self.nested(Self::operand)?;
        self.node(ExprKind::Unary { operator, operand }, start)
    }

    fn number(&mut self) -> Parsed<Value> {
        let token = self.take();
        number(self.text_of(token), &self.span(token.range()))
    }

    fn parentheses(&mut self) -> Parsed<Expr> {
        let open = self.take();
        let inner = self.expression()?;
        self.close(open, Kind::CloseParenthesis, "`)`")?;
        self.node(ExprKind::Parentheses(inner), open.start())
    }

    fn name_or_call(&mut self) -> Parsed<Expr> {
        let name = self.take();
        if matches!(self.peek().kind, Kind::OpenParenthesis | Kind::DoubleColon) {
            return self.call(name);
        }
        let span = self.span(name.range());
        let kind = match self.text_of(name) {
            "true" => ExprKind::Literal(Value::bool(true)),
            "false" => ExprKind::Literal(Value::bool(false)),
            "null" => ExprKind::Literal(crate::null()),
            root => ExprKind::Traversal(Traversal { root: root.into(), root_span: span.clone(), steps: Vec::new() }),
        };
        Ok(Expr::new(kind, span))
    }

    fn call(&mut self, first: Token) -> Parsed<Expr> {
        let mut parts = vec![self.text_of(first)];
        while self.eat(Kind::DoubleColon).is_some() {
            let part = self.expect(Kind::Identifier, "the rest of a function's name")?;
            parts.push(self.text_of(part));
        }
        let name_span = self.span_from(first.start());
        let mut call =
            Box::new(Call { name: parts.join("::").into(), name_span, arguments: Vec::new(), expand_final: false });
        let open = self.expect(Kind::OpenParenthesis, "`(` and the function's arguments")?;
        self.with_newlines(false, |parser| {
            while !parser.at(Kind::CloseParenthesis) && !parser.at(Kind::End) {
                call.arguments.push(parser.expression()?);
                call.expand_final = parser.eat(Kind::Ellipsis).is_some();
                if call.expand_final || parser.eat(Kind::Comma).is_none() {
                    break;
                }
            }
            parser.close(open, Kind::CloseParenthesis, if call.expand_final { "`)` after `...`" } else { "`,` or `)`" })
        })?;
        self.node(ExprKind::Call(call), first.start())
    }

    /// The attributes, indexes and splats that follow a term.
    fn accesses(&mut self, term: Expr, start: usize) -> Parsed<Expr> {
        let mut chain = Chain::from(term);
        loop {
            chain = match self.peek().kind {
                Kind::Dot => self.after_dot(chain, start)?,
                Kind::OpenBracket => self.after_bracket(chain, start)?,
                _ => return Ok(chain.finish()),
            };
        }
    }

    fn after_dot(&mut self, mut chain: Chain, start: usize) -> Parsed<Chain> {
        let dot = self.take();
        if self.eat(STAR).is_none() {
            chain.steps.push(self.dotted_step(dot)?);
            return Ok(chain);
        }
        // The older `.*` applies only the dotted steps to each element; an index after them applies to the result.
        let mut each = Chain::from(self.node(ExprKind::SplatItem, dot.start())?);
        while let Some(dot) = self.eat(Kind::Dot) {
            if self.at(STAR) {
                return Err(self.unexpected("an attribute's name").help("`.*` cannot be nested; write `[*]` for both"));
            }
            each.steps.push(self.dotted_step(dot)?);
        }
        Ok(self.node(ExprKind::Splat { source: chain.finish(), each: each.finish() }, start)?.into())
    }

    fn dotted_step(&mut self, dot: Token) -> Parsed<Step> {
        let token = self.peek();
        let kind = match token.kind {
            Kind::Number if self.text_of(token).contains('.') => {
                return Err(Diagnostic::error("indexes written with a dot cannot follow one another")
                    .at(&self.span(token.range()))
                    .help("write them in brackets: `[0][1]`"));
            }
            Kind::Number => StepKind::Index(self.number()?),
            _ => {
                self.expect(Kind::Identifier, "an attribute's name")?;
                StepKind::Attribute(self.text_of(token).into())
            }
        };
        Ok(Step { kind, span: self.span_from(dot.start()) })
    }

    fn after_bracket(&mut self, mut chain: Chain, start: usize) -> Parsed<Chain> {
        let open = self.take();
        if self.eat(STAR).is_some() {
            self.close(open, Kind::CloseBracket, "`]` after `[*`")?;
            let item = self.node(ExprKind::SplatItem, open.start())?;
            let each = self.nested(|parser| parser.accesses(item, open.start()))?;
            return Ok(self.node(ExprKind::Splat { source: chain.finish(), each }, start)?.into());
        }
        let key = self.with_newlines(false, |parser| {
            let key = parser.expression()?;
            parser.close(open, Kind::CloseBracket, "`]`").map(|_| key)
        })?;
        if let ExprKind::Literal(value) = key.kind() {
            chain.steps.push(Step { kind: StepKind::Index(value.clone()), span: self.span_from(open.start()) });
            return Ok(chain);
        }
        Ok(self.node(ExprKind::Index { collection: chain.finish(), key }, start)?.into())
    }
}
