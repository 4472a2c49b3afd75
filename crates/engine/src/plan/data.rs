//! Data sources: read now if that is possible and safe, and otherwise during apply.

use std::sync::Arc;

use terrane_plan::{Action, Change, Reason, Step};
use terrane_provider::{Object, rules};
use terrane_value::Value;

use super::ledger::{Ledger, stored_value};
use crate::halt::Outcome;
use crate::object::{Held, carry_marks};
use crate::proposal::no_change;
use crate::walk::{Client, Instance};

pub async fn plan(ledger: &Ledger, instance: &Instance) -> Outcome<Value> {
    let (block, node) = (&instance.block, instance.block.node());
    let (scope, client) = (instance.scope().await?, instance.client().await?);
    let planned = async {
        instance.preconditions(&scope)?;
        let config = instance.decode(&scope)?;
        let reason = match () {
            _ if ledger.earlier.contains_key(&instance.address) => {
                return Ok(stored_value(&ledger.prior, &instance.address, &node.schema));
            }
            _ if !config.is_wholly_known() => Some(Reason::ReadBecauseConfigUnknown),
            _ if block.walk.is_pending(&block.frame, &node.waits_for) => Some(Reason::ReadBecauseDependencyPending),
            _ => None,
        };
        let read_later = |reason, after: &Value| {
            let change = no_change(&client, Some(node), None);
            ledger.enter(Change { action: Action::Read, reason: Some(reason), after: after.clone(), ..change });
        };
        if let Some(reason) = reason {
            let after = unread(&client, &config);
            ledger.discard(&instance.address);
            read_later(reason, &after);
            return Ok(after);
        }
        let held = read(&client, &config).await?;
        ledger.store(&client, Some(&held), None)?;
        // A check is about the outcome, so its data is read again afterwards.
        if node.config.check.is_some() {
            read_later(Reason::ReadBecauseCheckNested, held.value());
        }
        Ok(held.object.value)
    };
    let value = block.excuse(planned.await)?;
    instance.postconditions(&scope, &value)?;
    Ok(value)
}

/// What is known of a data source before it is read.
pub fn unread(client: &Client, config: &Value) -> Value {
    carry_marks(client.schema(), &rules::planned_data(&client.schema().block, &config.unmarked()), config)
}

/// Takes a turn, and reads.
pub async fn read(client: &Client, config: &Value) -> Outcome<Held> {
    let run = &client.walk.run;
    let _turn = run.turn().await?;
    client.validate(config).await?;
    let running = run.start(&client.address, Step::Read, None);
    let answer = terrane_provider::read_data(client.reader(), client.type_name(), config, client.meta()).await;
    let value = carry_marks(client.schema(), &client.settle(answer)?, config);
    running.finish(client.shown_id(&value));
    Ok(Held { object: Object::new(value), tainted: false, create_before_destroy: false, dependencies: Arc::default() })
}
