//! Test files, run on the in-memory provider.

mod cleanup;
mod mocks;
mod runs;

use std::cell::RefCell;
use std::sync::Arc;

use async_trait::async_trait;
use tempfile::TempDir;
use terrane_address::ProviderSource;
use terrane_config::{LoadOptions, Variable, VariableSource};
use terrane_provider::ProviderFactory;
use terrane_provider::memory::{CallKind, Cloud};
use terrane_syntax::Diagnostics;
use terrane_testing::{Event, FileResult, Leftovers, Settings, Suite};
use terrane_value::Value;
use tokio_util::sync::CancellationToken;

struct Project {
    folder: TempDir,
    cloud: Cloud,
    stop: CancellationToken,
}

struct Outside(Cloud);

#[async_trait]
impl terrane_engine::Providers for Outside {
    async fn factory(&self, _: &ProviderSource) -> Result<Arc<dyn ProviderFactory>, Diagnostics> {
        Ok(Arc::new(self.0.clone()))
    }
}

impl VariableSource for Outside {
    fn value(&self, _: &Variable) -> Result<Option<Value>, Diagnostics> {
        Ok(None)
    }
}

struct Tested {
    file: FileResult,
    leftovers: Vec<Leftovers>,
}

impl Project {
    fn new(main: &str) -> Self {
        let project = Self { folder: TempDir::new().unwrap(), cloud: Cloud::new(), stop: CancellationToken::new() };
        project.write("main.tf", main);
        project
    }

    /// Each line that starts with `assert ` becomes a block with that condition.
    fn write(&self, name: &str, text: &str) {
        let expand = |line: &str| match line.trim().strip_prefix("assert ") {
            Some(condition) => format!("assert {{\ncondition = {condition}\nerror_message = \"wrong\"\n}}\n"),
            None => format!("{line}\n"),
        };
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.lines().map(expand).collect::<String>()).unwrap();
    }

    fn test(&self, text: &str) -> Tested {
        self.write("main.tftest.hcl", text);
        let folder = self.folder.path();
        let options = LoadOptions { test_directory: Some("tests".as_ref()), ..LoadOptions::default() };
        let (config, diagnostics) = terrane_config::load(folder, options);
        assert!(!diagnostics.has_errors(), "{diagnostics}");
        let config = Arc::new(config);
        let suite = Suite::new(Settings {
            config: config.clone(),
            providers: Arc::new(Outside(self.cloud.clone())),
            stop: self.stop.clone(),
            naming_rules: Arc::default(),
            parallelism: None,
            workspace: "default".into(),
            folder: folder.into(),
            original_folder: folder.into(),
            data_dir: folder.join(".terraform"),
            codec: Some(Arc::new(terrane_state::Unencrypted)),
        });
        let leftovers = RefCell::new(Vec::new());
        let report = |event: Event| {
            if let Event::LeftBehind(_, left) = event {
                leftovers.borrow_mut().push(left);
            }
        };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let file = runtime.block_on(suite.run(&config.test_files()[0], &Outside(self.cloud.clone()), &report));
        runtime.block_on(suite.close());
        Tested { file, leftovers: leftovers.take() }
    }

    fn calls(&self, kind: CallKind) -> Vec<String> {
        self.cloud.calls().into_iter().filter(|call| call.kind == kind).map(|call| call.id).collect()
    }
}

impl Tested {
    fn messages(&self) -> String {
        let all = self.file.runs.iter().map(|run| &run.diagnostics).chain([&self.file.diagnostics]).flatten();
        all.map(|diagnostic| diagnostic.render(false)).collect::<Vec<_>>().join("\n")
    }

    /// The status of each run, with spaces between.
    #[track_caller]
    fn gives(&self, statuses: &str) -> &Self {
        let found: Vec<_> = self.file.runs.iter().map(|run| run.status.word()).collect();
        assert_eq!(found.join(" "), statuses, "{}", self.messages());
        self
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.messages().contains(text), "{}", self.messages());
        self
    }
}
