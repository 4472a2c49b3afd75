//! Addresses of modules, resources and providers, and the references that expressions make to them.
//!
//! An address in the configuration (`ConfigResource`), one whose modules are expanded (`AbsResource`) and one that is
//! wholly expanded (`AbsResourceInstance`) are different types. All are cheap to clone, sort as Terraform sorts them,
//! and are written and read as text. This crate must not know what a configuration declares or what a state holds.

mod dependencies;
mod key;
mod module;
mod pattern;
mod provider;
mod reference;
mod resource;
mod target;
mod targets;
#[cfg(test)]
mod tests;
mod text;

pub use dependencies::Dependencies;
pub use key::InstanceKey;
pub use module::{ModuleInstance, ModulePath, ModuleStep, qualified};
pub use pattern::{Pattern, Selector};
pub use provider::{AbsProviderConfig, LocalProviderConfig, OPENTOFU_REGISTRY, ProviderSource, TERRAFORM_REGISTRY};
pub use reference::{Reference, Subject};
pub use resource::{AbsResource, AbsResourceInstance, ConfigResource, Resource, ResourceMode};
pub use target::Target;
pub use targets::Targets;
pub use text::AddressError;

/// A name in an address.
pub type Name = std::sync::Arc<str>;
