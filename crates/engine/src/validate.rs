//! Checks a configuration for any values of its variables, with no provider configured.

use std::sync::Arc;

use async_trait::async_trait;
use terrane_address::ResourceMode;
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::{Graph, NodeId, Selection};
use terrane_eval::pool::Pool;
use terrane_eval::provisioner;
use terrane_eval::run::Run;
use terrane_eval::walk::{self, Block, Conditions, ExpandedModule, Instance, Phase, Settings, Walk};
use terrane_lang::Mode;
use terrane_provider::Secrets;
use terrane_provider::rules::mark_sensitive;
use terrane_syntax::Diagnostics;
use terrane_value::{Marks, Value};

use crate::adoption;

pub async fn validate(run: &Arc<Run>, graph: &Arc<Graph>, pool: &Arc<Pool>) -> Diagnostics {
    let settings = Settings { mode: Mode::Validate, timestamp: None, conditions: Conditions::Enforced };
    let walk = Walk::new(run, graph, pool, Arc::new(Validating), settings);
    let blocked = walk.demand(&Selection::of(graph, |_| true)).await;
    let faults = graph.nodes().filter_map(|(_, node)| node.fault.as_ref());
    let mut diagnostics = walk::errors(blocked.iter().map(|blocked| &blocked.blocker).chain(faults));
    diagnostics.extend(walk.finish().await);
    diagnostics.extend(graph.warnings.clone());
    diagnostics
}

struct Validating;

#[async_trait]
impl Phase for Validating {
    async fn import(&self, walk: &Arc<Walk>, module_instance: &Arc<ExpandedModule>, id: NodeId) -> Outcome<()> {
        adoption::validate_import(walk, module_instance, id).await
    }

    async fn resource(&self, block: &Block) -> Outcome<Value> {
        // Readers get an unknown whatever is wrong here, so that their own mistakes are found in the same run.
        if let Err(blocker) = block.each_instance(validate_instance).await {
            block.walk.warn(blocker.into_diagnostics());
        }
        let is_ephemeral = block.config().address.mode == ResourceMode::Ephemeral;
        Ok(Value::dynamic().mark(if is_ephemeral { Marks::EPHEMERAL } else { Marks::NONE }))
    }
}

async fn validate_instance(instance: Instance) -> Outcome<Value> {
    let (block, scope) = (&instance.block, instance.scope().await?);
    let (node, config) = (block.node(), block.config());
    let unknown = Value::unknown(node.schema.ty().clone());
    let with_self = scope.with("self", unknown.clone());
    let mut outcomes = vec![instance.preconditions(&scope), instance.postconditions(&scope, &unknown)];
    outcomes.extend(config.provisioners.iter().map(|block| provisioner::decode(block, &with_self).map(drop)));
    let connections = config.provisioners.iter().flat_map(|it| it.connection.iter().chain(&config.connection));
    let decode = |body| Ok(terrane_provider::decode(body, provisioner::connection_schema(), &with_self).map(drop)?);
    outcomes.extend(connections.map(decode));
    let connect = |block| provisioner::decode_connection(block, config.connection.as_ref(), &with_self).map(drop);
    outcomes.extend(config.provisioners.iter().map(connect));
    outcomes.push(block.walk.provider_meta(&node.address, &node.provider).await.map(drop));
    outcomes.push(instance.provider_key().await.map(drop));
    outcomes.push(adoption::validate_take_ownership(&instance).await);
    let arguments = async {
        let arguments = terrane_provider::decode(&config.body, &node.schema.block, &scope)?;
        let secrets = Secrets::of(&mark_sensitive(&node.schema.block, &arguments));
        let reports = block.validate(&arguments).await?.redact(&secrets);
        let placed = reports.place(Some(&config.body), Some(&config.span));
        block.walk.warn(placed.map(|diagnostic| diagnostic.address(&node.address)));
        Ok(())
    };
    outcomes.push(arguments.await);
    Blocker::gather(outcomes).map(|_| unknown)
}
