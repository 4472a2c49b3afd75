//! Both commands on an in-memory provider.

mod codify;
mod refactor;

use std::sync::Arc;

use async_trait::async_trait;
use tempfile::TempDir;
use terrane_address::ProviderSource;
use terrane_config::{LoadOptions, Variable};
use terrane_engine::{Engine, Inputs, Providers, Variables};
use terrane_plan::{Options, Plan};
use terrane_provider::ProviderFactory;
use terrane_provider::memory::{CallKind, Cloud};
use terrane_state::State;
use terrane_state::memory::MemoryDisk;
use terrane_syntax::{Diagnostics, Span};
use terrane_value::Value;

use crate::{Drafts, Trials};

struct Root {
    cloud: Cloud,
    disk: MemoryDisk,
    folder: TempDir,
}

struct Outside(Cloud);

#[async_trait]
impl Providers for Outside {
    async fn factory(&self, _: &ProviderSource) -> Result<Arc<dyn ProviderFactory>, Diagnostics> {
        Ok(Arc::new(self.0.clone()))
    }
}

#[async_trait]
impl Variables for Outside {
    async fn given(&self, _: &Variable) -> Result<Option<(Value, Option<Span>)>, Diagnostics> {
        Ok(None)
    }
}

impl Root {
    /// A line `--- NAME` starts another file than `main.tf`.
    fn new(cloud: Cloud, files: &str) -> Self {
        let root = Self { cloud, disk: MemoryDisk::new(), folder: TempDir::new().unwrap() };
        root.configure(files);
        root
    }

    async fn applied(files: &str) -> Self {
        let root = Self::new(Cloud::new(), files);
        let (plan, (writer, _)) = (root.plan().await, root.disk.storage().open(None).await.unwrap());
        let diagnostics = Engine::new(root.inputs()).apply(Arc::new(plan), &writer, false).await.diagnostics;
        assert!(diagnostics.is_empty(), "{diagnostics}");
        writer.close().await.unwrap();
        root.cloud.clear_calls();
        root
    }

    fn configure(&self, files: &str) {
        for file in format!("main.tf\n{files}").split("--- ") {
            let (name, text) = file.split_once('\n').unwrap();
            self.write(name.trim(), text);
        }
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn save(&self, drafts: &Drafts) {
        drafts.0.iter().for_each(|(name, draft)| self.write(name, &draft.text));
    }

    fn inputs(&self) -> Inputs {
        let (config, diagnostics) = terrane_config::load(self.folder.path(), LoadOptions::default());
        assert!(!diagnostics.has_errors(), "{diagnostics}");
        let (outside, folder) = (Arc::new(Outside(self.cloud.clone())), self.folder.path().to_owned());
        Inputs {
            config: Arc::new(config),
            providers: outside.clone(),
            variables: outside,
            events: Arc::new(|_| ()),
            stop: tokio_util::sync::CancellationToken::new(),
            naming_rules: Arc::default(),
            estate: Arc::default(),
            parallelism: None,
            workspace: "default".into(),
            original_folder: folder.clone(),
            folder,
        }
    }

    async fn state(&self) -> State {
        self.disk.storage().read().await.unwrap().state.unwrap_or_default()
    }

    async fn plan(&self) -> Plan {
        let (plan, diagnostics) = Engine::new(self.inputs()).plan(&self.state().await, &[], Options::default()).await;
        assert!(!diagnostics.has_errors(), "{diagnostics}");
        plan
    }

    async fn trials(&self) -> Trials {
        Trials::new(&self.inputs(), self.state().await, Vec::new(), Options::default())
    }

    fn calls(&self, kind: CallKind) -> usize {
        self.cloud.calls().iter().filter(|call| call.kind == kind).count()
    }
}
