//! Provider processes that outlast a run. Starting them is most of the time that a test would take.
//!
//! One process of each provider is never configured: it validates for the whole suite, and is all that a mock needs. A
//! configured one is used again until anything is written, which may make what it has cached stale.

mod handle;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use parking_lot::Mutex;
use terrane_address::{ProviderSource, ResourceMode};
use terrane_engine::Providers;
use terrane_provider::{ProviderFactory, ProviderSchema, ProviderWriter, Reports};
use terrane_syntax::Diagnostics;
use terrane_value::Value;
use tokio::sync::OnceCell;

use self::handle::Handle;

/// A large provider takes hundreds of megabytes.
const MOST_CONFIGURED: usize = 4;

pub struct SharedProviders {
    installed: Arc<dyn Providers>,
    providers: Mutex<HashMap<ProviderSource, Arc<Provider>>>,
    configured: Arc<ConfiguredProcesses>,
}

struct Provider {
    source: ProviderSource,
    factory: Arc<dyn ProviderFactory>,
    unconfigured: OnceCell<Result<Arc<dyn ProviderWriter>, Reports>>,
    /// What that process has said. Runs differ in little, so most questions come again.
    verdicts: Mutex<HashMap<Question, Reports>>,
    configured: Arc<ConfiguredProcesses>,
}

/// The mode and type of what is validated, unless it is the provider's settings; and its configuration.
type Question = (Option<(ResourceMode, String)>, Value);

struct Process {
    provider: Arc<dyn ProviderWriter>,
    /// What it said when it was configured.
    warnings: Reports,
}

/// By provider and settings.
#[derive(Default)]
struct ConfiguredProcesses(Mutex<HashMap<(ProviderSource, Value), Arc<Process>>>);

impl Process {
    /// The last to let go ends it.
    async fn release(self: Arc<Self>) {
        if let Some(process) = Arc::into_inner(self) {
            process.provider.close().await;
        }
    }
}

impl ConfiguredProcesses {
    async fn keep(&self, key: (ProviderSource, Value), process: &Arc<Process>) {
        if self.0.lock().len() >= MOST_CONFIGURED {
            self.forget_all().await;
        }
        self.0.lock().entry(key).or_insert_with(|| process.clone());
    }

    async fn forget_all(&self) {
        let processes = std::mem::take(&mut *self.0.lock());
        join_all(processes.into_values().map(Process::release)).await;
    }
}

impl Provider {
    async fn unconfigured(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        self.unconfigured.get_or_init(|| self.factory.start()).await.clone()
    }

    async fn configured(&self, settings: &Value) -> Result<Arc<Process>, Reports> {
        let key = (self.source.clone(), settings.clone());
        if let Some(process) = self.configured.0.lock().get(&key) {
            return Ok(process.clone());
        }
        let provider = self.factory.start().await?;
        // A provider may count on this call before it is configured. The engine has had its answer already.
        provider.validate_provider(settings).await;
        let reports = provider.configure(settings).await;
        if reports.has_errors() {
            provider.close().await;
            return Err(reports);
        }
        let process = Arc::new(Process { provider, warnings: reports });
        self.configured.keep(key, &process).await;
        Ok(process)
    }
}

impl SharedProviders {
    pub fn new(installed: Arc<dyn Providers>) -> Self {
        Self { installed, providers: Mutex::default(), configured: Arc::default() }
    }

    pub async fn close(&self) {
        self.configured.forget_all().await;
        let providers = std::mem::take(&mut *self.providers.lock());
        let started = providers.values().filter_map(|provider| provider.unconfigured.get()?.as_ref().ok());
        join_all(started.map(|process| process.close())).await;
    }
}

#[async_trait]
impl Providers for SharedProviders {
    async fn factory(&self, source: &ProviderSource) -> Result<Arc<dyn ProviderFactory>, Diagnostics> {
        let factory = self.installed.factory(source).await?;
        let (configured, (unconfigured, verdicts)) = (self.configured.clone(), Default::default());
        let new = || Arc::new(Provider { source: source.clone(), factory, unconfigured, verdicts, configured });
        Ok(Arc::new(Factory(self.providers.lock().entry(source.clone()).or_insert_with(new).clone())))
    }
}

struct Factory(Arc<Provider>);

#[async_trait]
impl ProviderFactory for Factory {
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Reports> {
        self.0.factory.schema().await
    }

    async fn start(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        Ok(Arc::new(Handle::new(self.0.clone(), self.0.unconfigured().await?)))
    }
}
