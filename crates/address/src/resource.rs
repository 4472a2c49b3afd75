use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::{Reader, serde_as_text};
use crate::{AddressError, InstanceKey, ModuleInstance, ModulePath, Name};

/// The kind of block that declares a resource. Serialises as in state files and JSON plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ResourceMode {
    Data,
    Ephemeral,
    Managed,
    /// A `list` block of a query file.
    List,
}

impl ResourceMode {
    /// The word in state files and JSON plans.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Managed => "managed",
            other => other.block_name(),
        }
    }

    /// The keyword of the declaring block.
    pub fn block_name(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
            Self::Managed => "resource",
            Self::List => "list",
        }
    }

    pub(crate) fn from_block_name(word: &str) -> Option<Self> {
        [Self::Data, Self::Ephemeral, Self::Managed, Self::List].into_iter().find(|mode| mode.block_name() == word)
    }
}

/// A resource within its module, such as `data.aws_vpc.main`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub mode: ResourceMode,
    pub type_name: Name,
    pub name: Name,
}

impl Resource {
    pub fn new(mode: ResourceMode, type_name: impl Into<Name>, name: impl Into<Name>) -> Self {
        Self { mode, type_name: type_name.into(), name: name.into() }
    }

    pub fn managed(type_name: impl Into<Name>, name: impl Into<Name>) -> Self {
        Self::new(ResourceMode::Managed, type_name, name)
    }

    /// The local name of the provider that serves this type unless the block names another.
    pub fn implied_provider(&self) -> &str {
        self.type_name.split_once('_').map_or(&self.type_name, |(provider, _)| provider)
    }

    pub fn in_module(&self, module: &ModulePath) -> ConfigResource {
        ConfigResource { module: module.clone(), resource: self.clone() }
    }

    pub fn absolute(&self, module: &ModuleInstance) -> AbsResource {
        AbsResource { module: module.clone(), resource: self.clone() }
    }
}

/// A resource block in the module tree: no keys anywhere.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConfigResource {
    pub module: ModulePath,
    pub resource: Resource,
}

/// A resource in one module instance, with all its own instances.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsResource {
    pub module: ModuleInstance,
    pub resource: Resource,
}

impl AbsResource {
    pub fn config(&self) -> ConfigResource {
        self.resource.in_module(&self.module.path())
    }

    pub fn instance(&self, key: InstanceKey) -> AbsResourceInstance {
        AbsResourceInstance { module: self.module.clone(), resource: self.resource.clone(), key }
    }
}

/// One instance of a resource: the address of an object.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsResourceInstance {
    pub module: ModuleInstance,
    pub resource: Resource,
    pub key: InstanceKey,
}

impl AbsResourceInstance {
    pub fn config(&self) -> ConfigResource {
        self.resource.in_module(&self.module.path())
    }

    pub fn abs_resource(&self) -> AbsResource {
        self.resource.absolute(&self.module)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mode != ResourceMode::Managed {
            write!(out, "{}.", self.mode.block_name())?;
        }
        write!(out, "{}.{}", self.type_name, self.name)
    }
}

impl fmt::Display for ConfigResource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}{}", self.module, dot_unless(self.module.is_root()), self.resource)
    }
}

impl fmt::Display for AbsResource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}{}", self.module, dot_unless(self.module.is_root()), self.resource)
    }
}

impl fmt::Display for AbsResourceInstance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}{}{}", self.module, dot_unless(self.module.is_root()), self.resource, self.key)
    }
}

pub(crate) fn dot_unless(root: bool) -> &'static str {
    if root { "" } else { "." }
}

impl FromStr for Resource {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "resource address", Reader::resource)
    }
}

impl FromStr for ConfigResource {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "resource address", |reader| {
            Ok(Self { module: reader.module_path()?, resource: reader.resource()? })
        })
    }
}

impl FromStr for AbsResource {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "resource address", |reader| {
            Ok(Self { module: reader.module_instance()?, resource: reader.resource()? })
        })
    }
}

impl FromStr for AbsResourceInstance {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "resource instance address", |reader| {
            Ok(Self { module: reader.module_instance()?, resource: reader.resource()?, key: reader.key() })
        })
    }
}

serde_as_text!(Resource, ConfigResource, AbsResource, AbsResourceInstance);
