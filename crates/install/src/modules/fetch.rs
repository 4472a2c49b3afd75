//! Brings a module's package from a repository, an archive or a folder.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Sha256, Sha512};
use terrane_backend::ModuleBucket;
use url::Url;

use super::source::{Package, Remote, Source};
use super::{buckets, git};
use crate::archive::{self, Format};
use crate::error::{Failure, Outcome, blocking};
use crate::events::Transfer;
use crate::network::{Authorization, Network, Page, shown};
use crate::{CliConfig, files};

const MAX_INDIRECTIONS: usize = 10;

pub(super) struct Fetcher<'a> {
    pub network: &'a Network<'a>,
    pub config: &'a CliConfig,
    pub transfer: Transfer<'a>,
}

/// Where a package is.
pub(super) enum Location {
    Source(Remote),
    /// An archive that a registry serves as part of itself. Nothing in its URL has a meaning to the client.
    Archive(Url, Authorization),
}

impl Fetcher<'_> {
    /// Makes `folder`, which must not exist, hold the package. Returns the subfolder that a server pointed to, if any.
    pub async fn fetch(&self, location: Location, folder: &Path) -> Outcome<PathBuf> {
        let (url, authorization) = match location {
            Location::Source(remote) => return self.fetch_source(remote, folder).await,
            Location::Archive(url, authorization) => (url, authorization),
        };
        let archive = folder.with_extension("download");
        self.network.download(&url, &authorization, &archive, None, &self.transfer).await?;
        let unknown = || Failure::new(format!("{} is no zip, tar, tar.gz, tar.bz2 or tar.xz archive", shown(&url)));
        let format = Format::of_content(&archive)?.ok_or_else(unknown)?;
        unpack(archive, format, None, folder).await.map(|()| PathBuf::new())
    }

    async fn fetch_source(&self, mut remote: Remote, folder: &Path) -> Outcome<PathBuf> {
        let mut subfolder = PathBuf::new();
        for _ in 0..MAX_INDIRECTIONS {
            let getter = remote.getter.clone().unwrap_or_else(|| remote.url.scheme().into());
            match (getter.as_str(), take_format(&mut remote)?) {
                ("git", _) => git::clone(remote, folder, &self.config.environment).await?,
                ("file", None) => files::link(&local_path(&remote.url)?, folder)?,
                ("file", Some(format)) => {
                    unpack(local_path(&remote.url)?, format, remote.take_argument("checksum"), folder).await?
                }
                ("http" | "https", Some(format)) => {
                    let checksum = remote.take_argument("checksum");
                    let archive = folder.with_extension("download");
                    self.network
                        .download(&remote.url, &self.network.login(&remote.url)?, &archive, None, &self.transfer)
                        .await?;
                    unpack(archive, format, checksum, folder).await?;
                }
                ("http" | "https", None) => {
                    remote.url.query_pairs_mut().append_pair("terraform-get", "1");
                    let (next, inner) =
                        pointed_to(&self.network.get(&remote.url, &self.network.login(&remote.url)?).await?, None)?;
                    (remote, subfolder) = (next, Path::new(&inner).join(subfolder));
                    continue;
                }
                ("oci", _) => {
                    let archive = folder.with_extension("download");
                    let digest = self.download_from_oci(remote, &archive).await?;
                    unpack(archive, Format::Zip, Some(digest), folder).await?;
                }
                (store @ ("s3" | "gcs"), format) => {
                    let checksum = format.as_ref().and_then(|_| remote.take_argument("checksum"));
                    let bucket = match store {
                        "s3" => ModuleBucket::in_s3(&remote.url).await.map_err(Failure::new)?,
                        _ => ModuleBucket::in_cloud_storage(&remote.url).map_err(Failure::new)?,
                    };
                    let archive = folder.with_extension("download");
                    match format {
                        None => buckets::download_folder(&bucket, folder).await?,
                        Some(format) => {
                            buckets::download_archive(&bucket, &archive).await?;
                            unpack(archive, format, checksum, folder).await?;
                        }
                    }
                }
                (other, _) => {
                    let reason = format!("terrane does not download modules from `{other}` sources");
                    return Err(Failure::new(reason).help("use a registry, git, a bucket or an HTTPS archive; a module that Terraform or OpenTofu has installed in this folder is used as it is"));
                }
            }
            return Ok(subfolder);
        }
        Err(Failure::new(format!("the source points to another more than {MAX_INDIRECTIONS} times over")))
    }
}

/// The source that a page names: `location` if the caller found one in its body, or else its header or `meta` element.
pub(super) fn pointed_to(page: &Page, location: Option<String>) -> Outcome<(Remote, String)> {
    static META: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)<meta\s[^>]*?name=["']?(?:terraform|tofu)-get["']?\s[^>]*?content=["']([^"']*)"#)
            .expect("the pattern is valid")
    });
    let header = || Some(page.headers.get("X-Terraform-Get")?.to_str().ok()?.to_owned());
    let meta = || Some(META.captures(&String::from_utf8_lossy(&page.body))?[1].replace("&amp;", "&"));
    let refuse = |what: &str| Failure::new(format!("{} {what}", shown(&page.url)));
    let mut location = location.or_else(header).or_else(meta).ok_or_else(|| {
        refuse("names no source to download")
            .help("if it is an archive, add ?archive=zip or ?archive=tar.gz to the source")
    })?;
    if ["/", "./", "../"].iter().any(|start| location.starts_with(start)) {
        location = page.resolve(&location)?.into();
    }
    match Source::parse(&location)? {
        Source { package: Package::Remote(remote), subfolder } => Ok((remote, subfolder)),
        _ => Err(refuse("points to a registry address, where a repository or an archive must stand")),
    }
}

fn take_format(remote: &mut Remote) -> Outcome<Option<Format>> {
    match remote.take_argument("archive").as_deref() {
        None => Ok(Format::of_file(remote.url.path())),
        Some("false") => Ok(None),
        Some(name) => match Format::of_file(&format!(".{name}")) {
            None => Err(Failure::new(format!("terrane cannot unpack {name:?} archives"))
                .help("use zip, tar, tar.gz, tar.bz2 or tar.xz")),
            format => Ok(format),
        },
    }
}

fn local_path(url: &Url) -> Outcome<PathBuf> {
    url.to_file_path().map_err(|()| Failure::new("a file:// source takes an absolute path"))
}

async fn unpack(archive: PathBuf, format: Format, checksum: Option<String>, folder: &Path) -> Outcome<()> {
    let folder = folder.to_owned();
    blocking(move || {
        if let Some(checksum) = checksum {
            verify(&archive, &checksum)?;
        }
        archive::unpack(&archive, format, &folder)
    })
    .await
}

/// Checks `?checksum=[KIND:]HEX`. The length tells the kind.
fn verify(archive: &Path, checksum: &str) -> Outcome<()> {
    let expected = checksum.rsplit(':').next().unwrap_or_default();
    let file = fs_err::File::open(archive)?;
    let found = match expected.len() {
        32 => files::digest::<md5::Md5>(&file)?,
        40 => files::digest::<sha1::Sha1>(&file)?,
        64 => files::digest::<Sha256>(&file)?,
        128 => files::digest::<Sha512>(&file)?,
        _ => return Err(Failure::new("`checksum` must be an md5, sha1, sha256 or sha512 digest in hexadecimal")),
    };
    if !found.eq_ignore_ascii_case(expected) {
        return Err(Failure::new(format!("the archive's checksum is {found}, not the one that the source gives")));
    }
    Ok(())
}

/// The module's folder relative to its package. A part may be a pattern, such as `*` for an archive's only folder.
pub(super) fn find_subfolder(package: &Path, subfolder: &Path) -> Outcome<PathBuf> {
    let mut found = PathBuf::new();
    for part in subfolder.iter().map(|part| part.to_string_lossy()) {
        if package.join(&found).join(&*part).is_dir() {
            found.push(&*part);
            continue;
        }
        let pattern = globset::Glob::new(&part).map_err(Failure::new)?.compile_matcher();
        let mut folders = files::entries(&package.join(&found));
        folders.retain(|(name, path)| path.is_dir() && pattern.is_match(name));
        let [(name, _)] = &folders[..] else {
            let how_many = if folders.is_empty() { "no" } else { "more than one" };
            let reason = format!("the package has {how_many} folder {}", subfolder.display());
            return Err(Failure::new(reason).help("check the part of the source after `//`"));
        };
        found.push(name);
    }
    Ok(found)
}
