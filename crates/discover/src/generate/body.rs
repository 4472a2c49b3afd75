//! A configuration's value as code.

use terrane_lang::{quote, to_hcl};
use terrane_provider::{Block, Nested, Nesting};
use terrane_value::{Value, View};

use super::code::{Body, Term};
use super::document;
use super::fit::elements;

/// Gives the reference that stands for the start of a text, with that start's length.
pub type Refer<'a> = dyn FnMut(Option<&str>, &str) -> Option<(String, usize)> + 'a;

/// A value as formatted code. `argument` is the one that it is given for; an empty one stands for a document.
pub fn value_code(value: &Value, argument: Option<&str>, refer: &mut Refer) -> String {
    const START: &str = "value = ";
    let code = format!("{START}{}\n", term(value, argument.filter(|name| !name.is_empty()), refer));
    super::formatted(code.clone()).unwrap_or(code)[START.len()..].trim_end().to_owned()
}

/// A nested block as formatted code.
pub fn block_code(name: &str, block: &Block, config: &Value, refer: &mut Refer) -> String {
    let code = format!("{name} {}\n", body(block, config, refer));
    super::formatted(code.clone()).unwrap_or(code).trim_end().to_owned()
}

pub(super) fn body(block: &Block, config: &Value, refer: &mut Refer) -> Body {
    let mut arguments = arguments(block, config, refer);
    // What names the object comes first, and what takes several lines last.
    arguments.sort_by_key(|(name, term)| (name == "tags", name != "name", !matches!(term, Term::Text(_))));
    let mut blocks = Vec::new();
    // Terraform takes blocks for a list of objects only from the old SDK, which has no nested attributes.
    let may_be_block =
        |name: &&str| block.blocks.contains_key(*name) || block.attributes.values().all(|it| it.nested.is_none());
    for (name, nested) in
        block.names().filter(may_be_block).filter_map(|name| Some((name, block.written_as_block(name)?)))
    {
        for (_, element) in config.attr(name).into_iter().flat_map(|value| elements(&nested, value)) {
            arguments.retain(|(argument, _)| argument != name);
            let inner = body(&nested.block, element, refer);
            if nested.nesting != Nesting::Group || inner != Body::default() {
                blocks.push((name.to_owned(), inner));
            }
        }
    }
    blocks.sort_by_key(|(name, _)| name != "metadata");
    Body { leading: Vec::new(), arguments, blocks }
}

fn arguments(block: &Block, config: &Value, refer: &mut Refer) -> Vec<(String, Term)> {
    let set = block.attributes.iter().filter_map(|(name, attribute)| Some((name, attribute, config.attr(name)?)));
    let written = set.filter(|(.., value)| !value.is_null()).map(|(name, attribute, value)| {
        let term = match &attribute.nested {
            Some(nested) => nested_attribute(nested, value, refer),
            None if name == "tags" => literal(value),
            None => term(value, Some(name), refer),
        };
        (name.clone(), term)
    });
    written.collect()
}

fn nested_attribute(nested: &Nested, value: &Value, refer: &mut Refer) -> Term {
    let mut object = |element| Term::Object(arguments(&nested.block, element, refer));
    match (nested.nesting, value.entries()) {
        (Nesting::Single | Nesting::Group, _) => object(value),
        (_, Some(entries)) => {
            Term::Object(entries.iter().map(|(key, element)| (key.to_string(), object(element))).collect())
        }
        (_, None) => Term::List(value.children().iter().map(object).collect()),
    }
}

pub(super) fn literal(value: &Value) -> Term {
    term(value, None, &mut |_, _| None)
}

fn term(value: &Value, argument: Option<&str>, refer: &mut Refer) -> Term {
    if let Some(document) = argument.and_then(|_| document::argument_of_jsonencode(value)) {
        return Term::Call("jsonencode", Box::new(term(&document, None, refer)));
    }
    match value.view() {
        // Its spacing stays, so that it plans no change. Without its references, a create would come too early.
        View::String(text) if argument.is_some() && document::decode(value).is_some() => {
            let pieces: Vec<_> = text.split('"').map(|piece| in_template(piece, refer(None, piece))).collect();
            Term::Text(format!("\"{}\"", pieces.join("\\\"")))
        }
        View::String(text) => Term::Text(match refer(argument, text) {
            Some((reference, length)) if length == text.len() => reference,
            start => format!("\"{}\"", in_template(text, start)),
        }),
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            Term::List(items.iter().map(|item| term(item, argument, refer)).collect())
        }
        View::Map(entries) | View::Object(entries) => {
            Term::Object(entries.iter().map(|(key, part)| (key.to_string(), term(part, None, refer))).collect())
        }
        _ => Term::Text(to_hcl(value)),
    }
}

/// A text as it stands between quotes, with the reference that stands for its start.
fn in_template(text: &str, start: Option<(String, usize)>) -> String {
    let (start, length) = start.map(|(reference, length)| (format!("${{{reference}}}"), length)).unwrap_or_default();
    let rest = quote(&text[length..]);
    start + &rest[1..rest.len() - 1]
}
