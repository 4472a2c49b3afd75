//! Finding many states, to read them: those of a root's workspaces, and all under a prefix. Nothing here locks or writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use terrane_state::{LocalPaths, StateError, Storage, SystemDisk};
use terrane_value::{Type, Value};
use tokio::sync::OnceCell;

use crate::objects::{Listed, is_record_name};
use crate::{Backend, Kind, Settings, Workspace, azurerm, gcs, local, postgres, s3};

/// The arguments that choose a state within a store, or say how it is locked.
const WITHIN_A_STORE: [&str; 8] = [
    "key",
    "prefix",
    "workspace_key_prefix",
    "schema_name",
    "table_name",
    "index_name",
    "dynamodb_table",
    "use_lockfile",
];

/// What lies beside states, and is none of its own.
const BESIDE_STATES: [&str; 3] = [".tflock", ".backup", ".journal"];

/// A store in which states go by names that can be listed.
#[async_trait]
pub(crate) trait Listable: Send + Sync {
    /// For other settings of the same store, with the same connection and sign-in.
    fn beside(&self, settings: &Settings) -> Result<Arc<dyn Listable>, String>;

    /// Where the states of all workspaces lie, with their records.
    fn prefixes(&self) -> Vec<String>;

    fn workspace_at(&self, name: &str) -> Option<String>;

    /// The name of the state beside which this one is a record.
    fn state_of_record(&self, name: &str) -> Option<String> {
        name.rsplit_once(".journal/").filter(|(_, record)| is_record_name(record)).map(|(state, _)| state.to_owned())
    }

    async fn entries(&self, prefix: &str) -> Result<Vec<Listed>, StateError>;

    fn storage_at(self: Arc<Self>, name: &str, journals: &Path) -> Storage;
}

/// A place that may hold a state.
pub struct StoredState {
    /// The same however the place was reached.
    pub location: String,
    pub storage: Storage,
    /// Changes whenever the state or its journal does. `None` if only reading it can tell.
    pub version: Option<String>,
    pub size: u64,
    /// If not, the stored bytes are all there is.
    pub may_have_journal: bool,
}

impl StoredState {
    pub fn local(path: &Path) -> Self {
        let may_have_journal = path.with_added_extension("journal").exists();
        let bytes = std::fs::read(path).ok().filter(|_| !may_have_journal);
        Self {
            location: Self::local_location(path),
            storage: Storage::local(Arc::new(SystemDisk), LocalPaths::new(path.to_owned())),
            size: bytes.as_ref().map_or(0, |bytes| bytes.len() as u64),
            version: bytes.map(|bytes| hex::encode(Sha256::digest(bytes))),
            may_have_journal,
        }
    }

    pub fn local_location(path: &Path) -> String {
        let real = path.canonicalize().or_else(|_| std::path::absolute(path));
        real.as_deref().unwrap_or(path).display().to_string()
    }

    /// Whether a file or an object of this name is a lock, a backup or the like.
    pub fn is_beside_a_state(name: &str) -> bool {
        BESIDE_STATES.iter().any(|ending| name.ends_with(ending))
    }
}

type Connection = Arc<OnceCell<Result<Arc<dyn Listable>, String>>>;

/// It signs in once to each store, however many roots keep their states there.
#[derive(Default)]
pub struct StateFinder {
    connections: Mutex<Vec<(Settings, Connection)>>,
}

impl StateFinder {
    /// The state of each workspace, the default one first. `folder` is the root module's.
    pub async fn workspaces(
        &self,
        settings: &Settings,
        folder: &Path,
        journals: PathBuf,
    ) -> Result<Vec<(Workspace, StoredState)>, String> {
        if settings.kind == Kind::Local {
            let backend =
                Backend { kind: Kind::Local, driver: Arc::new(local::Local::new(settings).within(folder)), journals };
            let workspaces = backend.workspaces().await.map_err(|error| error.to_string())?.into_iter();
            return Ok(workspaces
                .filter_map(|it| Some((it.clone(), StoredState::local(&backend.local_path(&it)?))))
                .collect());
        }
        if settings.kind == Kind::Http {
            let storage =
                Backend::new(settings, journals).await?.storage(&Workspace::default()).map_err(|it| it.to_string())?;
            let location = storage.store().location();
            let state = StoredState { location, storage, version: None, size: 0, may_have_journal: true };
            return Ok(vec![(Workspace::default(), state)]);
        }
        let store = self.connect(settings).await?;
        let found = states(&store, store.prefixes(), &journals).await?.into_iter();
        let found = found.filter_map(|(name, state)| Some((store.workspace_at(&name)?.parse().ok()?, state)));
        let mut found: Vec<(Workspace, _)> = found.collect();
        found.sort_by_key(|(workspace, _)| !workspace.is_default());
        Ok(found)
    }

    /// Whatever lies under a prefix and may be a state. `settings` name no state of their own.
    pub async fn under(&self, settings: &Settings, prefix: &str) -> Result<Vec<StoredState>, String> {
        let mut settings = settings.clone();
        if matches!(settings.kind, Kind::S3 | Kind::Azure) {
            settings.set("key", &Value::string("-"))?;
        }
        let found = states(&self.connect(&settings).await?, vec![prefix.to_owned()], Path::new("")).await?.into_iter();
        Ok(found.filter(|(name, _)| !StoredState::is_beside_a_state(name)).map(|(_, state)| state).collect())
    }

    async fn connect(&self, settings: &Settings) -> Result<Arc<dyn Listable>, String> {
        let mut store = settings.clone();
        // Each backend has only some of them.
        WITHIN_A_STORE.iter().for_each(|name| _ = store.set(name, &Value::null(Type::Dynamic)));
        let connection = {
            let mut connections = self.connections.lock();
            let position = connections.iter().position(|(known, _)| *known == store).unwrap_or_else(|| {
                connections.push((store, Connection::default()));
                connections.len() - 1
            });
            connections[position].1.clone()
        };
        let open = async || {
            // One root's faulty key is not to fail the others.
            let mut settings = settings.clone();
            let _ = settings.set("key", &Value::string("-"));
            Ok(match settings.kind {
                Kind::S3 => Arc::new(s3::S3::new(&settings).await?) as Arc<dyn Listable>,
                Kind::Gcs => Arc::new(gcs::Gcs::new(&settings)?),
                Kind::Azure => Arc::new(azurerm::Azure::new(&settings)?),
                Kind::Postgres => Arc::new(postgres::Postgres::new(&settings)?),
                Kind::Local | Kind::Http => return Err(format!("the {} backend cannot be listed", settings.kind)),
            })
        };
        connection.get_or_init(open).await.clone()?.beside(settings)
    }
}

/// By name. A run that was killed early leaves records, and no state.
async fn states(
    store: &Arc<dyn Listable>,
    prefixes: Vec<String>,
    journals: &Path,
) -> Result<BTreeMap<String, StoredState>, String> {
    let listings = futures::future::try_join_all(prefixes.iter().map(|prefix| store.entries(prefix))).await;
    let entries = listings.map_err(|error| error.to_string())?.into_iter().flatten();
    let entries: BTreeMap<_, _> = entries.map(|entry| (entry.name.clone(), entry)).collect();
    let mut states = BTreeMap::new();
    for entry in entries.into_values().filter(|entry| !entry.name.ends_with('/')) {
        let of_record = store.state_of_record(&entry.name);
        let state = states.entry(of_record.clone().unwrap_or(entry.name)).or_insert_with_key(|name| {
            let storage = store.clone().storage_at(name, journals);
            let location = storage.store().location();
            StoredState { location, storage, version: Some(String::new()), size: 0, may_have_journal: false }
        });
        state.may_have_journal |= of_record.is_some();
        state.size += entry.size;
        // Some imitations of a store give no version.
        state.version = state.version.take().filter(|_| !entry.version.is_empty()).map(|it| it + &entry.version + " ");
    }
    Ok(states)
}
