//! One operation: evaluate again, plan again, hold that against the approved plan, and only then act.

use std::sync::Arc;
use std::time::Instant;

use terrane_eval::blocker::{Blocker, Deferral, Outcome};
use terrane_eval::walk::{Client, Instance};
use terrane_lang::Scope;
use terrane_pace::Permit;
use terrane_plan::order::{Operation, Part};
use terrane_plan::{Action, Change, Step};
use terrane_provider::rules::check_compatible;
use terrane_syntax::Diagnostic;
use terrane_value::Value;

use super::{Applier, record};
use crate::adoption::Claim;
use crate::objects::{InstanceObject, Proposal, propose_again, read_data};

/// The main operation of an instance, with all that it had to wait for.
pub struct Task<'a> {
    pub index: usize,
    pub change: &'a Change,
    pub instance: Instance,
    pub client: Client,
    pub scope: Scope,
    pub claim: Option<Claim>,
    /// When its dependencies were over.
    pub ready_at: Instant,
}

impl Applier {
    pub fn has_work(&self, operation: &Operation) -> bool {
        let change = &self.plan.changes[operation.change];
        let has_conditions = || {
            let config = self.live.run.config.resource(&change.address.config());
            config.is_some_and(|config| config.has_conditions())
        };
        change.action != Action::NoOp
            || (self.plan.options.mode == terrane_plan::Mode::Normal
                && (has_conditions() || self.results.depends_on_unplanned_values(change)))
    }

    /// A permit in which to write, unless the run is stopping or could not record the result.
    pub async fn permit(&self) -> Outcome<Permit> {
        let permit = self.live.run.permit().await?;
        if self.writer.is_healthy() { Ok(permit) } else { Err(Blocker::silent()) }
    }

    /// Thousands of these wait for a permit at once, so each stage is boxed to keep the waiting ones small.
    pub async fn perform(self: Arc<Self>, operation: Operation, ready_at: Instant) -> Outcome<Value> {
        let (index, change) = (operation.change, &self.plan.changes[operation.change]);
        if operation.part == Part::Removal {
            let client = Box::pin(self.planned.client(&change.address, &change.provider)).await?;
            let _permit = self.permit().await?;
            return Box::pin(self.remove(index, &client)).await.map(|()| Value::dynamic());
        }
        let task = Box::pin(self.prepare(index, ready_at)).await?;
        task.instance.preconditions(&task.scope)?;
        let value = if change.action == Action::Read {
            task.instance.block.warn_if_in_check(Box::pin(self.read(&task)).await)?
        } else {
            let _permit = self.permit().await?;
            Box::pin(self.change(&task)).await?
        };
        task.instance.postconditions(&task.scope, &value)?;
        Ok(value)
    }

    async fn prepare(&self, index: usize, ready_at: Instant) -> Outcome<Box<Task<'_>>> {
        let change = &self.plan.changes[index];
        let Some(instance) = self.live.instance(&change.address).await? else {
            return Err(self.broken_promise(change, "The configuration no longer makes this instance.".into()));
        };
        let (scope, client) = (instance.scope().await?, instance.client().await?);
        let claim = self.claims.claim(&instance, change).await?;
        Ok(Box::new(Task { index, change, instance, client, scope, claim, ready_at }))
    }

    /// An operation would now do other than what was approved. After an adoption that is to be expected, and it waits.
    fn broken_promise(&self, change: &Change, detail: String) -> Blocker {
        if self.results.depends_on_unplanned_values(change) {
            return Deferral::Adoption(change.address.clone()).into();
        }
        let error = Diagnostic::error(format!("{} would now get other changes than were planned", change.address))
            .address(&change.address)
            .detail(format!("{detail} A file that it reads may have changed, or a provider may be at fault."))
            .help("make a new plan");
        self.live
            .run
            .config
            .resource(&change.address.config())
            .iter()
            .fold(error, |error, it| error.at(&it.span))
            .into()
    }

    fn final_config(&self, task: &Task<'_>) -> Outcome<Value> {
        let config = task.instance.decode(&task.scope)?;
        match config.is_wholly_known() {
            true => Ok(config),
            false => Err(self.broken_promise(task.change, "Part of its configuration is still unknown.".into())),
        }
    }

    async fn read(&self, task: &Task<'_>) -> Outcome<Value> {
        let instance_object = read_data(&task.client, &self.final_config(task)?).await?;
        record(&self.writer, vec![instance_object.put(&task.client, None)?], None).await?;
        Ok(instance_object.object.value)
    }

    async fn change(&self, task: &Task<'_>) -> Outcome<Value> {
        let Task { change, client, .. } = task;
        let recall = || InstanceObject::recall(client, self.plan.prior_state.current(&change.address));
        if change.action == Action::NoOp && !self.results.depends_on_unplanned_values(change) {
            return Ok(recall()?.object.value);
        }
        let config = self.final_config(task)?;
        client.validate(&config).await?;
        let prior = if change.action.creates() { None } else { Some(recall()?) };
        let proposal = propose_again(client, task.instance.block.node(), prior, &config, change).await?;
        self.check_against_plan(task, &proposal)?;
        match proposal.action {
            Action::Create => Box::pin(self.create(task, &config, proposal)).await,
            _ => self.update(task, proposal).await,
        }
    }

    fn check_against_plan(&self, task: &Task<'_>, proposal: &Proposal) -> Outcome<()> {
        let violations = check_compatible(&task.client.schema().block, &task.change.after, &proposal.after);
        if let Some(violation) = violations.first() {
            return Err(self.broken_promise(task.change, format!("Beside the plan, {violation}.")));
        }
        match (task.change.action, proposal.action) {
            (_, Action::Create | Action::NoOp) | (Action::Update, Action::Update) => Ok(()),
            _ => Err(self.broken_promise(task.change, "It would now have to be replaced.".into())),
        }
    }

    /// Brings an object that is in the state in line with a proposal.
    pub async fn update(&self, task: &Task<'_>, proposal: Proposal) -> Outcome<Value> {
        let (client, node) = (&task.client, task.instance.block.node());
        let Some(prior) = &proposal.prior else { return Err(Blocker::silent()) };
        let unchanged = InstanceObject::new(
            terrane_provider::Object { value: proposal.after.clone(), ..prior.object.clone() },
            node,
        );
        if proposal.action == Action::NoOp {
            record(&self.writer, vec![unchanged.put(client, None)?], None).await?;
            return Ok(unchanged.object.value);
        }
        let running = self.live.run.start(&client.address, Step::Update, client.shown_id(prior.value()));
        let value = if proposal.planned.kind == terrane_provider::ChangeKind::NoOp {
            // Only the marks differ, which is nothing to the provider.
            record(&self.writer, vec![unchanged.put(client, None)?], None).await?;
            unchanged.object.value
        } else {
            self.write_update(client, node, prior, &proposal).await?
        };
        self.count(|tally| &mut tally.changed);
        running.finish(client.shown_id(&value));
        Ok(value)
    }
}
