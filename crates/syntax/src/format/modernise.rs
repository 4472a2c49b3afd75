//! The outdated spellings that formatting replaces: `"${x}"`, quoted or bare types, and unquoted labels.

use std::ops::Range;

use super::Word;
use crate::lexer::{Kind, Token};
use crate::{Attribute, Body, ExprKind, Span};

pub(super) fn words<'a>(text: &'a str, tokens: &[Token], body: &Body) -> Vec<Word<'a>> {
    let tokens = &tokens[..tokens.len() - 1];
    let original: Vec<Word> = tokens.iter().map(|token| Word::new(token.kind, &text[token.range()])).collect();
    let mut rewriter = Rewriter { tokens, original: &original, replacements: Vec::new() };
    rewriter.body(body, Place::File);
    rewriter.replacements.sort_by_key(|(range, _)| range.start);

    let (mut words, mut next) = (Vec::with_capacity(original.len()), 0);
    for (range, replacement) in rewriter.replacements {
        words.extend(&original[next..range.start]);
        words.extend(replacement);
        next = range.end;
    }
    words.extend(&original[next..]);
    words
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    File,
    Variable,
    OtherBlock,
}

struct Rewriter<'r, 'a> {
    tokens: &'r [Token],
    original: &'r [Word<'a>],
    replacements: Vec<(Range<usize>, Vec<Word<'a>>)>,
}

impl Rewriter<'_, '_> {
    fn tokens_of(&self, span: &Span) -> Range<usize> {
        let index = |byte| self.tokens.partition_point(|token| token.start() < byte);
        index(span.range().start)..index(span.range().end)
    }

    fn body(&mut self, body: &Body, place: Place) {
        let Some(content) = body.as_native() else { return };
        for attribute in &content.attributes {
            self.attribute(attribute, place);
        }
        for block in &content.blocks {
            for label in &block.label_spans {
                let range = self.tokens_of(label);
                if let [name] = self.original[range.clone()] {
                    let (open, close) = (Word::new(Kind::OpenQuote, "\""), Word::new(Kind::CloseQuote, "\""));
                    self.replacements.push((range, vec![open, Word::new(Kind::Text, name.text), close]));
                }
            }
            let is_variable = place == Place::File && &*block.kind == "variable";
            self.body(&block.body, if is_variable { Place::Variable } else { Place::OtherBlock });
        }
    }

    fn attribute(&mut self, attribute: &Attribute, place: Place) {
        let range = self.tokens_of(attribute.expr.span());
        let replacement = if place == Place::Variable && &*attribute.name == "type" {
            modern_type(attribute.expr.span().text()).map(|text| vec![Word::new(Kind::Identifier, text)])
        } else if matches!(attribute.expr.kind(), ExprKind::TemplateWrap(_)) {
            unwrap(&self.original[range.clone()])
        } else {
            None
        };
        self.replacements.extend(replacement.map(|replacement| (range, replacement)));
    }
}

fn modern_type(written: &str) -> Option<&'static str> {
    Some(match written {
        "list" => "list(any)",
        "map" => "map(any)",
        "set" => "set(any)",
        "\"string\"" => "string",
        "\"list\"" => "list(string)",
        "\"map\"" => "map(string)",
        _ => return None,
    })
}

/// The inside of `"${ }"`, in parentheses if it spans lines.
fn unwrap<'a>(string: &[Word<'a>]) -> Option<Vec<Word<'a>>> {
    let inside = string.get(2..string.len() - 2)?;
    // A heredoc or a line comment needs the line ending that would go with the closing brace.
    if inside.iter().any(|word| matches!(word.kind, Kind::OpenHeredoc | Kind::LineComment)) {
        return None;
    }
    let is_code = |word: &Word| word.kind != Kind::Newline;
    let inside = &inside[inside.iter().position(is_code)?..=inside.iter().rposition(is_code)?];
    let mut depth = 0;
    let mut breaks_outside_brackets = false;
    for word in inside {
        depth += word.nesting();
        breaks_outside_brackets |= depth == 0 && word.kind == Kind::Newline;
    }
    let has_parentheses =
        inside.first()?.kind == Kind::OpenParenthesis && inside.last()?.kind == Kind::CloseParenthesis;
    if inside.iter().all(is_code) || (has_parentheses && !breaks_outside_brackets) {
        return Some(inside.to_vec());
    }
    Some([&[Word::new(Kind::OpenParenthesis, "(")], inside, &[Word::new(Kind::CloseParenthesis, ")")]].concat())
}
