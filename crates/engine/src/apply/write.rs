//! The only calls that change objects. Each has its intent on disk before it, and its result before it is reported.

use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::ResourceNode;
use terrane_eval::walk::Client;
use terrane_provider::rules::carry_marks;
use terrane_provider::{Applied, ApplyRequest, Object, Reports};
use terrane_state::{Edit, Intent, IntentId, Operation};
use terrane_value::Value;

use super::{Applier, record};
use crate::objects::{InstanceObject, Proposal};

pub struct Written {
    pub intent: IntentId,
    /// It must be kept even if there are errors.
    pub object: Option<Object>,
    pub reports: Reports,
    /// No answer came, so the write may or may not have happened.
    pub is_lost: bool,
}

impl Applier {
    pub(super) async fn write(
        &self,
        client: &Client,
        operation: Operation,
        prior: &Value,
        planned: &Object,
        config: &Value,
    ) -> Outcome<Written> {
        let intent = Intent { address: client.address.clone(), operation };
        let intent = self.writer.intend(intent).await.map_err(|_| Blocker::silent())?;
        if self.live.run.stop.is_cancelled() {
            record(&self.writer, Vec::new(), Some(intent)).await?;
            return Err(Blocker::silent());
        }
        let request = ApplyRequest { type_name: client.type_name(), prior, planned, config, meta: client.meta() };
        let provider = client.mock.clone().unwrap_or_else(|| self.writers.of(client.provider()));
        Ok(match terrane_provider::apply_change(&*provider, request).await {
            Applied::Answered { object, reports, .. } => Written { intent, object, reports, is_lost: false },
            Applied::Lost(reports) => Written { intent, object: None, reports, is_lost: true },
        })
    }

    /// If the update fails and returns nothing, the state keeps the object as it was.
    pub(super) async fn write_update(
        &self,
        client: &Client,
        node: &ResourceNode,
        prior: &InstanceObject,
        proposal: &Proposal,
    ) -> Outcome<Value> {
        let (planned, config) = (&proposal.planned.object, &proposal.planned.config);
        let written = self.write(client, Operation::Update, prior.value(), planned, config).await?;
        let instance_object = written.object.map(|object| {
            let mut instance_object = result(client, node, object, proposal);
            if written.reports.has_errors() {
                // The object may be partly as it was, secrets and dependencies included.
                instance_object.object.value = instance_object.value().mark_paths(&prior.value().marked_paths());
                instance_object.dependencies = prior.dependencies.clone();
            }
            instance_object.object.identity = instance_object.object.identity.or_else(|| prior.object.identity.clone());
            instance_object
        });
        let edits =
            instance_object.iter().map(|instance_object| instance_object.put(client, None)).collect::<Outcome<_>>()?;
        self.settle(client, edits, Some(written.intent), written.reports).await?;
        instance_object.map(|instance_object| instance_object.object.value).ok_or_else(Blocker::silent)
    }

    /// Records a write's result, and then reports what its provider said, whichever of the two fails.
    pub(super) async fn settle(
        &self,
        client: &Client,
        edits: Vec<Edit>,
        intent: Option<IntentId>,
        reports: Reports,
    ) -> Outcome<()> {
        let recorded = record(&self.writer, edits, intent).await;
        client.judge(reports).and(recorded)
    }
}

/// An object that a write returned, with the marks that were planned for it.
pub fn result(client: &Client, node: &ResourceNode, object: Object, proposal: &Proposal) -> InstanceObject {
    let value = carry_marks(client.schema(), &object.value, &proposal.after);
    client.hide_secrets(&value);
    InstanceObject::new(Object { value, ..object }, node)
}
