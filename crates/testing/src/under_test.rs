//! A module as one run sets it up, in the form that the engine asks for.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ModuleInstance, Name};
use terrane_config::{Config, Variable};
use terrane_engine::{Engine, Inputs, Variables};
use terrane_eval::pool::Configured;
use terrane_eval::walk::Walk;
use terrane_eval::{TestProvider, TestRun};
use terrane_provider::ProviderWriter;
use terrane_syntax::{Diagnostics, Span};
use terrane_value::Value;
use tokio_util::sync::CancellationToken;

use crate::Suite;
use crate::assertions::{Assertions, Observed};
use crate::mock::Mocks;

pub struct ModuleUnderTest {
    /// With the provider blocks of the test file in it.
    pub config: Arc<Config>,
    pub variables: BTreeMap<Name, (Value, Option<Span>)>,
    pub providers: BTreeMap<AbsProviderConfig, TestProvider>,
    pub mocks: Mocks,
}

/// One engine's use of the module.
pub struct Attempt {
    module: Arc<ModuleUnderTest>,
    /// There are none in a clean-up.
    assertions: Option<Assertions>,
    validated: Arc<Mutex<HashSet<PathBuf>>>,
    /// From the last round.
    pub observed: Mutex<Option<Observed>>,
}

impl Attempt {
    pub fn start(suite: &Suite, module: &Arc<ModuleUnderTest>, assertions: Option<Assertions>) -> (Engine, Arc<Self>) {
        let settings = &suite.settings;
        let inputs = Inputs {
            config: module.config.clone(),
            providers: suite.providers.clone(),
            variables: module.clone(),
            events: Arc::new(drop),
            stop: if assertions.is_some() { settings.stop.clone() } else { CancellationToken::new() },
            naming_rules: settings.naming_rules.clone(),
            estate: Arc::default(),
            parallelism: settings.parallelism,
            workspace: settings.workspace.clone(),
            folder: settings.folder.clone(),
            original_folder: settings.original_folder.clone(),
        };
        let attempt = Arc::new(Self {
            module: module.clone(),
            assertions,
            validated: suite.validated.clone(),
            observed: Mutex::default(),
        });
        (Engine::for_test(inputs, attempt.clone()), attempt)
    }
}

#[async_trait]
impl Variables for ModuleUnderTest {
    async fn given(&self, variable: &Variable) -> Result<Option<(Value, Option<Span>)>, Diagnostics> {
        Ok(self.variables.get(&variable.name).cloned())
    }
}

#[async_trait]
impl TestRun for Attempt {
    fn provider(&self, address: &AbsProviderConfig) -> Option<&TestProvider> {
        self.module.providers.get(address)
    }

    fn mock(&self, address: &AbsResourceInstance, provider: &Configured) -> Option<Arc<dyn ProviderWriter>> {
        self.module.mocks.provider_for(address, provider)
    }

    fn module_outputs(&self, module: &ModuleInstance) -> Option<&Value> {
        self.module.mocks.module_outputs(module)
    }

    fn is_validated(&self) -> bool {
        self.validated.lock().contains(&self.module.config.root().dir)
    }

    fn is_cleaning_up(&self) -> bool {
        self.assertions.is_none()
    }

    async fn observe(&self, walk: &Arc<Walk>, unchecked: &Arc<Walk>) {
        self.validated.lock().insert(self.module.config.root().dir.clone());
        if let Some(assertions) = self.assertions.as_ref().filter(|it| it.mode == walk.settings.mode) {
            let observed = assertions.judge(walk, unchecked).await;
            *self.observed.lock() = Some(observed);
        }
    }
}
