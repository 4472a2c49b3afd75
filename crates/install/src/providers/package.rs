//! Fetches an offered package, and proves it to be what was offered before it is put anywhere.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::hash::{self, Hasher};
use super::installed::executable;
use super::lock_file::Hashes;
use super::sources::{Content, Offer};
use crate::archive::{self, Format};
use crate::error::{Failure, Outcome, blocking};
use crate::events::Transfer;
use crate::files;
use crate::network::Network;

const DOWNLOAD: &str = "package.zip";

pub(super) struct Package {
    pub content_hash: String,
    /// The former, and that of the archive if there was one.
    pub hashes: Hashes,
    folder: PathBuf,
    /// Holds `folder`, unless that is a mirror's.
    staging: Option<TempDir>,
}

impl Package {
    /// An archive is unpacked in a scratch folder inside `workplace`.
    pub async fn fetch(
        offer: &Offer,
        network: &Network<'_>,
        hasher: &Hasher,
        workplace: &Path,
        transfer: Transfer<'_>,
    ) -> Outcome<Self> {
        let (archive, staging) = match &offer.content {
            Content::Folder(folder) => return Self::examine(offer, folder.clone(), Hashes::new(), None, hasher).await,
            Content::Archive(path) => (path.clone(), files::staging(workplace)?),
            Content::Download { url, retries } => {
                let staging = files::staging(workplace)?;
                let path = staging.path().join(DOWNLOAD);
                network.download(url, &network.login(url)?, &path, *retries, &transfer).await?;
                (path, staging)
            }
        };
        drop(transfer);
        let folder = staging.path().join("package");
        let (expected, destination, provider) = (offer.expected.clone(), folder.clone(), offer.origin.clone());
        let hashes = blocking(move || {
            let hashes = Hashes::from([hash::of_archive(&archive)?]);
            // Where the archive's own checksum is known, a wrong archive is not even opened.
            if expected.iter().all(|hash| hash.starts_with("zh:")) {
                check(&expected, &hashes)?;
            }
            archive::unpack(&archive, Format::Zip, &destination)?;
            // An archive made on Windows has no permissions.
            terrane_system::file::make_executable(&executable(&destination, &provider)?)?;
            Ok(hashes)
        });
        Self::examine(offer, folder, hashes.await?, Some(staging), hasher).await
    }

    async fn examine(
        offer: &Offer,
        folder: PathBuf,
        mut hashes: Hashes,
        staging: Option<TempDir>,
        hasher: &Hasher,
    ) -> Outcome<Self> {
        executable(&folder, &offer.origin)?;
        let content_hash = hasher.package_in_background(&folder).await?;
        hashes.insert(content_hash.clone());
        check(&offer.expected, &hashes)?;
        Ok(Self { content_hash, hashes, folder, staging })
    }

    /// Only for one that was downloaded.
    pub fn keep_archive(&self, destination: &Path) -> Outcome<()> {
        Ok(files::replace(&self.folder.with_file_name(DOWNLOAD), destination)?)
    }

    /// Makes `destination` hold the package: a link to its mirror or to its place in the plugin cache, or the files.
    pub async fn place(self, destination: &Path, cached: Option<PathBuf>, hasher: &Hasher) -> Outcome<()> {
        match (&self.staging, cached) {
            (None, _) => files::link(&self.folder, destination)?,
            (Some(_), None) => files::replace(&self.folder, destination)?,
            (Some(_), Some(cached)) => {
                // Other runs may be using the cache or filling it, so an equal package there is left alone.
                let is_there =
                    async || hasher.package_in_background(&cached).await.is_ok_and(|hash| hash == self.content_hash);
                files::make_parent(&cached)?;
                if fs_err::rename(&self.folder, &cached).is_err() && !is_there().await {
                    files::replace(&self.folder, &cached)?;
                }
                files::link(&cached, destination)?;
            }
        }
        Ok(())
    }
}

fn check(expected: &Hashes, found: &Hashes) -> Outcome<()> {
    if expected.is_empty() || !expected.is_disjoint(found) {
        return Ok(());
    }
    let reason = "the package does not have the checksum that its registry or mirror gives for it";
    Err(Failure::new(reason).help("try again; if this lasts, the package or a proxy on the way is not to be trusted"))
}
