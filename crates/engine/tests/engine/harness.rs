//! A configuration, a cloud and a disk, with the commands that a user would run on them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tempfile::TempDir;
use terrane_address::ProviderSource;
use terrane_config::{LoadOptions, Variable};
use terrane_engine::{Applied, Engine, Frontend, Inputs, Providers, Variables};
use terrane_naming::Rules;
use terrane_plan::{Event, Options, Plan, Tally};
use terrane_provider::memory::Cloud;
use terrane_provider::{BuiltinFactory, ProviderFactory, RemoteStates};
use terrane_state::memory::MemoryDisk;
use terrane_state::{State, StateWriter};
use terrane_syntax::{Diagnostics, SourceFile, Span};
use terrane_value::Value;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

pub const ACCOUNTS: &str = r#"
rule {
  types    = ["mem_*"]
  owner    = split(":", self.arn)[4]
  accounts = [data.mem_place.it.account]
  place    = "${data.mem_place.it.account}/${data.mem_place.it.region}"
  data "mem_place" "it" {}
}"#;

pub struct Lab {
    pub cloud: Cloud,
    pub disk: MemoryDisk,
    pub events: Arc<Mutex<Vec<Event>>>,
    pub stop: CancellationToken,
    pub parallelism: usize,
    pub runtime: Runtime,
    /// Whether the test means the configuration to load with errors.
    pub may_be_faulty: bool,
    pub naming_rules: Arc<Rules>,
    folder: TempDir,
}

/// How a command ended.
#[derive(Default)]
pub struct Ran {
    pub diagnostics: Diagnostics,
    pub tally: Tally,
    pub rounds: usize,
}

impl Ran {
    pub fn failed(&self) -> bool {
        self.diagnostics.has_errors()
    }

    pub fn text(&self) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(false)).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.failed(), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn fails(self, phrases: &[&str]) -> Self {
        assert!(self.failed(), "it succeeded");
        self.says(phrases)
    }

    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        let text = self.text();
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "{phrase:?} is missing from:\n{text}"));
        self
    }

    /// Imported, added, changed and destroyed.
    pub fn counts(&self) -> [usize; 4] {
        [self.tally.imported, self.tally.added, self.tally.changed, self.tally.destroyed]
    }
}

impl Lab {
    pub fn new(configuration: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let (events, stop, folder) = (Arc::default(), CancellationToken::new(), TempDir::new().unwrap());
        let lab = Self {
            cloud: Cloud::new(),
            disk: MemoryDisk::new(),
            events,
            stop,
            parallelism: 10,
            runtime,
            may_be_faulty: false,
            naming_rules: Arc::default(),
            folder,
        };
        lab.write("main.tf", configuration);
        lab
    }

    /// With rules that say whose an object is and where a provider is, as the built-in ones do for real clouds.
    pub fn with_accounts(configuration: &str) -> Self {
        Self::new(configuration).with_rules(ACCOUNTS)
    }

    pub fn with_rules(self, rules: &str) -> Self {
        Self { naming_rules: Arc::new(Rules::with_files(&[SourceFile::new("own.naming.hcl", rules)]).unwrap()), ..self }
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn configure(&self, configuration: &str) -> &Self {
        self.write("main.tf", configuration)
    }

    pub fn engine(&self) -> Engine {
        let (config, diagnostics) = terrane_config::load(self.folder.path(), LoadOptions::default());
        // Runs that only import go on past any other error.
        assert!(!config.syntax_errors().has_errors(), "{diagnostics}");
        assert!(self.may_be_faulty || !diagnostics.has_errors(), "{diagnostics}");
        let events = self.events.clone();
        Engine::new(Inputs {
            config: Arc::new(config),
            providers: Arc::new(Outside(self.cloud.clone())),
            variables: Arc::new(Outside(self.cloud.clone())),
            events: Arc::new(move |event| events.lock().push(event)),
            stop: self.stop.clone(),
            naming_rules: self.naming_rules.clone(),
            estate: Arc::default(),
            parallelism: Some(self.parallelism),
            workspace: "default".into(),
            folder: self.folder.path().into(),
            original_folder: self.folder.path().into(),
        })
    }

    /// Runs `work` with the state open and locked, as a command does.
    fn with_state(&self, work: impl AsyncFnOnce(&StateWriter, &mut Ran)) -> Ran {
        self.runtime.block_on(async {
            let mut ran = Ran::default();
            // Snapshots on a timer would make what is written depend on the machine.
            let storage = self.disk.storage().saving_every(Duration::from_secs(3600));
            let opened = storage.open(None).await.map_err(terrane_syntax::Diagnostic::from);
            if let Some((writer, _)) = ran.diagnostics.collect(opened) {
                work(&writer, &mut ran).await;
                ran.diagnostics.collect(writer.close().await.map_err(terrane_syntax::Diagnostic::from));
            }
            ran
        })
    }

    pub fn plan_with(&self, options: Options) -> (Plan, Ran) {
        let mut planned = Plan::default();
        let ran = self.with_state(async |writer, ran| {
            planned = ran.diagnostics.absorb(self.engine().plan(&writer.state(), &writer.interrupted(), options).await);
        });
        (planned, ran)
    }

    #[track_caller]
    pub fn plan(&self) -> Plan {
        let (plan, ran) = self.plan_with(Options::default());
        ran.ok();
        plan
    }

    pub fn apply_saved(&self, plan: Plan, import_only: bool) -> Ran {
        self.with_state(async |writer, ran| {
            let applied = self.engine().apply(Arc::new(plan), writer, import_only).await;
            (ran.diagnostics, ran.tally, ran.rounds) = (applied.diagnostics, applied.tally, 1);
        })
    }

    /// Plans and applies, in as many rounds as it takes.
    pub fn apply_on(&self, engine: &Engine, options: Options) -> Ran {
        self.with_state(async |writer, ran| {
            let frontend = AutoApprove::default();
            engine.apply_in_rounds(writer, &options, &frontend).await.ok();
            *ran = frontend.0.into_inner();
        })
    }

    pub fn apply_with(&self, options: Options) -> Ran {
        self.apply_on(&self.engine(), options)
    }

    pub fn apply(&self) -> Ran {
        self.apply_with(Options::default())
    }

    /// `terrane import`.
    pub fn import(&self, address: &str, id: &str) -> Ran {
        self.with_state(async |writer, ran| {
            let engine = self.engine();
            let planned = engine.plan_import(&writer.state(), address.parse().unwrap(), id.into(), false).await;
            let plan = ran.diagnostics.absorb(planned);
            if !plan.errored {
                let applied = engine.apply(Arc::new(plan), writer, true).await;
                ran.diagnostics.extend(applied.diagnostics);
                ran.tally = applied.tally;
            }
        })
    }

    pub fn state(&self) -> State {
        self.runtime.block_on(self.disk.storage().read()).unwrap().state.unwrap_or_default()
    }

    /// The id of each current managed object in the state, by address.
    pub fn ids(&self) -> BTreeMap<String, String> {
        let state = self.state();
        let managed =
            state.instances().iter().filter(|(it, _)| it.resource.mode == terrane_address::ResourceMode::Managed);
        managed.filter_map(|(address, it)| Some((address.to_string(), it.current.as_ref()?.id()?))).collect()
    }

    /// The writes that the cloud has had, in order, as `Create a`.
    pub fn writes(&self) -> Vec<String> {
        self.cloud.writes().iter().map(|call| format!("{:?} {}", call.kind, call.id).trim_end().to_owned()).collect()
    }
}

/// Approves every plan, and gathers what all rounds have to say.
#[derive(Default)]
struct AutoApprove(Mutex<Ran>);

impl Frontend for AutoApprove {
    async fn approve(
        &self,
        _: usize,
        planning: impl Future<Output = (Plan, Diagnostics)>,
    ) -> Result<Plan, Diagnostics> {
        let planned = planning.await;
        let plan = self.0.lock().diagnostics.absorb(planned);
        if plan.errored { Err(Diagnostics::new()) } else { Ok(plan) }
    }

    async fn report(&self, _: &Plan, applying: impl Future<Output = Applied>) -> Result<Applied, Diagnostics> {
        let mut applied = applying.await;
        let mut ran = self.0.lock();
        ran.diagnostics.extend(std::mem::take(&mut applied.diagnostics));
        ran.tally += applied.tally;
        ran.rounds += 1;
        if ran.failed() { Err(Diagnostics::new()) } else { Ok(applied) }
    }
}

struct Outside(Cloud);

#[async_trait]
impl Providers for Outside {
    async fn factory(&self, source: &ProviderSource) -> Result<Arc<dyn ProviderFactory>, Diagnostics> {
        let builtin = || Arc::new(BuiltinFactory::new(Arc::new(Outside(self.0.clone()))));
        Ok(if source.is_built_in() { builtin() } else { Arc::new(self.0.clone()) })
    }
}

#[async_trait]
impl Variables for Outside {
    async fn given(&self, _: &Variable) -> Result<Option<(Value, Option<Span>)>, Diagnostics> {
        Ok(None)
    }
}

#[async_trait]
impl RemoteStates for Outside {
    fn validate(&self, _: &str, _: &Value) -> Result<(), String> {
        Ok(())
    }

    async fn outputs(&self, _: &str, _: &str, _: &Value, _: &str) -> Result<Option<Vec<(String, Value)>>, String> {
        Ok(None)
    }
}
