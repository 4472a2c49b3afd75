//! One `run` block: its plan or apply, and its verdict.

use std::cell::RefCell;
use std::sync::Arc;

use terrane_config::{Config, RunBlock, TestCommand};
use terrane_engine::{Applied, Engine, Frontend};
use terrane_plan::{Mode, Options, Plan};
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::expected_failures::{ExpectedFailures, is_from_check};
use crate::prepare::Preparation;
use crate::states::States;
use crate::under_test::{Attempt, ModuleUnderTest};
use crate::variables::FileScope;
use crate::{Produced, Status, Suite};

pub struct Runner<'a, 'file> {
    run: &'file RunBlock,
    states: &'a States<'file>,
    module: Arc<ModuleUnderTest>,
    expected: RefCell<ExpectedFailures<'file>>,
    /// What has been reported so far, expected failures apart.
    diagnostics: RefCell<Diagnostics>,
}

pub async fn execute<'file>(
    suite: &Suite,
    run: &'file RunBlock,
    preparation: Result<Preparation<'_>, Diagnostics>,
    scope: &FileScope<'_>,
    states: &States<'file>,
) -> (Status, Diagnostics, Option<Produced>) {
    let mut diagnostics = Diagnostics::new();
    let prepared = preparation.and_then(|preparation| preparation.evaluate(scope, &mut diagnostics));
    let Some((module, assertions)) = diagnostics.collect(prepared) else { return (Status::Error, diagnostics, None) };
    let (engine, attempt) = Attempt::start(suite, &module, Some(assertions));
    let expected = RefCell::new(ExpectedFailures::new(&run.expect_failures));
    let runner = Runner { run, states, module, expected, diagnostics: diagnostics.into() };
    let produced = match run.command {
        TestCommand::Plan => Ok(runner.plan(&engine).await),
        TestCommand::Apply => runner.apply(&engine).await,
    };

    let mut diagnostics = runner.diagnostics.take();
    let produced = diagnostics.collect(produced);
    // After an error, that a failure did not come says nothing.
    let unmet = if diagnostics.has_errors() { Diagnostics::new() } else { runner.expected.borrow().unmet() };
    let is_error = diagnostics.has_errors() || (run.command == TestCommand::Plan && !unmet.is_empty());
    let status = if unmet.is_empty() { Status::Pass } else { Status::Fail };
    diagnostics.extend(unmet);
    let observed = attempt.observed.lock().take();
    let Some(observed) = observed.filter(|_| !is_error) else { return (Status::Error, diagnostics, produced) };
    scope.record_outputs(&run.name, observed.outputs);
    diagnostics.extend(observed.diagnostics);
    (status.max(observed.status), diagnostics, produced)
}

/// Outside tests a root module has no ephemeral outputs, so the engine keeps them like any other.
pub fn without_ephemeral_outputs(mut state: State, config: &Config) -> State {
    state.outputs.retain(|name, _| !is_ephemeral(config, name));
    state
}

fn is_ephemeral(config: &Config, output: &str) -> bool {
    config.root().module.outputs.get(output).is_some_and(|output| output.ephemeral)
}

impl Runner<'_, '_> {
    fn options(&self) -> Options {
        let options = &self.run.plan_options;
        Options {
            mode: if options.refresh_only { Mode::RefreshOnly } else { Mode::Normal },
            skip_refresh: options.skip_refresh,
            targets: options.target.clone().into(),
            replace: options.replace.clone(),
            ..Options::default()
        }
    }

    async fn plan(&self, engine: &Engine) -> Produced {
        let state = self.states.existing(self.run).map(|writer| writer.state()).unwrap_or_default();
        let (mut plan, diagnostics) = engine.plan(&state, &[], self.options()).await;
        let mut diagnostics = self.expected.borrow_mut().sift(diagnostics);
        diagnostics.extend(plan.deferred.first().map(|first| {
            Diagnostic::warning("this run plans only a part of the module")
                .at(&self.run.span)
                .detail(format!("The instances or the settings of {} are unknown until apply.", first.cause))
                .help("use `command = apply`, or give the value in an override with `override_during = plan`")
        }));
        self.diagnostics.borrow_mut().extend(diagnostics);
        let config = &self.module.config;
        plan.outputs.retain(|output| !is_ephemeral(config, &output.name));
        plan.prior_state = without_ephemeral_outputs(plan.prior_state, config);
        Produced::Plan(Box::new(plan), config.clone())
    }

    async fn apply(&self, engine: &Engine) -> Result<Produced, Diagnostics> {
        let writer = self.states.open(self.run).await?;
        let (_, applied) = engine.apply_in_rounds(&writer, &self.options(), self).await?;
        Ok(Produced::State(without_ephemeral_outputs(applied.state, &self.module.config)))
    }

    fn go_on_despite(&self, diagnostics: Diagnostics) -> Result<(), Diagnostics> {
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        self.diagnostics.borrow_mut().extend(diagnostics);
        Ok(())
    }
}

impl Frontend for Runner<'_, '_> {
    async fn approve(
        &self,
        _: usize,
        planning: impl Future<Output = (Plan, Diagnostics)>,
    ) -> Result<Plan, Diagnostics> {
        let (plan, mut diagnostics) = planning.await;
        // Checks are judged again once the apply is over.
        diagnostics.retain(|diagnostic| diagnostic.is_error() || !is_from_check(diagnostic));
        self.go_on_despite(self.expected.borrow().explain(diagnostics))?;
        self.states.note_apply(self.run, &self.module);
        Ok(plan)
    }

    async fn report(&self, _: &Plan, applying: impl Future<Output = Applied>) -> Result<Applied, Diagnostics> {
        let mut applied = applying.await;
        let diagnostics = std::mem::take(&mut applied.diagnostics);
        // What has failed, as expected, would only fail again in another round.
        if diagnostics.has_errors() {
            applied.deferred.clear();
        }
        let diagnostics = self.expected.borrow_mut().sift(diagnostics);
        self.go_on_despite(diagnostics).map(|()| applied)
    }
}
