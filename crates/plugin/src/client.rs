//! The provider traits, a gRPC call to a method.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::StreamExt;
use terrane_provider::{
    Answer, Catalog, FunctionError, ImportTarget, Lease, ListRequest, Listing, MoveRequest, Object, PlanRequest,
    Planned, ProviderReader, ProviderSchema, Reports, Schema, Stored,
};
use terrane_value::{Type, Value};

use crate::codec::Codec;
use crate::protocol::{self, Method};
use crate::renewal::Renewing;
use crate::{reports, wire};

mod listing;
mod writing;

const CAPABILITIES: Option<wire::ClientCapabilities> =
    Some(wire::ClientCapabilities { write_only_attributes_allowed: true, store_planned_private: true });

pub(crate) struct Client {
    plugin: Renewing,
    schema: Arc<ProviderSchema>,
    terraform_version: String,
}

fn schema_in<'a>(catalog: &'a Catalog, type_name: &str) -> Result<&'a Arc<Schema>, Reports> {
    catalog.get(type_name).ok_or_else(|| Reports::no_such_type(type_name))
}

fn raw(stored: Stored<'_>) -> Option<wire::RawState> {
    Some(wire::RawState { json: stored.json.to_owned() })
}

fn lease(private: &[u8], renew_at: Option<wire::Timestamp>) -> Lease {
    // Whole seconds, so a little early.
    let renew_at = renew_at
        .and_then(|time| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(time.seconds.try_into().unwrap_or(0))));
    Lease { private: private.to_vec().into(), renew_at }
}

impl Client {
    pub(crate) fn new(plugin: Renewing, schema: Arc<ProviderSchema>, terraform_version: String) -> Self {
        Self { plugin, schema, terraform_version }
    }

    fn codec(&self) -> Codec<'_> {
        Codec(&self.plugin.name)
    }

    fn resource(&self, type_name: &str) -> Result<&Arc<Schema>, Reports> {
        schema_in(&self.schema.resources, type_name)
    }

    /// A provider that has a schema for it is always sent one, if only a null.
    fn meta(&self, meta: Option<&Value>) -> Result<Option<wire::DynamicValue>, Reports> {
        let Some(schema) = &self.schema.provider_meta else { return Ok(None) };
        self.codec().encode(meta.unwrap_or(&Value::null(schema.ty().clone())), schema.ty())
    }

    /// Makes a call that gives nothing but diagnostics.
    async fn verdict(&self, method: Method, request: Result<impl prost::Message + 'static, Reports>) -> Reports {
        let call = async { self.plugin.call::<_, wire::Verdict>(method, request?).await };
        call.await.map_or_else(|failure| failure, |verdict| reports::from_wire(verdict.diagnostics))
    }

    fn config_request(
        &self,
        catalog: &Catalog,
        type_name: &str,
        config: &Value,
    ) -> Result<wire::ConfigRequest, Reports> {
        let config = self.codec().encode(config, schema_in(catalog, type_name)?.ty())?;
        Ok(wire::ConfigRequest { type_name: type_name.into(), config, capabilities: CAPABILITIES })
    }
}

#[async_trait]
impl ProviderReader for Client {
    fn name(&self) -> &str {
        &self.plugin.name
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        &self.schema
    }

    async fn validate_provider(&self, config: &Value) -> Reports {
        let call = async {
            let request =
                wire::ValidateProviderRequest { config: self.codec().encode(config, self.schema.provider.ty())? };
            let connection = self.plugin.set_up(|setup| setup.validated = Some(request.clone()));
            connection.call::<_, wire::ValidateProviderResponse>(protocol::VALIDATE_PROVIDER, request).await
        };
        call.await.map_or_else(|failure| failure, |response| reports::from_wire(response.diagnostics))
    }

    async fn validate_resource(&self, type_name: &str, config: &Value) -> Reports {
        self.verdict(protocol::VALIDATE_RESOURCE, self.config_request(&self.schema.resources, type_name, config)).await
    }

    async fn validate_data(&self, type_name: &str, config: &Value) -> Reports {
        self.verdict(protocol::VALIDATE_DATA, self.config_request(&self.schema.data_sources, type_name, config)).await
    }

    async fn validate_ephemeral(&self, type_name: &str, config: &Value) -> Reports {
        let request = self.config_request(&self.schema.ephemeral_resources, type_name, config);
        self.verdict(protocol::VALIDATE_EPHEMERAL, request).await
    }

    async fn validate_list(&self, request: ListRequest<'_>) -> Reports {
        let request = self.list_request(request).and_then(|request| {
            Ok(wire::ValidateListRequest {
                type_name: request.type_name,
                config: request.config,
                include_resource: self.codec().encode(&request.include_resource.into(), &Type::Bool)?,
                limit: self.codec().encode(&request.limit.into(), &Type::Number)?,
            })
        });
        self.verdict(protocol::VALIDATE_LIST, request).await
    }

    async fn configure(&self, config: &Value) -> Reports {
        let call = async {
            let config = self.codec().encode(config, self.schema.provider.ty())?;
            let terraform_version = self.terraform_version.clone();
            let request = wire::ConfigureRequest { terraform_version, config, capabilities: CAPABILITIES };
            let connection = self.plugin.set_up(|setup| setup.configured = Some(request.clone()));
            connection.call::<_, wire::Verdict>(protocol::CONFIGURE, request).await
        };
        call.await.map_or_else(|failure| failure, |verdict| reports::from_wire(verdict.diagnostics))
    }

    async fn upgrade_state(&self, type_name: &str, stored: Stored<'_>) -> Answer<Value> {
        let (schema, codec) = (self.resource(type_name)?, self.codec());
        let request = wire::UpgradeRequest { type_name: type_name.into(), version: stored.version, raw: raw(stored) };
        let response: wire::StateResponse = self.plugin.call(protocol::UPGRADE_STATE, request).await?;
        codec.answer(response.diagnostics, None, || codec.decode(response.state, schema.ty()))
    }

    async fn upgrade_identity(&self, type_name: &str, stored: Stored<'_>) -> Answer<Option<Value>> {
        let (schema, codec) = (self.resource(type_name)?, self.codec());
        let request = wire::UpgradeRequest { type_name: type_name.into(), version: stored.version, raw: raw(stored) };
        let response: wire::UpgradeIdentityResponse = self.plugin.call(protocol::UPGRADE_IDENTITY, request).await?;
        codec.answer(response.diagnostics, None, || codec.decode_identity(response.identity, schema))
    }

    async fn read(&self, type_name: &str, current: &Object, meta: Option<&Value>) -> Answer<Option<Object>> {
        let (schema, codec) = (self.resource(type_name)?, self.codec());
        let request = wire::ReadRequest {
            type_name: type_name.into(),
            state: codec.encode(&current.value, schema.ty())?,
            private: current.private.clone(),
            meta: self.meta(meta)?,
            capabilities: CAPABILITIES,
            identity: codec.encode_identity(current.identity.as_ref(), schema)?,
        };
        let response: wire::ReadResponse = self.plugin.call(protocol::READ, request).await?;
        codec.answer(response.diagnostics, response.deferred, || {
            let object = codec.decode_object(schema, response.state, response.identity, &response.private)?;
            Ok(Some(object).filter(|object| !object.value.is_null()))
        })
    }

    async fn plan(&self, request: PlanRequest<'_>) -> Answer<Planned> {
        let (schema, codec) = (self.resource(request.type_name)?, self.codec());
        let request = wire::PlanRequest {
            type_name: request.type_name.into(),
            prior: codec.encode(&request.prior.value, schema.ty())?,
            proposed: codec.encode(request.proposed, schema.ty())?,
            config: codec.encode(request.config, schema.ty())?,
            private: request.prior.private.clone(),
            planned_private: request.planned_private.to_vec().into(),
            meta: self.meta(request.meta)?,
            capabilities: CAPABILITIES,
            identity: codec.encode_identity(request.prior.identity.as_ref(), schema)?,
        };
        let response: wire::PlanResponse = self.plugin.call(protocol::PLAN, request).await?;
        codec.answer(response.diagnostics, response.deferred, || {
            Ok(Planned {
                object: codec.decode_object(schema, response.state, response.identity, &response.private)?,
                requires_replace: response.requires_replace.into_iter().map(reports::path).collect(),
                legacy: response.legacy_type_system,
            })
        })
    }

    async fn import(&self, type_name: &str, target: &ImportTarget) -> Answer<Vec<(String, Object)>> {
        let (schema, codec) = (self.resource(type_name)?, self.codec());
        let (id, identity) = match target {
            ImportTarget::Id(id) => (id.clone(), None),
            ImportTarget::Identity(_) if schema.identity.is_none() => {
                return Err(Reports::error(format!("{type_name} has no identity"), "").help("name the object by `id`"));
            }
            ImportTarget::Identity(identity) => (String::new(), codec.encode_identity(Some(identity), schema)?),
        };
        let request = wire::ImportRequest { type_name: type_name.into(), id, capabilities: CAPABILITIES, identity };
        let response: wire::ImportResponse = self.plugin.call(protocol::IMPORT, request).await?;
        let stub = |stub: wire::import_response::Imported| {
            let object =
                codec.decode_object(self.resource(&stub.type_name)?, stub.state, stub.identity, &stub.private)?;
            Ok((stub.type_name, object))
        };
        codec.answer(response.diagnostics, response.deferred, || response.objects.into_iter().map(stub).collect())
    }

    async fn move_state(&self, request: MoveRequest<'_>) -> Answer<Object> {
        let (schema, codec) = (self.resource(request.target_type)?, self.codec());
        let request = wire::MoveRequest {
            source_provider: request.source_provider.into(),
            source_type: request.source_type.into(),
            source_version: request.state.version,
            source_state: raw(request.state),
            target_type: request.target_type.into(),
            source_private: request.private.clone(),
            source_identity: request.identity.and_then(raw),
            source_identity_version: request.identity.map_or(0, |identity| identity.version),
        };
        let response: wire::MoveResponse = self.plugin.call(protocol::MOVE, request).await?;
        codec.answer(response.diagnostics, None, || {
            let object = codec.decode_object(schema, response.state, response.identity, &response.private)?;
            let is_whole = !object.value.is_null() && object.value.is_wholly_known();
            is_whole.then_some(object).ok_or_else(|| codec.fault("no whole object for a move", String::new()))
        })
    }

    async fn read_data(&self, type_name: &str, config: &Value, meta: Option<&Value>) -> Answer<Value> {
        let (ty, codec) = (schema_in(&self.schema.data_sources, type_name)?.ty(), self.codec());
        let (config, meta) = (codec.encode(config, ty)?, self.meta(meta)?);
        let request = wire::ReadDataRequest { type_name: type_name.into(), config, meta, capabilities: CAPABILITIES };
        let response: wire::StateResponse = self.plugin.call(protocol::READ_DATA, request).await?;
        codec.answer(response.diagnostics, response.deferred, || codec.decode(response.state, ty))
    }

    async fn open_ephemeral(&self, type_name: &str, config: &Value) -> Answer<(Value, Lease)> {
        let (catalog, codec) = (&self.schema.ephemeral_resources, self.codec());
        let request = self.config_request(catalog, type_name, config)?;
        let response: wire::OpenResponse = self.plugin.hold_for_good().call(protocol::OPEN_EPHEMERAL, request).await?;
        codec.answer(response.diagnostics, response.deferred, || {
            let value = codec.decode(response.result, schema_in(catalog, type_name)?.ty())?;
            Ok((value, lease(&response.private, response.renew_at)))
        })
    }

    async fn renew_ephemeral(&self, type_name: &str, held: &Lease) -> Answer<Lease> {
        let request = wire::LeaseRequest { type_name: type_name.into(), private: held.private.clone() };
        let response: wire::RenewResponse = self.plugin.call(protocol::RENEW_EPHEMERAL, request).await?;
        reports::from_wire(response.diagnostics).answer(lease(&response.private, response.renew_at))
    }

    async fn close_ephemeral(&self, type_name: &str, lease: &Lease) -> Reports {
        let request = wire::LeaseRequest { type_name: type_name.into(), private: lease.private.clone() };
        self.verdict(protocol::CLOSE_EPHEMERAL, Ok(request)).await
    }

    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        let failure = |reports: Reports| FunctionError { message: reports.to_string(), argument: None };
        let unfit = || FunctionError { message: format!("no function `{name}` takes these arguments"), argument: None };
        let function = self.schema.functions.get(name).ok_or_else(unfit)?;
        let mut request = wire::CallRequest { name: name.into(), arguments: Vec::new() };
        for (position, argument) in arguments.iter().enumerate() {
            let parameter = function.parameter(position).ok_or_else(unfit)?;
            request.arguments.extend(self.codec().encode(argument, &parameter.ty).map_err(failure)?);
        }
        let response: wire::CallResponse = self.plugin.call(protocol::CALL_FUNCTION, request).await.map_err(failure)?;
        if let Some(error) = response.error {
            let argument = error.argument.and_then(|position| position.try_into().ok());
            return Err(FunctionError { message: error.text, argument });
        }
        self.codec().decode(response.result, &function.returns).map_err(failure)
    }

    async fn list(&self, request: ListRequest<'_>) -> Listing {
        self.listing(request).await.unwrap_or_else(|failure| futures::stream::iter([Err(failure)]).boxed())
    }

    async fn stop(&self) {
        for connection in self.plugin.running() {
            let response = connection.try_call::<_, wire::StopResponse>(protocol::STOP, wire::Empty {}).await;
            let error = response.map_or_else(|status| status.to_string(), |response| response.error);
            if !error.is_empty() {
                tracing::warn!("{} could not be asked to stop: {error}", self.name());
            }
        }
    }

    async fn close(&self) {
        self.plugin.close().await;
    }
}
