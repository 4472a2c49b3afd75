//! Where states are kept: the `local`, `s3`, `gcs`, `azurerm`, `pg` and `http` backends, with the object names and the
//! locks that Terraform and OpenTofu use, so that all three can share one. For an estate it also lists states,
//! and the stacks in which CloudFormation keeps its own. What else signs in to a cloud is here too: the services that
//! keep encryption keys, and the buckets that hold modules.
//!
//! A backend moves bytes. It knows nothing of what a state holds, of HCL, or of the terminal. It does read the
//! variables of the environment that its arguments fall back on.

mod arguments;
mod azurerm;
mod customer_key;
mod gcs;
mod http;
mod key_services;
mod listing;
mod local;
mod module_bucket;
mod objects;
mod postgres;
mod remote_state;
mod s3;
mod settings;
mod sources;
mod stacks;
#[cfg(test)]
mod tests;
mod tls;
mod transport;
mod workspace;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use terrane_state::{StateError, Storage};

pub use arguments::{Argument, Kind};
pub use key_services::{DataKey, KeyService, KeyServiceKind, random_bytes};
pub use listing::{StateFinder, StoredState};
pub use module_bucket::ModuleBucket;
pub use remote_state::RemoteStateReader;
pub use settings::{Settings, StoredSettings, parse_duration};
pub use stacks::{Stack, StackEntry, StackReader};
pub use workspace::Workspace;

pub struct Backend {
    kind: Kind,
    driver: Arc<dyn Driver>,
    journals: PathBuf,
}

/// What differs from backend to backend.
#[async_trait]
trait Driver: Send + Sync {
    fn storage(self: Arc<Self>, workspace: &Workspace, journals: &Path) -> Storage;

    fn local_path(&self, _workspace: &Workspace) -> Option<PathBuf> {
        None
    }

    /// In any order, with or without the default one.
    async fn workspaces(&self) -> Result<Vec<String>, StateError>;

    async fn delete(self: Arc<Self>, workspace: &Workspace) -> Result<(), StateError>;
}

impl Backend {
    /// Checks the settings, and makes no request. The journals of remote states go in the folder `journals`.
    pub async fn new(settings: &Settings, journals: PathBuf) -> Result<Self, String> {
        let driver: Arc<dyn Driver> = match settings.kind {
            Kind::Local => Arc::new(local::Local::new(settings)),
            Kind::S3 => Arc::new(s3::S3::new(settings).await?),
            Kind::Gcs => Arc::new(gcs::Gcs::new(settings)?),
            Kind::Azure => Arc::new(azurerm::Azure::new(settings)?),
            Kind::Postgres => Arc::new(postgres::Postgres::new(settings)?),
            Kind::Http => Arc::new(http::Http::new(settings)?),
        };
        Ok(Self { kind: settings.kind, driver, journals })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn storage(&self, workspace: &Workspace) -> Result<Storage, StateError> {
        if !workspace.is_default() && !self.kind.has_workspaces() {
            let reason = format!("the {} backend has only the default one", self.kind);
            return Err(StateError::failed(format!("use the workspace \"{workspace}\""), reason));
        }
        Ok(self.driver.clone().storage(workspace, &self.journals))
    }

    /// The state's file, if this is the local backend.
    pub fn local_path(&self, workspace: &Workspace) -> Option<PathBuf> {
        self.driver.local_path(workspace)
    }

    /// The default workspace, and then the others in order.
    pub async fn workspaces(&self) -> Result<Vec<Workspace>, StateError> {
        let names = self.driver.workspaces().await?;
        let others = names.iter().filter_map(|name| name.parse().ok()).filter(|name: &Workspace| !name.is_default());
        Ok([Workspace::default()].into_iter().chain(others.collect::<BTreeSet<_>>()).collect())
    }

    /// Deletes a workspace other than the default one, with its state.
    pub async fn delete_workspace(&self, workspace: &Workspace) -> Result<(), StateError> {
        self.storage(workspace)?.delete_records().await?;
        self.driver.clone().delete(workspace).await
    }
}
