//! Providers: choosing versions, installing and locking packages, and finding them again.

mod checksums;
mod hash;
mod install;
mod installed;
mod lock_file;
mod locks;
mod mirroring;
mod package;
mod selection;
mod sources;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use terrane_address::{OPENTOFU_REGISTRY, ProviderSource, TERRAFORM_REGISTRY};
use terrane_config::{ProviderRequirement, VersionConstraints};

pub use self::checksums::LockOptions;
pub use self::install::ProviderOptions;
pub use self::installed::{InstalledProvider, InstalledProviders};
pub(crate) use self::locks::Locks;
pub use self::mirroring::MirrorOptions;
pub use self::selection::Needs;
use crate::Platform;
use crate::error::Failure;

type Requirements = BTreeMap<ProviderSource, ProviderRequirement>;

/// The addresses under which a provider may be filed: for a public one both registries', `preferred` first.
fn spellings(provider: &ProviderSource, preferred: Option<&str>) -> Vec<ProviderSource> {
    let hosts = match preferred {
        _ if !provider.is_public() => return vec![provider.clone()],
        Some(OPENTOFU_REGISTRY) => [OPENTOFU_REGISTRY, TERRAFORM_REGISTRY],
        _ => [TERRAFORM_REGISTRY, OPENTOFU_REGISTRY],
    };
    hosts.map(|host| provider.with_host(host)).into()
}

fn provider_dir(base: &Path, provider: &ProviderSource) -> PathBuf {
    base.join(provider.host()).join(provider.namespace()).join(provider.name())
}

/// The layout of the data folder, the plugin cache and an unpacked mirror.
fn package_dir(base: &Path, provider: &ProviderSource, version: &Version, platform: &Platform) -> PathBuf {
    provider_dir(base, provider).join(version.to_string()).join(platform.to_string())
}

fn outgrown(locked: &Version, constraints: &VersionConstraints) -> Failure {
    Failure::new(format!("the lock file selects version {locked}, which does not fit \"{constraints}\""))
        .help("run `terrane init -upgrade` to select another")
}
