//! Values to msgpack.

use rmp::encode::{self as pack, ByteBuf};

use super::{REFINED_UNKNOWN, key};
use crate::convert::conforming;
use crate::{Bound, Number, Refinements, Type, Value, ValueError, View, json};

/// Providers refuse refinements of more than a kilobyte.
const MAX_PREFIX_BYTES: usize = 256;

/// Writes a value as one of a type, after converting it if need be.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, ValueError> {
    let value = conforming(value, ty)?;
    if value.weight() >= u32::MAX as usize {
        return Err(ValueError::new("the value is past the limit of 4 GiB"));
    }
    let mut writer = Writer::default();
    writer.value(&value, ty);
    Ok(writer.0.into_vec())
}

/// Writing to memory cannot fail, so the results of `pack` are dropped.
#[derive(Default)]
struct Writer(ByteBuf);

impl Writer {
    fn value(&mut self, value: &Value, ty: &Type) {
        if ty.is_dynamic() && !value.ty().is_dynamic() {
            let _ = pack::write_array_len(&mut self.0, 2);
            let _ = pack::write_bin(&mut self.0, json::encode_type(value.ty()).as_bytes());
            return self.value(value, value.ty());
        }
        match value.view() {
            View::Unknown => self.unknown(value.refinements().unwrap_or(&Refinements::default())),
            View::Null => _ = pack::write_nil(&mut self.0),
            View::Bool(flag) => _ = pack::write_bool(&mut self.0, flag),
            View::String(text) => _ = pack::write_str(&mut self.0, text),
            View::Number(number) => self.number(number),
            View::List(items) | View::Set(items) | View::Tuple(items) => {
                let _ = pack::write_array_len(&mut self.0, items.len() as u32);
                items.iter().zip(ty.child_types()).for_each(|(item, ty)| self.value(item, ty));
            }
            View::Map(entries) | View::Object(entries) => {
                let _ = pack::write_map_len(&mut self.0, entries.len() as u32);
                for ((key, item), ty) in entries.iter().zip(ty.child_types()) {
                    let _ = pack::write_str(&mut self.0, key);
                    self.value(item, ty);
                }
            }
        }
    }

    fn number(&mut self, number: &Number) {
        if let Some(whole) = number.as_i64() {
            let _ = pack::write_sint(&mut self.0, whole);
        } else if let Some(float) = number.as_exact_f64().filter(|_| !number.is_whole()) {
            let _ = pack::write_f64(&mut self.0, float);
        } else {
            let _ = pack::write_str(&mut self.0, &number.to_string());
        }
    }

    fn unknown(&mut self, refinements: &Refinements) {
        let Refinements { not_null, prefix, lower, upper, min_length, max_length } = refinements;
        let pair = |bound: &Bound| Value::tuple([bound.number.clone().into(), bound.inclusive.into()]);
        let entries = [
            (key::NULLNESS, not_null.then(|| Value::bool(false))),
            (key::PREFIX, prefix.as_ref().map(|text| text[..text.floor_char_boundary(MAX_PREFIX_BYTES)].into())),
            (key::LOWER, lower.as_ref().map(pair)),
            (key::UPPER, upper.as_ref().map(pair)),
            (key::MIN_LENGTH, (*min_length > 0).then(|| Value::from(*min_length))),
            (key::MAX_LENGTH, max_length.map(Value::from)),
        ];
        let entries: Vec<_> = entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        let mut body = Writer::default();
        let _ = pack::write_map_len(&mut body.0, entries.len() as u32);
        for (key, value) in &entries {
            let _ = pack::write_sint(&mut body.0, *key);
            body.value(value, value.ty());
        }
        let (extension, body) = if entries.is_empty() { (0, &[0][..]) } else { (REFINED_UNKNOWN, body.0.as_slice()) };
        let _ = pack::write_ext_meta(&mut self.0, body.len() as u32, extension);
        self.0.as_mut_vec().extend_from_slice(body);
    }
}
