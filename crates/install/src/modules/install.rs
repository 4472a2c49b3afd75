//! The modules' part of `init`, and `get`.
//!
//! A module's own calls show only once it is here. So the configuration is loaded in rounds: each finds the calls that
//! lack their code, and fetches those all at once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures::{StreamExt, stream};
use semver::Version;
use tempfile::TempDir;
use terrane_address::{ModulePath, TERRAFORM_REGISTRY};
use terrane_config::{
    Config, LoadOptions, ModuleNode, ModuleRequest, ModuleResolver, ResolvedModule, VersionConstraints,
};
use terrane_syntax::{Diagnostic, Diagnostics, Span};

use super::fetch::{Fetcher, Location, find_subfolder};
use super::manifest::{InstalledModules, Record, key, source_of};
use super::registry;
use super::source::{Package, Source};
use crate::error::{Failure, Outcome};
use crate::providers::Locks;
use crate::{Event, Installer, PARALLEL_DOWNLOADS, files};

/// Which modules to fetch.
#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    Nothing,
    /// Those that are not installed, or are no longer what their call asks for.
    Missing,
    All,
}

/// A call whose module has to be fetched.
struct Call {
    path: ModulePath,
    source: Source,
    span: Span,
}

/// Calls by their package and their version constraints, so that what they share is fetched once.
type Wanted = BTreeMap<(String, String), (VersionConstraints, Vec<Call>)>;

/// Resolves what is installed, and notes what is not.
struct Scout {
    installed: InstalledModules,
    fetch: Fetch,
    /// How the fetches of this run ended.
    attempts: BTreeMap<ModulePath, Result<(), Diagnostic>>,
    wanted: RefCell<Wanted>,
}

impl ModuleResolver for Scout {
    fn resolve(&self, request: &ModuleRequest) -> Result<ResolvedModule, Diagnostics> {
        if self.fetch == Fetch::Nothing {
            return self.installed.resolve(request);
        }
        let source = source_of(request)?;
        if let Some(attempt) = self.attempts.get(request.path) {
            attempt.clone()?;
            return self.installed.resolve(request);
        }
        if let Some(module) = self.installed.find(request, &source).ok().filter(|_| self.fetch != Fetch::All) {
            return Ok(module);
        }
        // Once may be another release of itself; twice is a loop, which would be fetched for ever.
        let callers = std::iter::successors(Some(request.path.clone()), |path| Some(path.parent()?.0)).skip(1);
        let is_same = |path: &ModulePath| self.installed.find(&ModuleRequest { path, ..*request }, &source).is_ok();
        if callers.filter(is_same).count() > 1 {
            let error = Diagnostic::error("this module calls itself without end").at(request.source_span);
            return Err(error.help("call another module, or another version of this one").into());
        }
        let package = Source { package: source.package.clone(), subfolder: String::new() }.recorded(TERRAFORM_REGISTRY);
        let constraints = request.version.map(|version| version.constraints.clone()).unwrap_or_default();
        let mut wanted = self.wanted.borrow_mut();
        let (_, calls) = wanted.entry((package, constraints.to_string())).or_insert((constraints, Vec::new()));
        calls.push(Call { path: request.path.clone(), source, span: request.source_span.clone() });
        Err(Diagnostic::error("the module is about to be fetched").at(request.source_span).into())
    }
}

/// A package in a scratch folder.
struct Fetched {
    folder: PathBuf,
    /// Where the registry or server said that the module is.
    subfolder: PathBuf,
    version: Option<Version>,
    _staging: TempDir,
}

impl Installer<'_> {
    /// Installs every module that the configuration calls, and returns the configuration loaded with them.
    pub async fn modules(&self, options: LoadOptions<'_>, fetch: Fetch) -> (Config, Diagnostics) {
        let installed = self.project.modules().unwrap_or_else(|_| InstalledModules::new(self.project, Vec::new()));
        let mut scout = Scout { installed, fetch, attempts: BTreeMap::new(), wanted: RefCell::default() };
        loop {
            let (config, mut diagnostics) =
                terrane_config::load(&self.project.root_dir, LoadOptions { modules: Some(&scout), ..options });
            let wanted = scout.wanted.take();
            if wanted.is_empty() {
                diagnostics.retain(|diagnostic| config.concerns_init(diagnostic));
                diagnostics.extend(config.modules().filter_map(|module| self.escape(&config, module)));
                let recorded = self.record_tree(&config, scout.installed, !diagnostics.has_errors());
                diagnostics.collect(
                    recorded.map_err(|failure| failure.into_diagnostic("the list of modules cannot be written")),
                );
                return (config, diagnostics);
            }
            self.round(wanted, &mut scout).await;
        }
    }

    /// `init -from-module`: copies a module into the root folder, which must be empty.
    pub async fn copy_module(&self, source: &str) -> Result<(), Diagnostic> {
        let root = &self.project.root_dir;
        let copy = async {
            if files::entries(root).iter().any(|(name, _)| name != ".git" && *name != self.project.data_dir) {
                return Err(
                    Failure::new("the working folder is not empty").help("run `init -from-module` in a new folder")
                );
            }
            if is_local(source) {
                return files::copy_tree(&root.join(source), root);
            }
            let source = Source::parse(source)?;
            let fetched = self.fetch("the root module", &source.package, &VersionConstraints::default()).await?;
            let subfolder = find_subfolder(&fetched.folder, &fetched.subfolder.join(&source.subfolder))?;
            files::copy_tree(&fetched.folder.join(subfolder), root)
        };
        copy.await.map_err(|failure| failure.into_diagnostic("the module cannot be copied"))
    }

    async fn round(&self, wanted: Wanted, scout: &mut Scout) {
        let fetches = stream::iter(wanted.into_values()).map(|(constraints, calls)| async move {
            (self.fetch(&key(&calls[0].path), &calls[0].source.package, &constraints).await, calls)
        });
        let fetches: Vec<_> = fetches.buffer_unordered(PARALLEL_DOWNLOADS).collect().await;

        // If we stop half-way, no record may be left to describe a folder that now holds something else.
        for call in fetches.iter().filter(|(fetched, _)| fetched.is_ok()).flat_map(|(_, calls)| calls) {
            scout.installed.records.remove(&key(&call.path));
        }
        let forgotten = scout.installed.save();
        let public_host = Locks::read(self.project).map_or(TERRAFORM_REGISTRY, |locks| locks.public_host());
        for (fetched, calls) in &fetches {
            for (index, call) in calls.iter().enumerate() {
                let fetched = forgotten.as_ref().and(fetched.as_ref()).map_err(Failure::clone);
                let record =
                    fetched.and_then(|fetched| self.place(fetched, call, index + 1 == calls.len(), public_host));
                let attempt = record.map(|record| drop(scout.installed.records.insert(record.key.clone(), record)));
                let blame = |failure: Failure| {
                    let error = failure.into_diagnostic(format!("{} cannot be installed", call.path));
                    call.source.blame(error, &call.span)
                };
                scout.attempts.insert(call.path.clone(), attempt.map_err(blame));
            }
        }
    }

    async fn fetch(&self, call: &str, package: &Package, constraints: &VersionConstraints) -> Outcome<Fetched> {
        let (version, location, subfolder) = match package {
            Package::Remote(remote) => (None, Location::Source(remote.clone()), String::new()),
            Package::Registry(module) => {
                let (version, location, subfolder) = registry::locate(&self.network, module, constraints).await?;
                (Some(version), location, subfolder)
            }
        };
        (self.report)(Event::FetchingModule {
            call: call.into(),
            package: package.to_string(),
            version: version.clone(),
        });
        let staging = files::staging(&self.project.in_data_dir("modules"))?;
        let folder = staging.path().join("package");
        let fetcher = Fetcher { network: &self.network, config: self.config, transfer: self.transfer(call.into()) };
        let subfolder = fetcher.fetch(location, &folder).await?.join(subfolder);
        Ok(Fetched { folder, subfolder, version, _staging: staging })
    }

    /// Each call gets a copy of its own, since modules write into `path.module`. The last one takes the original.
    fn place(&self, fetched: &Fetched, call: &Call, is_last: bool, public_host: &str) -> Outcome<Record> {
        let subfolder = find_subfolder(&fetched.folder, &fetched.subfolder.join(&call.source.subfolder))?;
        let package = self.package_dir(&call.path);
        let destination = self.project.root_dir.join(&package);
        if fetched.folder.is_symlink() {
            files::link(&fetched.folder, &destination)?;
        } else if is_last {
            files::replace(&fetched.folder, &destination)?;
        } else {
            files::remove(&destination)?;
            files::copy_tree(&fetched.folder, &destination)?;
        }
        let (key, dir) = (key(&call.path), files::clean(&package.join(subfolder)));
        (self.report)(Event::ModuleReady { call: key.clone(), folder: dir.clone() });
        let version = fetched.version.as_ref().map(Version::to_string).unwrap_or_default();
        Ok(Record { key, source: call.source.recorded(public_host), version, dir })
    }

    /// Adds the root and the local modules, which the peers look up too.
    fn record_tree(&self, config: &Config, mut installed: InstalledModules, is_whole: bool) -> Outcome<()> {
        let modules = config.installed_modules();
        if installed.records.is_empty() && modules.len() == 1 {
            return Ok(());
        }
        for (path, module) in modules.iter().filter(|(path, module)| path.is_root() || is_local(&module.source)) {
            let source = if path.is_root() { String::new() } else { local_source(&module.source) };
            let record = Record { key: key(path), source, version: String::new(), dir: module.dir.clone() };
            if installed.records.insert(record.key.clone(), record.clone()).as_ref() != Some(&record) && !path.is_root()
            {
                (self.report)(Event::ModuleReady { call: record.key, folder: record.dir });
            }
        }
        if is_whole {
            let called = modules.iter().filter_map(|(path, _)| installed.records.remove_entry(&key(path)));
            installed.records = called.collect();
        }
        installed.save()
    }

    /// A local path inside a fetched package must stay in it: what lies outside differs from one user to the next.
    fn escape(&self, config: &Config, module: &ModuleNode) -> Option<Diagnostic> {
        let call = module.call.as_ref().filter(|_| is_local(&module.source))?;
        let mut ancestors = std::iter::successors(Some(module), |node| config.module(&node.path.parent()?.0));
        let fetched = ancestors.find(|node| !is_local(&node.source)).filter(|node| !node.path.is_root())?;
        let package = self.package_dir(&fetched.path);
        let error = Diagnostic::error(format!("this path leads out of the package of {}", fetched.path))
            .at(call.source.span())
            .help("name the whole package in that call's source, and the module's folder after `//`");
        (fetched.dir.starts_with(&package) && !files::clean(&module.dir).starts_with(&package)).then_some(error)
    }

    fn package_dir(&self, path: &ModulePath) -> PathBuf {
        files::clean(&self.project.data_dir.join("modules").join(key(path)))
    }
}

fn is_local(source: &str) -> bool {
    matches!(source, "." | "..") || ["./", "../", ".\\", "..\\"].iter().any(|start| source.starts_with(start))
}

/// The peers compare the recorded path with their own normal form of the call's.
fn local_source(source: &str) -> String {
    match files::clean(Path::new(&source.replace('\\', "/"))).to_string_lossy() {
        path if path.starts_with("../") => path.into(),
        path if path == ".." => "../".into(),
        path => format!("./{path}"),
    }
}
