//! The order of a set's elements. Configurations can see it, through `tolist` for one, so it is Terraform's.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::{Value, View};

/// Sorts and drops duplicates. Elements that are not wholly known may yet turn out to differ, so they all stay.
pub(crate) fn arrange(items: Vec<Value>) -> Vec<Value> {
    if items.len() < 2 {
        return items;
    }
    let mut keyed: Vec<_> = items.into_iter().map(|item| (sort_text(&item), item)).collect();
    keyed.sort_by(|a, b| compare((&a.0, &a.1), (&b.0, &b.1)));
    keyed.dedup_by(|a, b| a.1.is_wholly_known() && a.1 == b.1);
    keyed.into_iter().map(|(_, item)| item).collect()
}

impl Value {
    /// Where a set holds an element that is raw-equal to this one, in logarithmic time.
    pub fn set_position(&self, element: &Value) -> Option<usize> {
        let View::Set(items) = self.view() else { return None };
        let text = sort_text(element);
        let order = |item: &Value| compare((&sort_text(item), item), (&text, element));
        let start = items.partition_point(|item| order(item).is_lt());
        let mut candidates = items[start..].iter().take_while(|item| order(item).is_eq());
        candidates.position(|item| item == element).map(|offset| start + offset)
    }
}

/// Known values come first, then unknowns, then null.
fn compare((a_text, a): (&str, &Value), (b_text, b): (&str, &Value)) -> Ordering {
    let rank = |value: &Value| (value.is_null(), !value.is_known());
    rank(a).cmp(&rank(b)).then_with(|| a_text.cmp(b_text)).then_with(|| compare_leaves(a, b))
}

/// Orders primitives, and structures whose text is the same because it rounds their numbers.
fn compare_leaves(a: &Value, b: &Value) -> Ordering {
    match (a.view(), b.view()) {
        (View::String(a), View::String(b)) => a.cmp(b),
        (View::Number(a), View::Number(b)) => a.cmp(b),
        (View::Bool(a), View::Bool(b)) => a.cmp(&b),
        _ => {
            let mut orders = a.children().iter().zip(b.children()).map(|(a, b)| compare_leaves(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        }
    }
}

/// The text by whose bytes a structure sorts, and of which Terraform takes its hash. It is empty for a primitive.
pub fn sort_text(value: &Value) -> String {
    let mut text = String::new();
    if value.composite().is_some() {
        write_value(&mut text, value);
    }
    text
}

fn write_value(text: &mut String, value: &Value) {
    let (open, close) = match value.view() {
        View::Null => return text.push('~'),
        View::Unknown => return text.push('?'),
        View::Bool(flag) => return text.push(if flag { 'T' } else { 'F' }),
        View::Number(number) => return text.push_str(&number.to_general(Some(10))),
        View::String(string) => return write_quoted(text, string),
        View::Map(_) => ('{', '}'),
        View::List(_) | View::Set(_) => ('[', ']'),
        View::Tuple(_) | View::Object(_) => ('<', '>'),
    };
    text.push(open);
    for (index, child) in value.children().iter().enumerate() {
        if let View::Map(entries) = value.view() {
            write_quoted(text, &entries.keys()[index]);
            text.push(':');
        }
        write_value(text, child);
        text.push(';');
    }
    text.push(close);
}

/// Whether Go, and so Terraform, leaves a character unescaped when it quotes a string.
pub fn is_printable(character: char) -> bool {
    use unicode_properties::{GeneralCategoryGroup as Group, UnicodeGeneralCategory};
    matches!(character, ' '..='~') || !matches!(character.general_category_group(), Group::Separator | Group::Other)
}

/// Appends a string in double quotes, with Go's escapes.
pub fn write_quoted(text: &mut String, string: &str) {
    text.push('"');
    for character in string.chars() {
        let code = u32::from(character);
        // Writing to a string cannot fail.
        let _ = match character {
            '"' | '\\' => write!(text, "\\{character}"),
            _ if is_printable(character) => text.write_char(character),
            '\x07'..='\r' => write!(text, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            '\0'..='\x7f' => write!(text, "\\x{code:02x}"),
            '\0'..='\u{ffff}' => write!(text, "\\u{code:04x}"),
            _ => write!(text, "\\U{code:08x}"),
        };
    }
    text.push('"');
}
