//! Tuples, objects, and the `for` expressions that build them.

use super::{Parsed, Parser};
use crate::lexer::{Kind, Token};
use crate::{Diagnostic, Expr, ExprKind, For, Name, ObjectItem};

/// `key, value in collection`.
pub(super) struct ForHeader {
    key_variable: Option<Name>,
    value_variable: Name,
    collection: Expr,
}

impl ForHeader {
    pub fn yielding(self, value: Expr) -> Box<For> {
        let Self { key_variable, value_variable, collection } = self;
        Box::new(For { key_variable, value_variable, collection, key: None, value, condition: None, group: false })
    }
}

impl Parser<'_> {
    pub(super) fn tuple(&mut self) -> Parsed<Expr> {
        let open = self.take();
        if self.eat_keyword("for").is_some() {
            return self.for_expression(open);
        }
        let mut items = Vec::new();
        while !self.at(Kind::CloseBracket) && !self.at(Kind::End) {
            items.push(self.expression()?);
            if self.eat(Kind::Comma).is_none() {
                break;
            }
        }
        self.close(open, Kind::CloseBracket, "`,` or `]`")?;
        self.node(ExprKind::Tuple(items), open.start())
    }

    pub(super) fn object(&mut self) -> Parsed<Expr> {
        let open = self.take();
        if self.eat_keyword("for").is_some() {
            return self.for_expression(open);
        }
        let mut items = Vec::new();
        self.with_newlines(true, |parser| {
            loop {
                while parser.eat(Kind::Newline).is_some() {}
                if parser.at(Kind::CloseBrace) || parser.at(Kind::End) {
                    break;
                }
                items.push(parser.object_item()?);
                if parser.eat(Kind::Comma).or_else(|| parser.eat(Kind::Newline)).is_none() {
                    break;
                }
            }
            parser.close(open, Kind::CloseBrace, "`,`, a new line or `}`")
        })?;
        self.node(ExprKind::Object(items), open.start())
    }

    fn object_item(&mut self) -> Parsed<ObjectItem> {
        let mut key = self.expression()?;
        if let Some(name) = key.as_traversal() {
            key = Expr::new(ExprKind::BareKey(name), key.span().clone());
        }
        if self.eat(Kind::Equals).or_else(|| self.eat(Kind::Colon)).is_none() {
            return Err(self.unexpected("`=` after the key"));
        }
        Ok(ObjectItem { key, value: self.expression()? })
    }

    /// What follows the word `for`, in an expression or a template.
    pub(super) fn for_header(&mut self) -> Parsed<ForHeader> {
        let mut value = self.expect(Kind::Identifier, "a variable's name after `for`")?;
        let mut key = None;
        if self.eat(Kind::Comma).is_some() {
            key = Some(value);
            value = self.expect(Kind::Identifier, "a second variable's name")?;
        }
        self.eat_keyword("in").ok_or_else(|| self.unexpected("`in`"))?;
        Ok(ForHeader {
            key_variable: key.map(|key| self.text_of(key).into()),
            value_variable: self.text_of(value).into(),
            collection: self.expression()?,
        })
    }

    fn for_expression(&mut self, open: Token) -> Parsed<Expr> {
        let header = self.for_header()?;
        self.expect(Kind::Colon, "`:` after the collection")?;
        let mut each = header.yielding(self.expression()?);
        if self.eat(Kind::Arrow).is_some() {
            each.key = Some(std::mem::replace(&mut each.value, self.expression()?));
        }
        each.group = self.eat(Kind::Ellipsis).is_some();
        if self.eat_keyword("if").is_some() {
            each.condition = Some(self.expression()?);
        }
        if open.kind == Kind::OpenBrace {
            self.close(open, Kind::CloseBrace, "`}` to end the `for`")?;
        } else {
            self.close(open, Kind::CloseBracket, "`]` to end the `for`")?;
        }
        check_result(&each, open)?;
        self.node(ExprKind::For(each), open.start())
    }
}

fn check_result(each: &For, open: Token) -> Parsed<()> {
    if open.kind == Kind::OpenBrace && each.key.is_none() {
        return Err(Diagnostic::error("a `for` in braces makes an object, which needs keys")
            .at(each.value.span())
            .help("write `KEY => VALUE`, or use square brackets to make a list"));
    }
    if open.kind == Kind::OpenBracket && (each.key.is_some() || each.group) {
        return Err(Diagnostic::error("a `for` in square brackets makes a list, which has no keys or groups")
            .at(each.key.as_ref().unwrap_or(&each.value).span())
            .help("use braces to make an object"));
    }
    Ok(())
}
