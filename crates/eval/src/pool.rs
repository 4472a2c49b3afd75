//! The provider processes of one phase.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use terrane_address::{AbsProviderConfig, ProviderSource};
use terrane_naming::Listings;
use terrane_provider::{ProviderReader, ProviderWriter, Reports};
use terrane_value::Value;
use tokio_util::task::AbortOnDropHandle;

use crate::TestProvider;
use crate::blocker::Outcome;
use crate::cell::Cells;
use crate::run::Run;

pub type Reader = Arc<dyn ProviderReader>;

/// Hands out providers that can only read. The means to write come apart from it, as [`Writers`].
pub struct Pool {
    run: Arc<Run>,
    writers: Option<Writers>,
    started: Arc<Mutex<Vec<Reader>>>,
    /// One process of each provider, for validation and functions. Its first configuration may take it over.
    first: Cells<ProviderSource, First>,
    /// What each first process has said of some settings. The AWS provider needs a tenth of a second to say it.
    verdicts: Cells<(ProviderSource, Value), Reports>,
    taken: Mutex<FxHashSet<ProviderSource>>,
    configured: Cells<(AbsProviderConfig, Value), Arc<Configured>>,
    _stopper: AbortOnDropHandle<()>,
}

#[derive(Clone)]
struct First {
    reader: Reader,
    is_frugal: bool,
}

pub struct Configured {
    pub address: AbsProviderConfig,
    pub reader: Reader,
    /// Without marks.
    pub settings: Value,
    pub listings: Listings,
}

/// The only way from a provider that reads to one that writes.
#[derive(Clone, Default)]
pub struct Writers(Arc<Mutex<Vec<Arc<dyn ProviderWriter>>>>);

impl Writers {
    pub fn of(&self, provider: &Configured) -> Arc<dyn ProviderWriter> {
        let writers = self.0.lock();
        let is_same = |writer: &&Arc<_>| std::ptr::addr_eq(Arc::as_ptr(writer), Arc::as_ptr(&provider.reader));
        writers.iter().find(is_same).expect("the provider comes from this pool").clone()
    }
}

impl Pool {
    pub fn reading(run: &Arc<Run>) -> Arc<Self> {
        Self::new(run, None)
    }

    pub fn writing(run: &Arc<Run>) -> (Arc<Self>, Writers) {
        let writers = Writers::default();
        (Self::new(run, Some(writers.clone())), writers)
    }

    fn new(run: &Arc<Run>, writers: Option<Writers>) -> Arc<Self> {
        let started = Arc::<Mutex<Vec<Reader>>>::default();
        let (stop, providers) = (run.stop.clone(), started.clone());
        let stopper = tokio::spawn(async move {
            stop.cancelled().await;
            let providers = providers.lock().clone();
            join_all(providers.iter().map(|provider| provider.stop())).await;
        });
        Arc::new(Self {
            run: run.clone(),
            writers,
            started,
            first: Cells::default(),
            verdicts: Cells::default(),
            taken: Mutex::default(),
            configured: Cells::default(),
            _stopper: AbortOnDropHandle::new(stopper),
        })
    }

    /// A provider with settings keeps its process however much that grows, so only one of each, in a small run, may
    /// trade memory for time.
    async fn must_be_frugal(&self, source: &ProviderSource, is_first: bool) -> Outcome<bool> {
        Ok(self.run.installed(source).await?.schema.has_settings() && (!is_first || self.run.is_large()))
    }

    async fn start(&self, source: &ProviderSource, is_frugal: bool) -> Outcome<Reader> {
        let factory = self.run.installed(source).await?.factory;
        let provider = if is_frugal { factory.start_frugal() } else { factory.start() };
        let provider = provider.await.map_err(|reports| reports.place(None, None))?;
        if let Some(writers) = &self.writers {
            writers.0.lock().push(provider.clone());
        }
        self.started.lock().push(provider.clone());
        Ok(provider)
    }

    /// A provider for the calls that need no configuration.
    pub async fn any(self: &Arc<Self>, source: &ProviderSource) -> Outcome<Reader> {
        Ok(self.first(source).await?.reader)
    }

    async fn first(self: &Arc<Self>, source: &ProviderSource) -> Outcome<First> {
        let start = || {
            let (pool, source) = (self.clone(), source.clone());
            async move {
                let is_frugal = pool.must_be_frugal(&source, true).await?;
                Ok(First { reader: pool.start(&source, is_frugal).await?, is_frugal })
            }
            .boxed()
        };
        self.first.demand(source.clone(), start).await
    }

    /// A process for one configuration, and what it says of these settings. Each is asked for itself, since a provider
    /// may count on that call before it is configured.
    async fn take(self: &Arc<Self>, source: &ProviderSource, settings: &Value) -> Outcome<(Reader, Reports)> {
        let is_first = self.taken.lock().insert(source.clone());
        let is_frugal = self.must_be_frugal(source, is_first).await?;
        // The run may have turned out large since the first was started.
        if is_first
            && let first = self.first(source).await?
            && (first.is_frugal || !is_frugal)
        {
            return Ok((first.reader, self.validate_settings(source, settings).await?));
        }
        let reader = self.start(source, is_frugal).await?;
        let reports = reader.validate_provider(settings).await;
        Ok((reader, reports))
    }

    /// What a provider that is not configured says of these settings.
    pub async fn validate_settings(self: &Arc<Self>, source: &ProviderSource, settings: &Value) -> Outcome<Reports> {
        let ask = || {
            let (pool, source, settings) = (self.clone(), source.clone(), settings.clone());
            async move { Ok(pool.any(&source).await?.validate_provider(&settings).await) }.boxed()
        };
        self.verdicts.demand((source.clone(), settings.clone()), ask).await
    }

    /// A provider with these settings. `judge` turns what it says of them into an outcome.
    pub async fn configured(
        self: &Arc<Self>,
        address: &AbsProviderConfig,
        settings: Value,
        judge: impl Fn(Reports) -> Outcome<()> + Send + 'static,
    ) -> Outcome<Arc<Configured>> {
        let key = (address.clone(), settings.clone());
        let configure = || {
            let (pool, address) = (self.clone(), address.clone());
            async move {
                if let Some(TestProvider::Mock) = pool.run.test_provider(&address) {
                    let reader = pool.any(&address.provider).await?;
                    return Ok(Arc::new(Configured { address, reader, settings, listings: Listings::default() }));
                }
                let (reader, reports) = pool.take(&address.provider, &settings).await?;
                judge(reports)?;
                let reports = reader.configure(&settings).await;
                judge(reports)?;
                Ok(Arc::new(Configured { address, reader, settings, listings: Listings::default() }))
            }
            .boxed()
        };
        self.configured.demand(key, configure).await
    }

    pub async fn close(&self) {
        self.first.finished().await;
        self.configured.finished().await;
        let providers = std::mem::take(&mut *self.started.lock());
        join_all(providers.iter().map(|provider| provider.close())).await;
    }
}
