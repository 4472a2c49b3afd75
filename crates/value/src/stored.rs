//! A form of a value that loses nothing: its msgpack with its type, and its marked paths. Saved plans use it.

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{Marks, Path, Type, Value, msgpack};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let packed = msgpack::encode(self, &Type::Dynamic).map_err(ser::Error::custom)?;
        (Bytes::from(packed), self.marked_paths()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (packed, marks) = <(Bytes, Vec<(Path, Marks)>)>::deserialize(deserializer)?;
        Ok(msgpack::decode(&packed, &Type::Dynamic).map_err(de::Error::custom)?.mark_paths(&marks))
    }
}
