//! The places that offer providers, and the search through them.

mod filesystem;
mod mirror;
mod registry;
mod signature;

use std::path::PathBuf;

use semver::Version;
use terrane_address::ProviderSource;
use terrane_config::{VersionConstraints, parse_version};
use url::Url;

use super::lock_file::Hashes;
use super::spellings;
use crate::cli_config::{Location, Method, implied_mirrors};
use crate::error::{Failure, Outcome};
use crate::network::{Network, shown};
use crate::{CliConfig, Platform, Trust, versions};

/// A version that one place lists.
#[derive(Clone)]
pub(super) struct Release {
    /// The address under which it was found, whose host tells the build.
    pub origin: ProviderSource,
    pub version: Version,
    /// The version as that place spells it.
    spelling: String,
    method: Method,
}

/// A package for one platform, not yet fetched.
pub(super) struct Offer {
    pub origin: ProviderSource,
    pub content: Content,
    /// The package must have one of these, if there are any.
    pub expected: Hashes,
    /// The hashes, for any platform, that may be recorded once the package has proved to be as expected.
    pub vouched: Hashes,
    pub trust: Trust,
}

pub(super) enum Content {
    Folder(PathBuf),
    Archive(PathBuf),
    Download { url: Url, retries: Option<u32> },
}

pub(super) struct Sources<'a> {
    network: &'a Network<'a>,
    config: &'a CliConfig,
    methods: Vec<Method>,
    /// Whether the methods are the implied ones, where a provider in any mirror is never asked of its registry.
    implied: bool,
}

impl<'a> Sources<'a> {
    /// `locations` replaces the configured methods, unless it is empty.
    pub fn new(network: &'a Network<'a>, config: &'a CliConfig, locations: Vec<Location>) -> Self {
        let implied = locations.is_empty() && config.methods.is_none();
        let methods = match &config.methods {
            _ if !locations.is_empty() => locations.into_iter().map(Method::new).collect(),
            Some(methods) => methods.clone(),
            None => {
                let mirrors = implied_mirrors(&config.environment).into_iter().map(Location::FilesystemMirror);
                mirrors.chain([Location::Direct]).map(Method::new).collect()
            }
        };
        Self { network, config, methods, implied }
    }

    /// The places that list the locked version, or else the newest that fits. Those under `host` come first.
    pub async fn select(
        &self,
        provider: &ProviderSource,
        host: &str,
        locked: Option<&Version>,
        constraints: &VersionConstraints,
        warnings: &mut Vec<String>,
    ) -> Outcome<Vec<Release>> {
        let mut releases: Vec<Release> = Vec::new();
        let mut searched = Vec::new();
        for method in self.methods.iter().filter(|method| method.serves(provider)) {
            if self.implied && method.location == Location::Direct && !releases.is_empty() {
                break;
            }
            let origins = match method.location {
                Location::Direct if provider.is_public() => vec![provider.with_host(self.network.public_registry())],
                _ => spellings(provider, Some(host)),
            };
            searched.push(match &method.location {
                Location::Direct => origins[0].host().to_owned(),
                Location::FilesystemMirror(folder) => folder.display().to_string(),
                Location::NetworkMirror(url) => shown(url),
            });
            let listed_before = releases.len();
            for origin in origins {
                let listed = match &method.location {
                    Location::Direct => registry::versions(self.network, &origin, warnings).await?,
                    Location::FilesystemMirror(folder) => filesystem::versions(folder, &origin)?,
                    // Some mirrors answer an unknown host with an error, which must not undo the first answer.
                    Location::NetworkMirror(url) => match mirror::versions(self.network, url, &origin).await {
                        Err(_) if releases.len() > listed_before => Vec::new(),
                        listed => listed?,
                    },
                };
                releases.extend(listed.into_iter().filter_map(|spelling| {
                    Some(Release {
                        origin: origin.clone(),
                        version: parse_version(&spelling)?,
                        spelling,
                        method: method.clone(),
                    })
                }));
            }
        }
        if releases.is_empty() {
            let reason = match searched.is_empty() {
                true => "no method in `provider_installation` includes it".into(),
                false => format!("it is not in {}", searched.join(", nor in ")),
            };
            let help = "check its `source` in `required_providers`, in every module that uses it; `terrane providers` shows which do";
            return Err(Failure::new(reason).help(help));
        }
        let listed = || releases.iter().map(|release| &release.version);
        let version = match locked {
            Some(locked) if listed().any(|version| version == locked) => locked,
            Some(locked) => {
                let reason = format!("the locked version, {locked}, is not in {}", searched.join(", nor in "));
                return Err(Failure::new(reason).help("run `terrane init -upgrade` to choose another"));
            }
            None => listed()
                .filter(|version| constraints.allows(version))
                .max()
                .ok_or_else(|| versions::none_fits(constraints, listed()))?,
        }
        .clone();
        releases.retain(|release| release.version == version);
        releases.sort_by_key(|release| release.origin.host() != host);
        Ok(releases)
    }

    /// The package of the first release that has one for the platform.
    pub async fn offer(&self, releases: &[Release], platform: &Platform) -> Outcome<Offer> {
        for release in releases {
            let offer = match &release.method.location {
                Location::Direct => registry::offer(self.network, &self.config.environment, release, platform).await?,
                Location::FilesystemMirror(folder) => filesystem::offer(folder, release, platform),
                Location::NetworkMirror(url) => mirror::offer(self.network, url, release, platform).await?,
            };
            if let Some(offer) = offer {
                return Ok(offer);
            }
        }
        Err(Failure::new(format!("version {} has no package for {platform}", releases[0].version))
            .help("choose another version with a constraint in `required_providers`"))
    }
}

impl Release {
    fn unverified(&self, content: Content) -> Offer {
        Offer {
            origin: self.origin.clone(),
            content,
            expected: Hashes::new(),
            vouched: Hashes::new(),
            trust: Trust::Nothing,
        }
    }

    fn download(&self, url: Url) -> Offer {
        self.unverified(Content::Download { url, retries: self.method.download_retries })
    }
}
