use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::text::{Reader, serde_as_text};
use crate::{AddressError, InstanceKey, Name};

/// A module in the configuration: the names of the calls that lead to it. The root displays as nothing.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ModulePath(Arc<[Name]>);

impl ModulePath {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> &[Name] {
        &self.0
    }

    pub fn child(&self, name: impl Into<Name>) -> Self {
        self.0.iter().cloned().chain([name.into()]).collect()
    }

    /// The calling module and the name of its call; nothing for the root.
    pub fn parent(&self) -> Option<(Self, &Name)> {
        self.0.split_last().map(|(name, parent)| (Self(parent.into()), name))
    }

    pub fn join(&self, relative: &Self) -> Self {
        self.0.iter().chain(relative.names()).cloned().collect()
    }

    /// Whether this is `ancestor` or lies below it.
    pub fn starts_with(&self, ancestor: &Self) -> bool {
        self.0.starts_with(&ancestor.0)
    }

    /// The instance that this module has if no call on the way to it is expanded.
    pub fn unkeyed_instance(&self) -> ModuleInstance {
        self.0.iter().map(|name| ModuleStep { name: name.clone(), key: InstanceKey::None }).collect()
    }
}

/// One call on the way to a module instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleStep {
    pub name: Name,
    pub key: InstanceKey,
}

/// One instance of a module, such as `module.a["x"].module.b`. The root displays as nothing.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ModuleInstance(Arc<[ModuleStep]>);

impl ModuleInstance {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn steps(&self) -> &[ModuleStep] {
        &self.0
    }

    pub fn child(&self, name: impl Into<Name>, key: InstanceKey) -> Self {
        self.0.iter().cloned().chain([ModuleStep { name: name.into(), key }]).collect()
    }

    /// The calling instance and the last step; nothing for the root.
    pub fn parent(&self) -> Option<(Self, &ModuleStep)> {
        self.0.split_last().map(|(step, parent)| (Self(parent.into()), step))
    }

    pub fn join(&self, relative: &Self) -> Self {
        self.0.iter().chain(relative.steps()).cloned().collect()
    }

    /// Whether this is `ancestor` or lies below it.
    pub fn starts_with(&self, ancestor: &Self) -> bool {
        self.0.starts_with(&ancestor.0)
    }

    /// The instance that its first `depth` steps lead to.
    pub fn ancestor(&self, depth: usize) -> Self {
        if depth == self.0.len() { self.clone() } else { Self(self.0[..depth].into()) }
    }

    /// The module of which this is an instance.
    pub fn path(&self) -> ModulePath {
        self.0.iter().map(|step| step.name.clone()).collect()
    }
}

impl FromIterator<Name> for ModulePath {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        Self(names.into_iter().collect())
    }
}

impl FromIterator<ModuleStep> for ModuleInstance {
    fn from_iter<I: IntoIterator<Item = ModuleStep>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

macro_rules! shallow_first {
    ($($address:ty),*) => {$(
        impl Ord for $address {
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.len().cmp(&other.0.len()).then_with(|| self.0.cmp(&other.0))
            }
        }

        impl PartialOrd for $address {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }
    )*};
}
shallow_first!(ModulePath, ModuleInstance);

impl fmt::Display for ModulePath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, name) in self.0.iter().enumerate() {
            write!(out, "{}module.{name}", if index == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}

impl fmt::Display for ModuleInstance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, ModuleStep { name, key }) in self.0.iter().enumerate() {
            write!(out, "{}module.{name}{key}", if index == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}

impl FromStr for ModulePath {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "module address", Reader::module_path)
    }
}

impl FromStr for ModuleInstance {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::parse(text, "module address", Reader::module_instance)
    }
}

serde_as_text!(ModulePath, ModuleInstance);

/// `module.a.` before a name in that module, and nothing in the root.
pub fn qualified(module: &impl std::fmt::Display, name: impl std::fmt::Display) -> String {
    match module.to_string() {
        module if module.is_empty() => name.to_string(),
        module => format!("{module}.{name}"),
    }
}
