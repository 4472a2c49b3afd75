//! The `gcs` backend: an object for each workspace in Google Cloud Storage, locked by a second object.

pub(crate) mod bucket;
pub(crate) mod credentials;
mod state_object;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use sha2::Sha256;
use terrane_state::{StateError, Storage, Store, SystemDisk};

use self::bucket::{Bucket, Encryption};
use self::state_object::StateObject;
use crate::customer_key::CustomerKey;
use crate::listing::Listable;
use crate::objects::{Failure, Listed, Objects, Records};
use crate::sources::text_or_file;
use crate::{Driver, Settings, Workspace};

const STATE_SUFFIX: &str = ".tfstate";

pub(crate) struct Gcs {
    bucket: Arc<Bucket>,
    /// Empty, or ending in a slash.
    prefix: String,
    encryption: Arc<Encryption>,
}

impl Gcs {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let customer_key = settings.text_or("encryption_key", &["GOOGLE_ENCRYPTION_KEY"]);
        let encryption = match (customer_key, settings.text_or("kms_encryption_key", &["GOOGLE_KMS_ENCRYPTION_KEY"])) {
            (Some(_), Some(_)) => return Err("`encryption_key` and `kms_encryption_key` exclude each other".to_owned()),
            (Some(key), None) => {
                Encryption::Customer(CustomerKey::parse::<Sha256>("encryption_key", &text_or_file(&key)?)?)
            }
            (None, Some(name)) => Encryption::Kms(name),
            (None, None) => Encryption::Unasked,
        };
        Ok(Self {
            bucket: Arc::new(Bucket::new(settings)?),
            prefix: folder(settings),
            encryption: Arc::new(encryption),
        })
    }

    fn name_of(&self, workspace: &Workspace) -> String {
        format!("{}{workspace}{STATE_SUFFIX}", self.prefix)
    }

    fn object(self: Arc<Self>, name: String) -> StateObject {
        let lock_name = format!("{}.tflock", name.strip_suffix(STATE_SUFFIX).unwrap_or(&name));
        let records = Records { objects: self.clone(), prefix: format!("{name}.journal/") };
        StateObject { name, lock_name, records, backend: self }
    }
}

/// The peers treat the prefix as a path, and tidy it.
fn folder(settings: &Settings) -> String {
    let (prefix, mut segments) = (settings.text("prefix").unwrap_or_default(), Vec::new());
    for segment in prefix.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
        if segment != ".." || segments.pop_if(|last| *last != "..").is_none() {
            segments.push(segment);
        }
    }
    segments.iter().map(|segment| format!("{segment}/")).collect()
}

#[async_trait]
impl Listable for Gcs {
    fn beside(&self, settings: &Settings) -> Result<Arc<dyn Listable>, String> {
        Ok(Arc::new(Self {
            bucket: self.bucket.clone(),
            prefix: folder(settings),
            encryption: self.encryption.clone(),
        }))
    }

    fn prefixes(&self) -> Vec<String> {
        vec![self.prefix.clone()]
    }

    fn workspace_at(&self, name: &str) -> Option<String> {
        Some(name.strip_prefix(&self.prefix)?.strip_suffix(STATE_SUFFIX)?.to_owned())
    }

    async fn entries(&self, prefix: &str) -> Result<Vec<Listed>, StateError> {
        let action = format!("list {}", self.bucket.location(prefix));
        self.bucket.list(prefix, &[]).await.map_err(|failure| StateError::failed(action, failure))
    }

    fn storage_at(self: Arc<Self>, name: &str, journals: &Path) -> Storage {
        let object = self.object(name.to_owned());
        let identity = format!("{} {}", object.location(), object.backend.bucket.endpoint);
        Storage::remote(Arc::new(object), &identity, Arc::new(SystemDisk), journals)
    }
}

#[async_trait]
impl Driver for Gcs {
    fn storage(self: Arc<Self>, workspace: &Workspace, journals: &Path) -> Storage {
        let name = self.name_of(workspace);
        self.storage_at(&name, journals)
    }

    async fn workspaces(&self) -> Result<Vec<String>, StateError> {
        let action = format!("list the workspaces in {}", self.bucket.location(&self.prefix));
        let listed = self.bucket.list(&self.prefix, &[("delimiter", "/")]).await;
        let listed = listed.map_err(|failure| StateError::failed(action, failure))?;
        Ok(listed.iter().filter_map(|object| self.workspace_at(&object.name)).collect())
    }

    async fn delete(self: Arc<Self>, workspace: &Workspace) -> Result<(), StateError> {
        let name = self.name_of(workspace);
        self.object(name).delete().await
    }
}

#[async_trait]
impl Objects for Gcs {
    fn location(&self, name: &str) -> String {
        self.bucket.location(name)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<Listed>, Failure> {
        self.bucket.list(prefix, &[]).await
    }

    async fn list_versions(&self, prefix: &str) -> Result<Vec<Listed>, Failure> {
        self.bucket.list(prefix, &[("versions", "true")]).await
    }

    async fn read(&self, name: &str) -> Result<Option<Bytes>, Failure> {
        Ok(self.bucket.get(name, &self.encryption).await?.map(|object| object.bytes))
    }

    async fn write(&self, name: &str, bytes: Bytes) -> Result<(), Failure> {
        self.bucket.put(name, &bytes, &self.encryption, &[]).await
    }

    async fn remove(&self, name: &str, version: Option<&str>) -> Result<(), Failure> {
        self.bucket.delete(name, version.map(|version| ("generation", version)).as_slice()).await
    }
}
