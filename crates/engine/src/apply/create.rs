//! Giving an address a new object: by adopting one, if a claim finds it, and otherwise by creating it.

use std::time::Instant;

use terrane_config::ProvisionerTime;
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_plan::{Event, Step};
use terrane_provider::rules::check_compatible;
use terrane_state::{Edit, IntentId, Operation};
use terrane_value::Value;

use super::operations::Task;
use super::write::{Written, result};
use super::{Applier, provisioner, record};
use crate::adoption::at_apply::{BeforeCreate, Creating, Moment};
use crate::objects::{InstanceObject, Proposal};

impl Applier {
    pub(super) async fn create(&self, task: &Task<'_>, config: &Value, proposal: Proposal) -> Outcome<Value> {
        let Task { client, claim, .. } = task;
        let (node, planned) = (task.instance.block.node(), &proposal.planned);
        let creating = Creating { client, node, config, planned: &planned.object.value };
        if let Some(claim) = claim
            && let Some(adoption) =
                self.claims.look(creating, claim, Moment::BeforeCreate { ready_at: task.ready_at }).await?
        {
            return self.adopt(task, adoption, None).await;
        }
        let lookup = match Box::pin(self.claims.before_create(creating, claim.as_ref())).await? {
            BeforeCreate::Adopt(adoption) => return self.adopt(task, *adoption, None).await,
            BeforeCreate::Create(lookup, without_object) => {
                // Should this create fail, they must not vouch for a namesake that comes later.
                if !without_object.is_empty() {
                    self.writer.dismiss(without_object).await.map_err(|_| Blocker::silent())?;
                }
                lookup
            }
        };
        let in_flight = self.claims.begin_create(creating, claim.as_ref()).await?;
        let (running, began) = (self.live.run.start(&client.address, Step::Create, None), Instant::now());
        let nothing = Value::null(client.schema().ty().clone());
        let written = self.write(client, Operation::Create(lookup), &nothing, &planned.object, &planned.config).await?;
        let Some(object) = written.object.clone() else {
            drop((in_flight, running));
            return Box::pin(self.after_failed_create(task, creating, written)).await;
        };

        let provisioners = || node.config.provisioners.iter().filter(|it| it.when == ProvisionerTime::Create);
        let mut instance_object = result(client, node, object, &proposal);
        // Until its provisioners have run, a crash must leave it to be replaced.
        instance_object.tainted = written.reports.has_errors() || provisioners().next().is_some();
        let ruling = self.claims.created(client, claim.as_ref(), &instance_object.object, began).await;
        drop(in_flight);
        if let Err(refusal) = ruling {
            record(&self.writer, Vec::new(), Some(written.intent)).await?;
            return Err(refusal);
        }
        self.settle(client, vec![self.install(task, &instance_object)?], Some(written.intent), written.reports).await?;
        if instance_object.tainted {
            let scope = task
                .instance
                .provisioner_scope(async || self.results.so_far(&task.instance, instance_object.value()).await)
                .await?;
            let scope = scope.with("self", instance_object.value().clone());
            provisioner::run_all(client, provisioners(), node.config.connection.as_ref(), &scope).await?;
            instance_object.tainted = false;
            record(&self.writer, vec![instance_object.put(client, None)?], None).await?;
        }
        self.count(|tally| &mut tally.added);
        running.finish(client.shown_id(instance_object.value()));
        Ok(instance_object.object.value)
    }

    async fn after_failed_create(&self, task: &Task<'_>, creating: Creating<'_>, written: Written) -> Outcome<Value> {
        let Written { intent, reports, is_lost, .. } = written;
        let client = &task.client;
        // The cloud may have carried it out all the same. An intent that stays open tells the next plan so.
        if is_lost || self.live.run.stop.is_cancelled() {
            return Err(client.place(reports).into());
        }
        let mut failure = client.place(reports.clone());
        match &task.claim {
            Some(claim) => match self.claims.look_again(creating, claim, &reports).await {
                Ok(Some(adoption)) => return self.adopt(task, adoption, Some(intent)).await,
                Ok(None) => {}
                Err(blocker) => failure.extend(blocker.into_diagnostics()),
            },
            None => {
                let advice = self.claims.advice(creating, &reports).await;
                failure
                    .iter_mut()
                    .filter(|it| it.is_error())
                    .for_each(|it| it.help = advice.clone().or(it.help.take()));
            }
        }
        record(&self.writer, Vec::new(), Some(intent)).await.ok();
        Err(failure.into())
    }

    /// Records the object first, so that an update that fails leaves it in the state, untainted.
    async fn adopt(&self, task: &Task<'_>, adoption: Proposal, settles: Option<IntentId>) -> Outcome<Value> {
        let (client, run) = (&task.client, &self.live.run);
        let instance_object = adoption.prior.as_ref().ok_or_else(Blocker::silent)?;
        let running = run.start(&client.address, Step::Import, client.shown_id(instance_object.value()));
        record(&self.writer, vec![self.install(task, instance_object)?], settles).await?;
        self.count(|tally| &mut tally.imported);
        running.finish(client.shown_id(instance_object.value()));
        if adoption.action != terrane_plan::Action::NoOp {
            run.emit(Event::AdoptedDiffers(Box::new(adoption.change(client, task.instance.block.node()))));
        }
        let value = self.update(task, adoption).await?;
        if !check_compatible(&client.schema().block, &task.change.after, &value).is_empty() {
            self.results.note_unplanned_values(&client.address);
        }
        Ok(value)
    }

    /// The edit that makes an object the address's current one, and keeps the one that it replaces.
    fn install(&self, task: &Task<'_>, instance_object: &InstanceObject) -> Outcome<Edit> {
        Ok(match (instance_object.put(&task.client, None)?, self.deposed_keys.get(&task.index)) {
            (Edit::Put { address, provider, object, .. }, Some(key)) => {
                Edit::DeposeAndPut { address, provider, key: key.clone(), object }
            }
            (put, _) => put,
        })
    }
}
