//! YAML to values.

use std::fmt::Display;

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use terrane_value::{MAX_DEPTH, Type, Value, convert};

use super::scalars;
use crate::CallError;
use crate::functions::definition::Outcome;
use crate::limits::{Limit, check_elements};

pub(super) fn decode(text: &str) -> Outcome {
    let parser = Parser::new_from_str(text.strip_prefix('\u{feff}').unwrap_or(text));
    let mut decoder = Decoder { parser, anchors: FxHashMap::default(), place: Marker::default(), entries: 0 };
    let (Event::StreamStart, Event::DocumentStart(_)) = (decoder.next()?, decoder.next()?) else {
        return Err(CallError::argument(0, "it holds no YAML document"));
    };
    let value = decoder.value(0)?.unwrap_or(Value::null(Type::Dynamic));
    match (decoder.next()?, decoder.next()?) {
        (Event::DocumentEnd, Event::StreamEnd) => Ok(value),
        _ => Err(CallError::argument(0, "it holds more than one YAML document")
            .help("split it at the `---` lines, and decode each part")),
    }
}

struct Decoder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, Value>,
    place: Marker,
    /// Those copied by merges, which can be far more than the text has.
    entries: usize,
}

/// The name of one of YAML's own tags, or else the whole tag.
fn tag_name(tag: &Tag) -> String {
    if tag.is_yaml_core_schema() { tag.suffix.clone() } else { format!("{}{}", tag.handle, tag.suffix) }
}

impl<'a> Decoder<'a> {
    fn invalid(&self, why: impl Display) -> CallError {
        let (line, column) = (self.place.line(), self.place.col() + 1);
        CallError::argument(0, "it is not valid YAML")
            .particulars(format_args!("At line {line}, column {column}: {why}."))
    }

    fn next(&mut self) -> Outcome<Event<'a>> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.place = span.start;
                Ok(event)
            }
            Some(Err(error)) => {
                self.place = *error.marker();
                Err(self.invalid(error.info()))
            }
            None => Ok(Event::StreamEnd),
        }
    }

    /// The next value, or none at the end of a sequence or a mapping.
    fn value(&mut self, depth: usize) -> Outcome<Option<Value>> {
        let (value, anchor) = match self.next()? {
            Event::Alias(anchor) => {
                (self.anchors.get(&anchor).cloned().ok_or_else(|| self.invalid("an anchor refers to itself"))?, 0)
            }
            Event::Scalar(text, style, anchor, tag) => {
                let value =
                    scalars::resolve(&text, style == ScalarStyle::Plain, tag.as_deref().map(tag_name).as_deref());
                (value.map_err(|why| self.invalid(why))?, anchor)
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if depth >= MAX_DEPTH => {
                return Err(Limit::Nesting.into());
            }
            Event::SequenceStart(anchor, tag) => {
                self.check_tag(tag.as_deref(), "seq")?;
                let items = std::iter::from_fn(|| self.value(depth + 1).transpose());
                (Value::tuple(items.collect::<Outcome<Vec<_>>>()?), anchor)
            }
            Event::MappingStart(anchor, tag) => {
                self.check_tag(tag.as_deref(), "map")?;
                (self.mapping(depth + 1)?, anchor)
            }
            _ => return Ok(None),
        };
        if value.ty().depth() > MAX_DEPTH {
            return Err(Limit::Nesting.into());
        }
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(Some(value))
    }

    fn check_tag(&self, tag: Option<&Tag>, allowed: &str) -> Outcome<()> {
        let other = tag.map(tag_name).filter(|name| name != allowed);
        other.map_or(Ok(()), |name| Err(self.invalid(format_args!("the tag {name} is not supported here"))))
    }

    fn mapping(&mut self, depth: usize) -> Outcome {
        let mut entries = Vec::new();
        while let Some(key) = self.value(depth)? {
            let key = convert(&key, &Type::String).ok().and_then(|key| key.as_name().cloned());
            let key = key.ok_or_else(|| self.invalid("a key must be a string, a number or a bool"))?;
            let value = self.value(depth)?.unwrap_or(Value::null(Type::Dynamic));
            if &*key != "<<" {
                entries.push((key, value));
                continue;
            }
            let merged = value.entries().ok_or_else(|| self.invalid("`<<` can merge only a single mapping"))?;
            self.entries += merged.len();
            check_elements(self.entries)?;
            entries.extend(merged.iter().map(|(key, value)| (key.clone(), value.clone())));
        }
        Ok(Value::object(entries))
    }
}
