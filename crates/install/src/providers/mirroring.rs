//! `providers mirror`: fills a folder that serves as a filesystem mirror, and with its JSON files as a network mirror.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use terrane_syntax::Diagnostics;

use super::hash::Hasher;
use super::locks::Locks;
use super::package::Package;
use super::provider_dir;
use super::selection::{Needs, each, select};
use super::sources::Sources;
use crate::error::Outcome;
use crate::{Event, Installer, Location, Platform, files};

pub struct MirrorOptions {
    pub folder: PathBuf,
    pub platforms: Vec<Platform>,
    /// If not, the newest versions that fit are taken.
    pub follows_lock_file: bool,
}

impl Installer<'_> {
    /// The packages come from their registries, whatever the CLI configuration says: it may name this very mirror.
    pub async fn mirror(&self, needs: &Needs, options: &MirrorOptions) -> Result<Diagnostics, Diagnostics> {
        let (mut locks, mut diagnostics) = (Locks::read(self.project)?, Diagnostics::new());
        let jobs = each(needs.iter().map(|need| (need, ())), &mut diagnostics, async |need, ()| {
            Ok(if options.follows_lock_file { need.locked(&locks)?.cloned() } else { None })
        });
        let (jobs, sources) = (jobs.await, Sources::new(&self.network, self.config, vec![Location::Direct]));
        let selected = select(&sources, jobs, needs.preferred_host(&locks), &mut locks, &mut diagnostics).await;

        let hasher = Hasher::new(None);
        let jobs = selected
            .iter()
            .flat_map(|(need, releases)| options.platforms.iter().map(move |platform| (*need, (releases, platform))));
        let mirrored = each(jobs, &mut diagnostics, async |need, (releases, platform)| {
            let (provider, version) = (need.provider.clone(), releases[0].version.clone());
            let offer = sources.offer(releases, platform).await?;
            let transfer = self.transfer(format!("{} v{version} for {platform}", provider.short()));
            let package = Package::fetch(&offer, &self.network, &hasher, &options.folder, transfer).await?;
            let folder = provider_dir(&options.folder, &offer.origin);
            let name = format!("terraform-provider-{}_{version}_{platform}.zip", provider.name());
            package.keep_archive(&folder.join(&name))?;
            let archive = json!({ "url": name, "hashes": [package.content_hash] });
            add_to_index(&folder, &version.to_string(), platform, archive)?;
            (self.report)(Event::ProviderMirrored {
                provider,
                version,
                platform: platform.clone(),
                trust: offer.trust,
            });
            Ok(())
        });
        mirrored.await;
        if diagnostics.has_errors() { Err(diagnostics) } else { Ok(diagnostics) }
    }
}

/// What earlier runs put there stays listed.
fn add_to_index(folder: &Path, version: &str, platform: &Platform, archive: Value) -> Outcome<()> {
    let path = folder.join(format!("{version}.json"));
    let listed = files::read_if_present(&path)?.and_then(|text| serde_json::from_str::<Value>(&text).ok());
    let mut archives = listed.and_then(|json| json["archives"].as_object().cloned()).unwrap_or_default();
    archives.insert(platform.to_string(), archive);
    files::write(&path, &format!("{:#}\n", json!({ "archives": archives })))?;

    let stems = files::entries(folder).into_iter().filter_map(|(name, _)| Some(name.strip_suffix(".json")?.to_owned()));
    let versions: Map<_, _> = stems.filter(|stem| stem != "index").map(|version| (version, json!({}))).collect();
    Ok(files::write(&folder.join("index.json"), &format!("{:#}\n", json!({ "versions": versions })))?)
}
