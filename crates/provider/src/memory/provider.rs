//! The provider of the in-memory cloud.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use futures::{StreamExt, stream};
use terrane_value::{Path, Step, Type, Value, json};

use super::cloud::{Call, CallKind, Cloud, Fault, id_of};
use super::schemas::{BUCKET, BUCKET_V2, FORCE_NEW, NETWORK, PLACE, TOPIC};
use crate::{
    Answer, Applied, ApplyRequest, FunctionError, ImportTarget, Lease, ListRequest, Listed, Listing, MoveRequest,
    Object, PlanRequest, Planned, ProviderFactory, ProviderReader, ProviderSchema, ProviderWriter, Reports, Schema,
    Stored,
};

#[async_trait]
impl ProviderFactory for Cloud {
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Reports> {
        Ok(self.schema.clone())
    }

    async fn start(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        Ok(Arc::new(Provider { home: self.clone(), configured: OnceLock::new() }))
    }
}

struct Provider {
    home: Cloud,
    configured: OnceLock<Cloud>,
}

impl Fault {
    fn reports(&self) -> Reports {
        match self {
            Self::Error(message) | Self::ErrorAfter(message) => Reports::error(message, ""),
            Self::Die | Self::DieAfter => Reports::error("provider test/mem died", ""),
        }
    }
}

impl Provider {
    async fn hear(&self, kind: CallKind, type_name: &str, id: String) -> Option<Fault> {
        let fault = self.configured.get().unwrap_or(&self.home).hear(&Call { kind, type_name: type_name.into(), id });
        // So that calls overlap, as real ones do.
        tokio::task::yield_now().await;
        fault
    }

    /// For a call that needs no configured provider.
    async fn verdict(&self, kind: CallKind, type_name: &str, id: String) -> Reports {
        self.hear(kind, type_name, id).await.map(|fault| fault.reports()).unwrap_or_default()
    }

    async fn begin(&self, kind: CallKind, type_name: &str, id: String) -> Result<&Cloud, Reports> {
        self.verdict(kind, type_name, id).await.answer(())?;
        self.cloud()
    }

    fn cloud(&self) -> Result<&Cloud, Reports> {
        self.configured.get().ok_or_else(|| Reports::error("the provider is not configured", ""))
    }

    fn resource(&self, type_name: &str) -> Result<&Arc<Schema>, Reports> {
        self.home.schema.resources.get(type_name).ok_or_else(|| Reports::no_such_type(type_name))
    }

    fn write(&self, kind: CallKind, request: ApplyRequest<'_>) -> Result<Option<Object>, Reports> {
        let (cloud, type_name) = (self.cloud()?, request.type_name);
        let object = if kind == CallKind::Delete { request.prior } else { &request.planned.value };
        let written = cloud.write(kind, type_name, object);
        let written = written.map_err(|problem| Reports::error(format!("{:?} {problem}", id_of(object)), ""))?;
        Ok(written.map(|value| identified(cloud, type_name, value)))
    }
}

fn identified(cloud: &Cloud, type_name: &str, value: Value) -> Object {
    let id = Value::from(id_of(&value));
    let identity = match type_name {
        BUCKET | BUCKET_V2 => Some(Value::object([("name", id), ("region", cloud.region.as_str().into())])),
        NETWORK | TOPIC => Some(Value::object([("id", id)])),
        _ => None,
    };
    Object { identity, ..Object::new(value) }
}

#[async_trait]
impl ProviderReader for Provider {
    fn name(&self) -> &str {
        "test/mem"
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        &self.home.schema
    }

    async fn validate_provider(&self, config: &Value) -> Reports {
        let region = config.attr("region").and_then(Value::as_str).unwrap_or_default();
        self.verdict(CallKind::ValidateSettings, "", region.into()).await
    }

    async fn validate_resource(&self, type_name: &str, config: &Value) -> Reports {
        self.verdict(CallKind::Validate, type_name, id_of(config)).await
    }

    async fn validate_data(&self, type_name: &str, config: &Value) -> Reports {
        self.validate_resource(type_name, config).await
    }

    async fn validate_ephemeral(&self, type_name: &str, config: &Value) -> Reports {
        self.validate_resource(type_name, config).await
    }

    async fn validate_list(&self, request: ListRequest<'_>) -> Reports {
        self.validate_resource(request.type_name, request.config).await
    }

    async fn configure(&self, config: &Value) -> Reports {
        let region = config.attr("region").and_then(Value::as_str).unwrap_or(&self.home.region);
        let account = config.attr("account").and_then(Value::as_str).unwrap_or(&self.home.account);
        match self.configured.set(self.home.account(account).region(region)) {
            Ok(()) => self.verdict(CallKind::Configure, "", region.into()).await,
            Err(_) => Reports::error("the provider was configured twice", ""),
        }
    }

    async fn upgrade_state(&self, type_name: &str, stored: Stored<'_>) -> Answer<Value> {
        let value = json::decode(stored.json, self.resource(type_name)?.ty()).map_err(Reports::unreadable_state)?;
        self.verdict(CallKind::Upgrade, type_name, id_of(&value)).await.answer(value)
    }

    async fn upgrade_identity(&self, _: &str, _: Stored<'_>) -> Answer<Option<Value>> {
        Err(Reports::error("no identity has had another schema", ""))
    }

    async fn read(&self, type_name: &str, current: &Object, _: Option<&Value>) -> Answer<Option<Object>> {
        let id = id_of(&current.value);
        let cloud = self.begin(CallKind::Read, type_name, id.clone()).await?;
        Reports::new().answer(cloud.get(type_name, &id).map(|value| identified(cloud, type_name, value)))
    }

    async fn plan(&self, request: PlanRequest<'_>) -> Answer<Planned> {
        self.begin(CallKind::Plan, request.type_name, id_of(request.proposed)).await?;
        let mut value = request.proposed.clone();
        for name in ["id", "arn", "tier"] {
            if value.attr(name).is_some_and(Value::is_null) {
                value = value.with_attr(name, Value::unknown(Type::String));
            }
        }
        let force_new = FORCE_NEW.into_iter().filter(|name| value.attr(name).is_some());
        let requires_replace = force_new.map(|name| Path::from(vec![Step::attr(name)])).collect();
        let mut object = Object { value, ..request.prior.clone() };
        if request.config.attr("kind").and_then(Value::as_str) == Some("lottery") && request.prior.value.is_null() {
            let drawn = match String::from_utf8_lossy(request.planned_private) {
                earlier if earlier.is_empty() => uuid::Uuid::new_v4().to_string(),
                earlier => earlier.into_owned(),
            };
            (object.value, object.private) = (object.value.with_attr("tier", drawn.as_str().into()), drawn.into());
        }
        Reports::new().answer(Planned { object, requires_replace, legacy: false })
    }

    async fn import(&self, type_name: &str, target: &ImportTarget) -> Answer<Vec<(String, Object)>> {
        let id = match target {
            ImportTarget::Id(id) => id.clone(),
            ImportTarget::Identity(identity) => id_of(identity),
        };
        self.begin(CallKind::Import, type_name, id.clone()).await?;
        let stub = self.resource(type_name)?.block.empty_value().with_attr("id", id.into());
        Reports::new().answer(vec![(type_name.into(), Object::new(stub))])
    }

    async fn move_state(&self, _: MoveRequest<'_>) -> Answer<Object> {
        Err(Reports::error("no type can be moved to another", ""))
    }

    async fn read_data(&self, type_name: &str, config: &Value, _: Option<&Value>) -> Answer<Value> {
        let name = id_of(config);
        if type_name == PLACE {
            let Cloud { account, region, .. } = self.begin(CallKind::ReadData, type_name, name).await?;
            return Reports::new()
                .answer(Value::object([("account", account.as_str().into()), ("region", region.as_str().into())]));
        }
        let found = self.begin(CallKind::ReadData, type_name, name.clone()).await?.get(type_name, &name);
        let found = found.ok_or_else(|| Reports::error(format!("{name:?} does not exist"), ""))?;
        Reports::new()
            .answer(config.map_children(|index, unset| found.get_path(&[config.step(index)]).unwrap_or(unset).clone()))
    }

    async fn open_ephemeral(&self, type_name: &str, config: &Value) -> Answer<(Value, Lease)> {
        let cloud = self.begin(CallKind::Open, type_name, String::new()).await?;
        let secret = || cloud.get(BUCKET, config.attr("bucket")?.as_str()?)?.attr("secret").cloned();
        Reports::new().answer((config.with_attr("value", secret().unwrap_or("token".into())), Lease::default()))
    }

    async fn close_ephemeral(&self, type_name: &str, _: &Lease) -> Reports {
        self.verdict(CallKind::Close, type_name, String::new()).await
    }

    async fn call_function(&self, _: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        Ok(arguments.first().and_then(Value::as_str).unwrap_or_default().to_uppercase().into())
    }

    async fn list(&self, request: ListRequest<'_>) -> Listing {
        let ListRequest { type_name, include_resource, limit, .. } = request;
        let cloud = match self.begin(CallKind::List, type_name, String::new()).await {
            Ok(cloud) => cloud,
            Err(reports) => return stream::iter([Err(reports)]).boxed(),
        };
        let listed = cloud.objects(type_name).into_iter().map(|(display_name, value)| {
            let Object { value, identity, .. } = identified(cloud, type_name, value);
            let resource = include_resource.then_some(value);
            Reports::new().answer(identity.map(|identity| Listed { identity, display_name, resource }))
        });
        stream::iter(listed.take(limit.map_or(usize::MAX, |limit| limit as usize)).collect::<Vec<_>>()).boxed()
    }

    async fn stop(&self) {
        self.hear(CallKind::Stop, "", String::new()).await;
    }
}

#[async_trait]
impl ProviderWriter for Provider {
    async fn apply(&self, request: ApplyRequest<'_>) -> Applied {
        let (kind, subject) = match (request.prior.is_null(), request.planned.value.is_null()) {
            (true, _) => (CallKind::Create, &request.planned.value),
            (_, true) => (CallKind::Delete, request.prior),
            _ => (CallKind::Update, request.prior),
        };
        let fault = self.hear(kind, request.type_name, id_of(subject)).await;
        let outcome = match fault {
            Some(Fault::Error(_) | Fault::Die) => Ok(None),
            _ => self.write(kind, request),
        };
        let mut reports = fault.as_ref().map(Fault::reports).unwrap_or_default();
        if matches!(fault, Some(Fault::Die | Fault::DieAfter)) {
            return Applied::Lost(reports);
        }
        let object = outcome.map_err(|failure| reports.extend(failure)).ok().flatten();
        Applied::Answered { object, legacy: false, reports }
    }
}
