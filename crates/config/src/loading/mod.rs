//! Building the tree of modules, from disk or from a snapshot.

mod assemble;
mod checks;
mod constants;
mod disk;
mod options;
mod provider_checks;
mod report;
mod requirements;
mod test_files;
mod versions;

pub use constants::evaluate_early;
pub use options::{LoadOptions, ModuleRequest, ModuleResolver, ResolvedModule, VariableSource};
pub(crate) use report::Report;
pub use test_files::DEFAULT_TEST_DIRECTORY;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use terrane_address::ModulePath;
use terrane_syntax::{Diagnostic, Diagnostics, Expr, SourceFile};

use crate::decode::version_requirement;
use crate::files::FileKind;
use crate::snapshot::{Destination, StoredFile};
use crate::{Config, Dialect, Module, ModuleCall, ModuleNode, Snapshot, VersionConstraints, parse_version};
use disk::Disk;

/// How deeply module calls may nest.
pub const MAX_MODULE_DEPTH: usize = 100;

/// How many places the tree of module calls may have, before `count` and `for_each`.
pub const MAX_MODULES: usize = 100_000;

type Nodes = IndexMap<ModulePath, ModuleNode>;
type Files = Vec<Arc<SourceFile>>;

/// Loads the module in `root` and all that it calls. Spans name files relative to `root`.
pub fn load(root: &Path, options: LoadOptions) -> (Config, Diagnostics) {
    let disk = Disk { root, options };
    match options.test_directory {
        Some(directory) => test_files::load(&disk, directory),
        None => Loader::new(&disk).load(true),
    }
}

/// Loads the module in `root` without those that it calls, for commands that need only its backend or variables.
pub fn load_root_module(root: &Path) -> (Config, Diagnostics) {
    Loader::new(&Disk { root, options: LoadOptions::default() }).load(false)
}

pub(crate) fn reload(snapshot: &Snapshot) -> (Config, Diagnostics) {
    Loader::new(snapshot).load(true)
}

/// Where a configuration comes from.
trait Origin {
    /// The configuration files of a folder, and an error for each that cannot be read.
    fn files(&self, dir: &Path) -> (Files, Diagnostics);

    fn import_files(&self) -> (Files, Diagnostics);

    fn destination(&self, nodes: &Nodes, caller: &ModuleNode, call: &ModuleCall) -> Result<Destination, Diagnostics>;

    /// The errors in the arguments of a call whose variables are `const`.
    fn check_constants(&self, nodes: &Nodes, callee: &ModuleNode) -> Diagnostics;

    /// The value of a part of `required_providers`; `None` if it is null.
    fn requirement(
        &self,
        nodes: &Nodes,
        node: &ModuleNode,
        key: &str,
        expr: &Expr,
    ) -> Result<Option<String>, Diagnostics>;

    /// Whose root this is, as far as anything outside its configuration files tells.
    fn dialect(&self, config: &Config) -> Dialect;
}

impl Origin for Snapshot {
    fn files(&self, dir: &Path) -> (Files, Diagnostics) {
        match self.folders.get(dir) {
            Some(files) => (restore(files), Diagnostics::new()),
            None => (Files::new(), damaged().into()),
        }
    }

    fn import_files(&self) -> (Files, Diagnostics) {
        (restore(&self.import_files), Diagnostics::new())
    }

    fn destination(&self, _: &Nodes, caller: &ModuleNode, call: &ModuleCall) -> Result<Destination, Diagnostics> {
        Ok(self.calls.get(&caller.path.child(call.name.clone())).ok_or_else(damaged)?.clone())
    }

    fn check_constants(&self, _: &Nodes, _: &ModuleNode) -> Diagnostics {
        Diagnostics::new()
    }

    fn requirement(&self, _: &Nodes, node: &ModuleNode, key: &str, _: &Expr) -> Result<Option<String>, Diagnostics> {
        Ok(self.requirements.get(&node.path).and_then(|texts| texts.get(key)).ok_or_else(damaged)?.clone())
    }

    fn dialect(&self, _: &Config) -> Dialect {
        self.dialect
    }
}

fn damaged() -> Diagnostic {
    Diagnostic::error("the saved plan lacks a part of its configuration").help("make a new plan")
}

fn restore(files: &[StoredFile]) -> Files {
    files.iter().map(|file| SourceFile::new(&file.name, &file.text)).collect()
}

fn store(files: &Files) -> Vec<StoredFile> {
    files.iter().map(|file| StoredFile { name: file.name().into(), text: file.text().into() }).collect()
}

struct Loader<'a> {
    origin: &'a dyn Origin,
    root_dir: PathBuf,
    is_under_test: bool,
    nodes: Nodes,
    modules: HashMap<PathBuf, Arc<Module>>,
    snapshot: Snapshot,
    report: Report,
}

impl<'a> Loader<'a> {
    fn new(origin: &'a dyn Origin) -> Self {
        Self {
            origin,
            root_dir: ".".into(),
            is_under_test: false,
            nodes: Nodes::new(),
            modules: HashMap::new(),
            snapshot: Snapshot::default(),
            report: Report::default(),
        }
    }

    fn load(mut self, follow_calls: bool) -> (Config, Diagnostics) {
        let dir = self.root_dir.clone();
        let root = ModuleNode { dir: dir.clone(), ..ModuleNode::root(self.module(&dir, true)) };
        self.nodes.insert(root.path.clone(), root.clone());
        if follow_calls {
            self.load_calls(&root);
        }
        let Self { origin, nodes, snapshot, mut report, is_under_test, .. } = self;
        let mut config = Config { nodes, report: Report::default(), snapshot, tests: Vec::new(), is_under_test };
        config.snapshot.dialect = Dialect::Terraform.or_opentofu(root.module.is_written_for_opentofu());
        if config.dialect() == Dialect::Terraform {
            config.snapshot.dialect = origin.dialect(&config);
        }
        versions::check(&config, &mut report);
        checks::check(&config, &mut report);
        provider_checks::check(&config, &mut report);
        report.all.sort();
        let diagnostics = report.all.clone();
        config.report = report;
        (config, diagnostics)
    }

    fn module(&mut self, dir: &Path, is_root: bool) -> Arc<Module> {
        if let Some(module) = self.modules.get(dir) {
            return module.clone();
        }
        let (files, mut unreadable) = self.origin.files(dir);
        self.snapshot.folders.insert(dir.to_owned(), store(&files));
        let mut files: Vec<_> = files.into_iter().filter_map(|file| Some((FileKind::of(file.name())?, file))).collect();
        if is_root {
            let import_files = unreadable.absorb(self.origin.import_files());
            self.snapshot.import_files = store(&import_files);
            files.extend(import_files.into_iter().map(|file| (FileKind::Imports, file)));
        }
        let mut module = assemble::assemble(&files, is_root, &mut self.report);
        module.is_incomplete |= unreadable.has_errors();
        self.report.fatal(unreadable);
        self.modules.entry(dir.to_owned()).or_insert(Arc::new(module)).clone()
    }

    fn load_calls(&mut self, caller: &ModuleNode) {
        let caller = &self.with_requirements(caller.clone());
        for call in caller.module.calls.values() {
            match self.callee(caller, call) {
                Err(errors) => self.report.blame(&call.span, errors),
                Ok(callee) => {
                    self.nodes.insert(callee.path.clone(), callee.clone());
                    self.report.blame(&call.span, self.origin.check_constants(&self.nodes, &callee));
                    self.load_calls(&callee);
                }
            }
        }
    }

    fn callee(&mut self, caller: &ModuleNode, call: &Arc<ModuleCall>) -> Result<ModuleNode, Diagnostics> {
        let path = caller.path.child(call.name.clone());
        let too_many = |summary: String| Diagnostic::error(summary).at(&call.span).help("split the configuration");
        if path.names().len() > MAX_MODULE_DEPTH {
            return Err(too_many(format!("module calls are nested more than {MAX_MODULE_DEPTH} deep")).into());
        }
        if self.nodes.len() >= MAX_MODULES {
            // Every call still open meets the limit, and one error tells of them all.
            let error = too_many(format!("the configuration calls more than {MAX_MODULES} modules"));
            if !self.report.fatal.iter().any(|earlier| earlier.summary == error.summary) {
                self.report.fatal(error);
            }
            return Err(Diagnostics::new());
        }
        let destination = self.origin.destination(&self.nodes, caller, call)?;
        let mut callers = std::iter::successors(Some(caller), |node| self.nodes.get(&node.path.parent()?.0));
        if callers.any(|node| node.dir == destination.dir) {
            let error = Diagnostic::error(format!("the module in {} calls itself", destination.dir.display()));
            return Err(error
                .at(call.source.span())
                .help("move what the callers share into a module of its own")
                .into());
        }
        let written = destination.version_constraints.as_deref().zip(call.version.as_ref());
        let parse =
            |(text, expr): (&str, &Expr)| version_requirement(VersionConstraints::for_module(text), expr.span());
        let callee = ModuleNode {
            module: self.module(&destination.dir, false),
            dir: destination.dir.clone(),
            call: Some(call.clone()),
            source: destination.source.clone(),
            version_requirement: written.map(parse).transpose()?,
            version: destination.version.as_deref().and_then(parse_version),
            path,
        };
        self.snapshot.calls.insert(callee.path.clone(), destination);
        Ok(callee)
    }
}
