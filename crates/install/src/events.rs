use std::fmt;
use std::path::PathBuf;

use semver::Version;
use terrane_address::ProviderSource;

use crate::Platform;

/// What an installation reports as it goes. Events of different packages interleave.
#[derive(Clone, Debug)]
pub enum Event {
    /// A module's package is being fetched. `call` is the path of the call, such as `network.subnets`.
    FetchingModule {
        call: String,
        package: String,
        version: Option<Version>,
    },
    ModuleReady {
        call: String,
        folder: PathBuf,
    },
    /// Only for a package that has to be downloaded.
    FetchingProvider {
        provider: ProviderSource,
        version: Version,
    },
    /// The provider is in place already, and matches the lock file.
    ProviderKept {
        provider: ProviderSource,
        version: Version,
    },
    ProviderInstalled {
        provider: ProviderSource,
        version: Version,
        trust: Trust,
    },
    ProviderMirrored {
        provider: ProviderSource,
        version: Version,
        platform: Platform,
        trust: Trust,
    },
    ProviderHashed {
        provider: ProviderSource,
        version: Version,
        platform: Platform,
        trust: Trust,
    },
    /// `name` is unique among the running downloads.
    Downloading {
        name: String,
        received: u64,
        total: Option<u64>,
    },
    /// Follows the last `Downloading` of that name, whether or not the download succeeded.
    DownloadEnded {
        name: String,
    },
    LockFileWritten {
        path: PathBuf,
    },
}

/// What vouches for a provider's package.
#[derive(Clone, Debug, PartialEq)]
pub enum Trust {
    /// Its checksum is signed by the key with this id.
    Signed(String),
    Checksum,
    PluginCache,
    Nothing,
}

impl fmt::Display for Trust {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(key) => write!(out, "signed, key ID {key}"),
            Self::Checksum => out.write_str("checksum verified, not signed"),
            Self::PluginCache => out.write_str("from the plugin cache"),
            Self::Nothing => out.write_str("unauthenticated"),
        }
    }
}

/// Reports one download's progress, and its end when dropped.
pub(crate) struct Transfer<'a> {
    pub name: String,
    pub report: &'a (dyn Fn(Event) + Sync),
}

impl Transfer<'_> {
    pub fn advance(&self, received: u64, total: Option<u64>) {
        (self.report)(Event::Downloading { name: self.name.clone(), received, total });
    }
}

impl Drop for Transfer<'_> {
    fn drop(&mut self) {
        (self.report)(Event::DownloadEnded { name: std::mem::take(&mut self.name) });
    }
}
