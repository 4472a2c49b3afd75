//! The `local` backend: a file for the default workspace, and a folder for each other one.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use terrane_state::{LocalPaths, StateError, Storage, SystemDisk};

use crate::{Driver, Settings, Workspace};

const FILE_NAME: &str = "terraform.tfstate";

pub(crate) struct Local {
    path: PathBuf,
    workspaces: PathBuf,
}

impl Local {
    pub fn new(settings: &Settings) -> Self {
        Self {
            path: settings.text("path").unwrap_or(FILE_NAME.to_owned()).into(),
            workspaces: settings.text("workspace_dir").unwrap_or("terraform.tfstate.d".to_owned()).into(),
        }
    }

    /// With its paths taken from another working folder.
    pub fn within(self, folder: &Path) -> Self {
        Self { path: folder.join(self.path), workspaces: folder.join(self.workspaces) }
    }

    fn folder(&self, workspace: &Workspace) -> PathBuf {
        self.workspaces.join(&**workspace)
    }

    fn path(&self, workspace: &Workspace) -> PathBuf {
        if workspace.is_default() { self.path.clone() } else { self.folder(workspace).join(FILE_NAME) }
    }

    fn folder_names(&self) -> io::Result<Vec<String>> {
        let entries = match fs_err::read_dir(&self.workspaces) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.collect::<io::Result<Vec<_>>>()?,
        };
        let folders = entries.iter().filter(|entry| entry.path().is_dir());
        Ok(folders.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
    }
}

#[async_trait]
impl Driver for Local {
    fn storage(self: Arc<Self>, workspace: &Workspace, _journals: &Path) -> Storage {
        Storage::local(Arc::new(SystemDisk), LocalPaths::new(self.path(workspace)))
    }

    fn local_path(&self, workspace: &Workspace) -> Option<PathBuf> {
        Some(self.path(workspace))
    }

    async fn workspaces(&self) -> Result<Vec<String>, StateError> {
        self.folder_names().map_err(|error| StateError::failed("list the workspaces", error))
    }

    async fn delete(self: Arc<Self>, workspace: &Workspace) -> Result<(), StateError> {
        fs_err::remove_dir_all(self.folder(workspace))
            .map_err(|error| StateError::failed("delete the workspace", error))
    }
}
