//! Values to and from their form on the wire.

use bytes::Bytes;
use terrane_provider::{Answer, Object, Reports, Schema};
use terrane_value::{Type, Value, json, msgpack};

use crate::{reports, wire};

/// It names the provider in its errors.
#[derive(Clone, Copy)]
pub(crate) struct Codec<'a>(pub(crate) &'a str);

impl Codec<'_> {
    pub(crate) fn encode(self, value: &Value, ty: &Type) -> Result<Option<wire::DynamicValue>, Reports> {
        let msgpack = msgpack::encode(value, ty).map_err(|cause| {
            Reports::error(format!("a value does not fit the schema of provider {}", self.0), cause.to_string())
        })?;
        Ok(Some(wire::DynamicValue { msgpack: msgpack.into(), json: Bytes::new() }))
    }

    pub(crate) fn encode_identity(
        self,
        identity: Option<&Value>,
        schema: &Schema,
    ) -> Result<Option<wire::Identity>, Reports> {
        let typed = identity.zip(schema.identity.as_ref());
        typed.map(|(identity, schema)| Ok(wire::Identity { data: self.encode(identity, schema.ty())? })).transpose()
    }

    /// A value that was left out is null.
    pub(crate) fn decode(self, wire: Option<wire::DynamicValue>, ty: &Type) -> Result<Value, Reports> {
        let wire = wire.unwrap_or_default();
        let decoded = match (wire.msgpack.is_empty(), wire.json.is_empty()) {
            (false, _) => msgpack::decode(&wire.msgpack, ty),
            (true, false) => json::decode(&String::from_utf8_lossy(&wire.json), ty),
            (true, true) => Ok(Value::null(ty.clone())),
        };
        decoded.map_err(|cause| self.fault("a value that does not fit its schema", cause.to_string()))
    }

    pub(crate) fn decode_identity(
        self,
        wire: Option<wire::Identity>,
        schema: &Schema,
    ) -> Result<Option<Value>, Reports> {
        let typed = wire.zip(schema.identity.as_ref());
        let identity = typed.map(|(wire, schema)| self.decode(wire.data, schema.ty())).transpose()?;
        Ok(identity.filter(|identity| !identity.is_null()))
    }

    pub(crate) fn decode_object(
        self,
        schema: &Schema,
        state: Option<wire::DynamicValue>,
        identity: Option<wire::Identity>,
        private: &[u8],
    ) -> Result<Object, Reports> {
        Ok(Object {
            value: self.decode(state, schema.ty())?,
            identity: self.decode_identity(identity, schema)?,
            // A slice would keep the whole buffer of the response alive.
            private: Bytes::copy_from_slice(private),
        })
    }

    /// The result is decoded only if there is no error.
    pub(crate) fn answer<T>(
        self,
        diagnostics: Vec<wire::Diagnostic>,
        deferred: Option<wire::Empty>,
        decode: impl FnOnce() -> Result<T, Reports>,
    ) -> Answer<T> {
        let ((), warnings) = reports::from_wire(diagnostics).answer(())?;
        if deferred.is_some() {
            return Err(self.fault("no answer", "It put the request off, which it was not offered.".into()));
        }
        Ok((decode()?, warnings))
    }

    pub(crate) fn fault(self, what: &str, detail: String) -> Reports {
        Reports::error(format!("provider {} gave {what}", self.0), detail)
            .help("this is a fault in the provider: tell its authors, or try another version")
    }
}
