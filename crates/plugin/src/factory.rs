//! An installed provider: its schema, from the cache if it is there, and its processes.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use terrane_address::ProviderSource;
use terrane_provider::{ProviderFactory, ProviderSchema, ProviderWriter, Reports};
use tokio::sync::OnceCell;
use tonic::Code;

use crate::cache::CacheFile;
use crate::client::Client;
use crate::connection::Connection;
use crate::handshake::Heap;
use crate::renewal::{self, Renewing};
use crate::{protocol, reports, schema, wire};

#[derive(Clone, Debug)]
pub struct Package {
    pub source: ProviderSource,
    pub program: PathBuf,
    /// A hash of all its files, which the caller has checked. Without one its schema is not cached.
    pub hash: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub cache_folder: Option<PathBuf>,
    /// What providers are told. Some refuse, or hold features back, by this version.
    pub terraform_version: String,
}

pub struct PluginFactory {
    package: Package,
    settings: Settings,
    schema: OnceCell<Result<Arc<ProviderSchema>, Reports>>,
    /// The process that gave the schema, until somebody wants one.
    spare: Mutex<Option<Connection>>,
}

impl PluginFactory {
    pub fn new(package: Package, settings: Settings) -> Self {
        Self { package, settings, schema: OnceCell::new(), spare: Mutex::new(None) }
    }

    async fn client(&self, heap: Heap) -> Result<Arc<dyn ProviderWriter>, Reports> {
        let schema = self.schema().await?;
        let spare = self.spare.lock().take().filter(|connection| heap != Heap::Frugal && !connection.is_dead());
        let connection = match spare {
            Some(connection) => connection,
            None => renewal::start(&self.package, &schema, heap).await?,
        };
        let plugin = Renewing::new(connection, self.package.clone(), schema.clone());
        Ok(Arc::new(Client::new(plugin, schema, self.settings.terraform_version.clone())))
    }

    async fn load_schema(&self) -> Result<Arc<ProviderSchema>, Reports> {
        let place = self.settings.cache_folder.as_deref().zip(self.package.hash.as_deref());
        let cache = place.map(|(folder, hash)| CacheFile::new(folder, hash));
        if let Some(schema) = cache.as_ref().and_then(|cache| schema::lazily(cache.read()?).ok()) {
            return Ok(Arc::new(schema));
        }
        let connection = Connection::open(&self.package, Heap::Roomy).await?;
        let schemas = ask_for_schemas(&connection).await?;
        let schema = schema::verify(&schemas).and_then(|()| schema::lazily(schemas.clone())).map_err(|reason| {
            Reports::error(format!("provider {} gave a schema that is not valid", connection.name), reason)
        })?;
        if let Some(Err(error)) = cache.map(|cache| cache.write(&schemas)) {
            tracing::warn!("the schema of {} is not cached: {error}", connection.name);
        }
        *self.spare.lock() = Some(connection);
        Ok(Arc::new(schema))
    }
}

async fn ask_for_schemas(connection: &Connection) -> Result<wire::Schemas, Reports> {
    let mut main: wire::SchemaResponse = connection.call(protocol::GET_SCHEMA, wire::Empty {}).await?;
    let identities = match connection.try_call(protocol::GET_IDENTITY_SCHEMAS, wire::Empty {}).await {
        Ok(response) => response,
        Err(status) if status.code() == Code::Unimplemented => wire::IdentitySchemaResponse::default(),
        Err(status) => return Err(connection.explain(protocol::GET_IDENTITY_SCHEMAS, &status).await),
    };
    let reports = reports::from_wire(main.diagnostics.drain(..).chain(identities.diagnostics));
    if reports.has_errors() {
        return Err(Reports::error(format!("provider {} gave no schema", connection.name), reports.to_string()));
    }
    Ok(wire::Schemas { protocol: connection.protocol as u32, main: Some(main), identities: identities.identities })
}

#[async_trait]
impl ProviderFactory for PluginFactory {
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Reports> {
        self.schema.get_or_init(|| self.load_schema()).await.clone()
    }

    async fn start(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        self.client(if self.schema().await?.has_settings() { Heap::Roomy } else { Heap::Lavish }).await
    }

    async fn start_frugal(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        self.client(Heap::Frugal).await
    }
}
