use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use crate::resource::dot_unless;
use crate::text::{Reader, serde_as_text};
use crate::{AddressError, InstanceKey, ModulePath, Name};

pub const TERRAFORM_REGISTRY: &str = "registry.terraform.io";
pub const OPENTOFU_REGISTRY: &str = "registry.opentofu.org";
const BUILT_IN_HOST: &str = "terraform.io";
const BUILT_IN_NAMESPACE: &str = "builtin";

/// Where a provider comes from: `HOST/NAMESPACE/NAME`, in lower case.
///
/// The two public registries compare as one host, while the text keeps the one that was written. A source written
/// without a host gets Terraform's, which both peers read.
#[derive(Clone)]
pub struct ProviderSource {
    host: Name,
    namespace: Name,
    name: Name,
}

impl ProviderSource {
    /// The provider of `terraform_data` and `terraform_remote_state`.
    pub fn built_in() -> Self {
        Self { host: BUILT_IN_HOST.into(), namespace: BUILT_IN_NAMESPACE.into(), name: "terraform".into() }
    }

    /// The provider that a local name means when no `required_providers` entry says otherwise.
    pub fn implied(local_name: &str) -> Self {
        if local_name == "terraform" {
            return Self::built_in();
        }
        Self { host: TERRAFORM_REGISTRY.into(), namespace: "hashicorp".into(), name: local_name.to_lowercase().into() }
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_built_in(&self) -> bool {
        self.host() == BUILT_IN_HOST && self.namespace() == BUILT_IN_NAMESPACE
    }

    /// Whether the host is one of the two public registries.
    pub fn is_public(&self) -> bool {
        matches!(self.host(), TERRAFORM_REGISTRY | OPENTOFU_REGISTRY)
    }

    pub fn with_host(&self, host: &str) -> Self {
        Self { host: host.into(), ..self.clone() }
    }

    /// The text for people: without the host, if that is a public registry.
    pub fn short(&self) -> String {
        if self.is_public() { format!("{}/{}", self.namespace, self.name) } else { self.to_string() }
    }

    /// Whether `part` may be a provider's namespace or name.
    pub fn is_valid_part(part: &str) -> bool {
        !part.contains("--") && is_label(part)
    }

    fn identity(&self) -> (&str, &str, &str) {
        (if self.is_public() { TERRAFORM_REGISTRY } else { self.host() }, self.namespace(), self.name())
    }
}

fn is_label(text: &str) -> bool {
    let allowed = |character: char| character.is_alphanumeric() || character == '-';
    !text.is_empty() && !text.starts_with('-') && !text.ends_with('-') && text.chars().all(allowed)
}

fn is_host(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "0"));
    port.parse::<u16>().is_ok() && name.split('.').all(is_label)
}

impl FromStr for ProviderSource {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let refuse = |reason: &str| Err(AddressError::new(text, "provider source", reason));
        let lower = text.to_lowercase();
        let (host, namespace, name) = match lower.split('/').collect::<Vec<_>>()[..] {
            [name] => (TERRAFORM_REGISTRY, "hashicorp", name),
            [namespace, name] => (TERRAFORM_REGISTRY, namespace, name),
            [host, namespace, name] => (host.strip_suffix(":443").unwrap_or(host), namespace, name),
            _ => return refuse("write it as [HOST/]NAMESPACE/NAME, such as hashicorp/aws"),
        };
        if !is_host(host) {
            return refuse("the first of three parts must be a host name");
        }
        // States from before providers had namespaces use a dash for one.
        if !(Self::is_valid_part(namespace) || namespace == "-") || !Self::is_valid_part(name) {
            return refuse("a namespace or name is made of letters and digits, with single dashes between them");
        }
        if name.starts_with("terraform-") {
            return refuse("a provider's name does not start with `terraform-` or `terraform-provider-`");
        }
        Ok(Self { host: host.into(), namespace: namespace.into(), name: name.into() })
    }
}

impl fmt::Display for ProviderSource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

impl PartialEq for ProviderSource {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for ProviderSource {}

impl Hash for ProviderSource {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}

impl Ord for ProviderSource {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for ProviderSource {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A provider configuration as one module names it: `aws` or `aws.west`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalProviderConfig {
    pub name: Name,
    pub alias: Option<Name>,
}

impl fmt::Display for LocalProviderConfig {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.alias.iter().try_for_each(|alias| write!(out, ".{alias}"))
    }
}

/// A provider configuration as a state names it: `module.a.provider["registry.terraform.io/hashicorp/aws"].west`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsProviderConfig {
    pub module: ModulePath,
    pub provider: ProviderSource,
    pub alias: Option<Name>,
    /// Names one instance of a block that has `for_each`.
    pub key: InstanceKey,
}

impl AbsProviderConfig {
    /// The root module's configuration without an alias, which exists even if no block declares it.
    pub fn default_for(provider: ProviderSource) -> Self {
        Self { module: ModulePath::root(), provider, alias: None, key: InstanceKey::None }
    }

    pub fn with_key(&self, key: InstanceKey) -> Self {
        Self { key, ..self.clone() }
    }

    /// The block that this is an instance of.
    pub fn without_key(&self) -> Self {
        self.with_key(InstanceKey::None)
    }
}

impl fmt::Display for AbsProviderConfig {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}provider[\"{}\"]", self.module, dot_unless(self.module.is_root()), self.provider)?;
        self.alias.iter().try_for_each(|alias| write!(out, ".{alias}{}", self.key))
    }
}

impl FromStr for AbsProviderConfig {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "provider configuration address", |reader| {
            let module = reader.module_path()?;
            let keyword = reader.name();
            let provider = match (keyword.as_deref(), reader.key()) {
                (Some("provider"), InstanceKey::String(source)) => {
                    source.parse().map_err(|error: AddressError| error.reason)?
                }
                _ => return Err("expected provider[\"HOST/NAMESPACE/NAME\"]".into()),
            };
            let alias = reader.name();
            let key = if alias.is_some() { reader.key() } else { InstanceKey::None };
            Ok(Self { module, provider, alias, key })
        })
    }
}

serde_as_text!(ProviderSource, AbsProviderConfig);
