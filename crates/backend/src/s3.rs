//! The `s3` backend: an object for each workspace, locked by a second object, by a DynamoDB item, or by both.

pub(crate) mod bucket;
pub(crate) mod clients;
pub(crate) mod connector;
mod credentials;
mod state_object;
mod table;

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use terrane_state::{StateError, Storage, Store, SystemDisk};

use self::bucket::{Bucket, Records, tagging};
use self::clients::Clients;
use self::state_object::StateObject;
use self::table::Table;
use crate::listing::Listable;
use crate::objects::Listed;
use crate::transport::{causes, explain};
use crate::{Driver, Settings, Workspace};

const DEFAULT_PREFIX: &str = "env:/";

#[derive(Clone)]
pub(crate) struct S3 {
    bucket: Bucket,
    table: Option<Table>,
    key: String,
    /// Of the keys of workspaces other than the default: empty, or ending in a slash.
    prefix: String,
    uses_lock_file: bool,
    state_tags: Option<String>,
    lock_tags: Option<String>,
    /// Buckets of one name at two endpoints are two buckets.
    endpoint: String,
}

impl S3 {
    pub async fn new(settings: &Settings) -> Result<Self, String> {
        let (key, prefix) = key_and_prefix(settings)?;
        let clients = Clients::new(settings).await?;
        Ok(Self {
            bucket: Bucket::new(settings, clients.s3())?,
            table: settings.text("dynamodb_table").map(|name| Table { client: clients.dynamodb(), name }),
            key,
            prefix,
            uses_lock_file: settings.flag("use_lockfile"),
            state_tags: tagging(settings, "state_tags"),
            lock_tags: tagging(settings, "lock_tags"),
            endpoint: clients.s3_endpoint.unwrap_or_default(),
        })
    }

    fn key_of(&self, workspace: &Workspace) -> String {
        if workspace.is_default() { self.key.clone() } else { format!("{}{workspace}/{}", self.prefix, self.key) }
    }

    fn object(self: Arc<Self>, key: String) -> StateObject {
        StateObject { records: Records::beside(self.clone(), &key), backend: self, key }
    }
}

fn key_and_prefix(settings: &Settings) -> Result<(String, String), String> {
    let key = settings.required("key", &[])?;
    if key.starts_with('/') || key.ends_with('/') || key.contains("//") {
        return Err("`key` may not begin or end with a slash, or have two in a row".to_owned());
    }
    let prefix = match settings.text("workspace_key_prefix") {
        Some(prefix) if prefix.starts_with('/') || prefix.ends_with('/') => {
            return Err("`workspace_key_prefix` may not begin or end with a slash".to_owned());
        }
        Some(prefix) => format!("{prefix}/"),
        None if settings.has("workspace_key_prefix") => String::new(),
        None => DEFAULT_PREFIX.to_owned(),
    };
    Ok((key, prefix))
}

#[async_trait]
impl Listable for S3 {
    fn beside(&self, settings: &Settings) -> Result<Arc<dyn Listable>, String> {
        let (key, prefix) = key_and_prefix(settings)?;
        Ok(Arc::new(Self { key, prefix, table: None, ..self.clone() }))
    }

    fn prefixes(&self) -> Vec<String> {
        vec![self.key.clone(), self.prefix.clone()]
    }

    fn workspace_at(&self, name: &str) -> Option<String> {
        if name == self.key {
            return Some(Workspace::default().to_string());
        }
        let (workspace, key) = name.strip_prefix(&self.prefix)?.split_once('/')?;
        (key == self.key).then(|| workspace.to_owned())
    }

    async fn entries(&self, prefix: &str) -> Result<Vec<Listed>, StateError> {
        let action = format!("list s3://{}/{prefix}", self.bucket.name);
        self.bucket.list(prefix).await.map_err(|reason| StateError::failed(action, reason))
    }

    fn storage_at(self: Arc<Self>, name: &str, journals: &Path) -> Storage {
        let object = self.object(name.to_owned());
        let identity = format!("{} {}", object.location(), object.backend.endpoint);
        Storage::remote(Arc::new(object), &identity, Arc::new(SystemDisk), journals)
    }
}

#[async_trait]
impl Driver for S3 {
    fn storage(self: Arc<Self>, workspace: &Workspace, journals: &Path) -> Storage {
        let key = self.key_of(workspace);
        self.storage_at(&key, journals)
    }

    async fn workspaces(&self) -> Result<Vec<String>, StateError> {
        let action = || format!("list the workspaces in s3://{}/{}", self.bucket.name, self.prefix);
        let objects = match self.bucket.list(&self.prefix).await {
            // Teams without workspaces often have leave for their one key alone, and the peers allow for that.
            Err(reason) if self.prefix == DEFAULT_PREFIX && reason.starts_with("AccessDenied:") => Vec::new(),
            objects => objects.map_err(|reason| StateError::failed(action(), reason))?,
        };
        Ok(objects.iter().filter_map(|object| self.workspace_at(&object.name)).collect())
    }

    async fn delete(self: Arc<Self>, workspace: &Workspace) -> Result<(), StateError> {
        let key = self.key_of(workspace);
        self.object(key).delete().await
    }
}

/// The service's own words if it answered, and else why it could not be asked.
pub(crate) fn reason<E: ProvideErrorMetadata + Error + 'static>(error: SdkError<E>) -> String {
    match (error.code(), error.raw_response()) {
        (Some(code), _) => format!("{code}: {}", error.message().unwrap_or("no reason was given")),
        (None, Some(response)) if !response.status().is_success() => {
            format!("the server answered {}", response.status())
        }
        // The SDK's outer layers say only that there is a cause.
        _ => match causes(&error).find_map(|cause| cause.downcast_ref::<CredentialsError>()?.source()) {
            Some(cause) => cause.to_string(),
            None => explain(&error),
        },
    }
}
