//! Values as text: as HCL source, and as `console` and `output` show them.

use terrane_syntax::{SourceFile, format, is_identifier};
use terrane_value::{Entries, Type, Value, View, is_printable, write_quoted};

/// A string as an HCL literal, with nothing in it that would be interpolated.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for (index, character) in text.char_indices() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '$' | '%' if text[index + 1..].starts_with('{') => quoted.extend([character, character]),
            _ if is_printable(character) => quoted.push(character),
            '\0'..='\u{ffff}' => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push_str(&format!("\\U{:08x}", u32::from(character))),
        }
    }
    quoted + "\""
}

/// As [`quote`], but cut to fit in a message.
pub(crate) fn quote_briefly(text: &str) -> String {
    const MAX_BYTES: usize = 100;
    let shown = &text[..text.floor_char_boundary(MAX_BYTES)];
    quote(shown) + if shown.len() < text.len() { "..." } else { "" }
}

/// A value as formatted HCL source, whatever its marks. An unknown is written as `null`.
pub fn to_hcl(value: &Value) -> String {
    let mut source = String::new();
    write_hcl(&mut source, value);
    if !source.contains('\n') {
        return source;
    }
    // The formatter takes a file, so the value is made an attribute of one.
    const ATTRIBUTE: &str = "value = ";
    lay_out(format!("{ATTRIBUTE}{source}\n"))[ATTRIBUTE.len()..].trim_end().to_owned()
}

/// Entries whose keys are names, as a formatted file of attributes.
pub(crate) fn to_attributes(entries: Entries) -> String {
    let mut source = String::new();
    write_entries(&mut source, entries, |_, name| name.to_owned());
    lay_out(source)
}

/// An infinity has no literal, so a source with one does not parse and stays as it is.
fn lay_out(source: String) -> String {
    format(&SourceFile::new("<value>", &*source)).unwrap_or(source)
}

fn write_hcl(source: &mut String, value: &Value) {
    match value.view() {
        View::Null | View::Unknown => source.push_str("null"),
        View::Bool(flag) => source.push_str(&flag.to_string()),
        View::Number(number) => source.push_str(&number.to_string()),
        View::String(text) => source.push_str(&quote(text)),
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            source.push('[');
            for (index, item) in items.iter().enumerate() {
                source.push_str(if index > 0 { ", " } else { "" });
                write_hcl(source, item);
            }
            source.push(']');
        }
        View::Map(entries) | View::Object(entries) if entries.is_empty() => source.push_str("{}"),
        View::Map(entries) | View::Object(entries) => {
            source.push_str("{\n");
            // As the first key, a bare `for` would start a loop.
            write_entries(source, entries, |index, name| {
                if is_identifier(name) && (index, name) != (0, "for") { name.to_owned() } else { quote(name) }
            });
            source.push('}');
        }
    }
}

fn write_entries(source: &mut String, entries: Entries, key: fn(usize, &str) -> String) {
    for (index, (name, item)) in entries.iter().enumerate() {
        source.extend([&key(index, name), " = "]);
        write_hcl(source, item);
        source.push('\n');
    }
}

/// A value as `console` and `output` show it, with its marked parts hidden.
pub fn to_console(value: &Value) -> String {
    let mut text = String::new();
    write_console(&mut text, value, 0);
    text
}

fn new_line(text: &mut String, level: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n("  ", level));
}

fn write_console(text: &mut String, value: &Value, level: usize) {
    let (open, close) = match value.view() {
        View::Unknown => return text.push_str("(known after apply)"),
        _ if value.is_sensitive() => return text.push_str("(sensitive value)"),
        _ if value.is_marked() => return text.push_str("(ephemeral value)"),
        View::Null => return text.push_str(&console_null(value.ty())),
        View::Bool(_) | View::Number(_) => return write_hcl(text, value),
        View::String(string) if string.contains('\n') => return write_heredoc(text, string, level),
        View::String(string) => return write_quoted(text, string),
        View::Tuple(_) => ("[", "]"),
        View::List(_) => ("tolist([", "])"),
        View::Set(_) => ("toset([", "])"),
        View::Object(_) => ("{", "}"),
        View::Map(_) => ("tomap({", "})"),
    };
    text.push_str(open);
    for (index, child) in value.children().iter().enumerate() {
        new_line(text, level + 1);
        if let Some(entries) = value.entries() {
            write_console(text, &Value::string(entries.keys()[index].clone()), level + 1);
            text.push_str(" = ");
        }
        write_console(text, child, level + 1);
        text.push_str(if value.entries().is_some() { "" } else { "," });
    }
    if !value.children().is_empty() {
        new_line(text, level);
    }
    text.push_str(close);
}

fn console_null(ty: &Type) -> String {
    match ty {
        Type::Dynamic => "null".into(),
        Type::String | Type::Number | Type::Bool => format!("to{ty}(null)"),
        Type::List(element) => format!("tolist(null) /* of {element} */"),
        Type::Set(element) => format!("toset(null) /* of {element} */"),
        Type::Map(element) => format!("tomap(null) /* of {element} */"),
        Type::Tuple(_) | Type::Object(_) => format!("null /* {ty} */"),
    }
    .replace("any type", "dynamic")
}

fn write_heredoc(text: &mut String, string: &str, level: usize) {
    let mut delimiter = String::from("EOT");
    while string.split('\n').any(|line| line.trim() == delimiter) {
        delimiter.push('_');
    }
    text.extend([if level > 0 { "<<-" } else { "<<" }, &delimiter]);
    for line in string.split('\n').chain([&*delimiter]) {
        new_line(text, level);
        text.push_str(line);
    }
}

/// A type as a constraint in HCL source, on one line.
pub fn type_to_hcl(ty: &Type) -> String {
    match ty {
        Type::Dynamic => "any".into(),
        Type::String | Type::Number | Type::Bool => ty.to_string(),
        Type::List(element) => format!("list({})", type_to_hcl(element)),
        Type::Set(element) => format!("set({})", type_to_hcl(element)),
        Type::Map(element) => format!("map({})", type_to_hcl(element)),
        Type::Tuple(tuple) => {
            format!("tuple([{}])", tuple.types().iter().map(type_to_hcl).collect::<Vec<_>>().join(", "))
        }
        Type::Object(object) if object.is_empty() => "object({})".into(),
        Type::Object(object) => {
            let attributes = object.iter().map(|(name, ty)| {
                let key = if is_identifier(name) { name.to_string() } else { quote(name) };
                let ty = type_to_hcl(ty);
                if object.is_optional(name) { format!("{key} = optional({ty})") } else { format!("{key} = {ty}") }
            });
            format!("object({{ {} }})", attributes.collect::<Vec<_>>().join(", "))
        }
    }
}
