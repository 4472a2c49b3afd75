//! JSON to values.
//!
//! Each level is parsed apart, with its members left as text: a number keeps its digits, a `value` may come before
//! its `type`, and the depth limit is ours.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::convert::possible::mixed_elements;
use crate::value::sorted_entries;
use crate::{MAX_DEPTH, Number, ObjectType, Step, Type, Value, ValueError, convert, normalize};

/// Reads a value of a type, where `Dynamic` stands for `{"value": ..., "type": ...}`. An absent attribute is null.
pub fn decode(text: &str, ty: &Type) -> Result<Value, ValueError> {
    typed(parse(text)?, ty, 0)
}

/// Reads any JSON: arrays are tuples, objects are objects, and a null has no type.
pub fn decode_implied(text: &str) -> Result<Value, ValueError> {
    implied(parse(text)?, 0)
}

/// One level of a document.
pub(super) enum Node<'a> {
    Null,
    Primitive(Value),
    Array(Vec<&'a RawValue>),
    Object(Vec<(Text<'a>, &'a RawValue)>),
}

#[derive(Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(Text<'de>, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn invalid(error: serde_json::Error) -> ValueError {
    ValueError::new(format!("invalid JSON: {error}"))
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, ValueError> {
    serde_json::from_str(text).map_err(invalid)
}

pub(super) fn node(raw: &RawValue, depth: usize) -> Result<Node<'_>, ValueError> {
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'[' | b'{') if depth >= MAX_DEPTH => return Err(ValueError::too_deep()),
        Some(b'[') => Node::Array(parse(text)?),
        Some(b'{') => Node::Object(serde_json::Deserializer::from_str(text).deserialize_map(Members).map_err(invalid)?),
        Some(b'n') => Node::Null,
        Some(b't' | b'f') => Node::Primitive(Value::bool(text == "true")),
        Some(b'"') => Node::Primitive(Value::string(parse::<Text>(text)?.0)),
        _ => Node::Primitive(text.parse::<Number>().map_err(|error| ValueError::new(error.to_string()))?.into()),
    })
}

fn implied(raw: &RawValue, depth: usize) -> Result<Value, ValueError> {
    Ok(match node(raw, depth)? {
        Node::Null => Value::null(Type::Dynamic),
        Node::Primitive(value) => value,
        Node::Array(items) => {
            Value::tuple(items.into_iter().map(|item| implied(item, depth + 1)).collect::<Result<Vec<_>, _>>()?)
        }
        Node::Object(members) => {
            let members = members.into_iter().map(|(key, item)| Ok((key.0, implied(item, depth + 1)?)));
            Value::object(members.collect::<Result<Vec<_>, ValueError>>()?)
        }
    })
}

fn typed(raw: &RawValue, ty: &Type, depth: usize) -> Result<Value, ValueError> {
    let part = |raw, ty: &Type, step: &dyn Fn() -> Step| typed(raw, ty, depth + 1).map_err(|error| error.under(step()));
    let (keys, items): (_, Vec<_>) = match (node(raw, depth.saturating_sub(ty.is_dynamic().into()))?, ty) {
        (Node::Null, _) => return Ok(Value::null(ty.clone())),
        (Node::Object(members), Type::Dynamic) => return wrapped(&members, depth),
        (Node::Primitive(value), Type::String) if value.as_number().is_some() => return Ok(Value::string(raw.get())),
        (Node::Primitive(value), _) if ty.is_primitive() => return convert(&value, ty),
        (Node::Object(members), Type::Object(object)) => return attributes(&members, object, depth),
        (Node::Array(items), Type::Tuple(tuple)) if items.len() == tuple.types().len() => {
            let items = (0..items.len()).map(|index| part(items[index], &tuple.types()[index], &|| Step::Index(index)));
            return Ok(Value::tuple(items.collect::<Result<Vec<_>, _>>()?));
        }
        (Node::Array(items), Type::List(element) | Type::Set(element)) => {
            let items = (0..items.len()).map(|index| part(items[index], element, &|| Step::Index(index)));
            (None, items.collect::<Result<_, _>>()?)
        }
        (Node::Object(members), Type::Map(element)) => {
            let (keys, items) = sorted_entries(members.into_iter().map(|(key, item)| (key.0, item)));
            let items = keys.iter().zip(items).map(|(key, item)| part(item, element, &|| Step::Key(key.clone())));
            (Some(keys.clone()), items.collect::<Result<_, _>>()?)
        }
        (_, Type::Dynamic) => return Err(not_wrapped()),
        _ => return Err(ValueError::new(format!("{ty} is required"))),
    };
    Value::common_type(&items).ok_or_else(mixed_elements)?;
    Ok(Value::collection_of(ty, keys, items))
}

fn attributes(members: &[(Text, &RawValue)], object: &ObjectType, depth: usize) -> Result<Value, ValueError> {
    let mut values: Vec<_> = object.types().iter().map(|ty| Value::null(ty.clone())).collect();
    for (Text(name), raw) in members {
        let index = object.index_of(&normalize(name));
        let index = index.ok_or_else(|| ValueError::new(format!("attribute {name:?} is not expected")))?;
        values[index] =
            typed(raw, &object.types()[index], depth + 1).map_err(|error| error.under(Step::attr(&**name)))?;
    }
    Ok(Value::object_of(object, values))
}

fn not_wrapped() -> ValueError {
    ValueError::new("an object with just a \"value\" and its \"type\" is required")
}

fn wrapped(members: &[(Text, &RawValue)], depth: usize) -> Result<Value, ValueError> {
    let member = |name| members.iter().find(|(key, _)| key.0 == name).map(|(_, raw)| *raw);
    let (Some(value), Some(ty), 2) = (member("value"), member("type"), members.len()) else {
        return Err(not_wrapped());
    };
    let ty = super::types::read(ty, depth)?;
    // A wrapper around a wrapper counts as a level, or they could nest without end.
    typed(value, &ty, depth + usize::from(ty.is_dynamic()))
}
