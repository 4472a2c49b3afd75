//! `providers lock`: records the hashes of packages for any platform, and installs nothing.

use terrane_address::ProviderSource;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::hash::Hasher;
use super::locks::Locks;
use super::package::Package;
use super::selection::{Needs, each, select};
use super::sources::Sources;
use crate::{Event, Installer, Location, Platform};

pub struct LockOptions {
    /// Takes the place of the configured methods.
    pub location: Location,
    pub platforms: Vec<Platform>,
    /// If empty, all that are needed.
    pub providers: Vec<ProviderSource>,
}

impl Installer<'_> {
    /// The packages are not checked against the recorded hashes, which are as a rule those of other platforms.
    pub async fn lock(&self, needs: &Needs, options: &LockOptions) -> Result<Diagnostics, Diagnostics> {
        let before = Locks::read(self.project)?;
        let mut locks = before.clone();
        let mut diagnostics = Diagnostics::new();
        for stranger in options.providers.iter().filter(|provider| !needs.contains(provider)) {
            let error = Diagnostic::error(format!("the configuration does not use provider {}", stranger.short()));
            diagnostics.push(error.help("`terrane providers` lists those that it does"));
        }
        let chosen =
            needs.iter().filter(|need| options.providers.is_empty() || options.providers.contains(&need.provider));
        let jobs =
            each(chosen.map(|need| (need, ())), &mut diagnostics, async |need, ()| Ok(need.locked(&before)?.cloned()))
                .await;
        let sources = Sources::new(&self.network, self.config, vec![options.location.clone()]);
        let selected = select(&sources, jobs, needs.preferred_host(&before), &mut locks, &mut diagnostics).await;

        let hasher = Hasher::new(None);
        let workplace = self.project.in_data_dir("providers");
        let jobs = selected
            .iter()
            .flat_map(|(need, releases)| options.platforms.iter().map(move |platform| (*need, (releases, platform))));
        let hashed = each(jobs, &mut diagnostics, async |need, (releases, platform)| {
            let (provider, version) = (need.provider.clone(), releases[0].version.clone());
            let mut offer = sources.offer(releases, platform).await?;
            let transfer = self.transfer(format!("{} v{version} for {platform}", provider.short()));
            let package = Package::fetch(&offer, &self.network, &hasher, &workplace, transfer).await?;
            let build = locks
                .recognise(&provider, &version, &package.hashes)
                .unwrap_or_else(|| locks.build_from(&offer.origin));
            offer.vouched.insert(package.content_hash);
            (self.report)(Event::ProviderHashed {
                provider,
                version: version.clone(),
                platform: platform.clone(),
                trust: offer.trust,
            });
            Ok((version, build, offer.vouched))
        });
        for (need, (version, build, hashes)) in hashed.await {
            locks.record(&need.provider, &version, need.recorded_constraints(&before), build, hashes);
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        self.save(locks, &before)?;
        Ok(diagnostics)
    }
}
