//! Resources as a plan expects them to be.

use std::sync::Arc;

use async_trait::async_trait;
use terrane_address::ResourceMode;
use terrane_eval::blocker::Outcome;
use terrane_eval::walk::{Block, Instance, Phase};
use terrane_plan::Plan;
use terrane_value::Value;

use super::{read_data, stored_value};

pub struct AsPlanned {
    plan: Arc<Plan>,
}

impl AsPlanned {
    pub fn new(plan: &Arc<Plan>) -> Self {
        Self { plan: plan.clone() }
    }

    pub async fn value(&self, instance: Instance) -> Outcome<Value> {
        let address = &instance.address;
        if let Some(change) = self.plan.change(address).filter(|change| change.keeps_an_object()) {
            return Ok(change.after.clone());
        }
        // An import-only plan keeps none of the data that it read, and what the state has may be stale.
        if self.plan.options.import_only && address.resource.mode == ResourceMode::Data {
            let config = instance.decode(&instance.scope().await?)?;
            if config.is_wholly_known() {
                return Ok(read_data(&instance.client().await?, &config).await?.object.value);
            }
        }
        Ok(stored_value(&self.plan.prior_state, address, &instance.block.node().schema))
    }
}

#[async_trait]
impl Phase for AsPlanned {
    async fn resource(&self, block: &Block) -> Outcome<Value> {
        block.each_instance(|instance| self.value(instance)).await
    }
}
