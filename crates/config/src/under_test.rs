//! What test files add to a configuration.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{ModulePath, ProviderSource, Target};

use crate::{Config, ModuleNode, ProviderConfig, ProviderRequirement, RequiredProvider, Snapshot, TestFile};

impl Config {
    /// In order of name. There are none unless [`LoadOptions::test_directory`](crate::LoadOptions) was set.
    pub fn test_files(&self) -> &[TestFile] {
        &self.tests
    }

    /// The modules that runs name in place of the root module.
    pub fn run_modules(&self) -> impl Iterator<Item = &Arc<Config>> {
        self.tests.iter().flat_map(|file| &file.runs).filter_map(|run| run.config())
    }

    /// Every module, those of the tests too, each with the place under which it is installed.
    pub fn installed_modules(&self) -> Vec<(ModulePath, &ModuleNode)> {
        let mut all: Vec<_> = self.modules().map(|node| (node.path.clone(), node)).collect();
        for (file, run) in self.tests.iter().flat_map(|file| file.runs.iter().map(move |run| (file, run))) {
            let nodes = run.config().into_iter().flat_map(|config| config.modules());
            all.extend(nodes.map(|node| (file.module_path(&run.name).join(&node.path), node)));
        }
        all
    }

    /// What the configuration asks of providers, together with the modules of its tests.
    pub fn installed_providers(&self) -> BTreeMap<ProviderSource, ProviderRequirement> {
        crate::providers::requirements_of(self.installed_modules().into_iter().map(|(_, node)| node))
    }

    /// Whether there is a block for what the target names, whatever its keys.
    pub fn declares(&self, target: &Target) -> bool {
        match target.block() {
            Some(block) => self.resource(&block).is_some(),
            None => self.module(&target.module().path()).is_some(),
        }
    }

    /// The same configuration, which must be sound, with these blocks in its root module in place of their namesakes.
    pub fn with_providers(&self, blocks: impl IntoIterator<Item = (ProviderSource, ProviderConfig)>) -> Config {
        let mut nodes = self.nodes.clone();
        let module = Arc::make_mut(&mut nodes[0].module);
        for (source, block) in blocks {
            let (name, span) = (block.address.name.clone(), block.span.clone());
            let (version, aliases, computed) = Default::default();
            let required = RequiredProvider { name: name.clone(), source, version, aliases, computed, span };
            module.required_providers.entry(name).or_insert(required);
            module.providers.insert(block.address.clone(), Arc::new(block));
        }
        let (report, tests) = Default::default();
        let snapshot = Snapshot { dialect: self.dialect(), ..Snapshot::default() };
        Config { nodes, report, snapshot, tests, ..*self }
    }
}
