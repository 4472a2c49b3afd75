//! Code as a tree, and as text that only lacks its indentation.

use std::fmt::{self, Display, Formatter};

use terrane_lang::quote;
use terrane_syntax::is_identifier;

/// The longest list that stays on one line.
const LINE: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    /// An expression on one line.
    Text(String),
    List(Vec<Term>),
    Object(Vec<(String, Term)>),
    Call(&'static str, Box<Term>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Body {
    /// `for_each` and its like, which stand apart at the top.
    pub leading: Vec<(String, Term)>,
    pub arguments: Vec<(String, Term)>,
    /// Each with its header.
    pub blocks: Vec<(String, Body)>,
}

pub fn key_code(key: &str) -> String {
    if is_identifier(key) && !["for", "null", "true", "false"].contains(&key) { key.to_owned() } else { quote(key) }
}

impl Term {
    fn is_one_line(&self) -> bool {
        match self {
            Self::Text(_) => true,
            Self::Object(entries) => entries.is_empty(),
            Self::Call(_, argument) => argument.is_one_line(),
            Self::List(items) => {
                let width = |item: &Term| if let Self::Text(text) = item { text.len() + 2 } else { LINE + 1 };
                matches!(items[..], [Self::Text(_)]) || items.iter().map(width).sum::<usize>() <= LINE
            }
        }
    }
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Call(function, argument) => write!(out, "{function}({argument})"),
            Self::List(items) if self.is_one_line() || items.len() == 1 => {
                write!(out, "[{}]", items.iter().map(Term::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::List(items) => {
                writeln!(out, "[")?;
                items.iter().try_for_each(|item| writeln!(out, "{item},"))?;
                write!(out, "]")
            }
            Self::Object(entries) if entries.is_empty() => out.write_str("{}"),
            Self::Object(entries) => {
                writeln!(out, "{{")?;
                for (key, term) in entries {
                    writeln!(out, "{} = {term}", key_code(key))?;
                }
                write!(out, "}}")
            }
        }
    }
}

/// With its braces.
impl Display for Body {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let lines =
            |arguments: &[(String, Term)]| arguments.iter().map(|(name, term)| format!("{name} = {term}\n")).collect();
        let blocks = self.blocks.iter().map(|(header, body)| format!("{header} {body}\n"));
        let groups: [String; 2] = [lines(&self.leading), lines(&self.arguments)];
        let groups: Vec<_> = groups.into_iter().filter(|group| !group.is_empty()).chain(blocks).collect();
        if groups.is_empty() { out.write_str("{}") } else { write!(out, "{{\n{}}}", groups.join("\n")) }
    }
}
