//! What `plan`, `apply`, `refresh` and `import` have in common: their flags, and making and applying one plan.

use std::path::PathBuf;
use std::sync::Arc;

use clap::ArgAction;
use terrane_address::{AbsResourceInstance, ResourceMode};
use terrane_engine::Applied;
use terrane_plan::{Mode, Options, Plan};
use terrane_render::{Schemas, providers_of_plan};
use terrane_state::StateWriter;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{Loading, ParallelismArguments, Session, TargetArguments, VariableArguments, Variables};
use crate::backend::{self, LockArguments, Selected, StateFileArguments};
use crate::context::Context;
use crate::estate::EstateArguments;
use crate::ui::InputArguments;

const MODES: &str = "What to plan";
const ADOPTION: &str = "Adoption";

/// The flags that say what to plan.
#[derive(clap::Args)]
pub struct PlanningArguments {
    /// Destroy every object that the state holds
    #[arg(long, help_heading = MODES)]
    pub destroy: bool,
    /// Only update the state to match the objects as they are now
    #[arg(long, help_heading = MODES)]
    refresh_only: bool,
    /// Whether to read the objects before comparing them with the configuration
    #[arg(long, help_heading = MODES, default_value_t = true, action = ArgAction::Set)]
    #[arg(hide_possible_values = true, value_name = "BOOL")]
    refresh: bool,
    /// Replace this instance even if nothing has changed; may be repeated
    #[arg(long, help_heading = MODES, value_name = "ADDRESS")]
    replace: Vec<AbsResourceInstance>,
    #[command(flatten)]
    targeting: TargetArguments,
    /// Import the objects that exist now, as they are, and change nothing
    #[arg(long, help_heading = ADOPTION)]
    pub import_only: bool,
    /// With -import-only: show each object in full, and each step
    #[arg(long, help_heading = ADOPTION)]
    pub verbose: bool,
    /// Create the object of an import block if it does not exist, unless the block says otherwise
    #[arg(long, help_heading = ADOPTION)]
    create_when_missing: bool,
    /// Adopt the object that a resource's own arguments name, unless the resource says otherwise
    #[arg(long, help_heading = ADOPTION)]
    take_ownership: bool,
    /// Add the import blocks of a file outside the configuration; may be repeated
    #[arg(long, help_heading = ADOPTION, value_name = "FILE")]
    imports: Vec<PathBuf>,
}

impl PlanningArguments {
    pub fn options(&self) -> Result<Options, Diagnostics> {
        let replaces = !self.replace.is_empty();
        let conflicts = [
            ("-destroy and -refresh-only", self.destroy && self.refresh_only),
            ("-destroy and -import-only", self.destroy && self.import_only),
            ("-destroy and -replace", self.destroy && replaces),
            ("-refresh-only and -replace", self.refresh_only && replaces),
            ("-import-only and -replace", self.import_only && replaces),
            ("-refresh-only and -refresh=false", self.refresh_only && !self.refresh),
        ];
        if let Some((flags, _)) = conflicts.into_iter().find(|(_, both)| *both) {
            return Err(Diagnostic::error(format!("{flags} exclude each other")).help("drop one of them").into());
        }
        if let Some(address) = self.replace.iter().find(|address| address.resource.mode != ResourceMode::Managed) {
            return Err(Diagnostic::error(format!("-replace takes a managed resource, which {address} is not")).into());
        }
        Ok(Options {
            mode: match (self.destroy, self.refresh_only) {
                (true, _) => Mode::Destroy,
                (_, true) => Mode::RefreshOnly,
                _ => Mode::Normal,
            },
            import_only: self.import_only,
            skip_refresh: !self.refresh,
            create_when_missing: self.create_when_missing,
            take_ownership: self.take_ownership,
            targets: self.targeting.targets()?,
            replace: self.replace.clone(),
        })
    }

    pub fn loading(&self) -> Loading {
        let partial = self.import_only && !self.refresh_only;
        Loading { import_files: self.imports.clone(), partial, ..Loading::default() }
    }

    /// Refuses a flag that asks for something other than what a saved plan does.
    pub fn check_against(&self, planned: &Options) -> Result<(), Diagnostics> {
        let targets = self.targeting.targets()?;
        let differing = [
            ("-destroy", self.destroy && planned.mode != Mode::Destroy),
            ("-refresh-only", self.refresh_only && planned.mode != Mode::RefreshOnly),
            (targets.flag(), !targets.is_empty() && targets != planned.targets),
            ("-replace", !self.replace.is_empty() && self.replace != planned.replace),
            ("-create-when-missing", self.create_when_missing && !planned.create_when_missing),
            ("-take-ownership", self.take_ownership && !planned.take_ownership),
            ("-imports", !self.imports.is_empty()),
        ];
        match differing.into_iter().find(|(_, differs)| *differs) {
            Some((flag, _)) => Err(Diagnostic::error(format!("{flag} cannot change a saved plan"))
                .help(format!("give {flag} to `terrane plan`, and apply the plan without it"))
                .into()),
            None => Ok(()),
        }
    }
}

/// The flags that say how to run.
#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub variables: VariableArguments,
    #[command(flatten)]
    pub input: InputArguments,
    #[command(flatten)]
    pub parallelism: ParallelismArguments,
    #[command(flatten)]
    pub lock: LockArguments,
    #[command(flatten)]
    pub state_files: StateFileArguments,
    #[command(flatten)]
    pub estate: EstateArguments,
}

impl RunArguments {
    pub fn variables(&self, context: &Context) -> Result<Arc<Variables>, Diagnostics> {
        Variables::read(context, &self.variables, self.input.is_enabled() && !context.ui.is_json())
    }

    /// The engine and the backend of the working folder.
    pub async fn open(
        &self,
        context: &Context,
        variables: &Arc<Variables>,
        loading: &Loading,
    ) -> Result<(Session, Selected), Diagnostics> {
        let workspace = backend::workspace(context)?;
        let session = Session::open(context, Arc::clone(variables), loading, &workspace, self.parallelism)?;
        // An answer may be the passphrase. Otherwise the questions wait until the backend has proved usable.
        if !loading.partial && session.encryption.covers_the_state() {
            variables.ask_for_missing(&session.config).await;
        }
        let selected = Selected::current(context, Some(&session.config.root().module), &self.state_files).await?;
        session.join_estate(&self.estate, &selected)?;
        if !loading.partial {
            variables.ask_for_missing(&session.config).await;
        }
        Ok((session, selected))
    }
}

impl Session {
    /// Refuses an empty folder, which would plan to destroy everything.
    pub fn require_files(&self, mode: Mode) -> Result<(), Diagnostic> {
        if mode == Mode::Destroy || self.config.has_files() {
            return Ok(());
        }
        Err(Diagnostic::error("no configuration files")
            .detail(format!("{} holds no .tf file.", self.context.folder.display()))
            .help("go to the root module's folder; to destroy all that the state holds, pass -destroy"))
    }

    pub async fn plan(&self, writer: &StateWriter, options: &Options) -> (Plan, Diagnostics) {
        self.watch_planning(self.engine.plan_open(writer, options.clone())).await
    }

    pub async fn watch_planning(&self, planning: impl Future<Output = (Plan, Diagnostics)>) -> (Plan, Diagnostics) {
        self.progress.watch("Planning", Schemas::new(), planning).await
    }

    /// Shows a plan and its warnings; or as much of it as was made, and fails with its errors.
    pub async fn show(&self, plan: &Plan, mut diagnostics: Diagnostics) -> Result<(), Diagnostics> {
        let ui = &self.context.ui;
        if diagnostics.has_errors() && (!plan.has_changes() || self.context.stop.is_cancelled()) {
            return Err(diagnostics);
        }
        ui.events(|stream| stream.plan(plan));
        if !ui.is_json()
            && let Some(schemas) = diagnostics.collect(self.providers.schemas(providers_of_plan(plan)).await)
        {
            ui.print(|printer| printer.plan(plan, &schemas));
        }
        if !ui.is_json() {
            terrane_rewrite::hints(plan, &self.naming_rules).iter().for_each(|hint| ui.line(format!("\n{hint}")));
        }
        ui.warn_or_fail(diagnostics)
    }

    /// Carries a plan out and saves the state. Warnings are printed.
    pub async fn apply(
        &self,
        plan: Arc<Plan>,
        writer: &StateWriter,
        import_only: bool,
    ) -> Result<Applied, Diagnostics> {
        self.watch_applying(&plan, self.engine.apply(Arc::clone(&plan), writer, import_only)).await
    }

    pub async fn watch_applying(
        &self,
        plan: &Plan,
        applying: impl Future<Output = Applied>,
    ) -> Result<Applied, Diagnostics> {
        let adopting = plan.changes.iter().filter(|change| change.late_claim.is_some());
        let sources: std::collections::BTreeSet<_> = adopting.map(|change| change.provider.provider.clone()).collect();
        let schemas = self.providers.schemas(sources).await?;
        let mut applied = self.progress.watch("Applying", schemas, applying).await;
        let diagnostics = std::mem::take(&mut applied.diagnostics);
        self.context.ui.warn_or_fail(diagnostics).map(|()| applied)
    }
}
