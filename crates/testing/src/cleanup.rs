//! Destroying what the runs of a file have made. No request to stop reaches it.

use terrane_address::ResourceMode;
use terrane_engine::{Applied, Frontend};
use terrane_plan::{Mode, Options, Plan};
use terrane_state::StateWriter;
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::run::without_ephemeral_outputs;
use crate::states::{States, TestState};
use crate::under_test::Attempt;
use crate::{Event, Leftovers, Suite};

pub async fn destroy_all(suite: &Suite, states: &States<'_>, report: &dyn Fn(Event)) -> Diagnostics {
    let (mut errors, mut is_any_left) = (Diagnostics::new(), false);
    for TestState { writer, path, last_applied } in states.take_all() {
        let Some((run, module)) = last_applied.filter(|_| !left_in(&writer).is_empty()) else { continue };
        report(Event::CleaningUp(&run.name));
        let (engine, _) = Attempt::start(suite, &module, None);
        let options = Options { mode: Mode::Destroy, ..Options::default() };
        errors.collect(engine.apply_in_rounds(&writer, &options, &Unattended).await);
        let objects = left_in(&writer);
        if objects.is_empty() {
            // A folder that stays for another state is to hold no needless secrets.
            let _ = path.map(fs_err::remove_file);
            continue;
        }
        is_any_left = true;
        let kept = writer.replace(without_ephemeral_outputs(writer.state(), &module.config)).await;
        errors.collect(kept.map_err(Diagnostic::from));
        if !errors.has_errors() {
            let error = Diagnostic::error("an interrupted create may have left an object").at(&run.span);
            errors.push(error.help("look for it, and destroy it"));
        }
        report(Event::LeftBehind(&run.name, Leftovers { objects, state: path }));
    }
    if let Some(folder) = states.folder().filter(|_| !is_any_left) {
        let warning =
            |error: std::io::Error| Diagnostic::warning("the test's states are left").detail(error.to_string());
        errors.collect(fs_err::remove_dir_all(folder).map_err(warning));
    }
    errors
}

/// The managed objects, and the creates whose outcome is not known.
fn left_in(writer: &StateWriter) -> Vec<(terrane_address::AbsResourceInstance, Option<terrane_state::DeposedKey>)> {
    let state = writer.state();
    let managed = state.instances().iter().filter(|(address, _)| address.resource.mode == ResourceMode::Managed);
    let objects = managed.flat_map(|(address, it)| it.objects().map(|(key, _)| (address.clone(), key.cloned())));
    objects.chain(writer.interrupted().into_iter().map(|create| (create.address, None))).collect()
}

/// Drops warnings, which the runs have shown already.
struct Unattended;

impl Frontend for Unattended {
    async fn approve(
        &self,
        _: usize,
        planning: impl Future<Output = (Plan, Diagnostics)>,
    ) -> Result<Plan, Diagnostics> {
        let (plan, diagnostics) = planning.await;
        diagnostics.into_result(plan)
    }

    async fn report(&self, _: &Plan, applying: impl Future<Output = Applied>) -> Result<Applied, Diagnostics> {
        let mut applied = applying.await;
        std::mem::take(&mut applied.diagnostics).into_result(applied)
    }
}
