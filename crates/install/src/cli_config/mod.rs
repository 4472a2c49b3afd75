//! The CLI configuration: the user's own settings, in the files where Terraform and OpenTofu look for them.

mod credentials;
mod document;
mod methods;
mod oci;
#[cfg(test)]
mod tests;
mod token_store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use terrane_address::ProviderSource;
use terrane_syntax::{Diagnostic, Diagnostics};

use self::credentials::Helper;
pub use self::credentials::Token;
pub(crate) use self::credentials::{Credentials, normal_host};
use self::document::{Item, Mistake};
pub use self::methods::Location;
pub(crate) use self::methods::{Method, implied_mirrors};
pub(crate) use self::oci::{OciCredentials, OciLogin};
pub use self::token_store::TokenStore;
use crate::{Environment, files};

#[derive(Clone, Default)]
pub struct CliConfig {
    pub(crate) environment: Environment,
    pub(crate) credentials: Credentials,
    pub(crate) oci_credentials: OciCredentials,
    /// `None` without a `provider_installation` block.
    pub(crate) methods: Option<Vec<Method>>,
    pub(crate) dev_overrides: BTreeMap<ProviderSource, PathBuf>,
    pub(crate) plugin_cache: Option<PathBuf>,
    pub(crate) plugin_cache_may_break_lock_file: bool,
    /// The URLs of a host's services, where a `host` block stands in for discovery.
    pub(crate) services: BTreeMap<String, BTreeMap<String, String>>,
    pub(crate) registry_retries: Option<u32>,
    pub(crate) registry_timeout: Option<Duration>,
    pub(crate) download_retries: Option<u32>,
    /// Whether a file had a mistake. Nothing is installed then: the lost part may be what keeps us off a registry.
    pub(crate) is_damaged: bool,
}

impl CliConfig {
    /// Reports only warnings, since most commands can do without these settings.
    pub fn load(environment: &Environment) -> (Self, Diagnostics) {
        let mut config = Self { environment: environment.clone(), ..Self::default() };
        let mut diagnostics = Diagnostics::default();
        for path in paths(environment) {
            config.read(&path, &mut diagnostics);
        }
        config.read_variables(&mut diagnostics);
        (config, diagnostics)
    }

    fn read(&mut self, path: &Path, diagnostics: &mut Diagnostics) {
        let mut warn = |detail: String| {
            diagnostics.push(Diagnostic::warning("part of the CLI configuration is not used").detail(detail));
        };
        let place = |mistake: Mistake| format!("{}:{}: {}.", path.display(), mistake.line, mistake.reason);
        let items = match files::read_if_present(path) {
            Ok(Some(text)) => document::parse(&text).map_err(place),
            Ok(None) => return warn(format!("{} does not exist.", path.display())),
            Err(error) => Err(format!("{error}.")),
        };
        let mut mistakes = Vec::from_iter(items.as_ref().err().cloned());
        for item in items.iter().flatten() {
            match self.decode(item) {
                Ok(true) => {}
                Ok(false) => warn(place(item.mistake(format!("terrane has no setting `{}`", item.name)))),
                Err(mistake) => mistakes.push(place(mistake)),
            }
        }
        self.is_damaged |= !mistakes.is_empty();
        mistakes.into_iter().for_each(warn);
    }

    /// Returns whether the setting is known.
    fn decode(&mut self, item: &Item) -> Result<bool, Mistake> {
        match item.name.as_str() {
            "provider_installation" => self.decode_installation(item)?,
            "plugin_cache_dir" if item.text()?.is_empty() => {}
            "plugin_cache_dir" => {
                let lookup = |name: &str| Some(self.environment.get(name).unwrap_or_default());
                let expanded = shellexpand::env_with_context_no_errors(item.text()?, lookup);
                self.plugin_cache.get_or_insert(self.environment.path(expanded.as_ref()));
            }
            "plugin_cache_may_break_dependency_lock_file" => {
                self.plugin_cache_may_break_lock_file |= item.parsed::<bool>("true or false")?;
            }
            "credentials" => {
                for host in item.items()? {
                    for token in named(host, "token")? {
                        self.credentials.insert(&host.name, token.text()?);
                    }
                }
            }
            "credentials_helper" => {
                for helper in item.items()? {
                    let arguments = named(helper, "args")?.next().map(Item::texts).transpose()?.unwrap_or_default();
                    let arguments = arguments.into_iter().map(String::from).collect();
                    self.credentials.helper = Some(Helper { name: helper.name.clone(), arguments });
                }
            }
            "oci_credentials" => self.oci_credentials.decode(item)?,
            "oci_default_credentials" => self.oci_credentials.decode_defaults(item, &self.environment)?,
            "host" => {
                for host in item.items()? {
                    let services = self.services.entry(normal_host(&host.name)).or_default();
                    for service in named(host, "services")?.map(Item::items).collect::<Result<Vec<_>, _>>()?.concat() {
                        services.insert(service.name.clone(), service.text()?.into());
                    }
                }
            }
            "registry_protocols" => {
                for setting in item.items()? {
                    let number: u32 = setting.parsed("a whole number")?;
                    match setting.name.as_str() {
                        "retry_count" => self.registry_retries = Some(number),
                        "request_timeout_seconds" => self.registry_timeout = Some(Duration::from_secs(number.into())),
                        other => return Err(setting.mistake(format!("`registry_protocols` has no argument `{other}`"))),
                    }
                }
            }
            // These turn off a check for new releases that terrane never makes.
            "disable_checkpoint" | "disable_checkpoint_signature" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn decode_installation(&mut self, block: &Item) -> Result<(), Mistake> {
        if self.methods.is_some() {
            return Err(block.mistake("there may be only one `provider_installation` block"));
        }
        let methods = self.methods.insert(Vec::new());
        for item in block.items()? {
            if item.name != "dev_overrides" {
                methods.push(Method::decode(item, &self.environment)?);
                continue;
            }
            for entry in item.items()? {
                let provider = entry.name.parse().map_err(|error| entry.mistake(format!("{error}")))?;
                self.dev_overrides.insert(provider, self.environment.path(entry.text()?));
            }
        }
        Ok(())
    }

    fn read_variables(&mut self, diagnostics: &mut Diagnostics) {
        let environment = &self.environment;
        let mut number = |name: &str| {
            let parsed = environment.get(name)?.parse::<u32>();
            if parsed.is_err() {
                diagnostics
                    .push(Diagnostic::warning(format!("{name} is not used")).detail("It must be a whole number."));
            }
            parsed.ok()
        };
        self.registry_retries = number("TF_REGISTRY_DISCOVERY_RETRY").or(self.registry_retries);
        let timeout = number("TF_REGISTRY_CLIENT_TIMEOUT").map(|seconds| Duration::from_secs(seconds.into()));
        self.registry_timeout = timeout.or(self.registry_timeout).filter(|timeout| !timeout.is_zero());
        self.download_retries = number("TF_PROVIDER_DOWNLOAD_RETRY");
        if let Some(folder) = environment.get("TF_PLUGIN_CACHE_DIR") {
            self.plugin_cache = Some(environment.path(folder));
        }
        self.plugin_cache_may_break_lock_file |=
            environment.get("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE").is_some_and(|value| value != "0");
        self.credentials.insert_variables(environment);
    }
}

fn named<'a>(block: &'a Item, name: &'a str) -> Result<impl Iterator<Item = &'a Item>, Mistake> {
    Ok(block.items()?.into_iter().filter(move |item| item.name == name))
}

/// The file that a variable names, alone; or else the first of the usual files, and those that `login` writes.
fn paths(environment: &Environment) -> Vec<PathBuf> {
    if let Some(named) = environment.get("TF_CLI_CONFIG_FILE").or(environment.get("TERRAFORM_CONFIG")) {
        return vec![environment.path(named)];
    }
    let usual = [
        environment.in_home(".tofurc"),
        environment.in_home(".terraformrc"),
        opentofu_folder(environment).map(|folder| folder.join("tofurc")),
    ];
    let more = login_folders(environment)
        .flat_map(|folder| files::entries(&folder))
        .filter(|(name, _)| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"));
    usual.into_iter().flatten().find(|path| path.exists()).into_iter().chain(more.map(|(_, path)| path)).collect()
}

fn login_folders(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    [opentofu_folder(environment), environment.in_home(".terraform.d")].into_iter().flatten()
}

fn opentofu_folder(environment: &Environment) -> Option<PathBuf> {
    environment.base_dir("XDG_CONFIG_HOME", ".config").map(|base| base.join("opentofu"))
}
