//! The phase of an ordinary plan: bring every object in line with its configuration.

use std::sync::Arc;

use async_trait::async_trait;
use rustc_hash::FxHashSet;
use terrane_address::{AbsResourceInstance, Dependencies, ModuleInstance, ResourceMode, Targets};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::walk::{Block, Client, Instance, Phase};
use terrane_plan::{Action, Change, Event, Options, Reason};
use terrane_value::Value;

use super::builder::PlanBuilder;
use super::module_losses::ModuleLosses;
use super::{data, removals, triggers};
use crate::adoption::at_plan::{Claims, PendingCreate};
use crate::objects::{InstanceObject, no_change, propose, stored_value};

pub struct NormalPhase {
    builder: Arc<PlanBuilder>,
    claims: Arc<Claims>,
    losses: ModuleLosses,
    targets: Targets,
    replace: FxHashSet<AbsResourceInstance>,
}

#[async_trait]
impl Phase for NormalPhase {
    async fn resource(&self, block: &Block) -> Outcome<Value> {
        let run = &block.walk.run;
        let (expansion, scope) = (block.expansion(), block.scope());
        let expansion = expansion.await?;
        // Even a block with no instances waits: whoever depends on it depends on all that it does.
        scope.await?;
        run.emit(Event::Expected(expansion.instances.len()));
        let value = block.each_instance(async |instance| {
            let outcome = match block.config().address.mode {
                _ if !self.targets.keeps(&instance.address) => {
                    Ok(stored_value(&self.builder.prior, &instance.address, &block.node().schema))
                }
                ResourceMode::Managed => self.managed(&instance).await,
                _ => data::plan(&self.builder, &self.losses, &instance).await,
            };
            run.emit(Event::Progress);
            outcome
        });
        let value = value.await;
        if matches!(value, Err(Blocker::Deferred(_))) {
            return value;
        }
        let resource = block.address();
        let stored = self.builder.prior.instances_of(&resource).map(|(address, _)| address);
        let dropped = stored.filter(|it| expansion.position(&it.key).is_none() && self.targets.keeps(it));
        let dropped =
            dropped.map(|address| (address.clone(), removals::why_dropped(block.config(), address))).collect();
        let blockers = removals::plan_each(&block.walk, &self.builder, dropped).await;
        Blocker::gather(blockers.into_iter().map(Err).chain([value])).map(|mut values| values.remove(0))
    }

    fn is_pending(&self, from: &ModuleInstance, resources: &Dependencies) -> bool {
        self.builder.is_pending(from, resources)
    }
}

impl NormalPhase {
    pub fn new(builder: &Arc<PlanBuilder>, claims: &Arc<Claims>, options: &Options) -> Self {
        let (targets, replace) = (options.targets.clone(), options.replace.iter().cloned().collect());
        Self {
            builder: builder.clone(),
            claims: claims.clone(),
            losses: ModuleLosses::new(builder, &targets),
            targets,
            replace,
        }
    }

    async fn managed(&self, instance: &Instance) -> Outcome<Value> {
        let (builder, node, address) = (&self.builder, instance.block.node(), &instance.address);
        let (scope, client) = (instance.scope().await?, instance.client().await?);
        let permit = builder.permit(&client, true).await?;
        let prior = builder.load(&client, Some(node), None, true).await?;
        removals::plan_deposed(builder, &client, Some(node), node.config.lifecycle.keep_on_destroy).await?;
        instance.preconditions(&scope)?;
        let change = if let Some(prior) = prior.as_ref().filter(|_| builder.prior_rounds.contains_key(address)) {
            no_change(&client, Some(node), Some(&prior.object))
        } else {
            let config = &instance.decode(&scope)?;
            client.validate(config).await?;
            let replace_requested = self.replace.contains(address);
            let triggered = triggers::fire(builder, instance, &scope)?.then_some(Reason::ReplaceByTriggers);
            let forced = triggered.or(replace_requested.then_some(Reason::ReplaceByRequest));
            let proposal = match prior.clone() {
                Some(prior) => Some(propose(&client, node, Some(prior), config, forced).await?),
                None => None,
            };
            drop(permit);
            match proposal {
                Some(proposal) if !proposal.action.replaces() => proposal.change(&client, node),
                replacement => {
                    let had_object = builder.prior.current(address).is_some();
                    let pending =
                        PendingCreate { instance, client: &client, config, replacement, had_object, replace_requested };
                    let change = Box::pin(self.claims.plan_create(pending)).await?;
                    Change { reason: triggered.filter(|_| change.action.creates()).or(change.reason), ..change }
                }
            }
        };
        self.add_change(&client, instance, prior, &change)?;
        instance.postconditions(&scope, &change.after)?;
        Ok(change.after)
    }

    fn add_change(
        &self,
        client: &Client,
        instance: &Instance,
        prior: Option<InstanceObject>,
        change: &Change,
    ) -> Outcome<()> {
        let node = instance.block.node();
        // No apply will come to note the new dependencies of an object that does not change.
        if let Some(prior) =
            prior.filter(|prior| change.action == Action::NoOp && prior.dependencies != node.dependencies)
        {
            self.builder.store(
                client,
                Some(&InstanceObject { dependencies: node.dependencies.clone(), ..prior }),
                None,
            )?;
        }
        self.builder.add_change(change.clone());
        Ok(())
    }
}
