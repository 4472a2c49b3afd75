//! The one call that changes things, and whose outcome may be lost.

use async_trait::async_trait;
use terrane_provider::{Applied, ApplyRequest, ProviderWriter, Reports, Schema};

use super::Client;
use crate::{protocol, reports, wire};

impl Client {
    fn apply_request(&self, request: ApplyRequest<'_>) -> Result<(wire::ApplyRequest, &Schema), Reports> {
        let (schema, codec) = (self.resource(request.type_name)?, self.codec());
        let request = wire::ApplyRequest {
            type_name: request.type_name.into(),
            prior: codec.encode(request.prior, schema.ty())?,
            planned: codec.encode(&request.planned.value, schema.ty())?,
            config: codec.encode(request.config, schema.ty())?,
            private: request.planned.private.clone(),
            meta: self.meta(request.meta)?,
            identity: codec.encode_identity(request.planned.identity.as_ref(), schema)?,
        };
        Ok((request, schema))
    }
}

#[async_trait]
impl ProviderWriter for Client {
    async fn apply(&self, request: ApplyRequest<'_>) -> Applied {
        let unsent = |reports| Applied::Answered { object: None, legacy: false, reports };
        let (request, schema) = match self.apply_request(request) {
            Ok(prepared) => prepared,
            Err(reports) => return unsent(reports),
        };
        let held = self.plugin.hold();
        if held.connection.is_dead() {
            return unsent(held.connection.explain(protocol::APPLY, &tonic::Status::unavailable("it is gone")).await);
        }
        let response: wire::ApplyResponse = match held.connection.call(protocol::APPLY, request).await {
            Ok(response) => response,
            Err(reports) => return Applied::Lost(reports),
        };
        let mut reports = reports::from_wire(response.diagnostics);
        let mut object = match self.codec().decode_object(schema, response.state, None, &response.private) {
            Ok(object) => object,
            Err(fault) => return Applied::Lost(reports.into_iter().chain(fault).collect()),
        };
        // A bad identity must not cost us the object.
        match self.codec().decode_identity(response.identity, schema) {
            Ok(identity) => object.identity = identity,
            Err(fault) => reports.extend(fault),
        }
        let object = Some(object).filter(|object| !object.value.is_null());
        Applied::Answered { object, legacy: response.legacy_type_system, reports }
    }
}
