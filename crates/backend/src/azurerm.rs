//! The `azurerm` backend: a blob for each workspace in Azure Storage, locked by a lease on that blob.

mod account;
mod assertion;
mod authorisation;
pub(crate) mod cloud;
mod container;
pub(crate) mod identity;
mod state_blob;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use terrane_state::{StateError, Storage, Store, SystemDisk};

use self::container::Container;
use self::state_blob::{Lease, StateBlob};
use crate::listing::Listable;
use crate::objects::{Failure, Listed, Objects, Records};
use crate::{Driver, Settings, Workspace};

const WORKSPACE: &str = "env:";
const JOURNAL: &str = ".journal:";

pub(crate) struct Azure {
    container: Arc<Container>,
    key: String,
    takes_snapshots: bool,
    /// By blob. They are kept here since a workspace is deleted under its lock, and that takes the lease.
    leases: Mutex<HashMap<String, Lease>>,
}

impl Azure {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        Ok(Self {
            key: settings.required("key", &[])?,
            container: Arc::new(Container::new(settings)?),
            takes_snapshots: settings.flag_or("snapshot", &["ARM_SNAPSHOT"]),
            leases: Mutex::default(),
        })
    }

    /// The peers take every blob whose name begins so for a workspace.
    fn workspace_prefix(&self) -> String {
        format!("{}{WORKSPACE}", self.key)
    }

    fn name_of(&self, workspace: &Workspace) -> String {
        blob_name(&self.key, workspace)
    }

    fn blob(self: Arc<Self>, name: String) -> StateBlob {
        let own = self.workspace_at(&name).map(|workspace| (self.key.as_str(), workspace));
        let other = || name.rsplit_once(WORKSPACE).map(|(key, workspace)| (key, workspace.to_owned()));
        let (key, workspace) = own.or_else(other).unwrap_or((&name, Workspace::default().to_string()));
        // With a slash, an account that has real folders would keep an empty one.
        let records = Records { objects: self.clone(), prefix: format!("{key}{JOURNAL}{workspace}:") };
        StateBlob { backend: self, name, records }
    }
}

fn blob_name(key: &str, workspace: &Workspace) -> String {
    if workspace.is_default() { key.to_owned() } else { format!("{key}{WORKSPACE}{workspace}") }
}

#[async_trait]
impl Listable for Azure {
    fn beside(&self, settings: &Settings) -> Result<Arc<dyn Listable>, String> {
        let (key, container) = (settings.required("key", &[])?, self.container.clone());
        Ok(Arc::new(Self { key, container, takes_snapshots: false, leases: Mutex::default() }))
    }

    fn prefixes(&self) -> Vec<String> {
        vec![self.key.clone()]
    }

    fn workspace_at(&self, name: &str) -> Option<String> {
        let default = (name == self.key).then(|| Workspace::default().to_string());
        default.or_else(|| name.strip_prefix(&self.workspace_prefix()).map(str::to_owned))
    }

    fn state_of_record(&self, name: &str) -> Option<String> {
        let (key, rest) = name.rsplit_once(JOURNAL)?;
        Some(blob_name(key, &rest.rsplit_once(':')?.0.parse().ok()?))
    }

    async fn entries(&self, prefix: &str) -> Result<Vec<Listed>, StateError> {
        let action = format!("list {}", self.container.location(prefix));
        self.container.list(prefix, &[]).await.map_err(|failure| StateError::failed(action, failure))
    }

    fn storage_at(self: Arc<Self>, name: &str, journals: &Path) -> Storage {
        let blob = self.blob(name.to_owned());
        let identity = blob.location();
        Storage::remote(Arc::new(blob), &identity, Arc::new(SystemDisk), journals)
    }
}

#[async_trait]
impl Driver for Azure {
    fn storage(self: Arc<Self>, workspace: &Workspace, journals: &Path) -> Storage {
        let name = self.name_of(workspace);
        self.storage_at(&name, journals)
    }

    async fn workspaces(&self) -> Result<Vec<String>, StateError> {
        let prefix = self.workspace_prefix();
        let action = format!("list the workspaces at {}", self.container.location(&self.key));
        let listed = self.container.list(&prefix, &[]).await.map_err(|failure| StateError::failed(action, failure))?;
        Ok(listed.iter().filter_map(|blob| self.workspace_at(&blob.name)).collect())
    }

    async fn delete(self: Arc<Self>, workspace: &Workspace) -> Result<(), StateError> {
        let name = self.name_of(workspace);
        self.blob(name).delete().await
    }
}

#[async_trait]
impl Objects for Azure {
    fn location(&self, name: &str) -> String {
        self.container.location(name)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<Listed>, Failure> {
        self.container.list(prefix, &[]).await
    }

    async fn list_versions(&self, prefix: &str) -> Result<Vec<Listed>, Failure> {
        self.container.list(prefix, &[("include", "versions")]).await
    }

    async fn read(&self, name: &str) -> Result<Option<Bytes>, Failure> {
        self.container.get(name).await
    }

    async fn write(&self, name: &str, bytes: Bytes) -> Result<(), Failure> {
        self.container.put(name, bytes, HeaderMap::new()).await
    }

    async fn remove(&self, name: &str, version: Option<&str>) -> Result<(), Failure> {
        self.container.delete(name, version.map(|version| ("versionid", version)).as_slice(), HeaderMap::new()).await
    }
}
