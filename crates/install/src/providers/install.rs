//! The providers' part of `init`.

use std::path::{Path, PathBuf};

use semver::Version;
use terrane_address::ProviderSource;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::hash::Hasher;
use super::installed::executable;
use super::lock_file::Hashes;
use super::locks::{Build, Locks, SHARED_FILE};
use super::package::Package;
use super::selection::{Need, Needs, each, select};
use super::sources::{Content, Release, Sources};
use super::{package_dir, spellings};
use crate::error::{Failure, Outcome};
use crate::{Event, Installer, Location, Platform, Trust, files};

#[derive(Default)]
pub struct ProviderOptions {
    pub upgrade: bool,
    pub lock_file_read_only: bool,
    /// Filesystem mirrors that replace every configured method.
    pub plugin_dirs: Vec<PathBuf>,
}

/// A package that is in place, and what the lock files are to say of it.
struct Placed {
    version: Version,
    build: Build,
    hashes: Hashes,
}

struct Run<'a> {
    installer: &'a Installer<'a>,
    options: &'a ProviderOptions,
    hasher: Hasher,
    folder: PathBuf,
    platform: Platform,
}

impl Installer<'_> {
    /// Installs what is needed and updates the lock files, which stay as they were if anything fails.
    pub async fn providers(&self, needs: &Needs, options: &ProviderOptions) -> Result<Diagnostics, Diagnostics> {
        let before = Locks::read(self.project)?;
        let mut locks = before.clone();
        let mut diagnostics = Diagnostics::new();
        let hasher = Hasher::new(self.config.environment.cache_dir());
        let run = Run {
            installer: self,
            options,
            hasher,
            folder: self.project.in_data_dir("providers"),
            platform: Platform::current(),
        };

        let mut placed = Vec::new();
        let mut missing = Vec::new();
        let wanted = needs.iter().filter(|need| !self.config.dev_overrides.contains_key(&need.provider));
        let survey = async |need, ()| run.survey(need, &before).await;
        for (need, found) in each(wanted.map(|need| (need, ())), &mut diagnostics, survey).await {
            match found {
                Ok(kept) => placed.push((need, kept)),
                Err(locked) => missing.push((need, locked)),
            }
        }
        let mirrors = options.plugin_dirs.iter().cloned().map(Location::FilesystemMirror).collect();
        let sources = Sources::new(&self.network, self.config, mirrors);
        let selected = select(&sources, missing, needs.preferred_host(&before), &mut locks, &mut diagnostics).await;
        placed.extend(
            each(selected, &mut diagnostics, async |_, releases| run.install(&sources, &releases, &locks).await).await,
        );
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }

        let is_partial = |(need, placed): &&(&Need, Placed)| {
            placed.hashes.len() == 1 && !before.has_hashes(&need.provider, &placed.version)
        };
        let partial: Vec<_> = placed.iter().filter(is_partial).map(|(need, _)| need.provider.short()).collect();
        for (need, Placed { version, build, hashes }) in placed {
            locks.record(&need.provider, &version, need.recorded_constraints(&before), build, hashes);
        }
        locks.shared.retain(|entry| needs.contains(&entry.address));
        if options.lock_file_read_only {
            diagnostics.extend(read_only_warning(&locks, &before));
        } else {
            self.save(locks, &before)?;
            diagnostics.extend(partial_warning(&partial, &run.platform));
        }
        Ok(diagnostics)
    }
}

impl Run<'_> {
    /// The package if one that the lock files know is at hand, and otherwise the version to look for.
    async fn survey(&self, need: &Need, locks: &Locks) -> Outcome<Result<Placed, Option<Version>>> {
        if need.provider.is_built_in() {
            return Err(Failure::new("the only built-in provider is terraform.io/builtin/terraform"));
        }
        if need.provider.namespace() == "-" {
            let help =
                format!("run `terrane state replace-provider {} NAMESPACE/{}`", need.provider, need.provider.name());
            return Err(Failure::new("this address is from before Terraform 0.13, and has no namespace").help(help));
        }
        match if self.options.upgrade { None } else { need.locked(locks)? } {
            Some(version) => Ok(self.reuse(&need.provider, version, locks).await?.ok_or(Some(version.clone()))),
            None if self.options.lock_file_read_only => {
                let reason = format!("{SHARED_FILE} does not list it, and -lockfile=readonly forbids adding it");
                Err(Failure::new(reason).help("run `terrane init` without that flag, and commit the lock file"))
            }
            None => Ok(Err(None)),
        }
    }

    /// Takes a package from the data folder or the plugin cache, if the lock files record its hash.
    async fn reuse(&self, provider: &ProviderSource, version: &Version, locks: &Locks) -> Outcome<Option<Placed>> {
        let config = self.installer.config;
        let address = locks.address(provider);
        let places = [(Some(self.folder.as_path()), false), (self.cache(), true)];
        for (base, is_cache) in places.into_iter().filter_map(|(base, is_cache)| Some((base?, is_cache))) {
            let takes_any = is_cache && config.plugin_cache_may_break_lock_file;
            if !takes_any && !locks.has_hashes(provider, version) {
                continue;
            }
            for origin in spellings(provider, Some(address.host())) {
                let folder = package_dir(base, &origin, version, &self.platform);
                if executable(&folder, provider).is_err() {
                    continue;
                }
                let hashes = Hashes::from([self.hasher.package_in_background(&folder).await?]);
                let unrecorded = || (takes_any && !self.options.lock_file_read_only).then(|| locks.build_from(&origin));
                let Some(build) = locks.recognise(provider, version, &hashes).or_else(unrecorded) else { continue };
                files::link(&folder, &self.destination(provider, version, &build, locks))?;
                let (provider, version) = (address, version.clone());
                (self.installer.report)(match is_cache {
                    true => Event::ProviderInstalled { provider, version: version.clone(), trust: Trust::PluginCache },
                    false => Event::ProviderKept { provider, version: version.clone() },
                });
                return Ok(Some(Placed { version, build, hashes }));
            }
        }
        Ok(None)
    }

    async fn install(&self, sources: &Sources<'_>, releases: &[Release], locks: &Locks) -> Outcome<Placed> {
        let Release { origin: provider, version, .. } = &releases[0];
        if let Some(placed) = self.reuse(provider, version, locks).await? {
            return Ok(placed);
        }
        let offer = sources.offer(releases, &self.platform).await?;
        if matches!(offer.content, Content::Download { .. }) {
            (self.installer.report)(Event::FetchingProvider { provider: provider.clone(), version: version.clone() });
        }
        let transfer = self.installer.transfer(format!("{} v{version}", provider.short()));
        let workplace = self.cache().unwrap_or(&self.folder);
        let package = Package::fetch(&offer, &self.installer.network, &self.hasher, workplace, transfer).await?;
        let build = locks.admit(&offer.origin, version, &package.hashes, self.options.lock_file_read_only)?;

        // Hashes that are pinned already gain only one that was proved here to be of the same package.
        let mut hashes = if locks.is_pinned(provider, version, &build) { Hashes::new() } else { offer.vouched };
        hashes.insert(package.content_hash.clone());
        let cached = self.cache().map(|cache| package_dir(cache, &offer.origin, version, &self.platform));
        package.place(&self.destination(provider, version, &build, locks), cached, &self.hasher).await?;
        let event =
            Event::ProviderInstalled { provider: provider.clone(), version: version.clone(), trust: offer.trust };
        (self.installer.report)(event);
        Ok(Placed { version: version.clone(), build, hashes })
    }

    fn cache(&self) -> Option<&Path> {
        self.installer.config.plugin_cache.as_deref().filter(|_| self.options.plugin_dirs.is_empty())
    }

    /// The other registry's build never takes the place where the peer looks for its own.
    fn destination(&self, provider: &ProviderSource, version: &Version, build: &Build, locks: &Locks) -> PathBuf {
        let address = if let Build::Other(address) = build { address.clone() } else { locks.address(provider) };
        package_dir(&self.folder, &address, version, &self.platform)
    }
}

fn read_only_warning(locks: &Locks, before: &Locks) -> Option<Diagnostic> {
    let is_same = locks.shared.has_same_entries(&before.shared) && locks.own.has_same_entries(&before.own);
    let warning = Diagnostic::warning("the lock file is out of date, and -lockfile=readonly leaves it so");
    (!is_same).then(|| warning.help("run `terrane init` without that flag, and commit the lock file"))
}

fn partial_warning(providers: &[String], platform: &Platform) -> Option<Diagnostic> {
    let warning = Diagnostic::warning(format!("the lock file has checksums for {platform} only"))
        .detail(format!("No registry vouched for the other platforms of {}.", providers.join(", ")))
        .help("for colleagues on another, run `terrane providers lock -platform=OS_ARCH`");
    (!providers.is_empty()).then_some(warning)
}
