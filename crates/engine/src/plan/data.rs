//! Data sources: read now if that is possible and safe, and otherwise during apply.

use terrane_eval::blocker::Outcome;
use terrane_eval::walk::Instance;
use terrane_plan::{Action, Change, Reason};
use terrane_value::Value;

use super::builder::PlanBuilder;
use super::module_losses::ModuleLosses;
use crate::objects::{no_change, read_data, stored_value, unread_data};

pub async fn plan(builder: &PlanBuilder, losses: &ModuleLosses, instance: &Instance) -> Outcome<Value> {
    let (block, node) = (&instance.block, instance.block.node());
    let (scope, client) = (instance.scope().await?, instance.client().await?);
    let losing = losses.behind(block).await?;
    let planned = async {
        instance.preconditions(&scope)?;
        let config = instance.decode(&scope)?;
        let reason = match () {
            _ if builder.prior_rounds.contains_key(&instance.address) => {
                return Ok(stored_value(&builder.prior, &instance.address, &node.schema));
            }
            _ if !config.is_wholly_known() => Some(Reason::ReadBecauseConfigUnknown),
            _ if !losing.is_empty() || block.walk.is_pending(&block.module_instance, &node.waits_for) => {
                Some(Reason::ReadBecauseDependencyPending)
            }
            _ => None,
        };
        let read_later = |reason, after: &Value| {
            let change = no_change(&client, Some(node), None);
            let (after, dependencies) = (after.clone(), change.dependencies.union(&losing));
            builder.add_change(Change { action: Action::Read, reason: Some(reason), after, dependencies, ..change });
        };
        if let Some(reason) = reason {
            let after = unread_data(&client, &config);
            builder.discard(&instance.address);
            read_later(reason, &after);
            return Ok(after);
        }
        let instance_object = read_data(&client, &config).await?;
        builder.store(&client, Some(&instance_object), None)?;
        // A check is about the outcome, so its data is read again afterwards.
        if node.config.check.is_some() {
            read_later(Reason::ReadBecauseCheckNested, instance_object.value());
        }
        Ok(instance_object.object.value)
    };
    let value = block.warn_if_in_check(planned.await)?;
    instance.postconditions(&scope, &value)?;
    Ok(value)
}
