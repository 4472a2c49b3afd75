//! Types as JSON, such as `["list","string"]`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::read::{Node, node};
use crate::{ObjectType, Type, ValueError};

struct Attributes<'a>(&'a ObjectType);

impl Serialize for Attributes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, ty)| (name, Form(ty))))
    }
}

struct Members<'a>(&'a [Type]);

impl Serialize for Members<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Form))
    }
}

pub(super) struct Form<'a>(pub(super) &'a Type);

impl Serialize for Form<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Type::Dynamic => serializer.serialize_str("dynamic"),
            Type::String | Type::Number | Type::Bool => serializer.collect_str(self.0),
            Type::List(element) => ("list", Form(element)).serialize(serializer),
            Type::Set(element) => ("set", Form(element)).serialize(serializer),
            Type::Map(element) => ("map", Form(element)).serialize(serializer),
            Type::Tuple(tuple) => ("tuple", Members(tuple.types())).serialize(serializer),
            Type::Object(object) => {
                let optional: Vec<_> = object.names().iter().filter(|name| object.is_optional(name)).collect();
                if optional.is_empty() {
                    ("object", Attributes(object)).serialize(serializer)
                } else {
                    ("object", Attributes(object), optional).serialize(serializer)
                }
            }
        }
    }
}

/// In JSON, the form itself; in a binary format, its text.
impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            Form(self).serialize(serializer)
        } else {
            serializer.serialize_str(&super::encode_type(self))
        }
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ty = if deserializer.is_human_readable() {
            read(&Box::<RawValue>::deserialize(deserializer)?, 0)
        } else {
            Self::from_json(String::deserialize(deserializer)?.as_bytes())
        };
        ty.map_err(D::Error::custom)
    }
}

impl Type {
    pub fn from_json(json: &[u8]) -> Result<Self, ValueError> {
        read(serde_json::from_slice(json).map_err(|_| invalid())?, 0)
    }
}

fn invalid() -> ValueError {
    ValueError::new("the JSON does not describe a type")
}

pub(super) fn read(raw: &RawValue, depth: usize) -> Result<Type, ValueError> {
    let Node::Array(parts) = node(raw, depth)? else {
        return match raw.get() {
            "\"dynamic\"" => Ok(Type::Dynamic),
            "\"string\"" => Ok(Type::String),
            "\"number\"" => Ok(Type::Number),
            "\"bool\"" => Ok(Type::Bool),
            _ => Err(invalid()),
        };
    };
    let [kind, argument, rest @ ..] = &parts[..] else { return Err(invalid()) };
    let inner = |raw| read(raw, depth + 1);
    match (kind.get(), rest) {
        ("\"list\"", []) => inner(argument).map(Type::list),
        ("\"set\"", []) => inner(argument).map(Type::set),
        ("\"map\"", []) => inner(argument).map(Type::map),
        ("\"tuple\"", []) => match node(argument, depth)? {
            Node::Array(types) => Ok(Type::tuple(types.into_iter().map(inner).collect::<Result<Vec<_>, _>>()?)),
            Node::Null => Ok(Type::tuple([])),
            _ => Err(invalid()),
        },
        ("\"object\"", [] | [_]) => {
            let optional = rest.first().map_or("[]", |raw| raw.get());
            let optional: Vec<String> = serde_json::from_str(optional).map_err(|_| invalid())?;
            let members = match node(argument, depth)? {
                Node::Object(members) => members,
                Node::Null => Vec::new(),
                _ => return Err(invalid()),
            };
            let attributes = members.into_iter().map(|(name, raw)| {
                let is_optional = optional.iter().any(|candidate| *candidate == name.0);
                Ok((name.0, inner(raw)?, is_optional))
            });
            Ok(ObjectType::with_optional(attributes.collect::<Result<Vec<_>, ValueError>>()?).into())
        }
        _ => Err(invalid()),
    }
}
