//! What programs read, with Terraform's keys. Each function writes one document and a newline, as it goes.

mod changes;
mod checks;
mod configuration;
mod expressions;
mod modules;
mod plan;
mod provider_configs;
mod schemas;
mod state;
mod stream;
mod values;

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use terrane_value::Value;
use terrane_value::json::Plain;

pub use plan::plan;
pub use schemas::schemas;
pub use state::{outputs, resource, state};
pub use stream::EventStream;

/// One known value.
pub fn value(out: &mut dyn Write, value: &Value) -> io::Result<()> {
    write_line(out, &Plain(value))
}

fn write_line(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, document)?;
    out.write_all(b"\n")
}

/// An array whose items are made one at a time, as they are written.
struct Array<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Array<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// The same for an object.
struct Object<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Object<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

/// Terraform leaves most keys out where they would be empty or false.
trait Fields: serde::ser::SerializeMap {
    fn put(&mut self, key: &str, value: impl Serialize) -> Result<(), Self::Error> {
        self.serialize_entry(key, &value)
    }

    fn some(&mut self, key: &str, value: Option<impl Serialize>) -> Result<(), Self::Error> {
        value.map_or(Ok(()), |value| self.put(key, value))
    }

    fn flag(&mut self, key: &str, flag: bool) -> Result<(), Self::Error> {
        self.some(key, flag.then_some(true))
    }

    fn text(&mut self, key: &str, text: &str) -> Result<(), Self::Error> {
        self.some(key, Some(text).filter(|text| !text.is_empty()))
    }

    fn array(&mut self, key: &str, items: impl Iterator<Item: Serialize> + Clone) -> Result<(), Self::Error> {
        self.some(key, items.clone().next().map(|_| Array(items)))
    }

    fn object<K: Serialize, V: Serialize>(
        &mut self,
        key: &str,
        entries: impl Iterator<Item = (K, V)> + Clone,
    ) -> Result<(), Self::Error> {
        self.some(key, entries.clone().next().map(|_| Object(entries)))
    }
}

impl<M: serde::ser::SerializeMap> Fields for M {}

/// Implements `Serialize` as an object, whose fields the body gives to `$fields`.
macro_rules! json_object {
    ($(<$parameter:ident: $bound:path>)? for $type:ty, |$this:pat_param, $fields:ident| $body:block) => {
        impl $(<$parameter: $bound>)? serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let ($this, mut $fields) = (self, serializer.serialize_map(None)?);
                $body
                serde::ser::SerializeMap::end($fields)
            }
        }
    };
}
use json_object;
