//! The provider network mirror protocol.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use terrane_address::ProviderSource;
use url::Url;

use super::{Offer, Release};
use crate::error::{Failure, Outcome};
use crate::network::{Network, Page};
use crate::providers::lock_file::Hashes;
use crate::{Platform, Trust};

#[derive(Deserialize)]
struct Index {
    versions: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Packages {
    archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize)]
struct Archive {
    url: String,
    hashes: Option<Hashes>,
}

pub(super) async fn versions(network: &Network<'_>, mirror: &Url, provider: &ProviderSource) -> Outcome<Vec<String>> {
    let Some(page) = find(network, mirror, provider, "index.json").await? else { return Ok(Vec::new()) };
    Ok(page.json::<Index>()?.versions.into_keys().collect())
}

pub(super) async fn offer(
    network: &Network<'_>,
    mirror: &Url,
    release: &Release,
    platform: &Platform,
) -> Outcome<Option<Offer>> {
    let Some(page) = find(network, mirror, &release.origin, &format!("{}.json", release.spelling)).await? else {
        return Ok(None);
    };
    let Packages { archives } = page.json()?;
    let Some(archive) = archives.get(&platform.to_string()) else { return Ok(None) };
    let mut offer = release.download(page.resolve(&archive.url)?);
    if let Some(hashes) = archive.hashes.as_ref().filter(|hashes| !hashes.is_empty()) {
        let of_scheme = |scheme| hashes.iter().filter(|hash| hash.starts_with(scheme)).cloned().collect::<Hashes>();
        let strongest = ["h1:", "zh:"].into_iter().map(of_scheme).find(|hashes| !hashes.is_empty());
        offer.expected = strongest
            .ok_or_else(|| Failure::new("the mirror gives only checksums of a kind that terrane cannot check"))?;
        offer.trust = Trust::Checksum;
    }
    if release.method.trust_all_hashes {
        offer.vouched = archives
            .into_values()
            .filter_map(|archive| archive.hashes)
            .flatten()
            .filter(|hash| hash.contains(':'))
            .collect();
    }
    Ok(Some(offer))
}

async fn find(network: &Network<'_>, mirror: &Url, provider: &ProviderSource, file: &str) -> Outcome<Option<Page>> {
    let host = &mirror[url::Position::BeforeHost..url::Position::AfterPort];
    let origin = crate::cli_config::normal_host(provider.host());
    network.service_at(host, mirror).await?.find(&[&origin, provider.namespace(), provider.name(), file]).await
}
