//! The phase of runs that plan no change to a declared object: resources have the values that they have now.

use std::sync::Arc;

use async_trait::async_trait;
use futures::FutureExt;
use terrane_address::{AbsResourceInstance, Dependencies, InstanceKey, ModuleInstance, ResourceMode, Targets};
use terrane_config::{Repetition, moves};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::cell::{Cell, Cells};
use terrane_eval::run::Run;
use terrane_eval::walk::{Access, Block, Client, Instance, Phase, Walk};
use terrane_plan::Event;
use terrane_state::State;
use terrane_value::Value;

use super::builder::PlanBuilder;
use super::removals;
use crate::adoption::Forecast;
use crate::adoption::at_plan::Claims;
use crate::objects::{InstanceObject, read_data, stored_value, unread_data};

pub struct PriorStatePhase {
    builder: Arc<PlanBuilder>,
    /// Present in an import-only run.
    claims: Option<Arc<Claims>>,
    forecast: Forecast,
    targets: Targets,
    /// Whether objects are taken through their providers, and what is read is kept. If not, the state is only read.
    updates_state: bool,
    reads_data: bool,
    access: Access,
    loaded: Cells<AbsResourceInstance, Option<InstanceObject>>,
}

#[async_trait]
impl Phase for PriorStatePhase {
    async fn resource(&self, block: &Block) -> Outcome<Value> {
        if block.config().address.mode != ResourceMode::Managed {
            return block.each_instance(async |instance| self.data(&instance).await).await;
        }
        if self.claims.is_none()
            && self.access == Access::Full
            && !block.judges_conditions()
            && let Some(value) = self.as_stored(block).await?
        {
            return Ok(value);
        }
        block.each_instance(async |instance| self.managed(&instance).await).await
    }

    fn is_pending(&self, from: &ModuleInstance, resources: &Dependencies) -> bool {
        self.builder.is_pending(from, resources)
    }

    fn access(&self) -> Access {
        self.access
    }
}

impl PriorStatePhase {
    pub(super) fn new(
        builder: &Arc<PlanBuilder>,
        claims: Option<Arc<Claims>>,
        targets: &Targets,
        updates_state: bool,
    ) -> Self {
        let (builder, targets) = (builder.clone(), targets.clone());
        Self {
            builder,
            claims,
            forecast: Forecast::default(),
            targets,
            updates_state,
            reads_data: true,
            access: Access::Full,
            loaded: Cells::default(),
        }
    }

    /// For looking at a state, with its pending moves made. Unless `reads_data`, data sources come from it too.
    pub fn of_state(run: &Run, state: &State, reads_data: bool) -> Self {
        Self { reads_data, ..Self::reading(state, moves::apply(&run.config, run.dialect(), state.instances().keys())) }
    }

    /// For what a run works out on the side, and can do without. An instance that the state lacks is unknown, so a
    /// resource with only some of its objects is never taken for the whole.
    pub(super) fn aside(state: &State, moves: moves::Outcome, access: Access) -> Arc<Self> {
        Arc::new(Self { reads_data: access != Access::Offline, access, ..Self::reading(state, moves) })
    }

    fn reading(state: &State, moves: moves::Outcome) -> Self {
        let (builder, _) = PlanBuilder::new(state, moves, false, Arc::default());
        Self::new(&Arc::new(builder), None, &Targets::default(), false)
    }

    pub fn state(&self) -> &State {
        &self.builder.prior
    }

    /// The instances that the state has, whatever `count` or `for_each` now says. `None` if it has none that fit.
    async fn as_stored(&self, block: &Block) -> Outcome<Option<Value>> {
        let (resource, repetition) = (block.address(), &block.config().repetition);
        let fits = |address: &&AbsResourceInstance| {
            matches!(
                (repetition, &address.key),
                (Repetition::Single | Repetition::Enabled(_), InstanceKey::None)
                    | (Repetition::Count(_), InstanceKey::Int(_))
                    | (Repetition::ForEach(_), InstanceKey::String(_))
            )
        };
        let addresses: Vec<_> =
            self.builder.prior.instances_of(&resource).map(|(it, _)| it).filter(fits).cloned().collect();
        let is_gapless =
            addresses.iter().zip(0..).all(|(it, at)| !matches!(it.key, InstanceKey::Int(index) if index != at));
        if addresses.is_empty() || !is_gapless {
            return Ok(None);
        }
        let read = |position: usize| self.existing(block, &addresses[position]);
        let mut values = Blocker::gather(terrane_pace::each(addresses.len(), block.width(), read).await)?;
        let names = addresses.iter().filter_map(|address| match &address.key {
            InstanceKey::String(name) => Some(name.clone()),
            _ => None,
        });
        Ok(match repetition {
            Repetition::Single | Repetition::Enabled(_) => values.pop(),
            Repetition::Count(_) => Some(Value::tuple(values)),
            Repetition::ForEach(_) => Some(Value::object(names.zip(values))),
        })
    }

    async fn existing(&self, block: &Block, address: &AbsResourceInstance) -> Outcome<Value> {
        let schema = &block.node().schema;
        let stored = stored_value(&self.builder.prior, address, schema);
        let is_wanted = self.updates_state && self.targets.keeps(address);
        if self.builder.prior.current(address).is_some() && (is_wanted || !stored.is_known()) {
            if let Some(instance_object) = self.load(&block.walk, address).await? {
                return Ok(instance_object.object.value);
            }
        } else if stored.is_known() {
            return Ok(stored);
        }
        self.builder.mark_pending(address);
        Ok(Value::unknown(schema.ty().clone()))
    }

    async fn managed(&self, instance: &Instance) -> Outcome<Value> {
        let (block, address) = (&instance.block, &instance.address);
        let is_wanted = self.targets.keeps(address);
        let value = match &self.claims {
            Some(claims) if is_wanted && self.builder.prior.current(address).is_none() => {
                block.walk.run.emit(Event::Expected(1));
                let taken = Box::pin(claims.take_as_it_is(instance, &self.forecast)).await;
                block.walk.run.emit(Event::Progress);
                let taken = taken?;
                match taken.change {
                    Some(change) => self.builder.add_change(change),
                    None => self.builder.mark_pending(address),
                }
                taken.value
            }
            _ => self.existing(block, address).await?,
        };
        if block.judges_conditions() {
            let scope = instance.scope().await?;
            instance.preconditions(&scope)?;
            instance.postconditions(&scope, &value)?;
        }
        Ok(value)
    }

    async fn data(&self, instance: &Instance) -> Outcome<Value> {
        let (block, node) = (&instance.block, instance.block.node());
        let stored = stored_value(&self.builder.prior, &instance.address, &node.schema);
        if !self.reads_data {
            return Ok(stored);
        }
        // A walk that follows no order must still learn whether what this data source is about exists.
        block.walk.scope(&block.module_instance, &block.walk.graph[block.id].reads.order).await?;
        let (scope, client) = (instance.scope().await?, instance.client().await?);
        instance.preconditions(&scope)?;
        let config = instance.decode(&scope)?;
        if !config.is_wholly_known() || block.walk.is_pending(&block.module_instance, &node.waits_for) {
            self.builder.mark_pending(&instance.address);
            // What was last read serves to reach the objects that are to be destroyed, and never to name one to adopt.
            let is_usable = stored.is_known() && self.claims.is_none() && self.updates_state;
            return Ok(if is_usable { stored } else { unread_data(&client, &config) });
        }
        let read = read_data(&client, &config).await.and_then(|instance_object| {
            if self.updates_state {
                self.builder.store(&client, Some(&instance_object), None)?;
            }
            Ok(instance_object.object.value)
        });
        let value = block.warn_if_in_check(read)?;
        instance.postconditions(&scope, &value)?;
        Ok(value)
    }

    fn load(&self, walk: &Arc<Walk>, address: &AbsResourceInstance) -> Cell<Option<InstanceObject>> {
        self.loaded.demand(address.clone(), || {
            let (walk, builder, address) = (walk.clone(), self.builder.clone(), address.clone());
            async move {
                let client = builder.client(&walk, &address).await?;
                let node = walk.graph.resource(&address.config()).map(|(_, node)| node);
                let _permit = builder.permit(&client, true).await?;
                builder.load(&client, node, None, true).await
            }
            .boxed()
        })
    }

    /// Takes these objects through their providers, and hands each to `then`.
    pub(super) async fn refresh_all<Then>(
        &self,
        walk: &Arc<Walk>,
        addresses: Vec<AbsResourceInstance>,
        then: impl Fn(Client, Option<InstanceObject>) -> Then + Sync,
    ) -> Vec<Blocker>
    where
        Then: Future<Output = Outcome<()>> + Send,
    {
        walk.run.emit(Event::Expected(addresses.len()));
        let refresh = async |position: usize| {
            let address = addresses[position].clone();
            let refreshed =
                async { then(self.builder.client(walk, &address).await?, self.load(walk, &address).await?).await };
            let outcome = removals::unless_deferred(&self.builder, &address, Box::pin(refreshed).await);
            walk.run.emit(Event::Progress);
            outcome
        };
        let types: Vec<_> = addresses.iter().map(|address| address.resource.type_name.clone()).collect();
        walk.run.side_by_side(types, refresh).await.into_iter().filter_map(Result::err).collect()
    }

    /// A move to another type is the one move that needs a provider.
    pub(super) async fn carry_out_moves(&self, walk: &Arc<Walk>) -> Vec<Blocker> {
        let moved =
            self.builder.moves().map(|(address, _)| address).filter(|address| self.builder.changes_type(address));
        self.refresh_all(walk, moved.cloned().collect(), async |_, _| Ok(())).await
    }
}
