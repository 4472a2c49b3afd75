//! Holds every planned delete against `prevent_destroy`.

use std::sync::Arc;

use terrane_eval::blocker::Blocker;
use terrane_eval::walk::Walk;
use terrane_syntax::Diagnostic;

use super::builder::PlanBuilder;

/// It comes last, since the expression may read anything, and whoever plans a delete holds a permit.
pub async fn refusals(walk: &Arc<Walk>, builder: &PlanBuilder) -> Vec<Blocker> {
    let mut refusals = Vec::new();
    for address in builder.destroyed().into_iter().filter(|_| !walk.run.is_trial) {
        match walk.protection(&address).await {
            Ok(None) => {}
            Ok(Some(span)) => refusals.push(
                Diagnostic::error(format!("the plan would destroy {address}, which has `prevent_destroy`"))
                    .at(&span)
                    .address(&address)
                    .help("undo the change that calls for it, leave it out with -exclude, or remove `prevent_destroy`")
                    .into(),
            ),
            Err(blocker) => refusals.push(Blocker::from(blocker.into_diagnostics()).about(&address)),
        }
    }
    refusals
}
