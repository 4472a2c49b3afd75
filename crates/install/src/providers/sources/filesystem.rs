//! A mirror in a folder, in the packed layout, the unpacked one, or both.

use std::path::{Path, PathBuf};

use terrane_address::ProviderSource;

use super::{Content, Offer, Release};
use crate::error::{Failure, Outcome};
use crate::providers::provider_dir;
use crate::{Platform, files};

pub(super) fn versions(mirror: &Path, provider: &ProviderSource) -> Outcome<Vec<String>> {
    std::fs::read_dir(mirror)
        .map_err(|error| Failure::new(format!("the mirror {} cannot be read: {error}", mirror.display())))?;
    let prefix = archive_prefix(provider);
    let version = |(name, path): (String, PathBuf)| match name.strip_prefix(&prefix) {
        Some(rest) => Some(rest.strip_suffix(".zip")?.split('_').next()?.to_owned()),
        None => path.is_dir().then_some(name),
    };
    Ok(files::entries(&folder_of(mirror, provider)).into_iter().filter_map(version).collect())
}

pub(super) fn offer(mirror: &Path, release: &Release, platform: &Platform) -> Option<Offer> {
    let folder = folder_of(mirror, &release.origin);
    let unpacked = folder.join(&release.spelling).join(platform.to_string());
    let packed = folder.join(format!("{}{}_{platform}.zip", archive_prefix(&release.origin), release.spelling));
    let content = if unpacked.is_dir() {
        Content::Folder(unpacked)
    } else {
        packed.is_file().then_some(Content::Archive(packed))?
    };
    Some(release.unverified(content))
}

/// Addresses are in lower case, while a mirror made by hand may have `DataDog/datadog`.
fn folder_of(mirror: &Path, provider: &ProviderSource) -> PathBuf {
    let exact = provider_dir(mirror, provider);
    let in_any_case = || {
        [provider.host(), provider.namespace(), provider.name()]
            .into_iter()
            .try_fold(mirror.to_owned(), |folder, part| {
                Some(files::entries(&folder).into_iter().find(|(name, _)| name.to_lowercase() == part)?.1)
            })
    };
    if exact.is_dir() { exact } else { in_any_case().unwrap_or(exact) }
}

fn archive_prefix(provider: &ProviderSource) -> String {
    format!("terraform-provider-{}_", provider.name())
}
