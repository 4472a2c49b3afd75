//! Objects that are to go: those that the configuration no longer makes, deposed ones, and all under `-destroy`.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use terrane_address::{AbsResourceInstance, ConfigResource, InstanceKey};
use terrane_config::{Repetition, ResourceConfig};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::ResourceNode;
use terrane_eval::walk::{Client, Walk};
use terrane_plan::order::{enclosing_modules, shared_module};
use terrane_plan::{Action, Change, DeferralReason, Deferred, Options, Reason};
use terrane_state::DeposedKey;
use terrane_value::Value;

use super::builder::PlanBuilder;
use super::{PriorStatePhase, is_managed};
use crate::adoption::at_plan::Claims;
use crate::objects::{InstanceObject, no_change};

pub fn why_dropped(config: &ResourceConfig, address: &AbsResourceInstance) -> Reason {
    match (&config.repetition, &address.key) {
        (Repetition::Count(_), InstanceKey::Int(_)) => Reason::DeleteBecauseCountIndex,
        (Repetition::ForEach(_), InstanceKey::String(_)) => Reason::DeleteBecauseEachKey,
        (Repetition::Enabled(_), InstanceKey::None) => Reason::DeleteBecauseEnabledFalse,
        _ => Reason::DeleteBecauseWrongRepetition,
    }
}

/// Plans the objects whose block or module instance is gone. Their blocks have seen to the others.
pub async fn plan_undeclared(walk: &Arc<Walk>, builder: &PlanBuilder, options: &Options) -> Vec<Blocker> {
    let mut undeclared = Vec::new();
    for address in builder.prior.instances().keys() {
        if options.targets.selects(address) {
            undeclared.extend(why_undeclared(walk, builder, address).await.map(|reason| (address.clone(), reason)));
        }
    }
    plan_each(walk, builder, undeclared).await
}

pub async fn why_undeclared(walk: &Arc<Walk>, builder: &PlanBuilder, address: &AbsResourceInstance) -> Option<Reason> {
    let has_block = walk.run.config.resource(&address.config()).is_some();
    match walk.module_instance(&address.module).await {
        _ if !has_block && builder.was_moved(address) => Some(Reason::DeleteBecauseNoMoveTarget),
        _ if !has_block => Some(Reason::DeleteBecauseNoResourceConfig),
        Ok(None) => Some(Reason::DeleteBecauseNoModule),
        // After an error, whether this module instance is still wanted is not known.
        Ok(Some(_)) | Err(_) => None,
    }
}

pub async fn plan_each(
    walk: &Arc<Walk>,
    builder: &PlanBuilder,
    instances: Vec<(AbsResourceInstance, Reason)>,
) -> Vec<Blocker> {
    let plan = async |position: usize| {
        let (address, reason) = instances[position].clone();
        let planned = async {
            if !is_managed(&address) {
                builder.discard(&address);
                return Ok(());
            }
            let client = builder.client(walk, &address).await?;
            let node = walk.graph.resource(&address.config()).map(|(_, node)| node);
            let keep = is_kept(&client);
            let _permit = builder.permit(&client, !keep).await?;
            plan_deposed(builder, &client, node, keep).await?;
            let instance_object = builder.load(&client, None, None, !keep).await?;
            plan_removal(builder, &client, node, instance_object, None, keep, Some(reason)).await
        };
        unless_deferred(builder, &address, Box::pin(planned).await)
    };
    let types: Vec<_> = instances.iter().map(|(address, _)| address.resource.type_name.clone()).collect();
    walk.run.side_by_side(types, plan).await.into_iter().filter_map(Result::err).collect()
}

/// An object whose provider cannot be configured yet waits for the next round.
pub fn unless_deferred(builder: &PlanBuilder, address: &AbsResourceInstance, outcome: Outcome<()>) -> Outcome<()> {
    let Err(Blocker::Deferred(deferral)) = &outcome else { return outcome };
    let (reason, cause) = (DeferralReason::UnknownProviderConfiguration, deferral.to_string());
    builder.defer(Deferred { address: address.to_string(), block: address.config(), reason, cause });
    Ok(())
}

fn is_kept(client: &Client) -> bool {
    match client.config() {
        Some(config) => config.lifecycle.keep_on_destroy,
        None => client.walk.run.forgets(&client.address.config()),
    }
}

/// The caller holds a permit.
pub async fn plan_deposed(
    builder: &PlanBuilder,
    client: &Client,
    node: Option<&ResourceNode>,
    keep: bool,
) -> Outcome<()> {
    for key in builder.prior.instance(&client.address).into_iter().flat_map(|instance| instance.deposed.keys()) {
        let instance_object = Box::pin(builder.load(client, node, Some(key), !keep)).await?;
        Box::pin(plan_removal(builder, client, node, instance_object, Some(key), keep, None)).await?;
    }
    Ok(())
}

async fn plan_removal(
    builder: &PlanBuilder,
    client: &Client,
    node: Option<&ResourceNode>,
    instance_object: Option<InstanceObject>,
    deposed: Option<&DeposedKey>,
    keep: bool,
    reason: Option<Reason>,
) -> Outcome<()> {
    let Some(instance_object) = instance_object else { return Ok(()) };
    let (action, mut private) = (if keep { Action::Forget } else { Action::Delete }, Vec::new());
    if action == Action::Delete {
        let planned =
            terrane_provider::plan_delete(client.reader(), client.type_name(), &instance_object.object, client.meta());
        private = client.settle(planned.await)?.private.to_vec();
    }
    let unchanged = no_change(client, node, Some(&instance_object.object));
    builder.add_change(Change {
        action,
        reason,
        private,
        deposed: deposed.cloned(),
        after: Value::null(client.schema().ty().clone()),
        after_identity: None,
        create_before_destroy: instance_object.create_before_destroy || unchanged.create_before_destroy,
        ..unchanged
    });
    Ok(())
}

/// Plans to remove every object, or the targeted ones with all that depends on them.
pub async fn plan_all(
    walk: &Arc<Walk>,
    builder: &PlanBuilder,
    phase: &Arc<PriorStatePhase>,
    options: &Options,
) -> Vec<Blocker> {
    let remove = async |client: Client, instance_object: Option<InstanceObject>| {
        let node = walk.graph.resource(&client.address.config()).map(|(_, node)| node);
        let (keep, _permit) = (is_kept(&client), walk.run.permit().await?);
        plan_deposed(builder, &client, node, keep).await?;
        plan_removal(builder, &client, node, instance_object, None, keep, None).await
    };
    phase.refresh_all(walk, doomed(builder, options), remove).await
}

/// Under `-destroy`, plans to remove what interrupted creates have made. The apply records it first.
pub async fn plan_interrupted(
    walk: &Arc<Walk>,
    builder: &PlanBuilder,
    claims: &Claims,
    options: &Options,
) -> Vec<Blocker> {
    let (interrupted, mut blockers) = (&claims.consent.interrupted, Vec::new());
    for address in interrupted.addresses().filter(|address| options.targets.selects(address)) {
        // One that cannot be looked for is named with the others.
        let Some(Ok(client)) = interrupted.client(walk, address).await else { continue };
        let Ok(_permit) = walk.run.permit().await else { break };
        let node = walk.graph.resource(&address.config()).map(|(_, node)| node);
        for (index, object) in claims.recover(&client).await.into_iter().enumerate() {
            client.hide_secrets(&object.value);
            let deposed = (index > 0 || builder.prior.current(address).is_some()).then(DeposedKey::random);
            let dependencies = node.map(|node| node.dependencies.clone()).unwrap_or_default();
            let made = InstanceObject { object, tainted: true, create_before_destroy: false, dependencies };
            blockers.extend(builder.store(&client, Some(&made), deposed.as_ref()).err());
            let planned = plan_removal(builder, &client, node, Some(made), deposed.as_ref(), is_kept(&client), None);
            blockers.extend(planned.await.err());
        }
    }
    blockers
}

/// Only what the state recalls makes a dependant: a reference that has never been applied binds no object.
fn doomed(builder: &PlanBuilder, options: &Options) -> Vec<AbsResourceInstance> {
    let (mut doomed, mut spared): (Vec<_>, Vec<_>) =
        builder.managed().cloned().partition(|it| options.targets.selects(it));
    if options.targets.excludes() {
        return doomed;
    }
    let places = |address: &AbsResourceInstance| -> Vec<_> {
        enclosing_modules(&address.module).map(|module| (address.config(), module)).collect()
    };
    let mut blocks: FxHashSet<_> = doomed.iter().flat_map(places).collect();
    // Dependencies are transitive as a rule, so a second pass seldom finds more.
    loop {
        let is_dependant = |address: &AbsResourceInstance| {
            let mut recalled = builder.prior.current(address).into_iter().flat_map(|stored| stored.dependencies.iter());
            let is_doomed =
                |block: &ConfigResource| blocks.contains(&(block.clone(), shared_module(&address.module, block)));
            recalled.any(is_doomed)
        };
        let (dependants, others): (Vec<_>, Vec<_>) = spared.into_iter().partition(is_dependant);
        if dependants.is_empty() {
            return doomed;
        }
        blocks.extend(dependants.iter().flat_map(places));
        doomed.extend(dependants);
        spared = others;
    }
}
