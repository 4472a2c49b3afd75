use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{LocalProviderConfig, Name, ProviderSource, Resource};

use crate::declarations::*;

/// What one folder declares, with its override files applied. Every call of the folder shares it.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub variables: BTreeMap<Name, Arc<Variable>>,
    pub locals: BTreeMap<Name, Arc<Local>>,
    pub outputs: BTreeMap<Name, Arc<Output>>,
    /// Of every mode, with the data sources of `check` blocks.
    pub resources: BTreeMap<Resource, Arc<ResourceConfig>>,
    pub calls: BTreeMap<Name, Arc<ModuleCall>>,
    pub checks: BTreeMap<Name, Arc<Check>>,
    pub providers: BTreeMap<LocalProviderConfig, Arc<ProviderConfig>>,
    pub required_providers: BTreeMap<Name, RequiredProvider>,
    pub provider_metas: BTreeMap<Name, ProviderMeta>,
    pub imports: Vec<Arc<Import>>,
    pub moved: Vec<Arc<Moved>>,
    pub removed: Vec<Arc<Removed>>,
    pub backend: Option<Backend>,
    /// The `encryption` block, and those that override it. Loading does not judge them.
    pub encryption: Vec<terrane_syntax::Body>,
    pub(crate) required_versions: Vec<VersionRequirement>,
    /// From `compatible_with` in `language` blocks.
    pub(crate) opentofu_versions: Vec<VersionRequirement>,
    /// It has a `language` or an `encryption` block.
    pub(crate) has_opentofu_settings: bool,
    /// The names of its files, as spans give them. Empty if the folder holds no configuration.
    pub files: Vec<String>,
    /// A file could not be read or parsed, so declarations may be missing.
    pub is_incomplete: bool,
}

impl Module {
    /// The provider that a local name stands for here.
    pub fn provider_source(&self, local_name: &str) -> ProviderSource {
        let required = self.required_providers.get(local_name);
        required.map_or_else(|| ProviderSource::implied(local_name), |required| required.source.clone())
    }

    /// The name by which this module knows a provider.
    pub fn local_provider_name<'a>(&'a self, source: &'a ProviderSource) -> &'a str {
        let required = self.required_providers.values().find(|required| required.source == *source);
        required.map_or(source.name(), |required| &required.name)
    }

    /// The body of the `provider_meta` block for a provider.
    pub fn provider_meta(&self, source: &ProviderSource) -> Option<&ProviderMeta> {
        self.provider_metas.values().find(|meta| self.provider_source(&meta.name) == *source)
    }
}
