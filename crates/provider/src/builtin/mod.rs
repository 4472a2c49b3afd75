//! The provider that needs no installing: `terraform_data`, `terraform_remote_state` and three functions.

mod data;
mod functions;
mod remote_state;
mod store;

use std::sync::Arc;

use async_trait::async_trait;
use terrane_value::Value;

pub use remote_state::{RemoteStates, TYPE as REMOTE_STATE};

use crate::{
    Answer, Applied, ApplyRequest, Capabilities, FunctionError, ImportTarget, MoveRequest, Object, PlanRequest,
    Planned, ProviderFactory, ProviderReader, ProviderSchema, ProviderWriter, Reports, Schema, Stored,
};

/// It keeps no state, so it is its own instance.
#[derive(Clone)]
pub struct BuiltinFactory {
    schema: Arc<ProviderSchema>,
    states: Arc<dyn RemoteStates>,
}

impl BuiltinFactory {
    pub fn new(states: Arc<dyn RemoteStates>) -> Self {
        Self::with_store(states, false)
    }

    /// With the `store` block, every `terraform_data` has one more attribute, which shows in values, plans and states.
    /// So it is only for configurations that use it, and all others agree with the peers that lack it.
    pub fn with_store(states: Arc<dyn RemoteStates>, has_store: bool) -> Self {
        let capabilities = Capabilities { move_resource_state: true, ..Capabilities::default() };
        let mut schema = ProviderSchema { functions: functions::signatures(), capabilities, ..Default::default() };
        schema.resources.insert(data::TYPE, move || data::schema(has_store));
        schema.data_sources.insert(remote_state::TYPE, remote_state::schema);
        Self { schema: Arc::new(schema), states }
    }

    fn resource(&self, type_name: &str) -> Result<&Arc<Schema>, Reports> {
        self.schema.resources.get(type_name).ok_or_else(|| Reports::no_such_type(type_name))
    }
}

#[async_trait]
impl ProviderFactory for BuiltinFactory {
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Reports> {
        Ok(self.schema.clone())
    }

    async fn start(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl ProviderReader for BuiltinFactory {
    fn name(&self) -> &str {
        "builtin/terraform"
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        &self.schema
    }

    async fn validate_provider(&self, _: &Value) -> Reports {
        Reports::new()
    }

    async fn validate_resource(&self, _: &str, _: &Value) -> Reports {
        Reports::new()
    }

    async fn validate_data(&self, _: &str, config: &Value) -> Reports {
        remote_state::validate(&*self.states, config).err().unwrap_or_default()
    }

    async fn configure(&self, _: &Value) -> Reports {
        Reports::new()
    }

    async fn upgrade_state(&self, type_name: &str, stored: Stored<'_>) -> Answer<Value> {
        Reports::new().answer(data::upgrade(self.resource(type_name)?, stored)?)
    }

    async fn upgrade_identity(&self, _: &str, _: Stored<'_>) -> Answer<Option<Value>> {
        Reports::new().answer(None)
    }

    async fn read(&self, _: &str, current: &Object, _: Option<&Value>) -> Answer<Option<Object>> {
        Reports::new().answer(Some(current.clone()))
    }

    async fn plan(&self, request: PlanRequest<'_>) -> Answer<Planned> {
        Reports::new().answer(data::plan(&request.prior.value, request.proposed, request.config))
    }

    async fn import(&self, type_name: &str, target: &ImportTarget) -> Answer<Vec<(String, Object)>> {
        Reports::new().answer(vec![(type_name.to_owned(), data::import(self.resource(type_name)?, target)?)])
    }

    async fn move_state(&self, request: MoveRequest<'_>) -> Answer<Object> {
        Reports::new().answer(data::move_from(self.resource(request.target_type)?, request)?)
    }

    /// In place of a `provider_meta`, it takes the data source's address.
    async fn read_data(&self, _: &str, config: &Value, address: Option<&Value>) -> Answer<Value> {
        let address = address.and_then(Value::as_str).unwrap_or_default();
        Reports::new().answer(remote_state::read(&*self.states, address, config).await?)
    }

    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        functions::call(name, arguments)
    }
}

#[async_trait]
impl ProviderWriter for BuiltinFactory {
    async fn apply(&self, request: ApplyRequest<'_>) -> Applied {
        Applied::Answered {
            object: data::apply(&request.planned.value, request.config),
            legacy: false,
            reports: Reports::new(),
        }
    }
}
