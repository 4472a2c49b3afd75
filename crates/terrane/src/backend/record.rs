//! What the data folder remembers, in the files that the peers use too: the backend and the selected workspace.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};
use terrane_backend::{Settings, StoredSettings, Workspace};
use terrane_syntax::Diagnostic;
use terrane_system::{Access, replace_file};

use crate::context::{Context, failed, setting};

const BACKEND_FILE: &str = "terraform.tfstate";
const WORKSPACE_FILE: &str = "environment";
const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    backend: Option<StoredSettings>,
}

pub fn read(data_dir: &Path) -> Result<Option<StoredSettings>, Diagnostic> {
    let path = data_dir.join(BACKEND_FILE);
    let Some(text) = read_text(&path)? else { return Ok(None) };
    let record = serde_json::from_str(&text).ok().filter(|record: &Record| record.version == VERSION);
    let record = record.ok_or_else(|| {
        Diagnostic::error(format!("{} is damaged, or of a later version", path.display()))
            .detail("It records which backend this folder was initialised for.")
            .help("run `terrane init -reconfigure`")
    })?;
    Ok(record.backend.filter(|backend| !backend.kind.is_empty()))
}

pub fn settings_of(recorded: &StoredSettings) -> Result<Settings, Diagnostic> {
    let settings = recorded.settings().map_err(failed("this folder was initialised for a backend that cannot be used"));
    settings
        .map_err(|error| error.help("move the state with the program that did it, or run `terrane init -reconfigure`"))
}

pub fn write(context: &Context, backend: Option<StoredSettings>) -> Result<(), Diagnostic> {
    let path = context.data_dir.join(BACKEND_FILE);
    if backend.is_none() && !path.exists() {
        return Ok(());
    }
    write_text(context, &path, &format!("{:#}\n", serde_json::json!(Record { version: VERSION, backend })))
}

pub fn selected_workspace(context: &Context) -> Result<Workspace, Diagnostic> {
    if let Some(name) = setting("TF_WORKSPACE") {
        return name.parse().map_err(failed("TF_WORKSPACE is not valid"));
    }
    let path = context.data_dir.join(WORKSPACE_FILE);
    let name = read_text(&path)?.map(|text| text.trim().parse()).transpose();
    Ok(name.map_err(failed(format!("{} is not valid", path.display())))?.unwrap_or_default())
}

pub fn select_workspace(context: &Context, workspace: &Workspace) -> Result<(), Diagnostic> {
    write_text(context, &context.data_dir.join(WORKSPACE_FILE), workspace)
}

/// `None` for a file that is missing or blank.
fn read_text(path: &Path) -> Result<Option<String>, Diagnostic> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => {
            let text = text.map_err(failed(format!("cannot read {}", path.display())))?;
            Ok((!text.trim().is_empty()).then_some(text))
        }
    }
}

/// In one step, and for the owner alone: settings hold secrets.
fn write_text(context: &Context, path: &Path, text: &str) -> Result<(), Diagnostic> {
    std::fs::create_dir_all(&context.data_dir)
        .and_then(|()| replace_file(path, text.as_bytes(), Access::OwnerOnly))
        .map_err(failed(format!("cannot write {}", path.display())))
}
