//! Providers that are asked each question once, however many plans are made.
//!
//! So each object is read from the cloud once, all plans see the same cloud, and a later plan costs only what its edits
//! change.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use terrane_address::ProviderSource;
use terrane_engine::Providers;
use terrane_provider::*;
use terrane_syntax::Diagnostics;
use terrane_value::Value;
use tokio::sync::OnceCell;

struct Answers<K, V>(Mutex<FxHashMap<K, Arc<OnceCell<V>>>>);

impl<K, V> Default for Answers<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Answers<K, V> {
    async fn get(&self, question: K, ask: impl Future<Output = V>) -> V {
        let cell = self.0.lock().entry(question).or_default().clone();
        cell.get_or_init(|| ask).await.clone()
    }

    fn all(&self) -> Vec<(K, V)>
    where
        K: Clone,
    {
        self.0.lock().iter().filter_map(|(question, cell)| Some((question.clone(), cell.get()?.clone()))).collect()
    }
}

pub(crate) struct Remembering {
    providers: Arc<dyn Providers>,
    factories: Answers<ProviderSource, Result<Factory, Diagnostics>>,
}

impl Remembering {
    pub fn new(providers: Arc<dyn Providers>) -> Self {
        Self { providers, factories: Answers::default() }
    }

    pub async fn close(&self) {
        for factory in self.factories.all().into_iter().filter_map(|(_, factory)| factory.ok()) {
            let processes = std::mem::take(&mut *factory.0.started.lock());
            futures::future::join_all(processes.iter().map(|process| process.close())).await;
        }
    }
}

#[async_trait]
impl Providers for Remembering {
    async fn factory(&self, source: &ProviderSource) -> Result<Arc<dyn ProviderFactory>, Diagnostics> {
        let find = async {
            let real = self.providers.factory(source).await?;
            let (first, configured, started, is_first_taken) = Default::default();
            Ok(Factory(Arc::new(Processes { real, first, configured, started, is_first_taken })))
        };
        Ok(Arc::new(self.factories.get(source.clone(), find).await?))
    }
}

#[derive(Clone)]
struct Factory(Arc<Processes>);

struct Processes {
    real: Arc<dyn ProviderFactory>,
    /// Answers all that needs no configuration, and serves the first one.
    first: OnceCell<Result<Arc<Process>, Reports>>,
    is_first_taken: OnceLock<()>,
    configured: Answers<Value, Answer<Arc<Process>>>,
    started: Mutex<Vec<Arc<Process>>>,
}

impl Processes {
    async fn start(&self) -> Result<Arc<Process>, Reports> {
        let process = Arc::new(Process { real: self.real.start().await?, memory: Memory::default() });
        self.started.lock().push(process.clone());
        Ok(process)
    }
}

#[async_trait]
impl ProviderFactory for Factory {
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Reports> {
        self.0.real.schema().await
    }

    async fn start(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        let first = self.0.first.get_or_init(|| self.0.start()).await.clone()?;
        Ok(Arc::new(Handle { processes: self.0.clone(), first, configured: OnceLock::new() }))
    }
}

struct Process {
    real: Arc<dyn ProviderReader>,
    memory: Memory,
}

impl Process {
    async fn close(&self) {
        for ((type_name, _), opened) in self.memory.ephemerals.all() {
            if let Ok(((_, lease), _)) = opened {
                self.real.close_ephemeral(&type_name, &lease).await;
            }
        }
        self.real.close().await;
    }
}

type ObjectKey = (Value, Option<Value>, Bytes);
type Stubs = Vec<(String, Object)>;
type Listings = Arc<Vec<Answer<Option<Listed>>>>;

#[derive(Default)]
struct Memory {
    validations: Answers<(&'static str, String, Value), Reports>,
    upgrades: Answers<(String, u64, String), Answer<Value>>,
    identities: Answers<(String, u64, String), Answer<Option<Value>>>,
    reads: Answers<(String, ObjectKey), Answer<Option<Object>>>,
    plans: Answers<(String, ObjectKey, Value), Answer<Planned>>,
    imports: Answers<(String, ImportTarget), Answer<Stubs>>,
    data: Answers<(String, Value), Answer<Value>>,
    ephemerals: Answers<(String, Value), Answer<(Value, Lease)>>,
    listings: Answers<(String, Value, bool, Option<u64>), Listings>,
}

fn key(object: &Object) -> ObjectKey {
    (object.value.clone(), object.identity.clone(), object.private.clone())
}

/// What one plan takes for a process of its own.
struct Handle {
    processes: Arc<Processes>,
    first: Arc<Process>,
    configured: OnceLock<Arc<Process>>,
}

impl Handle {
    fn parts(&self) -> (&dyn ProviderReader, &Memory) {
        let process = self.configured.get().unwrap_or(&self.first);
        (&*process.real, &process.memory)
    }
}

#[async_trait]
impl ProviderReader for Handle {
    fn name(&self) -> &str {
        self.first.real.name()
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        self.first.real.schema()
    }

    async fn validate_provider(&self, config: &Value) -> Reports {
        let (real, memory) = self.parts();
        memory.validations.get(("provider", String::new(), config.clone()), real.validate_provider(config)).await
    }

    async fn validate_resource(&self, type_name: &str, config: &Value) -> Reports {
        let (real, memory) = self.parts();
        memory
            .validations
            .get(("resource", type_name.to_owned(), config.clone()), real.validate_resource(type_name, config))
            .await
    }

    async fn validate_data(&self, type_name: &str, config: &Value) -> Reports {
        let (real, memory) = self.parts();
        memory
            .validations
            .get(("data", type_name.to_owned(), config.clone()), real.validate_data(type_name, config))
            .await
    }

    async fn validate_ephemeral(&self, type_name: &str, config: &Value) -> Reports {
        self.parts().0.validate_ephemeral(type_name, config).await
    }

    async fn configure(&self, config: &Value) -> Reports {
        let configure = async {
            let process = match self.processes.is_first_taken.set(()) {
                Ok(()) => self.first.clone(),
                Err(()) => {
                    let process = self.processes.start().await?;
                    // A provider may count on this call before it is configured.
                    process.real.validate_provider(config).await.answer(process)?.0
                }
            };
            process.real.configure(config).await.answer(process)
        };
        match self.processes.configured.get(config.clone(), configure).await {
            Ok((process, warnings)) => {
                self.configured.get_or_init(|| process);
                warnings
            }
            Err(errors) => errors,
        }
    }

    async fn upgrade_state(&self, type_name: &str, stored: Stored<'_>) -> Answer<Value> {
        let (real, memory) = self.parts();
        memory
            .upgrades
            .get((type_name.to_owned(), stored.version, stored.json.to_owned()), real.upgrade_state(type_name, stored))
            .await
    }

    async fn upgrade_identity(&self, type_name: &str, stored: Stored<'_>) -> Answer<Option<Value>> {
        let (real, memory) = self.parts();
        let question = (type_name.to_owned(), stored.version, stored.json.to_owned());
        memory.identities.get(question, real.upgrade_identity(type_name, stored)).await
    }

    async fn read(&self, type_name: &str, current: &Object, meta: Option<&Value>) -> Answer<Option<Object>> {
        let (real, memory) = self.parts();
        memory.reads.get((type_name.to_owned(), key(current)), real.read(type_name, current, meta)).await
    }

    /// What is proposed follows from the prior object and the configuration.
    async fn plan(&self, request: PlanRequest<'_>) -> Answer<Planned> {
        let (real, memory) = self.parts();
        memory
            .plans
            .get((request.type_name.to_owned(), key(request.prior), request.config.clone()), real.plan(request))
            .await
    }

    async fn import(&self, type_name: &str, target: &ImportTarget) -> Answer<Vec<(String, Object)>> {
        let (real, memory) = self.parts();
        memory.imports.get((type_name.to_owned(), target.clone()), real.import(type_name, target)).await
    }

    async fn move_state(&self, request: MoveRequest<'_>) -> Answer<Object> {
        self.parts().0.move_state(request).await
    }

    async fn read_data(&self, type_name: &str, config: &Value, meta: Option<&Value>) -> Answer<Value> {
        let (real, memory) = self.parts();
        memory.data.get((type_name.to_owned(), config.clone()), real.read_data(type_name, config, meta)).await
    }

    /// It stays open until the end: new credentials would make another provider of each plan's.
    async fn open_ephemeral(&self, type_name: &str, config: &Value) -> Answer<(Value, Lease)> {
        let (real, memory) = self.parts();
        memory.ephemerals.get((type_name.to_owned(), config.clone()), real.open_ephemeral(type_name, config)).await
    }

    async fn renew_ephemeral(&self, type_name: &str, lease: &Lease) -> Answer<Lease> {
        self.parts().0.renew_ephemeral(type_name, lease).await
    }

    async fn close_ephemeral(&self, _type_name: &str, _lease: &Lease) -> Reports {
        Reports::new()
    }

    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        self.parts().0.call_function(name, arguments).await
    }

    async fn list(&self, request: ListRequest<'_>) -> Listing {
        let (real, memory) = self.parts();
        let question = (request.type_name.to_owned(), request.config.clone(), request.include_resource, request.limit);
        let listed = memory.listings.get(question, async { Arc::new(real.list(request).await.collect().await) }).await;
        Box::pin(stream::iter(listed.to_vec()))
    }

    async fn stop(&self) {
        self.parts().0.stop().await;
    }
}

#[async_trait]
impl ProviderWriter for Handle {
    async fn apply(&self, _request: ApplyRequest<'_>) -> Applied {
        Applied::Answered {
            object: None,
            legacy: false,
            reports: Reports::error("A trial plan cannot be applied.", ""),
        }
    }
}
