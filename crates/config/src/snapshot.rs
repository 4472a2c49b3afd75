use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use terrane_address::ModulePath;
use terrane_syntax::Diagnostics;

use crate::{Config, Dialect};

/// The text of every file of a configuration, and where each module call led. It is stored in saved plans.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// By the value of `path.module`.
    pub(crate) folders: BTreeMap<PathBuf, Vec<StoredFile>>,
    pub(crate) import_files: Vec<StoredFile>,
    pub(crate) calls: BTreeMap<ModulePath, Destination>,
    /// The values of what `required_providers` computes, by module and by a key such as `aws.version`.
    #[serde(default)]
    pub(crate) requirements: BTreeMap<ModulePath, BTreeMap<String, Option<String>>>,
    #[serde(default)]
    pub(crate) dialect: Dialect,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    pub(crate) name: String,
    pub(crate) text: String,
}

/// Where a module call leads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Destination {
    pub(crate) dir: PathBuf,
    pub(crate) source: String,
    pub(crate) version_constraints: Option<String>,
    pub(crate) version: Option<String>,
}

impl Snapshot {
    /// Gives a file another text, if it is one of the configuration's. A new one joins the root module.
    pub fn edit(&mut self, name: &str, text: &str, is_new: bool) {
        let new = StoredFile { name: name.to_owned(), text: text.to_owned() };
        let files = self.folders.values_mut().flatten().chain(&mut self.import_files);
        files.filter(|file| file.name == name).for_each(|file| *file = new.clone());
        if is_new {
            self.folders.entry(".".into()).or_default().push(new);
        }
    }

    /// Loads the configuration again, reading nothing from disk.
    pub fn load(&self) -> (Config, Diagnostics) {
        crate::loading::reload(self)
    }
}
