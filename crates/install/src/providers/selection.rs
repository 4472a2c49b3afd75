//! What `init` and `providers lock` share: which providers are needed, and which version of each.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use semver::Version;
use terrane_address::{OPENTOFU_REGISTRY, ProviderSource, TERRAFORM_REGISTRY};
use terrane_config::{Config, VersionConstraints};
use terrane_syntax::{Diagnostic, Diagnostics, Span};

use super::locks::Locks;
use super::outgrown;
use super::sources::{Release, Sources};
use crate::error::{Failure, Outcome};
use crate::{Event, Installer, PARALLEL_DOWNLOADS};

/// The providers that a configuration and its state need, but for the built-in one.
pub struct Needs(BTreeMap<ProviderSource, Need>);

pub(super) struct Need {
    pub provider: ProviderSource,
    pub constraints: VersionConstraints,
    /// `None` if only the state needs it.
    span: Option<Span>,
    written: Vec<Span>,
}

impl Needs {
    pub fn new(config: &Config, in_state: BTreeSet<ProviderSource>) -> Self {
        let mut needs = BTreeMap::new();
        for (provider, requirement) in config.installed_providers() {
            let written = requirement.written.into_iter().map(|version| version.span).collect();
            let need = Need {
                provider: provider.clone(),
                constraints: requirement.constraints,
                span: Some(requirement.span),
                written,
            };
            needs.insert(provider, need);
        }
        for provider in in_state {
            let only_here =
                Need { provider: provider.clone(), constraints: Default::default(), span: None, written: Vec::new() };
            let need = needs.entry(provider.clone()).or_insert(only_here);
            if provider.host() == OPENTOFU_REGISTRY {
                need.provider = provider;
            }
        }
        needs.remove(&ProviderSource::built_in());
        Self(needs)
    }

    pub fn contains(&self, provider: &ProviderSource) -> bool {
        self.0.contains_key(provider)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Need> {
        self.0.values()
    }

    /// The public registry whose build to take where a mirror has both.
    pub(super) fn preferred_host(&self, locks: &Locks) -> &'static str {
        let named = || self.iter().any(|need| need.provider.host() == OPENTOFU_REGISTRY);
        locks.shared.public_host.unwrap_or(if named() { OPENTOFU_REGISTRY } else { TERRAFORM_REGISTRY })
    }
}

impl Need {
    /// The version in the lock file, which must still fit.
    pub fn locked<'a>(&self, locks: &'a Locks) -> Outcome<Option<&'a Version>> {
        match locks.shared.get(&self.provider).map(|entry| &entry.version) {
            Some(version) if !self.constraints.is_empty() && !self.constraints.allows(version) => {
                Err(outgrown(version, &self.constraints))
            }
            locked => Ok(locked),
        }
    }

    /// What the lock file is to say of the constraints. With only the state to go by, what it said stays.
    pub fn recorded_constraints(&self, locks: &Locks) -> String {
        match locks.shared.get(&self.provider) {
            Some(entry) if self.span.is_none() => entry.constraints.clone(),
            _ => self.constraints.to_string(),
        }
    }

    pub fn blame(&self, failure: Failure) -> Diagnostic {
        const MOST_PLACES: usize = 5;
        let summary = format!("provider {} cannot be installed", self.provider.short());
        let Some(span) = self.written.first().or(self.span.as_ref()) else {
            return failure.into_diagnostic(format!("{summary}, and the state has objects of it"));
        };
        let others = self.written.iter().skip(1).take(MOST_PLACES);
        others.fold(failure.into_diagnostic(summary).at(span), |error, other| {
            error.related(other, "also constrained here")
        })
    }
}

/// Runs `work` on several providers at a time. Returns the results in order, without those that failed.
pub(super) async fn each<'a, T, U>(
    jobs: impl IntoIterator<Item = (&'a Need, T)>,
    diagnostics: &mut Diagnostics,
    work: impl AsyncFn(&'a Need, T) -> Outcome<U>,
) -> Vec<(&'a Need, U)> {
    let work = &work;
    let running = stream::iter(jobs).map(|(need, job)| async move { (need, work(need, job).await) });
    let ended: Vec<_> = running.buffered(PARALLEL_DOWNLOADS).collect().await;
    let keep = |(need, result): (&'a Need, Outcome<U>)| {
        Some((need, diagnostics.collect(result.map_err(|failure| need.blame(failure)))?))
    };
    ended.into_iter().filter_map(keep).collect()
}

/// Finds the releases of each provider's given version, or of the newest that fits.
pub(super) async fn select<'a>(
    sources: &Sources<'_>,
    jobs: Vec<(&'a Need, Option<Version>)>,
    host: &str,
    locks: &mut Locks,
    diagnostics: &mut Diagnostics,
) -> Vec<(&'a Need, Vec<Release>)> {
    let found = each(jobs, diagnostics, async |need, locked| {
        let mut warnings = Vec::new();
        let releases = sources.select(&need.provider, host, locked.as_ref(), &need.constraints, &mut warnings).await?;
        Ok((releases, warnings))
    });
    let mut selected = Vec::new();
    for (need, (releases, warnings)) in found.await {
        let summary = format!("the registry has a warning about provider {}", need.provider.short());
        diagnostics.extend(warnings.into_iter().map(|warning| Diagnostic::warning(&summary).detail(warning)));
        selected.push((need, releases));
    }
    // A new lock file belongs to the peer whose builds were found, so that one file holds everything.
    let origins = || selected.iter().map(|(_, releases)| &releases[0].origin).filter(|origin| origin.is_public());
    let found_host = origins().map(ProviderSource::host).any(|origin| origin == host) || origins().next().is_none();
    let is_opentofus = (host == OPENTOFU_REGISTRY) == found_host;
    locks.shared.public_host.get_or_insert(if is_opentofus { OPENTOFU_REGISTRY } else { TERRAFORM_REGISTRY });
    selected
}

impl Installer<'_> {
    pub(super) fn save(&self, locks: Locks, before: &Locks) -> Result<(), Diagnostic> {
        let written = locks
            .write(before, self.project)
            .map_err(|failure| failure.into_diagnostic("the lock file cannot be written"))?;
        written.into_iter().for_each(|path| (self.report)(Event::LockFileWritten { path }));
        Ok(())
    }
}
