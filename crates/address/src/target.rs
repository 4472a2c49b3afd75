use std::fmt;
use std::str::FromStr;

use crate::text::{Reader, serde_as_text};
use crate::{AbsResource, AbsResourceInstance, AddressError, ConfigResource, ModuleInstance, ModuleStep};

/// What `-target`, a `state` command or one end of a `moved` block names.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// A module and all below it. Without a key on its last step, every instance of that call.
    Module(ModuleInstance),
    /// Every instance of a resource.
    Resource(AbsResource),
    Instance(AbsResourceInstance),
}

impl Target {
    pub fn module(&self) -> &ModuleInstance {
        match self {
            Self::Module(module) => module,
            Self::Resource(resource) => &resource.module,
            Self::Instance(instance) => &instance.module,
        }
    }

    /// The block that it names, unless it names a module.
    pub fn block(&self) -> Option<ConfigResource> {
        match self {
            Self::Module(_) => None,
            Self::Resource(resource) => Some(resource.config()),
            Self::Instance(instance) => Some(instance.config()),
        }
    }

    pub fn contains(&self, instance: &AbsResourceInstance) -> bool {
        match self {
            Self::Module(_) => self.contains_module(&instance.module),
            Self::Resource(target) => target.resource == instance.resource && target.module == instance.module,
            Self::Instance(target) => target == instance,
        }
    }

    /// Whether everything in `module` is named.
    pub fn contains_module(&self, module: &ModuleInstance) -> bool {
        let Self::Module(target) = self else { return false };
        let Some((last, parents)) = target.steps().split_last() else { return true };
        let agrees = |step: &ModuleStep| step.name == last.name && (last.key.is_none() || step.key == last.key);
        module.steps().strip_prefix(parents).and_then(<[_]>::first).is_some_and(agrees)
    }

    /// Whether some instance of the block could be named, whatever the keys turn out to be.
    pub fn may_contain(&self, block: &ConfigResource) -> bool {
        match self {
            Self::Module(module) => block.module.starts_with(&module.path()),
            Self::Resource(resource) => resource.config() == *block,
            Self::Instance(instance) => instance.config() == *block,
        }
    }

    pub(crate) fn read(reader: &mut Reader) -> Result<Self, String> {
        let module = reader.module_instance()?;
        if reader.is_done() && !module.is_root() {
            return Ok(Self::Module(module));
        }
        let resource = AbsResource { module, resource: reader.resource()? };
        let key = reader.key();
        Ok(if key.is_none() { Self::Resource(resource) } else { Self::Instance(resource.instance(key)) })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(module) => module.fmt(out),
            Self::Resource(resource) => resource.fmt(out),
            Self::Instance(instance) => instance.fmt(out),
        }
    }
}

impl FromStr for Target {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "address", Self::read)
    }
}

serde_as_text!(Target);
