//! What a normal apply would go on to do to the objects that an import-only run records.
//!
//! The run itself sees each object as it is, since that is what names the others. A normal plan sees what it is about
//! to become, so the arguments that draw on it are evaluated a second time.

use std::sync::{Arc, OnceLock, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use terrane_address::{AbsResourceInstance, ConfigResource, Dependencies, InstanceKey, ModuleInstance, ResourceMode};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::walk::{Block, Client, Conditions, Instance, Phase, Walk};
use terrane_plan::{Action, Preview};
use terrane_value::Value;

use crate::objects::{InstanceObject, propose, unread_data};

/// The planned values of the objects that would change, by their block.
type Changes = Mutex<FxHashMap<ConfigResource, FxHashMap<AbsResourceInstance, Value>>>;

#[derive(Default)]
pub struct Forecast {
    changes: Arc<Changes>,
    walk: OnceLock<Arc<Walk>>,
}

impl Forecast {
    /// The arguments that a normal plan would give an instance, for which the run has worked out `config`.
    pub(super) async fn arguments(&self, instance: &Instance, config: &Value) -> Option<Value> {
        let (run, dependencies) = (&instance.block.walk, &instance.block.node().dependencies);
        if !dependencies.iter().any(|dependency| self.changes.lock().contains_key(dependency)) {
            return Some(config.clone());
        }
        let phase = || Arc::new(NextPlan { present: Arc::downgrade(run), changes: self.changes.clone() });
        let walk = self.walk.get_or_init(|| run.beside(phase(), Conditions::Skipped));
        let instance = walk.instance(&instance.address).await.ok()??;
        instance.decode(&instance.scope().await.ok()?).ok()
    }

    /// `None` if it cannot be worked out yet. Unless `is_settled`, some arguments are unknown only to this run, and all
    /// that is sure is a replacement that the others force. The caller holds a permit.
    pub(super) async fn preview(
        &self,
        instance: &Instance,
        client: &Client,
        found: &InstanceObject,
        arguments: &Value,
        is_settled: bool,
    ) -> Option<Preview> {
        let proposal = propose(client, instance.block.node(), Some(found.clone()), arguments, None).await.ok()?;
        let mut preview = proposal.preview(client, arguments);
        if !is_settled {
            let is_known = |name: &String| arguments.attr(name).is_none_or(Value::is_wholly_known);
            preview.differences.retain(is_known);
            preview.replaced_by.retain(is_known);
            if preview.replaced_by.is_empty() {
                return None;
            }
        }
        if proposal.action != Action::NoOp {
            let address = &instance.address;
            self.changes.lock().entry(address.config()).or_default().insert(address.clone(), proposal.after.clone());
            preview.after = Some(proposal.after);
        }
        Some(preview)
    }
}

/// Gives resources the values that they have in the run, but for what is forecast to change.
struct NextPlan {
    /// The run's own walk, whose phase holds this one.
    present: Weak<Walk>,
    changes: Arc<Changes>,
}

#[async_trait]
impl Phase for NextPlan {
    async fn resource(&self, block: &Block) -> Outcome<Value> {
        let (present, node) = (self.present.upgrade().ok_or_else(Blocker::silent)?, block.node());
        let module_instance = present.module_instance(&block.module_instance.address).await?;
        let now = present.value(&module_instance.ok_or_else(Blocker::silent)?, block.id).await?;
        if node.address.resource.mode == ResourceMode::Data
            && block.walk.is_pending(&block.module_instance, &node.waits_for)
        {
            let unread = async |instance: Instance| {
                Ok(unread_data(&instance.client().await?, &instance.decode(&instance.scope().await?)?))
            };
            return block.each_instance(unread).await;
        }
        if !self.changes.lock().contains_key(&node.address) {
            return Ok(now);
        }
        let value = async |instance: Instance| {
            let planned = self.changes.lock()[&node.address].get(&instance.address).cloned();
            Ok(planned.or_else(|| element(&now, &instance.address.key).cloned()).unwrap_or_else(Value::dynamic))
        };
        block.each_instance(value).await
    }

    fn is_pending(&self, _: &ModuleInstance, resources: &Dependencies) -> bool {
        let changes = self.changes.lock();
        resources.iter().any(|block| changes.contains_key(block))
    }
}

fn element<'a>(resource: &'a Value, key: &InstanceKey) -> Option<&'a Value> {
    match key {
        InstanceKey::None => Some(resource),
        InstanceKey::Int(index) => resource.children().get(usize::try_from(*index).ok()?),
        InstanceKey::String(name) => resource.attr(name),
    }
}
