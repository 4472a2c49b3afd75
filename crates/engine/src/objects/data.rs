//! Reading a data source.

use terrane_address::Dependencies;
use terrane_eval::blocker::Outcome;
use terrane_eval::walk::Client;
use terrane_plan::Step;
use terrane_provider::rules::{self, carry_marks};
use terrane_provider::{Object, REMOTE_STATE};
use terrane_value::Value;

use super::InstanceObject;

/// What is known of a data source before it is read.
pub fn unread_data(client: &Client, config: &Value) -> Value {
    carry_marks(client.schema(), &rules::planned_data(&client.schema().block, &config.unmarked()), config)
}

/// Takes a permit, and reads.
pub async fn read_data(client: &Client, config: &Value) -> Outcome<InstanceObject> {
    let run = &client.walk.run;
    let _permit = client.permit(Some(Step::Read)).await?;
    client.validate(config).await?;
    let running = run.start(&client.address, Step::Read, None);
    let address = (client.type_name() == REMOTE_STATE).then(|| Value::string(client.address.to_string()));
    let meta = address.as_ref().or(client.meta());
    let answer = terrane_provider::read_data(client.reader(), client.type_name(), config, meta).await;
    let value = carry_marks(client.schema(), &client.settle(answer)?, config);
    running.finish(client.shown_id(&value));
    Ok(InstanceObject {
        object: Object::new(value),
        tainted: false,
        create_before_destroy: false,
        dependencies: Dependencies::default(),
    })
}
