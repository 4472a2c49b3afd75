//! What the engine takes for a provider process of its own.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use terrane_address::ResourceMode;
use terrane_provider::{
    Answer, Applied, ApplyRequest, FunctionError, ImportTarget, Lease, ListRequest, Listing, MoveRequest, Object,
    PlanRequest, Planned, ProviderReader, ProviderSchema, ProviderWriter, Reports, Stored,
};
use terrane_value::Value;

use super::{Process, Provider};

pub struct Handle {
    provider: Arc<Provider>,
    unconfigured: Arc<dyn ProviderWriter>,
    configured: Mutex<Option<Arc<Process>>>,
}

impl Handle {
    pub(super) fn new(provider: Arc<Provider>, unconfigured: Arc<dyn ProviderWriter>) -> Self {
        Self { provider, unconfigured, configured: Mutex::default() }
    }

    fn process(&self) -> Arc<dyn ProviderWriter> {
        self.configured.lock().as_ref().map_or(&self.unconfigured, |process| &process.provider).clone()
    }

    async fn validate(&self, kind: Option<(ResourceMode, &str)>, config: &Value) -> Reports {
        let process = self.process();
        let question = Arc::ptr_eq(&process, &self.unconfigured)
            .then(|| (kind.map(|(mode, name)| (mode, name.to_owned())), config.clone()));
        if let Some(verdict) = question.as_ref().and_then(|it| self.provider.verdicts.lock().get(it).cloned()) {
            return verdict;
        }
        let verdict = match kind {
            None => process.validate_provider(config).await,
            Some((ResourceMode::Data, name)) => process.validate_data(name, config).await,
            Some((ResourceMode::Ephemeral, name)) => process.validate_ephemeral(name, config).await,
            Some((_, name)) => process.validate_resource(name, config).await,
        };
        self.provider.verdicts.lock().extend(question.map(|question| (question, verdict.clone())));
        verdict
    }
}

#[async_trait]
impl ProviderReader for Handle {
    fn name(&self) -> &str {
        self.unconfigured.name()
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        self.unconfigured.schema()
    }

    async fn validate_provider(&self, config: &Value) -> Reports {
        self.validate(None, config).await
    }

    async fn validate_resource(&self, type_name: &str, config: &Value) -> Reports {
        self.validate(Some((ResourceMode::Managed, type_name)), config).await
    }

    async fn validate_data(&self, type_name: &str, config: &Value) -> Reports {
        self.validate(Some((ResourceMode::Data, type_name)), config).await
    }

    async fn validate_ephemeral(&self, type_name: &str, config: &Value) -> Reports {
        self.validate(Some((ResourceMode::Ephemeral, type_name)), config).await
    }

    async fn configure(&self, config: &Value) -> Reports {
        match self.provider.configured(config).await {
            Ok(process) => self.configured.lock().insert(process).warnings.clone(),
            Err(errors) => errors,
        }
    }

    async fn upgrade_state(&self, type_name: &str, stored: Stored<'_>) -> Answer<Value> {
        self.process().upgrade_state(type_name, stored).await
    }

    async fn upgrade_identity(&self, type_name: &str, stored: Stored<'_>) -> Answer<Option<Value>> {
        self.process().upgrade_identity(type_name, stored).await
    }

    async fn read(&self, type_name: &str, current: &Object, meta: Option<&Value>) -> Answer<Option<Object>> {
        self.process().read(type_name, current, meta).await
    }

    async fn plan(&self, request: PlanRequest<'_>) -> Answer<Planned> {
        self.process().plan(request).await
    }

    async fn import(&self, type_name: &str, target: &ImportTarget) -> Answer<Vec<(String, Object)>> {
        self.process().import(type_name, target).await
    }

    async fn move_state(&self, request: MoveRequest<'_>) -> Answer<Object> {
        self.process().move_state(request).await
    }

    async fn read_data(&self, type_name: &str, config: &Value, meta: Option<&Value>) -> Answer<Value> {
        self.process().read_data(type_name, config, meta).await
    }

    async fn open_ephemeral(&self, type_name: &str, config: &Value) -> Answer<(Value, Lease)> {
        self.process().open_ephemeral(type_name, config).await
    }

    async fn renew_ephemeral(&self, type_name: &str, lease: &Lease) -> Answer<Lease> {
        self.process().renew_ephemeral(type_name, lease).await
    }

    async fn close_ephemeral(&self, type_name: &str, lease: &Lease) -> Reports {
        self.process().close_ephemeral(type_name, lease).await
    }

    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        self.process().call_function(name, arguments).await
    }

    async fn list(&self, request: ListRequest<'_>) -> Listing {
        self.process().list(request).await
    }

    /// A provider that was stopped refuses all further work, so the clean-up must not get it.
    async fn stop(&self) {
        let process = self.configured.lock().as_ref().map(|process| process.provider.clone());
        self.provider.configured.forget_all().await;
        if let Some(process) = process {
            process.stop().await;
        }
    }

    async fn close(&self) {
        let process = self.configured.lock().take();
        if let Some(process) = process {
            process.release().await;
        }
    }
}

#[async_trait]
impl ProviderWriter for Handle {
    async fn apply(&self, request: ApplyRequest<'_>) -> Applied {
        let applied = self.process().apply(request).await;
        self.provider.configured.forget_all().await;
        applied
    }
}
