//! Recording the objects that a plan found. Nothing here can get a provider that writes.

use std::sync::Arc;

use terrane_address::Name;
use terrane_eval::blocker::Outcome;
use terrane_eval::walk::Walk;
use terrane_plan::{Action, Change, Event, Importing, Plan, Step};
use terrane_state::{Edit, State, StateWriter};
use terrane_syntax::Diagnostic;

use crate::adoption::{other_owners, refusals};
use crate::objects::InstanceObject;

/// Refuses a plan that would do more than import, whatever it was made with.
pub fn refuse_writes(plan: &Plan) -> Result<(), Diagnostic> {
    let verb = |action: Action| match action {
        Action::Update => "update",
        Action::Create => "create",
        Action::Delete => "destroy",
        Action::Forget => "forget",
        _ => "replace",
    };
    let writes: Vec<_> = plan.writes().map(|change| format!("{} {}", verb(change.action), change.address)).collect();
    if writes.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::error("this plan does more than import")
        .detail(format!("Nothing was applied. It would:\n{}", refusals::listed(&writes)))
        .help("make the plan with -import-only"))
}

fn found_at_plan(plan: &Plan) -> impl Iterator<Item = &Change> {
    plan.changes.iter().filter(|change| change.importing.as_ref().is_some_and(|how| *how != Importing::Unknown))
}

/// The state that an apply begins with: the plan's, less the objects that are yet to be recorded.
pub fn before_imports(plan: &Plan) -> State {
    let mut state = plan.prior_state.clone();
    found_at_plan(plan).for_each(|change| state.apply(Edit::Remove { address: change.address.clone(), deposed: None }));
    state
}

/// Reads again each object that the plan found, and records those that are still there. Returns one outcome for each.
pub async fn record_found(walk: &Arc<Walk>, plan: &Plan, writer: &StateWriter) -> Vec<Outcome<()>> {
    let found: Vec<&Change> = found_at_plan(plan).collect();
    walk.run.emit(Event::Expected(found.len()));
    let record = |index: usize| {
        let recorded = record(walk, plan, found[index], writer);
        async move {
            let outcome = recorded.await;
            walk.run.emit(Event::Progress);
            outcome
        }
    };
    // More than the permits, so that results gather while a group of them is being synced.
    let width = |type_name: &Name| walk.run.width(type_name).max(walk.run.pace.parallelism().saturating_mul(8));
    let types: Vec<_> = found.iter().map(|change| change.address.resource.type_name.clone()).collect();
    terrane_pace::side_by_side(types, width, record).await
}

async fn record(walk: &Arc<Walk>, plan: &Plan, change: &Change, writer: &StateWriter) -> Outcome<()> {
    let client = walk.client(&change.address, &change.provider).await?;
    let planned: InstanceObject = InstanceObject::recall(&client, plan.prior_state.current(&change.address))?;
    let permit = client.permit(Some(Step::Import)).await?;
    let running = walk.run.start(&change.address, Step::Import, client.shown_id(planned.value()));
    let now = planned.refresh(&client).await?.ok_or_else(|| client.fail(refusals::vanished(&change.address)))?;
    drop(permit);
    if plan.sole_owners.binary_search(&change.address).is_ok() {
        other_owners::refuse_if_held(&client, &now.object).await?;
    }
    // A planned change starts from the object as the plan showed it.
    let instance_object = if change.action == Action::NoOp { now } else { planned };
    super::record(writer, vec![instance_object.put(&client, None)?], None).await?;
    running.finish(client.shown_id(instance_object.value()));
    Ok(())
}
