//! The providers that `init` left in the working folder, as every other command sees them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use terrane_address::ProviderSource;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::hash::Hasher;
use super::locks::{Locks, SHARED_FILE};
use super::{Requirements, package_dir, spellings};
use crate::error::{Failure, Outcome};
use crate::{CliConfig, Platform, Project, files};

const RUN_INIT: &str = "run `terrane init`";

/// A provider that may be started.
#[derive(Clone, Debug)]
pub struct InstalledProvider {
    /// As the lock file names it.
    pub source: ProviderSource,
    /// `None` under `dev_overrides`.
    pub version: Option<Version>,
    pub executable: PathBuf,
    /// The `h1:` hash of the package as it is now. `None` under `dev_overrides`.
    pub package_hash: Option<String>,
}

#[derive(Clone)]
pub struct InstalledProviders {
    locks: Locks,
    folder: PathBuf,
    overrides: BTreeMap<ProviderSource, PathBuf>,
    hasher: Hasher,
}

impl Project {
    /// Reads the lock files, and no package yet.
    pub fn providers(&self, config: &CliConfig) -> Result<InstalledProviders, Diagnostics> {
        Ok(InstalledProviders {
            locks: Locks::read(self)?,
            folder: self.in_data_dir("providers"),
            overrides: config.dev_overrides.clone(),
            hasher: Hasher::new(config.environment.cache_dir()),
        })
    }
}

impl InstalledProviders {
    /// Finds a provider's program, and checks its package against the lock file.
    pub fn locate(&self, provider: &ProviderSource) -> Result<InstalledProvider, Diagnostic> {
        let unusable =
            |failure: Failure| failure.into_diagnostic(format!("provider {} cannot be used", provider.short()));
        if let Some(folder) = self.overrides.get(provider) {
            let executable =
                executable(folder, provider).map_err(|failure| unusable(failure.help("check `dev_overrides`")))?;
            return Ok(InstalledProvider { source: provider.clone(), version: None, executable, package_hash: None });
        }
        let entry = self.locks.shared.get(provider).ok_or_else(|| not_locked(provider))?;
        let version = &entry.version;
        let mut failure = Failure::new(format!("Version {version} is not in {}.", self.folder.display()));
        for address in spellings(provider, Some(entry.address.host())) {
            let folder = package_dir(&self.folder, &address, version, &Platform::current());
            if !folder.is_dir() {
                continue;
            }
            let hash = self.hasher.package(&folder).map_err(|failure| unusable(failure.help(RUN_INIT)))?;
            if self.locks.recognise(provider, version, &[hash.clone()].into()).is_some()
                || !self.locks.has_hashes(provider, version)
            {
                let executable = executable(&folder, provider).map_err(unusable)?;
                let (source, version) = (entry.address.clone(), Some(version.clone()));
                return Ok(InstalledProvider { source, version, executable, package_hash: Some(hash) });
            }
            failure = Failure::new(format!(
                "The package in {} matches none of the checksums in the lock file.",
                folder.display()
            ));
        }
        Err(unusable(failure.help(RUN_INIT)))
    }

    /// Checks that the lock file has a version of each provider that fits the configuration.
    pub fn check(&self, requirements: &Requirements) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        for (provider, requirement) in requirements {
            let diagnostic = match self.locks.shared.get(provider) {
                _ if provider.is_built_in() || self.overrides.contains_key(provider) => continue,
                Some(entry) if requirement.constraints.allows(&entry.version) => continue,
                Some(entry) => super::outgrown(&entry.version, &requirement.constraints)
                    .into_diagnostic(format!("provider {} cannot be used", provider.short())),
                None => not_locked(provider),
            };
            diagnostics.push(diagnostic.at(&requirement.span));
        }
        diagnostics
    }

    /// The version of each provider in the lock file.
    pub fn selections(&self) -> impl Iterator<Item = (&ProviderSource, &Version)> {
        self.locks.shared.entries().map(|entry| (&entry.address, &entry.version))
    }

    /// For commands whose result depends on the providers.
    pub fn override_warning(&self) -> Option<Diagnostic> {
        let lines =
            self.overrides.iter().map(|(provider, folder)| format!("{} from {}", provider.short(), folder.display()));
        let warning = Diagnostic::warning("`dev_overrides` in the CLI configuration replaces providers");
        let detail = format!("These are not checked against the lock file: {}.", lines.collect::<Vec<_>>().join(", "));
        (!self.overrides.is_empty()).then(|| warning.detail(detail))
    }
}

fn not_locked(provider: &ProviderSource) -> Diagnostic {
    Diagnostic::error(format!("provider {} is not installed", provider.short()))
        .detail(format!("{SHARED_FILE} selects no version of it."))
        .help(RUN_INIT)
}

/// The package's file `terraform-provider-NAME`, which may go on after a `_` or a dot.
pub(super) fn executable(folder: &Path, provider: &ProviderSource) -> Outcome<PathBuf> {
    let name = format!("terraform-provider-{}", provider.name());
    let is_named =
        |file: &str| file.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']));
    let found = files::entries(folder).into_iter().find(|(file, path)| is_named(file) && path.is_file());
    let (_, path) = found.ok_or_else(|| Failure::new(format!("{} has no program named {name}", folder.display())))?;
    Ok(std::path::absolute(path)?)
}
