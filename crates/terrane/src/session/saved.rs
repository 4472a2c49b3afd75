//! Saved plans: what goes into one, and when one may still be applied.

use std::path::Path;
use std::sync::Arc;

use terrane_config::Config;
use terrane_plan::{FileError, Origin, Plan};
use terrane_state::{Codec, State};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{ParallelismArguments, Providers, Session, Variables, read_naming_files};
use crate::backend::Selected;
use crate::context::Context;
use crate::estate::EstateArguments;

const PLAN_AGAIN: &str = "make a new plan";

pub struct SavedPlan {
    pub plan: Arc<Plan>,
    pub origin: Origin,
}

impl SavedPlan {
    pub fn load(context: &Context, path: &Path) -> Result<Self, Diagnostics> {
        Ok(Self::read(path, &*context.encryption()?.plan()?).map_err(Diagnostic::from)?)
    }

    pub fn read(path: &Path, codec: &dyn Codec) -> Result<Self, FileError> {
        terrane_plan::load(path, codec).map(|(plan, origin)| Self { plan: Arc::new(plan), origin })
    }

    /// The configuration as it was when the plan was made. Its warnings were shown then.
    pub fn config(&self) -> Result<Arc<Config>, Diagnostics> {
        let (config, diagnostics) = self.origin.configuration.load();
        let blocking = if self.plan.options.import_only { config.syntax_errors().clone() } else { diagnostics };
        blocking.into_result(Arc::new(config))
    }

    /// The session that applies the plan, with the naming rules that it was approved with.
    pub fn session(
        &self,
        context: &Context,
        config: Arc<Config>,
        variables: Arc<Variables>,
        parallelism: ParallelismArguments,
    ) -> Result<Session, Diagnostics> {
        let kept = &self.origin.naming_rules;
        let files = kept.clone().map_or_else(read_naming_files, Ok)?;
        if kept.is_none() && !files.is_empty() && self.plan.changes.iter().any(|change| change.late_claim.is_some()) {
            let warning = Diagnostic::warning("this plan is of an older format, and does not hold its naming rules")
                .detail("The `*.naming.hcl` files are used as they are now.");
            context.ui.warn_or_fail(warning.into())?;
        }
        Session::with_naming_files(context, config, variables, &self.origin.workspace, parallelism, files)
    }

    /// Refuses a plan that failed, or that other versions of its providers made.
    pub fn check_usable(&self, providers: &Providers) -> Result<(), Diagnostics> {
        if self.plan.errored {
            let error = Diagnostic::error("this plan is incomplete, because planning failed");
            return Err(error.help("mend the errors that `terrane plan` reported, and make a new plan").into());
        }
        let selected = providers.versions()?;
        let changed = self.origin.providers.iter().filter(|(source, version)| selected.get(source) != Some(version));
        let errors = changed.map(|(source, version)| {
            Diagnostic::error(format!("the plan was made with version {version} of provider {}", source.short()))
                .detail(format!("The lock file now selects {}.", selected.get(source).map_or("none", String::as_str)))
                .help("restore the lock file and run `terrane init`, or make a new plan")
        });
        errors.collect::<Diagnostics>().into_result(())
    }

    pub fn check_workspace(&self, selected: &str) -> Result<(), Diagnostic> {
        let planned = &self.origin.workspace;
        if planned == selected {
            return Ok(());
        }
        Err(Diagnostic::error(format!("the plan was made for the workspace `{planned}`, but `{selected}` is selected"))
            .help(format!("run `terrane workspace select {planned}`, or {PLAN_AGAIN}")))
    }

    pub fn check_fresh(&self, state: &State) -> Result<(), Diagnostic> {
        let prior = &self.plan.prior_state;
        let cause = if !prior.lineage.is_empty() && prior.lineage != state.lineage {
            "It was made from a state of another lineage."
        } else if (&prior.lineage, prior.serial) != (&state.lineage, state.serial) {
            "The state has changed since the plan was made."
        } else {
            return Ok(());
        };
        Err(Diagnostic::error("the saved plan is stale").detail(cause).help(PLAN_AGAIN))
    }
}

impl Session {
    pub fn save(
        &self,
        plan: &Plan,
        backend: &Selected,
        estate: &EstateArguments,
        path: &Path,
    ) -> Result<(), Diagnostics> {
        let origin = Origin {
            configuration: self.config.snapshot().clone(),
            providers: self.providers.versions()?,
            backend: backend.saved(),
            workspace: backend.workspace().to_owned(),
            naming_rules: Some(self.naming_files.clone()),
            estate: estate.estate.clone(),
        };
        Ok(terrane_plan::save(path, plan, &origin, &*self.encryption.plan()?).map_err(Diagnostic::from)?)
    }
}
