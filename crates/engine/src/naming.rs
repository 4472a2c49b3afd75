//! How each resource's object would be found. No provider is configured and no state is read, so no cloud is asked.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use terrane_address::{AbsResourceInstance, InstanceKey, ResourceMode};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::{Graph, NodeId, Selection};
use terrane_eval::pool::Pool;
use terrane_eval::run::Run;
use terrane_eval::walk::{self, Block, Conditions, ExpandedModule, Instance, Phase, Settings, Walk};
use terrane_lang::Mode;
use terrane_naming::{Explanation, Subject};
use terrane_provider::Ignore;
use terrane_syntax::Diagnostics;
use terrane_value::Value;

pub async fn explain(run: &Arc<Run>, graph: &Arc<Graph>) -> (BTreeMap<AbsResourceInstance, Explanation>, Diagnostics) {
    let (pool, phase) = (Pool::reading(run), Arc::new(Explaining::default()));
    let settings = Settings { mode: Mode::Plan, timestamp: None, conditions: Conditions::Skipped };
    let walk = Walk::new(run, graph, &pool, phase.clone(), settings);
    let mut selection = Selection::of(graph, |node| node.resource().is_some());
    selection.add_enclosing_calls(graph);
    let blocked = walk.demand(&selection).await;
    let mut diagnostics = walk::errors(blocked.iter().map(|blocked| &blocked.blocker));
    diagnostics.extend(walk.finish().await);
    let mut explained = std::mem::take(&mut *phase.explained.lock());
    // Where the instances are not known, the type speaks for them.
    for (_, node) in graph.resources().filter(|(_, node)| node.address.resource.mode == ResourceMode::Managed) {
        let is_deferred = |blocked: &&walk::BlockedNode| matches!(blocked.blocker, Blocker::Deferred(_));
        let is_its = |blocked: &walk::BlockedNode| {
            let mut around = graph.calls_around(&node.address.module);
            graph[blocked.id].resource().is_some_and(|it| it.address == node.address)
                || around.any(|id| id == blocked.id)
        };
        if blocked.iter().filter(is_deferred).any(is_its)
            && let Ok(installed) = run.installed(&node.provider.provider).await
            && let Some(method) =
                diagnostics.collect(run.naming_rules.method_for(&installed.schema, &node.address.resource.type_name))
        {
            let explanation = Explanation { method, target: None, form: None, is_sensitive: false };
            explained
                .entry(
                    node.address.resource.absolute(&node.address.module.unkeyed_instance()).instance(InstanceKey::None),
                )
                .or_insert(explanation);
        }
    }
    pool.close().await;
    diagnostics.sort();
    (explained, diagnostics)
}

#[derive(Default)]
struct Explaining {
    explained: Mutex<BTreeMap<AbsResourceInstance, Explanation>>,
}

#[async_trait]
impl Phase for Explaining {
    async fn resource(&self, block: &Block) -> Outcome<Value> {
        block.each_instance(async |instance| self.instance(&instance).await).await
    }

    async fn import(&self, _: &Arc<Walk>, _: &Arc<ExpandedModule>, _: NodeId) -> Outcome<()> {
        Ok(())
    }

    fn opens_ephemerals(&self) -> bool {
        false
    }
}

impl Explaining {
    /// What others see of an instance is what its configuration says. The rest is unknown.
    async fn instance(&self, instance: &Instance) -> Outcome<Value> {
        let (walk, node) = (&instance.block.walk, instance.block.node());
        let config = &instance.decode(&instance.scope().await?)?;
        if node.address.resource.mode == ResourceMode::Managed {
            let provider = &walk.run.installed(&node.provider.provider).await?.schema;
            let settings = &walk.settings_of(&instance.provider().await?).await?;
            let (type_name, ignore) = (&*node.address.resource.type_name, Ignore::Paths(&[]));
            let subject = Subject { type_name, provider, settings, config, planned: config, ignore, meta: None };
            let explanation = walk.run.naming_rules.explain(&subject)?;
            self.explained.lock().insert(instance.address.clone(), explanation);
        }
        Ok(config.map_children(|_, part| if part.is_null() { Value::unknown(part.ty().clone()) } else { part.clone() }))
    }
}
