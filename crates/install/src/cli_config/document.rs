//! Reads the CLI configuration's syntax. It is the first version of HCL, or JSON: names may be quoted, a block may
//! stand on one line, and `${` is plain text. The parser of configurations rightly refuses all three.
//!
//! No message quotes the text, which holds tokens.

const MAX_DEPTH: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) enum Node {
    /// A string, number or boolean.
    Text(String),
    List(Vec<Node>),
    /// `name "label" { .. }` reads as `name = { "label" = { .. } }`.
    Object(Vec<Item>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Item {
    pub name: String,
    pub line: usize,
    pub value: Node,
}

#[derive(Debug, PartialEq)]
pub(super) struct Mistake {
    pub line: usize,
    pub reason: String,
}

impl Item {
    pub fn mistake(&self, reason: impl Into<String>) -> Mistake {
        Mistake { line: self.line, reason: reason.into() }
    }

    pub fn text(&self) -> Result<&str, Mistake> {
        match &self.value {
            Node::Text(text) => Ok(text),
            _ => Err(self.mistake(format!("`{}` takes a single value", self.name))),
        }
    }

    pub fn parsed<T: std::str::FromStr>(&self, kind: &str) -> Result<T, Mistake> {
        self.text()?.parse().map_err(|_| self.mistake(format!("`{}` takes {kind}", self.name)))
    }

    pub fn texts(&self) -> Result<Vec<&str>, Mistake> {
        let wrong = || self.mistake(format!("`{}` takes a list of strings", self.name));
        let Node::List(elements) = &self.value else { return Err(wrong()) };
        elements
            .iter()
            .map(|element| if let Node::Text(text) = element { Ok(text.as_str()) } else { Err(wrong()) })
            .collect()
    }

    /// The content of a block. JSON may wrap it in a list.
    pub fn items(&self) -> Result<Vec<&Item>, Mistake> {
        let objects = if let Node::List(elements) = &self.value { elements } else { std::slice::from_ref(&self.value) };
        let mut items = Vec::new();
        for object in objects {
            let Node::Object(more) = object else {
                return Err(self.mistake(format!("`{}` must be a block", self.name)));
            };
            items.extend(more);
        }
        Ok(items)
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Item>, Mistake> {
    let mut reader = Reader { rest: text.trim_start_matches('\u{feff}'), line: 1 };
    let is_json = reader.eat('{');
    let items = reader.items(is_json, 0)?;
    if reader.at_end() { Ok(items) } else { Err(reader.mistake("the file goes on after its closing brace")) }
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn items(&mut self, braced: bool, depth: usize) -> Result<Vec<Item>, Mistake> {
        let mut items = Vec::new();
        while !(if braced { self.eat('}') } else { self.at_end() }) {
            items.push(self.item(depth)?);
            self.eat(',');
        }
        Ok(items)
    }

    fn item(&mut self, depth: usize) -> Result<Item, Mistake> {
        let name = self.text("a name")?;
        let line = self.line;
        let value = if self.eat('=') || self.eat(':') || self.rest.starts_with('{') {
            self.value(depth)?
        } else {
            Node::Object(vec![self.item(self.deeper(depth)?)?])
        };
        Ok(Item { name, line, value })
    }

    fn value(&mut self, depth: usize) -> Result<Node, Mistake> {
        if self.eat('{') {
            return self.items(true, self.deeper(depth)?).map(Node::Object);
        }
        if !self.eat('[') {
            return self.text("a value").map(Node::Text);
        }
        let mut elements = Vec::new();
        while !self.eat(']') {
            elements.push(self.value(self.deeper(depth)?)?);
            self.eat(',');
        }
        Ok(Node::List(elements))
    }

    /// A quoted string or a bare word.
    fn text(&mut self, expected: &str) -> Result<String, Mistake> {
        if self.at_end() {
            return Err(self.mistake(format!("the file ends where {expected} or a closing bracket must follow")));
        }
        if self.rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
            let Some(Ok(text)) = strings.next() else {
                return Err(self.mistake("a string is not closed on its line, or has a backslash that is not doubled"));
            };
            self.advance(strings.byte_offset());
            return Ok(text);
        }
        let is_word = |character: char| character.is_ascii_alphanumeric() || "_-.".contains(character);
        match self.advance(self.rest.find(|character| !is_word(character)).unwrap_or(self.rest.len())) {
            "" => Err(self.mistake(format!("expected {expected}; strings stand in straight double quotes"))),
            word => Ok(word.into()),
        }
    }

    fn deeper(&self, depth: usize) -> Result<usize, Mistake> {
        if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(self.mistake("blocks are nested too deeply")) }
    }

    fn eat(&mut self, wanted: char) -> bool {
        let found = !self.at_end() && self.rest.starts_with(wanted);
        self.advance(usize::from(found));
        found
    }

    /// Skips space and comments.
    fn at_end(&mut self) -> bool {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.advance(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
            } else if let Some(length) = self.rest.strip_prefix("/*").and_then(|comment| comment.find("*/")) {
                self.advance(length + "/**/".len());
            } else {
                return self.rest.is_empty();
            }
        }
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(length);
        self.line += passed.matches('\n').count();
        self.rest = rest;
        passed
    }

    fn mistake(&self, reason: impl Into<String>) -> Mistake {
        Mistake { line: self.line, reason: reason.into() }
    }
}
