//! What the two lock files pin, and which of them a package belongs in.
//!
//! `.terraform.lock.hcl` is shared with a peer and pins every version. The two public registries build the `hashicorp`
//! providers separately, so the hashes of the build that this peer would never install go in `.terrane.lock.hcl`.

use std::path::PathBuf;

use semver::Version;
use terrane_address::{ProviderSource, TERRAFORM_REGISTRY};
use terrane_syntax::Diagnostics;

use super::lock_file::{Entry, Hashes, LockFile};
use crate::error::{Failure, Outcome};
use crate::{Project, files};

pub(super) const SHARED_FILE: &str = ".terraform.lock.hcl";
pub(super) const OWN_FILE: &str = ".terrane.lock.hcl";

#[derive(Clone)]
pub(crate) struct Locks {
    pub(super) shared: LockFile,
    pub(super) own: LockFile,
}

/// Whose build a package is.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Build {
    /// The one that the shared lock file is about.
    Shared,
    /// That of the other public registry, under whose address it is locked and installed.
    Other(ProviderSource),
}

impl Locks {
    pub fn read(project: &Project) -> Result<Self, Diagnostics> {
        let read = |name| LockFile::read(&project.root_dir.join(name));
        Ok(Self { shared: read(SHARED_FILE)?, own: read(OWN_FILE)? })
    }

    pub fn public_host(&self) -> &'static str {
        self.shared.public_host.unwrap_or(TERRAFORM_REGISTRY)
    }

    /// The provider as the shared file names it, or will.
    pub(super) fn address(&self, provider: &ProviderSource) -> ProviderSource {
        match self.shared.get(provider) {
            Some(entry) => entry.address.clone(),
            None if provider.is_public() => provider.with_host(self.public_host()),
            None => provider.clone(),
        }
    }

    /// The build of a package that came from `origin`, going by that alone.
    pub(super) fn build_from(&self, origin: &ProviderSource) -> Build {
        let differs = origin.namespace() == "hashicorp" && origin.host() != self.address(origin).host();
        if differs { Build::Other(origin.clone()) } else { Build::Shared }
    }

    /// The build that either file records with one of these hashes.
    pub(super) fn recognise(&self, provider: &ProviderSource, version: &Version, hashes: &Hashes) -> Option<Build> {
        let matching = |file| pinned(file, provider, version).filter(|entry| !entry.hashes.is_disjoint(hashes));
        matching(&self.shared)
            .map(|_| Build::Shared)
            .or_else(|| Some(Build::Other(matching(&self.own)?.address.clone())))
    }

    /// Whether either file records a hash for this version.
    pub(super) fn has_hashes(&self, provider: &ProviderSource, version: &Version) -> bool {
        [&self.shared, &self.own].into_iter().any(|file| pinned(file, provider, version).is_some())
    }

    /// Decides on a package from `origin`. A build with no recorded hash is trusted on first use.
    pub(super) fn admit(
        &self,
        origin: &ProviderSource,
        version: &Version,
        hashes: &Hashes,
        read_only: bool,
    ) -> Outcome<Build> {
        if let Some(build) = self.recognise(origin, version, hashes) {
            return Ok(build);
        }
        let build = self.build_from(origin);
        let (file, name) = if build == Build::Shared { (&self.shared, SHARED_FILE) } else { (&self.own, OWN_FILE) };
        if pinned(file, origin, version).is_some() {
            let help = "if the lock file was made on another platform, run `terrane providers lock` for this one; otherwise do not trust the package";
            return Err(Failure::new(format!("the package matches none of the checksums in {name}")).help(help));
        }
        if read_only && self.has_hashes(origin, version) {
            let reason =
                format!("the package is the build of {}, whose checksums are in neither lock file", origin.host());
            return Err(Failure::new(reason)
                .help(format!("run `terrane init` once without -lockfile=readonly, and commit {name}")));
        }
        Ok(build)
    }

    pub(super) fn is_pinned(&self, provider: &ProviderSource, version: &Version, build: &Build) -> bool {
        pinned(if *build == Build::Shared { &self.shared } else { &self.own }, provider, version).is_some()
    }

    /// Pins a version, and adds hashes to those that it has.
    pub(super) fn record(
        &mut self,
        provider: &ProviderSource,
        version: &Version,
        constraints: String,
        build: Build,
        hashes: Hashes,
    ) {
        let entry = |file: &LockFile, address, constraints| {
            let hashes = pinned(file, provider, version).map(|entry| entry.hashes.clone()).unwrap_or_default();
            Entry { address, version: version.clone(), constraints, hashes }
        };
        let mut shared = entry(&self.shared, self.address(provider), constraints);
        match build {
            Build::Shared => shared.hashes.extend(hashes),
            Build::Other(address) => {
                let mut own = entry(&self.own, address, String::new());
                own.hashes.extend(hashes);
                self.own.retain(|entry| entry.address != *provider);
                self.own.insert(own);
            }
        }
        self.shared.insert(shared);
    }

    /// Writes the files that differ from `before`, and returns their paths.
    pub(super) fn write(mut self, before: &Self, project: &Project) -> Outcome<Vec<PathBuf>> {
        self.own.retain(|own| self.shared.get(&own.address).is_some_and(|shared| shared.version == own.version));
        let mut written = Vec::new();
        // Ours goes first: stopping between the two must not leave a version pinned without its hashes.
        if !self.own.has_same_entries(&before.own) {
            let path = project.root_dir.join(OWN_FILE);
            if self.own.entries().next().is_some() {
                files::write(&path, &self.own.own_text())
            } else {
                files::remove(&path)
            }?;
            written.push(PathBuf::from(OWN_FILE));
        }
        if !self.shared.has_same_entries(&before.shared) {
            files::write(&project.root_dir.join(SHARED_FILE), &self.shared.shared_text())?;
            written.push(PathBuf::from(SHARED_FILE));
        }
        Ok(written)
    }
}

/// The entry for this version, if it has hashes.
fn pinned<'a>(file: &'a LockFile, provider: &ProviderSource, version: &Version) -> Option<&'a Entry> {
    file.get(provider).filter(|entry| entry.version == *version && !entry.hashes.is_empty())
}

#[cfg(test)]
#[path = "locks_tests.rs"]
mod tests;
