use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use semver::Version;
use terrane_address::{ConfigResource, ModulePath};
use terrane_syntax::{Diagnostic, Diagnostics, Span};

use crate::loading::Report;
use crate::{Dialect, Module, ModuleCall, ResourceConfig, Snapshot, TestFile, VersionRequirement};

/// A root module and every module that it calls.
#[derive(Debug)]
pub struct Config {
    pub(crate) nodes: IndexMap<ModulePath, ModuleNode>,
    pub(crate) report: Report,
    pub(crate) snapshot: Snapshot,
    pub(crate) tests: Vec<TestFile>,
    /// A run calls the root module, so that it may have what only called modules may.
    pub(crate) is_under_test: bool,
}

/// A module at one place in the tree.
#[derive(Clone, Debug)]
pub struct ModuleNode {
    pub path: ModulePath,
    pub module: Arc<Module>,
    /// The value of `path.module`: relative to the root module's folder where it can be, and `.` for the root.
    pub dir: PathBuf,
    /// The block that calls it; `None` for the root.
    pub call: Option<Arc<ModuleCall>>,
    /// The value of the call's `source`; empty for the root.
    pub source: String,
    /// The value of the call's `version`.
    pub version_requirement: Option<VersionRequirement>,
    /// The version that is installed, for a module from a registry.
    pub version: Option<Version>,
}

impl ModuleNode {
    pub(crate) fn root(module: Arc<Module>) -> Self {
        let (path, source) = (ModulePath::root(), String::new());
        Self { path, module, dir: ".".into(), call: None, source, version_requirement: None, version: None }
    }
}

impl Config {
    pub fn root(&self) -> &ModuleNode {
        &self.nodes[0]
    }

    /// Whether the root module's folder holds any configuration file.
    pub fn has_files(&self) -> bool {
        !self.root().module.files.is_empty()
    }

    /// `None` if no such call is declared, or if its module could not be loaded: the call then has an error.
    pub fn module(&self, path: &ModulePath) -> Option<&ModuleNode> {
        self.nodes.get(path)
    }

    /// Whether the call of this module, or of one around it, has a `take_ownership`.
    pub fn call_may_take_ownership(&self, path: &ModulePath) -> bool {
        self.calls_around(path).any(|(_, call)| call.take_ownership.is_some())
    }

    /// As far as the root module's folder tells. A state may yet show that it is OpenTofu's.
    pub fn dialect(&self) -> Dialect {
        self.snapshot.dialect
    }

    /// Every module, each before those that it calls.
    pub fn modules(&self) -> impl Iterator<Item = &ModuleNode> {
        self.nodes.values()
    }

    pub fn resource(&self, address: &ConfigResource) -> Option<&Arc<ResourceConfig>> {
        self.module(&address.module)?.module.resources.get(&address.resource)
    }

    /// Every resource block of the tree, with the module that holds it.
    pub fn resources(&self) -> impl Iterator<Item = (&ModuleNode, &Arc<ResourceConfig>)> {
        self.modules().flat_map(|node| node.module.resources.values().map(move |resource| (node, resource)))
    }

    /// The errors after which declarations may be missing without a trace: files that could not be read or parsed,
    /// and the root module's `terraform` block. These stop even a command that needs only a part of the configuration.
    pub fn syntax_errors(&self) -> &Diagnostics {
        &self.report.fatal
    }

    /// The errors of import blocks, also of those that are too faulty to be among a module's declarations.
    pub fn import_errors(&self) -> &Diagnostics {
        &self.report.imports
    }

    /// The same for `moved` blocks.
    pub fn move_errors(&self) -> &Diagnostics {
        &self.report.moves
    }

    /// Every error of the load.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.report.all.iter().filter(|diagnostic| diagnostic.is_error())
    }

    /// The load errors of the declaration with this `span`. A command that goes on past a failed load must ask this of
    /// each declaration that it uses, since one with errors holds stand-ins for what could not be read.
    pub fn errors_of(&self, declaration: &Span) -> Option<&Diagnostics> {
        self.report.by_declaration.get(declaration)
    }

    /// Whether `init` should report this diagnostic of the load, rather than leave it to `validate` and `plan`.
    pub fn concerns_init(&self, diagnostic: &Diagnostic) -> bool {
        !self.report.after_init.contains(diagnostic)
    }

    /// All that was read, from which the same configuration loads again.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }
}
