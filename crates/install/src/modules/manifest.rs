//! `modules.json`: where each module call's code is, in the form that both peers read and write.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use terrane_address::ModulePath;
use terrane_config::{ModuleRequest, ModuleResolver, ResolvedModule, parse_version};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::source::{Package, Source};
use crate::error::{Failure, Outcome};
use crate::{Project, files};

const MANIFEST: &str = "modules/modules.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest<T> {
    modules: Vec<T>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Record {
    pub key: String,
    pub source: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub dir: PathBuf,
}

/// The modules that `init` or `get` left in the working folder, by terrane or by a peer.
#[derive(Clone)]
pub struct InstalledModules {
    project: Project,
    pub(super) records: BTreeMap<String, Record>,
}

impl Project {
    pub fn modules(&self) -> Result<InstalledModules, Diagnostics> {
        let path = self.in_data_dir(MANIFEST);
        let read = || -> Outcome<Vec<Record>> {
            let Some(text) = files::read_if_present(&path)?.filter(|text| !text.is_empty()) else {
                return Ok(Vec::new());
            };
            Ok(serde_json::from_str::<Manifest<Record>>(&text).map_err(Failure::new)?.modules)
        };
        let damaged = |failure: Failure| {
            failure
                .help("run `terrane init` to make it anew")
                .into_diagnostic(format!("{} cannot be read", path.display()))
        };
        Ok(InstalledModules::new(self, read().map_err(damaged)?))
    }
}

impl InstalledModules {
    pub(super) fn new(project: &Project, records: Vec<Record>) -> Self {
        Self {
            project: project.clone(),
            records: records.into_iter().map(|record| (record.key.clone(), record)).collect(),
        }
    }

    pub(super) fn save(&self) -> Outcome<()> {
        let text =
            serde_json::to_string(&Manifest { modules: self.records.values().collect() }).map_err(Failure::new)?;
        Ok(files::write(&self.project.in_data_dir(MANIFEST), &text)?)
    }

    /// The installed module if it is still what the call asks for, or else why not.
    pub(super) fn find(&self, request: &ModuleRequest, source: &Source) -> Result<ResolvedModule, String> {
        let record =
            self.records.get(&key(request.path)).filter(|record| self.project.root_dir.join(&record.dir).is_dir());
        let record = record.ok_or("is not installed")?;
        if !Source::parse(&record.source).is_ok_and(|installed| installed == *source) {
            return Err("was installed from another source".into());
        }
        let version = parse_version(&record.version);
        if request
            .version
            .is_some_and(|wanted| !version.as_ref().is_some_and(|version| wanted.constraints.allows(version)))
        {
            return Err(format!("is installed in version {}, which no longer fits", record.version));
        }
        Ok(ResolvedModule { dir: record.dir.clone(), version })
    }
}

impl ModuleResolver for InstalledModules {
    fn resolve(&self, request: &ModuleRequest) -> Result<ResolvedModule, Diagnostics> {
        let source = source_of(request)?;
        let error = |why| Diagnostic::error(format!("{} {why}", request.path)).help("run `terrane init`");
        Ok(self.find(request, &source).map_err(|why| source.blame(error(why), request.source_span))?)
    }
}

pub(super) fn key(path: &ModulePath) -> String {
    path.names().join(".")
}

pub(super) fn source_of(request: &ModuleRequest) -> Result<Source, Diagnostic> {
    let invalid = |failure: Failure| failure.into_diagnostic("invalid module source").at(request.source_span);
    let source = Source::parse(request.source).map_err(invalid)?;
    match (request.version, &source.package) {
        (Some(version), Package::Remote(_)) => Err(Diagnostic::error("only a module from a registry has a `version`")
            .at(&version.span)
            .help("remove it; for a git repository, add ?ref=TAG to the source")),
        _ => Ok(source),
    }
}
