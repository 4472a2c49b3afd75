//! Bodies, arguments and blocks, and finding the next of them after an error.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::{Parsed, Parser};
use crate::body::{Items, duplicate_attribute};
use crate::lexer::{Kind, Token};
use crate::limits::MAX_ERRORS;
use crate::{Attribute, Block, Body, Content, Diagnostic, Diagnostics, Name, Span};

enum Item {
    Attribute(Attribute),
    Block(Block),
}

impl Parser<'_> {
    pub fn whole_body(mut self) -> (Body, Diagnostics) {
        self.newlines = true;
        let content = self.items(Kind::End);
        let start = self.file.content_start();
        (Body::from_items(Items::Native(content), self.file.whole(), self.span(start..start)), self.diagnostics)
    }

    fn items(&mut self, closer: Kind) -> Content {
        let mut content = Content::default();
        let mut seen: HashMap<Name, Span> = HashMap::new();
        loop {
            while self.eat(Kind::Newline).is_some() {}
            if self.at(closer) || self.at(Kind::End) {
                return content;
            }
            let first = self.next;
            match self.item() {
                Ok(Item::Block(block)) => content.blocks.push(block),
                Ok(Item::Attribute(attribute)) => match seen.entry(attribute.name.clone()) {
                    Entry::Occupied(earlier) => self.report(duplicate_attribute(&attribute, earlier.get())),
                    Entry::Vacant(entry) => {
                        entry.insert(attribute.name_span.clone());
                        content.attributes.push(attribute);
                    }
                },
                Err(error) => {
                    self.skip_item(first);
                    self.report(error);
                }
            }
        }
    }

    fn report(&mut self, error: Diagnostic) {
        if self.diagnostics.len() < MAX_ERRORS {
            self.diagnostics.push(error);
        } else if self.diagnostics.len() == MAX_ERRORS {
            let mut last = Diagnostic::error("there are too many syntax errors to read further")
                .help("mend those above, and run the command again");
            last.span = error.span.clone();
            self.diagnostics.push(last);
            self.next = self.tokens.len() - 1;
        }
    }

    /// Moves to the end of the item that starts at a token and failed at the next one: to the first line ending outside
    /// its brackets, or to the brace that closes the block around it.
    fn skip_item(&mut self, first: usize) {
        let failed_at = self.next.max(first + 1).min(self.tokens.len() - 1);
        let mut open = Vec::new();
        for (index, token) in self.tokens.iter().enumerate().skip(first) {
            let ends = match token.kind {
                Kind::OpenBrace
                | Kind::OpenBracket
                | Kind::OpenParenthesis
                | Kind::OpenInterpolation
                | Kind::OpenDirective => {
                    open.push(token.kind);
                    false
                }
                Kind::CloseBracket | Kind::CloseParenthesis | Kind::CloseSequence => {
                    open.pop_if(|innermost| *innermost != Kind::OpenBrace);
                    false
                }
                Kind::CloseBrace => !std::iter::from_fn(|| open.pop()).any(|kind| kind == Kind::OpenBrace),
                Kind::Newline => open.is_empty(),
                kind => kind == Kind::End,
            };
            if ends && index >= failed_at {
                self.next = index;
                return;
            }
        }
    }

    fn item(&mut self) -> Parsed<Item> {
        if self.at(Kind::OpenQuote) {
            return Err(self.unexpected("an argument or a block").help("write an argument's name without quotes"));
        }
        let name = self.expect(Kind::Identifier, "an argument or a block")?;
        let item = match self.peek().kind {
            Kind::Equals => Item::Attribute(self.attribute(name)?),
            Kind::OpenBrace | Kind::OpenQuote | Kind::Identifier => Item::Block(self.block(name)?),
            Kind::Invalid => return Err(self.unexpected("`=`")),
            _ => {
                let name_text = self.text_of(name);
                return Err(Diagnostic::error("this name begins neither an argument nor a block")
                    .at(&self.span(name.range()))
                    .help(format!("write `{name_text} = VALUE` for an argument, or `{name_text} {{` for a block")));
            }
        };
        match self.peek().kind {
            Kind::Newline | Kind::End => Ok(item),
            Kind::Comma => Err(self.unexpected("the end of the line").help("arguments need no comma between them")),
            _ => Err(self.unexpected("the end of the line")),
        }
    }

    fn attribute(&mut self, name: Token) -> Parsed<Attribute> {
        self.take();
        Ok(Attribute { name: self.text_of(name).into(), name_span: self.span(name.range()), expr: self.expression()? })
    }

    fn block(&mut self, kind: Token) -> Parsed<Block> {
        let (mut labels, mut label_spans) = (Vec::new(), Vec::new());
        while !self.at(Kind::OpenBrace) {
            let start = self.peek().start();
            labels.push(self.label()?);
            label_spans.push(self.span_from(start));
        }
        let header = self.span_from(kind.start());
        let open = self.take();
        let content = self.nested(|parser| parser.block_content(open))?;
        let body = Body::from_items(Items::Native(content), self.span_from(open.start()), header.clone());
        Ok(Block { kind: self.text_of(kind).into(), labels, label_spans, header, body })
    }

    fn label(&mut self) -> Parsed<Name> {
        if let Some(name) = self.eat(Kind::Identifier) {
            return Ok(self.text_of(name).into());
        }
        let Some(open) = self.eat(Kind::OpenQuote) else {
            return Err(self
                .unexpected("a label or `{`")
                .help("a block's `{` stands on the line of its header; an argument has `=` straight after its name"));
        };
        let text = self.eat(Kind::Text).map(|text| self.decode(text, true)).transpose()?;
        if matches!(self.peek().kind, Kind::OpenInterpolation | Kind::OpenDirective) {
            return Err(self.unexpected("plain text").help("a block's label cannot be computed"));
        }
        self.close_template(open)?;
        Ok(text.unwrap_or_default().into())
    }

    fn block_content(&mut self, open: Token) -> Parsed<Content> {
        if matches!(self.peek().kind, Kind::Newline | Kind::CloseBrace | Kind::End) {
            let errors = self.diagnostics.len();
            let content = self.items(Kind::CloseBrace);
            // After another error, a missing brace is as likely to be its echo as a mistake.
            if self.eat(Kind::CloseBrace).is_none() && self.diagnostics.len() == errors {
                let error = self.unclosed(open, "`}`");
                self.report(error);
            }
            return Ok(content);
        }
        const ONE_LINE: &str = "a block on one line holds one argument and no block; start a new line after `{`";
        let name = self.expect(Kind::Identifier, "an argument")?;
        if !self.at(Kind::Equals) {
            return Err(self.unexpected("`=`").help(ONE_LINE));
        }
        let attribute = self.attribute(name)?;
        self.close(open, Kind::CloseBrace, "`}`").map_err(|error| error.help(ONE_LINE))?;
        Ok(Content { attributes: vec![attribute], blocks: Vec::new() })
    }
}
