//! The installed providers, each found and verified only when it is first needed.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use terrane_address::ProviderSource;
use terrane_backend::RemoteStateReader;
use terrane_config::{Config, LANGUAGE_VERSION};
use terrane_encryption::Encryption;
use terrane_install::InstalledProviders;
use terrane_plugin::{Package, PluginFactory, Settings};
use terrane_provider::{BuiltinFactory, ProviderFactory};
use terrane_render::Schemas;
use terrane_state::{Attributes, State, Unencrypted};
use terrane_syntax::{BodySchema, Diagnostics};

use crate::context::Context;

type Factory = Result<Arc<dyn ProviderFactory>, Diagnostics>;

pub struct Providers {
    context: Context,
    encryption: OnceLock<Arc<Encryption>>,
    installed: OnceLock<Result<InstalledProviders, Diagnostics>>,
    factories: Mutex<HashMap<ProviderSource, Arc<OnceLock<Factory>>>>,
    /// Whether `terraform_data` is to have its `store` block.
    has_store: AtomicBool,
}

impl Providers {
    pub fn new(context: &Context) -> Arc<Self> {
        let (installed, factories, has_store, encryption) = Default::default();
        Arc::new(Self { context: context.clone(), encryption, installed, factories, has_store })
    }

    pub fn read_remote_states_with(&self, encryption: &Arc<Encryption>) {
        self.encryption.get_or_init(|| encryption.clone());
    }

    /// Fits the built-in provider to a configuration. It must come before any provider is asked for.
    pub fn for_config(self: Arc<Self>, config: &Config) -> Arc<Self> {
        const STORE: BodySchema =
            BodySchema { required: &[], optional: &[], blocks: &[("store", &[]), ("dynamic", &["type"])] };
        let resources = config.resources().chain(config.run_modules().flat_map(|module| module.resources()));
        let mut data = resources.filter(|(_, it)| &*it.address.type_name == "terraform_data");
        let has_store = data.any(|(_, it)| !it.body.partial_content(&STORE).0.blocks.is_empty());
        self.has_store.fetch_or(has_store, Ordering::Relaxed);
        self
    }

    /// The same for a state that is only shown.
    pub fn for_state(self: Arc<Self>, state: &State) -> Arc<Self> {
        let has_store = |attributes: &Attributes| match attributes {
            Attributes::Json(text) => {
                terrane_value::json::decode_implied(text.as_str()).is_ok_and(|it| it.attr("store").is_some())
            }
            Attributes::Flat(_) => false,
        };
        let built_in = state.instances().values().filter(|instance| instance.provider.provider.is_built_in());
        let mut objects = built_in.flat_map(|instance| instance.objects());
        self.has_store.fetch_or(objects.any(|(_, object)| has_store(&object.attributes)), Ordering::Relaxed);
        self
    }

    fn installed(&self) -> Result<&InstalledProviders, Diagnostics> {
        let installed = self.installed.get_or_init(|| self.context.project().providers(self.context.cli_config()?));
        installed.as_ref().map_err(Clone::clone)
    }

    /// Whether the lock file fits the configuration.
    pub fn check(&self, config: &Config) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        if let Some(installed) = diagnostics.collect(self.installed()) {
            diagnostics.extend(installed.check(&config.installed_providers()));
            diagnostics.extend(installed.override_warning());
        }
        diagnostics
    }

    /// The version of each provider in the lock file.
    pub fn versions(&self) -> Result<BTreeMap<ProviderSource, String>, Diagnostics> {
        Ok(self.installed()?.selections().map(|(source, version)| (source.clone(), version.to_string())).collect())
    }

    pub async fn schemas(&self, sources: impl IntoIterator<Item = ProviderSource>) -> Result<Schemas, Diagnostics> {
        let schemas = sources.into_iter().map(async |source| {
            let schema = self.find(&source)?.schema().await.map_err(|reports| reports.place(None, None))?;
            Ok::<_, Diagnostics>((source, schema))
        });
        Ok(futures::future::try_join_all(schemas).await?.into_iter().collect())
    }

    fn find(&self, source: &ProviderSource) -> Factory {
        let cell = Arc::clone(self.factories.lock().entry(source.clone()).or_default());
        match cell.get() {
            Some(factory) => factory.clone(),
            // Hashing a package that is not in the cache takes a second or more.
            None => tokio::task::block_in_place(|| cell.get_or_init(|| self.locate(source)).clone()),
        }
    }

    fn locate(&self, source: &ProviderSource) -> Factory {
        if source.is_built_in() {
            let encryption = self.encryption.get().cloned();
            let codec = move |address: &str| match &encryption {
                Some(encryption) => encryption.remote_state(address).map_err(|errors| errors.to_string()),
                None => Ok(Arc::new(Unencrypted) as _),
            };
            return Ok(Arc::new(BuiltinFactory::with_store(
                Arc::new(RemoteStateReader(codec)),
                self.has_store.load(Ordering::Relaxed),
            )));
        }
        let found = self.installed()?.locate(source)?;
        tracing::debug!(provider = %found.source, program = %found.executable.display(), "found a provider");
        let package = Package { source: found.source, program: found.executable, hash: found.package_hash };
        let settings = Settings {
            cache_folder: self.context.environment.cache_dir(),
            terraform_version: LANGUAGE_VERSION.to_string(),
        };
        Ok(Arc::new(PluginFactory::new(package, settings)))
    }
}

#[async_trait::async_trait]
impl terrane_engine::Providers for Providers {
    async fn factory(&self, source: &ProviderSource) -> Factory {
        self.find(source)
    }
}
