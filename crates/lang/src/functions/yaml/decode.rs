//! YAML to values.

use std::fmt::Display;

use rustc_hash::FxHashMap;
use terrane_value::{MAX_DEPTH, Type, Value, convert};

use super::events::{Event, Kind, Parser};
use super::scalars;
use crate::CallError;
use crate::functions::definition::Outcome;
use crate::limits::{Limit, check_elements};

/// The start of YAML's own tags, which `!!` stands for.
const CORE_TAGS: &str = "tag:yaml.org,2002:";

pub(super) fn decode(text: &str) -> Outcome {
    let mut decoder = Decoder { parser: Parser::new(text), anchors: FxHashMap::default(), entries: 0 };
    let (Kind::Start, Kind::Start) = (decoder.next()?.kind, decoder.next()?.kind) else {
        return Err(CallError::argument(0, "it holds no YAML document"));
    };
    let value = decoder.value(0)?.unwrap_or(Value::null(Type::Dynamic));
    match (decoder.next()?.kind, decoder.next()?.kind) {
        (Kind::End, Kind::End) => Ok(value),
        _ => Err(CallError::argument(0, "it holds more than one YAML document")
            .help("split it at the `---` lines, and decode each part")),
    }
}

struct Decoder<'a> {
    parser: Parser<'a>,
    anchors: FxHashMap<String, Value>,
    /// Those copied by merges, which can be far more than the text has.
    entries: usize,
}

impl Decoder<'_> {
    fn invalid(&self, why: impl Display) -> CallError {
        let (line, column) = self.parser.place;
        CallError::argument(0, "it is not valid YAML")
            .particulars(format_args!("At line {line}, column {column}: {why}."))
    }

    fn next(&mut self) -> Outcome<Event> {
        self.parser.next().map_err(|why| self.invalid(why))
    }

    /// The next value, or none at the end of a sequence or a mapping.
    fn value(&mut self, depth: usize) -> Outcome<Option<Value>> {
        let Event { kind, anchor, tag } = self.next()?;
        let tag = tag.as_deref().map(|tag| tag.strip_prefix(CORE_TAGS).unwrap_or(tag));
        let earlier = anchor.as_ref().and_then(|anchor| self.anchors.remove(anchor));
        let value = match (kind, tag) {
            (Kind::Start | Kind::End, _) => return Ok(None),
            (Kind::Alias, _) => earlier.ok_or_else(|| self.invalid("no finished node has this anchor"))?,
            (Kind::Scalar { text, style }, _) => {
                scalars::resolve(&text, style, tag).map_err(|why| self.invalid(why))?
            }
            _ if depth >= MAX_DEPTH => return Err(Limit::Nesting.into()),
            (Kind::Sequence, None | Some("seq")) => {
                let items = std::iter::from_fn(|| self.value(depth + 1).transpose());
                Value::tuple(items.collect::<Outcome<Vec<_>>>()?)
            }
            (Kind::Mapping, None | Some("map")) => self.mapping(depth + 1)?,
            (_, Some(tag)) => return Err(self.invalid(format_args!("the tag {tag} is not supported here"))),
        };
        if value.ty().depth() > MAX_DEPTH {
            return Err(Limit::Nesting.into());
        }
        self.anchors.extend(anchor.map(|anchor| (anchor, value.clone())));
        Ok(Some(value))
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
            // Of several mappings, the first to have a key wins.
            for mapping in value.elements().unwrap_or(std::slice::from_ref(&value)).iter().rev() {
                let merged = mapping.entries().ok_or_else(|| self.invalid("`<<` can merge only mappings"))?;
                self.entries += merged.len();
                check_elements(self.entries)?;
                entries.extend(merged.iter().map(|(key, value)| (key.clone(), value.clone())));
            }
        }
        Ok(Value::object(entries))
    }
}
