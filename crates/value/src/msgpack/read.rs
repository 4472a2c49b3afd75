//! msgpack to values.

use rmp::Marker;
use rmp::decode as unpack;

use super::{REFINED_UNKNOWN, key};
use crate::convert::possible::mixed_elements;
use crate::value::sorted_entries;
use crate::{Bound, MAX_DEPTH, Name, Number, ObjectType, Refinements, Step, Type, Value, ValueError};

type Outcome<T = Value> = Result<T, ValueError>;

/// Reads a value of a type. The value shares the type, and with it the names of its attributes.
pub fn decode(bytes: &[u8], ty: &Type) -> Outcome {
    Reader(bytes).value(ty, 0)
}

struct Reader<'a>(&'a [u8]);

fn required(what: impl std::fmt::Display) -> ValueError {
    ValueError::new(format!("{what} is required"))
}

fn cut_short() -> ValueError {
    ValueError::new("the msgpack data ends too soon")
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Outcome<Marker> {
        self.0.first().map(|&byte| Marker::from_u8(byte)).ok_or_else(cut_short)
    }

    fn take(&mut self, length: u32) -> Outcome<&'a [u8]> {
        self.0.split_off(..length as usize).ok_or_else(cut_short)
    }

    /// A string or binary data: providers send either.
    fn bytes(&mut self) -> Outcome<&'a [u8]> {
        let length = match self.peek()? {
            Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => unpack::read_bin_len(&mut self.0),
            _ => unpack::read_str_len(&mut self.0),
        };
        self.take(length.map_err(|_| required("string"))?)
    }

    fn text(&mut self) -> Outcome<Name> {
        Ok(String::from_utf8_lossy(self.bytes()?).into())
    }

    fn value(&mut self, ty: &Type, depth: usize) -> Outcome {
        use Marker::{Ext8, Ext16, Ext32, FixExt1, FixExt2, FixExt4, FixExt8, FixExt16};
        match (self.peek()?, ty) {
            (Marker::Null, _) => self.take(1).map(|_| Value::null(ty.clone())),
            (FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32, _) => self.unknown(ty),
            (_, Type::String) => self.text().map(Value::string),
            (_, Type::Bool) => unpack::read_bool(&mut self.0).map(Value::bool).map_err(|_| required(ty)),
            (_, Type::Number) => self.number().map(Value::number),
            _ if depth >= MAX_DEPTH => Err(ValueError::too_deep()),
            (_, Type::Dynamic) => self.wrapped(depth),
            (_, Type::Object(object)) => self.object(object, depth),
            (_, Type::Map(element)) => self.map(ty, element, depth),
            (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => self.sequence(ty, depth),
        }
    }

    fn number(&mut self) -> Outcome<Number> {
        let number = match self.peek()? {
            Marker::F32 => unpack::read_f32(&mut self.0).ok().and_then(|float| Number::from_f64(float.into()).ok()),
            Marker::F64 => unpack::read_f64(&mut self.0).ok().and_then(|float| Number::from_f64(float).ok()),
            Marker::U64 => unpack::read_u64(&mut self.0).ok().map(Number::from),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => self.text()?.parse().ok(),
            _ => unpack::read_int::<i64, _>(&mut self.0).ok().map(Number::from),
        };
        number.ok_or_else(|| required("number"))
    }

    fn wrapped(&mut self, depth: usize) -> Outcome {
        if unpack::read_array_len(&mut self.0).ok() != Some(2) {
            return Err(required("a pair of a type and a value"));
        }
        let ty = Type::from_json(self.bytes()?)?;
        if depth + ty.depth() > MAX_DEPTH {
            return Err(ValueError::too_deep());
        }
        // A wrapper around a wrapper counts as a level, or they could nest without end.
        self.value(&ty, depth + usize::from(ty.is_dynamic()))
    }

    fn sequence(&mut self, ty: &Type, depth: usize) -> Outcome {
        let length = unpack::read_array_len(&mut self.0).map_err(|_| required(ty))? as usize;
        if let Some(members) = ty.members().filter(|members| members.len() != length) {
            return Err(required(format_args!("a tuple of length {}", members.len())));
        }
        let items = ty.child_types().take(length).enumerate();
        let items = items.map(|(index, ty)| self.value(ty, depth + 1).map_err(|error| error.under(Step::Index(index))));
        let items = items.collect::<Outcome<Vec<_>>>()?;
        if !ty.is_collection() {
            return Ok(Value::tuple(items));
        }
        Value::common_type(&items).ok_or_else(mixed_elements)?;
        Ok(Value::collection_of(ty, None, items))
    }

    fn map(&mut self, ty: &Type, element: &Type, depth: usize) -> Outcome {
        let length = unpack::read_map_len(&mut self.0).map_err(|_| required(ty))?;
        let entries = (0..length).map(|_| {
            let key = self.text()?;
            let item = self.value(element, depth + 1).map_err(|error| error.under(Step::Key(key.clone())))?;
            Ok((key, item))
        });
        let (keys, items) = sorted_entries(entries.collect::<Outcome<Vec<_>>>()?);
        Value::common_type(&items).ok_or_else(mixed_elements)?;
        Ok(Value::collection_of(ty, Some(keys), items))
    }

    fn object(&mut self, object: &ObjectType, depth: usize) -> Outcome {
        let length = unpack::read_map_len(&mut self.0).map_err(|_| required("object"))? as usize;
        let names = object.names();
        let mut values = vec![None; names.len()];
        for position in 0..length {
            let name = self.bytes()?;
            // Providers mostly write attributes in order.
            let index = if names.get(position).is_some_and(|expected| expected.as_bytes() == name) {
                position
            } else {
                let name = String::from_utf8_lossy(name);
                object.index_of(&name).ok_or_else(|| ValueError::new(format!("attribute {name:?} is not expected")))?
            };
            let value = self.value(&object.types()[index], depth + 1);
            values[index] = Some(value.map_err(|error| error.under(Step::Attr(names[index].clone())))?);
        }
        match values.iter().position(Option::is_none) {
            Some(missing) => Err(required(format_args!("attribute {:?}", names[missing]))),
            None => Ok(Value::object_of(object, values.into_iter().map(|value| value.expect("none is missing")))),
        }
    }

    fn unknown(&mut self, ty: &Type) -> Outcome {
        let extension = unpack::read_ext_meta(&mut self.0).map_err(|_| cut_short())?;
        let body = self.take(extension.size)?;
        if extension.typeid != REFINED_UNKNOWN || body.len() <= 1 || ty.is_dynamic() {
            return Ok(Value::unknown(ty.clone()));
        }
        Reader(body).refined(ty).ok_or_else(|| ValueError::new("the refinements of an unknown value are malformed"))
    }

    fn refined(&mut self, ty: &Type) -> Option<Value> {
        let mut refinements = Refinements::default();
        for _ in 0..unpack::read_map_len(&mut self.0).ok()? {
            match unpack::read_int(&mut self.0).ok()? {
                key::NULLNESS if unpack::read_bool(&mut self.0).ok()? => return Some(Value::null(ty.clone())),
                key::NULLNESS => refinements.not_null = true,
                key::PREFIX => refinements.prefix = Some(self.text().ok()?),
                key::LOWER => refinements.lower = Some(self.bound()?),
                key::UPPER => refinements.upper = Some(self.bound()?),
                key::MIN_LENGTH => refinements.min_length = unpack::read_int(&mut self.0).ok()?,
                key::MAX_LENGTH => refinements.max_length = Some(unpack::read_int(&mut self.0).ok()?),
                // Later kinds of refinement have higher keys, and knowing less of an unknown is always safe.
                _ => break,
            }
        }
        Some(Value::refined(ty.clone(), refinements))
    }

    fn bound(&mut self) -> Option<Bound> {
        unpack::read_array_len(&mut self.0).ok().filter(|&length| length == 2)?;
        Some(Bound { number: self.number().ok()?, inclusive: unpack::read_bool(&mut self.0).ok()? })
    }
}
