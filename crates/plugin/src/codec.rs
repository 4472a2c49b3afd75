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
        Reports::fault(self.0, what, detail)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODEC: Codec<'_> = Codec("acme/thing");

    fn value(msgpack: &'static [u8], json: &'static str) -> Option<wire::DynamicValue> {
        Some(wire::DynamicValue { msgpack: msgpack.into(), json: json.into() })
    }

    #[test]
    fn an_answer_may_be_msgpack_or_json_or_absent() {
        let decoded = [value(b"\x07", ""), value(b"", "7"), None].map(|wire| CODEC.decode(wire, &Type::Number));
        assert_eq!(decoded, [Value::int(7), Value::int(7), Value::null(Type::Number)].map(Ok));
    }

    #[test]
    fn a_wrong_answer_names_the_provider() {
        let deferred = CODEC.answer(Vec::new(), Some(wire::Empty {}), || Ok(())).unwrap_err();
        let unfit = [value(b"\x90", ""), value(b"\xcd", ""), value(b"", "{")];
        let unfit = unfit.map(|wire| CODEC.decode(wire, &Type::Number).unwrap_err());
        assert!(unfit.iter().chain([&deferred]).all(|reports| reports.to_string().contains("acme/thing")));
    }

    #[test]
    fn a_diagnostic_of_no_known_severity_is_an_error() {
        let diagnostic = |severity| vec![wire::Diagnostic { severity, ..Default::default() }];
        let passes = [0, 1, 2, 9].map(|severity| CODEC.answer(diagnostic(severity), None, || Ok(())).is_ok());
        assert_eq!(passes, [false, false, true, false]);
    }
}
