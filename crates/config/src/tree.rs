use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use semver::Version;
use terrane_address::{ConfigResource, ModulePath};
use terrane_syntax::{Diagnostics, Span};

use crate::{Module, ModuleCall, ResourceConfig, Snapshot, VersionRequirement};

/// A root module and every module that it calls.
#[derive(Debug)]
pub struct Config {
    pub(crate) nodes: IndexMap<ModulePath, ModuleNode>,
    pub(crate) faults: Faults,
    pub(crate) snapshot: Snapshot,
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

/// The errors of a load, sorted by what they spoil.
#[derive(Clone, Debug, Default)]
pub(crate) struct Faults {
    pub(crate) syntax: Diagnostics,
    pub(crate) by_declaration: HashMap<Span, Diagnostics>,
}

impl Config {
    pub fn root(&self) -> &ModuleNode {
        &self.nodes[0]
    }

    /// `None` if no such call is declared, or if its module could not be loaded: the call then has an error.
    pub fn module(&self, path: &ModulePath) -> Option<&ModuleNode> {
        self.nodes.get(path)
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

    /// The errors after which declarations may be missing without a trace: files that could not be read or parsed.
    /// These stop even a command that needs only a part of the configuration.
    pub fn syntax_errors(&self) -> &Diagnostics {
        &self.faults.syntax
    }

    /// The load errors of the declaration with this `span`. A command that goes on past a failed load must ask this of
    /// each declaration that it uses, since one with errors holds stand-ins for what could not be read.
    pub fn errors_of(&self, declaration: &Span) -> Option<&Diagnostics> {
        self.faults.by_declaration.get(declaration)
    }

    /// All that was read, from which the same configuration loads again.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }
}
