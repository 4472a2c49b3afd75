//! Deleting or forgetting an object.

use terrane_address::Reference;
use terrane_config::ProvisionerTime;
use terrane_eval::blocker::Outcome;
use terrane_eval::provisioner::{connection_schema, schema};
use terrane_eval::walk::{Client, RepetitionData};
use terrane_plan::{Action, Step};
use terrane_provider::Object;
use terrane_state::{Edit, Operation};
use terrane_value::Value;

use super::{Applier, provisioner, record};
use crate::objects::InstanceObject;

impl Applier {
    pub(super) async fn remove(&self, index: usize, client: &Client) -> Outcome<()> {
        let change = &self.plan.changes[index];
        let instance = self.plan.prior_state.instance(&change.address);
        let instance_object =
            InstanceObject::recall(client, instance.and_then(|it| it.object(change.deposed.as_ref())))?;
        let deposed = change.deposed.as_ref().or(self.deposed_keys.get(&index));
        let removal = Edit::Remove { address: change.address.clone(), deposed: deposed.cloned() };
        let step = if change.action.forgets() { Step::Forget } else { Step::Delete };
        let running =
            self.live.run.start_deposed(&change.address, deposed, step, client.shown_id(instance_object.value()));
        if step == Step::Forget {
            record(&self.writer, vec![removal], None).await?;
            self.count(|tally| &mut tally.forgotten);
            running.finish(None);
            return Ok(());
        }
        // A tainted object was never fully provisioned, and a deposed one no longer stands for its address.
        if deposed.is_none() && !instance_object.tainted {
            self.provision_for_destroy(client, &instance_object).await?;
        }
        let nothing = Value::null(client.schema().ty().clone());
        let private = if change.action == Action::Delete {
            change.private.clone().into()
        } else {
            instance_object.object.private.clone()
        };
        let planned = Object { value: nothing.clone(), identity: instance_object.object.identity.clone(), private };
        let written = self.write(client, Operation::Delete, instance_object.value(), &planned, &nothing).await?;
        let edits = match written.object {
            Some(object) => vec![instance_object.reread(object, client.schema()).put(client, deposed.cloned())?],
            None if written.is_lost || written.reports.has_errors() => Vec::new(),
            None => vec![removal],
        };
        self.settle(client, edits, Some(written.intent), written.reports).await?;
        self.claims.deleted(client, change, &instance_object.object);
        self.count(|tally| &mut tally.destroyed);
        running.finish(None);
        Ok(())
    }

    async fn provision_for_destroy(&self, client: &Client, instance_object: &InstanceObject) -> Outcome<()> {
        let block = client.address.config();
        let (all, connection) = match (client.config(), self.live.run.removals.covering(&block)) {
            (Some(config), _) => (&config.provisioners, config.connection.as_ref()),
            (None, Some(removed)) => (&removed.provisioners, removed.connection.as_ref()),
            (None, None) => return Ok(()),
        };
        let provisioners = || all.iter().filter(|provisioner| provisioner.when == ProvisionerTime::Destroy);
        if provisioners().next().is_none() {
            return Ok(());
        }
        let connections = provisioners().flat_map(|it| &it.connection).chain(connection);
        let bodies = provisioners().map(|it| (&it.body, schema(it.kind)));
        let bodies = bodies.chain(connections.map(|body| (body, connection_schema())));
        let traversals: Vec<_> = bodies.flat_map(|(body, schema)| terrane_provider::traversals(body, schema)).collect();
        let scope =
            self.planned.bare_scope(&block.module, traversals.iter().filter_map(|it| Reference::parse(it).ok()));
        let scope =
            RepetitionData::of_key(&client.address.key).bind(&scope).with("self", instance_object.value().clone());
        provisioner::run_all(client, provisioners(), connection, &scope).await
    }
}
