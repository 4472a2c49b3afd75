//! The `provider_installation` block: where providers may come from.

use std::path::PathBuf;

use terrane_address::{OPENTOFU_REGISTRY, ProviderSource, TERRAFORM_REGISTRY};
use url::Url;

use super::document::{Item, Mistake};
use crate::Environment;

/// A place that offers providers.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// Each provider's own registry.
    Direct,
    FilesystemMirror(PathBuf),
    NetworkMirror(Url),
}

impl Location {
    pub fn network_mirror(url: &str) -> Result<Self, String> {
        let url = Url::parse(url).ok().filter(|url| url.scheme() == "https");
        url.map(Self::NetworkMirror).ok_or_else(|| "a network mirror's URL must start with https://".into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Method {
    pub location: Location,
    pub download_retries: Option<u32>,
    /// Whether a network mirror's hashes for other platforms go in the lock file.
    pub trust_all_hashes: bool,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl Method {
    pub fn new(location: Location) -> Self {
        Self { location, download_retries: None, trust_all_hashes: false, include: Vec::new(), exclude: Vec::new() }
    }

    pub fn serves(&self, provider: &ProviderSource) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(provider));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }

    pub(super) fn decode(block: &Item, environment: &Environment) -> Result<Self, Mistake> {
        let items = block.items()?;
        let required = |name: &str| {
            let item = items.iter().find(|item| item.name == name);
            item.ok_or_else(|| block.mistake(format!("`{}` needs `{name}`", block.name)))?.text()
        };
        let (location, own_argument) = match block.name.as_str() {
            "direct" => (Location::Direct, ""),
            "filesystem_mirror" => (Location::FilesystemMirror(environment.path(required("path")?)), "path"),
            "network_mirror" => (Location::network_mirror(required("url")?).map_err(|why| block.mistake(why))?, "url"),
            other => {
                let known = "direct, filesystem_mirror, network_mirror and dev_overrides";
                return Err(block.mistake(format!("terrane has no installation method `{other}`; it has {known}")));
            }
        };
        let mut method = Self::new(location);
        for item in items {
            match item.name.as_str() {
                "include" => method.include = Pattern::decode(item)?,
                "exclude" => method.exclude = Pattern::decode(item)?,
                "download_retry_count" => method.download_retries = Some(item.parsed("a whole number")?),
                "trust_all_hashes" => method.trust_all_hashes = item.parsed("true or false")?,
                name if name == own_argument => {}
                name => return Err(item.mistake(format!("`{}` has no argument `{name}`", block.name))),
            }
        }
        Ok(method)
    }
}

/// `[HOST/]NAMESPACE/NAME`, where `*` stands for any part.
#[derive(Clone, Debug, PartialEq)]
struct Pattern([String; 3]);

impl Pattern {
    fn decode(item: &Item) -> Result<Vec<Self>, Mistake> {
        let wrong = |text| {
            item.mistake(format!("{text:?} is no pattern; write [HOST/]NAMESPACE/NAME, with * for a whole part"))
        };
        item.texts()?.into_iter().map(|text| Self::parse(text).ok_or_else(|| wrong(text))).collect()
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let parts = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] | [OPENTOFU_REGISTRY, namespace, name] => [TERRAFORM_REGISTRY, namespace, name],
            [host, namespace, name] => [host, namespace, name],
            _ => return None,
        };
        let is_valid = |part: &&str| *part == "*" || !(part.is_empty() || part.contains('*'));
        parts.iter().all(is_valid).then(|| Self(parts.map(String::from)))
    }

    fn matches(&self, provider: &ProviderSource) -> bool {
        let host = if provider.is_public() { TERRAFORM_REGISTRY } else { provider.host() };
        self.0
            .iter()
            .zip([host, provider.namespace(), provider.name()])
            .all(|(wanted, part)| wanted == "*" || wanted == part)
    }
}

/// The folders that serve as mirrors when the CLI configuration names no method: those of both peers.
pub(crate) fn implied_mirrors(environment: &Environment) -> Vec<PathBuf> {
    let mut folders = vec![environment.path("terraform.d/plugins")];
    folders.extend(environment.in_home(".terraform.d/plugins"));
    if cfg!(target_os = "macos") {
        let support = "Library/Application Support/io.terraform/plugins";
        folders.extend(environment.in_home(support).into_iter().chain([PathBuf::from("/").join(support)]));
    }
    let shared = std::env::split_paths(environment.get("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share"));
    for base in environment.base_dir("XDG_DATA_HOME", ".local/share").into_iter().chain(shared) {
        folders.extend([base.join("terraform/plugins"), base.join("opentofu/plugins")]);
    }
    folders.retain(|folder| folder.is_dir());
    folders
}
