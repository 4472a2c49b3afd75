//! JSON text to expressions. Unlike a general reader it keeps spans, order and repeated keys.

use std::sync::Arc;

use terrane_value::Value;

use crate::limits::{MAX_DEPTH, too_deep};
use crate::{Diagnostic, Expr, ExprKind, JsonString, ObjectItem, SourceFile, Span, number};

pub(crate) fn parse(file: &Arc<SourceFile>) -> Result<Expr, Diagnostic> {
    let mut parser = Parser { file, at: file.content_start() };
    let value = parser.value(0)?;
    match parser.peek() {
        None => Ok(value),
        Some(_) => Err(parser.unexpected("the end of the file")),
    }
}

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text()[self.at..]
    }

    fn peek(&mut self) -> Option<u8> {
        self.at = self.file.text().len() - self.rest().trim_start_matches([' ', '\t', '\r', '\n']).len();
        self.rest().bytes().next()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn here(&self) -> Span {
        self.file.span(self.at..self.at + self.rest().ceil_char_boundary(1))
    }

    fn unexpected(&mut self, wanted: &str) -> Diagnostic {
        let next = self.peek();
        let error = Diagnostic::error(format!("this is not valid JSON: expected {wanted}")).at(&self.here());
        match next {
            Some(b'/' | b'#') => error.help(r#"JSON has no comments; in a block, a property named "//" is ignored"#),
            Some(0) => error.help("save the file with the UTF-8 encoding, rather than UTF-16"),
            None => error.label("the file ends here"),
            _ => error,
        }
    }

    fn value(&mut self, depth: usize) -> Result<Expr, Diagnostic> {
        let first = self.peek();
        let start = self.at;
        let kind = match first {
            _ if depth >= MAX_DEPTH => return Err(too_deep(&self.here())),
            Some(b'{') => ExprKind::Object(self.sequence(b'}', |parser| parser.property(depth + 1))?),
            Some(b'[') => ExprKind::Tuple(self.sequence(b']', |parser| parser.value(depth + 1))?),
            Some(b'"') => ExprKind::JsonString(Box::new(self.string()?)),
            _ => ExprKind::Literal(self.word()?),
        };
        Ok(Expr::new(kind, self.file.span(start..self.at)))
    }

    fn sequence<T>(
        &mut self,
        closer: u8,
        mut item: impl FnMut(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.eat(closer) {
            let comma = self.at;
            if !items.is_empty() && !self.eat(b',') {
                return Err(self.unexpected(&format!("`,` or `{}`", char::from(closer))));
            }
            if self.peek() == Some(closer) {
                return Err(Diagnostic::error("JSON allows no comma after the last item")
                    .at(&self.file.span(comma..comma + 1))
                    .help("remove the comma"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn property(&mut self, depth: usize) -> Result<ObjectItem, Diagnostic> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected("a property's name in double quotes"));
        }
        let key = self.value(depth)?;
        if !self.eat(b':') {
            return Err(self.unexpected("`:`"));
        }
        Ok(ObjectItem { key, value: self.value(depth)? })
    }

    fn string(&mut self) -> Result<JsonString, Diagnostic> {
        let mut strings = serde_json::Deserializer::from_str(self.rest()).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else {
            return Err(Diagnostic::error("this is not a valid JSON string")
                .at(&self.here())
                .help(r"close it on the same line, and write a backslash as `\\` and a tab as `\t`"));
        };
        let start = self.at;
        self.at += strings.byte_offset();
        Ok(JsonString::new(text, self.file.span(start..self.at)))
    }

    /// A number or a keyword.
    fn word(&mut self) -> Result<Value, Diagnostic> {
        let rest = self.rest();
        let word = &rest
            [..rest.find(|next: char| !next.is_ascii_alphanumeric() && !"+-.".contains(next)).unwrap_or(rest.len())];
        let value = match word {
            "true" => Value::bool(true),
            "false" => Value::bool(false),
            "null" => crate::null(),
            _ if word.parse::<serde_json::Number>().is_ok() => {
                number(word, &self.file.span(self.at..self.at + word.len()))?
            }
            _ => return Err(self.unexpected("a value")),
        };
        self.at += word.len();
        Ok(value)
    }
}
