//! Which provider configuration serves whom, and which providers the tree needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{
    AbsProviderConfig, ConfigResource, InstanceKey, LocalProviderConfig, ModulePath, ProviderSource,
};
use terrane_syntax::Span;

use crate::{Config, Module, ModuleNode, PassedProvider, ProviderConfig, VersionConstraints, VersionRequirement};

/// What a module, or a whole tree, asks of one provider.
#[derive(Clone, Debug)]
pub struct ProviderRequirement {
    /// All of `written`, together.
    pub constraints: VersionConstraints,
    pub written: Vec<VersionRequirement>,
    /// The first place that needs the provider.
    pub span: Span,
}

type Requirements = BTreeMap<ProviderSource, ProviderRequirement>;

fn require(requirements: &mut Requirements, source: ProviderSource, span: &Span, versions: &[VersionRequirement]) {
    let new = || ProviderRequirement { constraints: Default::default(), written: Vec::new(), span: span.clone() };
    let requirement = requirements.entry(source).or_insert_with(new);
    for version in versions {
        requirement.constraints.merge(&version.constraints);
        requirement.written.push(version.clone());
    }
}

pub(crate) fn requirements_of<'a>(nodes: impl Iterator<Item = &'a ModuleNode>) -> Requirements {
    let mut requirements = Requirements::new();
    let mut seen = std::collections::HashSet::new();
    for node in nodes.filter(|node| seen.insert(Arc::as_ptr(&node.module))) {
        for (source, requirement) in node.module.provider_requirements() {
            require(&mut requirements, source, &requirement.span, &requirement.written);
        }
    }
    requirements
}

impl Module {
    /// The providers that this module names or implies, the built-in one included.
    pub fn provider_requirements(&self) -> Requirements {
        let mut requirements = Requirements::new();
        for required in self.required_providers.values() {
            require(&mut requirements, required.source.clone(), &required.span, required.version.as_slice());
        }
        for block in self.providers.values() {
            require(
                &mut requirements,
                self.provider_source(&block.address.name),
                &block.span,
                block.version.as_slice(),
            );
        }
        for resource in self.resources.values() {
            require(&mut requirements, self.provider_source(&resource.provider.address.name), &resource.span, &[]);
        }
        // The target of such a block may be left for `-generate-config-out` to write.
        let undeclared = |to: &crate::ImportTarget| to.calls.is_empty() && !self.resources.contains_key(&to.resource);
        for import in self.imports.iter().filter(|import| undeclared(&import.to)) {
            let named = import.provider.as_ref().map(|provider| &*provider.address.name);
            let source = self.provider_source(named.unwrap_or(import.to.resource.implied_provider()));
            require(&mut requirements, source, &import.span, &[]);
        }
        requirements
    }

    fn provider_block(&self, source: &ProviderSource, alias: Option<&str>) -> Option<&Arc<ProviderConfig>> {
        self.providers.values().find(|block| self.means(&block.address, source, alias))
    }

    fn means(&self, local: &LocalProviderConfig, source: &ProviderSource, alias: Option<&str>) -> bool {
        local.alias.as_deref() == alias && self.provider_source(&local.name) == *source
    }
}

impl crate::ModuleNode {
    fn passed_provider(&self, source: &ProviderSource, alias: Option<&str>) -> Option<(usize, &PassedProvider)> {
        let mut passed = self.call.iter().flat_map(|call| &call.providers).enumerate();
        passed.find(|(_, passed)| self.module.means(&passed.in_child.address, source, alias))
    }
}

impl Config {
    /// The providers that any module names or implies, the built-in one included.
    pub fn provider_requirements(&self) -> Requirements {
        requirements_of(self.modules())
    }

    /// The configuration that a local name leads to, through `providers` arguments and inheritance.
    pub fn provider_for(&self, module: &ModulePath, local: &LocalProviderConfig) -> AbsProviderConfig {
        let provider = match self.module(module) {
            Some(node) => node.module.provider_source(&local.name),
            None => ProviderSource::implied(&local.name),
        };
        let (module, alias) = (module.clone(), local.alias.clone());
        self.resolve_provider(&AbsProviderConfig { module, provider, alias, key: InstanceKey::None })
    }

    /// The configuration that serves a declared resource.
    pub fn resource_provider(&self, address: &ConfigResource) -> Option<AbsProviderConfig> {
        Some(self.provider_for(&address.module, &self.resource(address)?.provider.address))
    }

    /// Follows an address, such as one from a state, to the configuration that now stands for it. One that leads
    /// nowhere is returned as it is, and fails [`Config::has_provider`].
    pub fn resolve_provider(&self, address: &AbsProviderConfig) -> AbsProviderConfig {
        let (Some(node), Some((parent, _))) = (self.module(&address.module), address.module.parent()) else {
            return address.clone();
        };
        let (source, alias) = (&address.provider, address.alias.as_deref());
        if let Some((_, passed)) = node.passed_provider(source, alias).filter(|_| address.key.is_none()) {
            self.provider_for(&parent, &passed.in_parent.address)
        } else if alias.is_some() || node.module.provider_block(source, alias).is_some() {
            address.clone()
        } else {
            self.resolve_provider(&AbsProviderConfig { module: parent, ..address.clone() })
        }
    }

    /// The called module, and the entry of its call's `providers`, that chooses an instance for a local name.
    pub fn provider_key_for(&self, module: &ModulePath, local: &LocalProviderConfig) -> Option<(ModulePath, usize)> {
        let mut node = self.module(module)?;
        let (source, mut alias) = (node.module.provider_source(&local.name), local.alias.as_deref());
        loop {
            match node.passed_provider(&source, alias) {
                Some((index, passed)) if passed.in_parent.key.is_some() => return Some((node.path.clone(), index)),
                Some((_, passed)) => alias = passed.in_parent.address.alias.as_deref(),
                None if alias.is_some() || node.module.provider_block(&source, None).is_some() => return None,
                None => {}
            }
            node = self.module(&node.path.parent()?.0)?;
        }
    }

    /// Whether the block of a resolved address has `for_each`.
    pub fn provider_has_instances(&self, address: &AbsProviderConfig) -> bool {
        address.alias.is_some() && self.provider_block(address).is_some_and(|block| block.for_each.is_some())
    }

    /// The provider of an object's block, if that is all there is to know. If not, the object may be known only to the
    /// provider that made it: its block is gone, or the provider is or was one of several instances.
    pub fn sole_provider(&self, block: &ConfigResource, made_by: &AbsProviderConfig) -> Option<AbsProviderConfig> {
        self.resource_provider(block).filter(|provider| made_by.key.is_none() && !self.provider_has_instances(provider))
    }

    /// The block of a resolved address. The root module's default configuration may have none, and is then empty.
    pub fn provider_block(&self, address: &AbsProviderConfig) -> Option<&Arc<ProviderConfig>> {
        self.module(&address.module)?.module.provider_block(&address.provider, address.alias.as_deref())
    }

    /// Whether a resolved address can be configured.
    pub fn has_provider(&self, address: &AbsProviderConfig) -> bool {
        (address.module.is_root() && address.alias.is_none()) || self.provider_block(address).is_some()
    }
}
