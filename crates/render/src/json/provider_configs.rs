//! The `provider_config` of a plan's `configuration`, and the keys by which resources refer to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{LocalProviderConfig, ModulePath, ProviderSource};
use terrane_config::{Config, ModuleNode, ProviderConfig, VersionConstraints};

use super::expressions::Expressions;
use super::{Fields, json_object};
use crate::Schemas;

pub(super) struct ProviderConfigs<'a> {
    pub entries: BTreeMap<String, Entry<'a>>,
    /// Where a name leads that only stands for a calling module's configuration.
    inherited: BTreeMap<String, String>,
}

pub(super) struct Entry<'a> {
    node: &'a ModuleNode,
    local: LocalProviderConfig,
    source: ProviderSource,
    block: Option<&'a Arc<ProviderConfig>>,
    constraints: Option<VersionConstraints>,
    schemas: &'a Schemas,
}

fn key(module: &ModulePath, local: &LocalProviderConfig) -> String {
    if module.is_root() { local.to_string() } else { format!("{module}:{local}") }
}

impl<'a> ProviderConfigs<'a> {
    pub(super) fn new(config: &'a Config, schemas: &'a Schemas) -> Self {
        let mut configs = Self { entries: BTreeMap::new(), inherited: BTreeMap::new() };
        for node in config.modules() {
            configs.add_module(node, schemas);
        }
        configs
    }

    pub(super) fn key_of(&self, module: &ModulePath, local: &LocalProviderConfig) -> String {
        let key = key(module, local);
        self.inherited.get(&key).cloned().unwrap_or(key)
    }

    fn add_module(&mut self, node: &'a ModuleNode, schemas: &'a Schemas) {
        let module = &node.module;
        let requirements = module.provider_requirements();
        let unaliased = |name: &str| LocalProviderConfig { name: name.into(), alias: None };
        let passed = node.call.iter().flat_map(|call| &call.providers);
        let required = module.required_providers.values();
        let named = (module.providers.keys().cloned())
            .chain(required.clone().flat_map(|required| required.aliases.iter().cloned()))
            .chain(required.map(|required| unaliased(&required.name)))
            .chain(requirements.keys().map(|source| unaliased(source.name())).filter(|local| {
                node.path.is_root() || !module.required_providers.values().any(|r| r.source.name() == &*local.name)
            }));
        let parent = node.path.parent().map(|(parent, _)| parent);
        if let Some(parent) = &parent {
            for passed in passed {
                let target = self.key_of(parent, &passed.in_parent.address);
                self.inherited.insert(key(&node.path, &passed.in_child.address), target);
            }
        }
        for local in named {
            let own = key(&node.path, &local);
            let source = match module.required_providers.get(&local.name) {
                Some(required) => required.source.clone(),
                None => (requirements.keys().find(|source| source.name() == &*local.name).cloned())
                    .unwrap_or_else(|| module.provider_source(&local.name)),
            };
            let block = module.providers.get(&local);
            let is_proxy = block.is_none_or(|block| block.body.is_empty());
            let above = parent.as_ref().filter(|_| is_proxy && local.alias.is_none());
            let above = above.map(|parent| self.key_of(parent, &local));
            if self.inherited.contains_key(&own) || self.entries.contains_key(&own) {
                continue;
            }
            match above.filter(|above| self.entries.get(above).is_some_and(|entry| entry.source == source)) {
                Some(above) => _ = self.inherited.insert(own, above),
                None => {
                    let is_declared = block.is_some() || module.required_providers.contains_key(&local.name);
                    let constraints = requirements.get(&source).filter(|_| is_declared).map(|r| r.constraints.clone());
                    self.entries.insert(own, Entry { node, local, source, block, constraints, schemas });
                }
            }
        }
    }
}

json_object!(for Entry<'_>, |entry, fields| {
    fields.put("name", &entry.local.name)?;
    fields.put("full_name", &entry.source)?;
    fields.some("alias", entry.local.alias.as_ref())?;
    fields.text("version_constraint", &entry.constraints.as_ref().map(ToString::to_string).unwrap_or_default())?;
    fields.text("module_address", &entry.node.path.to_string())?;
    if let Some((block, schema)) = entry.block.zip(entry.schemas.get(&entry.source)) {
        fields.some("expressions", Expressions::of_body(&block.body, &schema.provider.block).unless_empty())?;
    }
});
