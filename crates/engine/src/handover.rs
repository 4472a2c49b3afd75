//! No object is destroyed from a state while it may already be in another.

use std::collections::HashSet;

use terrane_plan::{Change, Plan};
use terrane_state::StateWriter;
use terrane_syntax::Diagnostic;

pub async fn check(plan: &Plan, writer: &StateWriter) -> Result<(), Diagnostic> {
    let mut deletes = plan.changes.iter().filter(|change| change.action.deletes()).peekable();
    if deletes.peek().is_none() {
        return Ok(());
    }
    let Some(handover) = writer.handover().await? else { return Ok(()) };
    let leaving: HashSet<_> = handover.moves.iter().map(|(from, _)| from).collect();
    let is_leaving = |change: &&Change| leaving.contains(change.previous_address.as_ref().unwrap_or(&change.address));
    let Some(change) = deletes.find(is_leaving) else { return Ok(()) };
    Err(Diagnostic::error(format!("the plan would destroy {}, which is being moved to another state", change.address))
        .detail(format!(
            "A move to {} was cut short, and that state may hold the object already. Terraform and OpenTofu do not \
             read the record of the move: an apply with either would destroy it.",
            handover.destination
        ))
        .help("in the other root, run `terrane refactor -from=ROOT -write` again, which finishes the move"))
}
