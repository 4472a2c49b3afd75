//! A resource block in one module instance, and its instances.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::FutureExt;
use terrane_address::{AbsResource, AbsResourceInstance, ResourceMode, qualified};
use terrane_config::ResourceConfig;
use terrane_lang::Scope;
use terrane_provider::Reports;
use terrane_state::CheckStatus;
use terrane_syntax::Severity;
use terrane_value::Value;

use super::checks::Rules;
use super::expansion::Expansion;
use super::{Client, ExpandedModule, RepetitionData, Walk, client};
use crate::blocker::{Blocker, Deferral, Outcome};
use crate::cell::Cell;
use crate::graph::{Key, NodeId, ResourceNode, Source};

#[derive(Clone)]
pub struct Block {
    pub walk: Arc<Walk>,
    pub module_instance: Arc<ExpandedModule>,
    pub id: NodeId,
}

pub struct Instance {
    pub block: Block,
    pub repetition_data: RepetitionData,
    pub address: AbsResourceInstance,
}

impl Walk {
    pub fn block(self: &Arc<Self>, module_instance: &Arc<ExpandedModule>, id: NodeId) -> Block {
        Block { walk: self.clone(), module_instance: module_instance.clone(), id }
    }

    /// `None` if the configuration does not make this instance.
    pub async fn instance(self: &Arc<Self>, address: &AbsResourceInstance) -> Outcome<Option<Instance>> {
        let Some((id, _)) = self.graph.resource(&address.config()) else { return Ok(None) };
        let Some(module_instance) = self.module_instance(&address.module).await? else { return Ok(None) };
        let block = self.block(&module_instance, id);
        let expansion = block.expansion().await?;
        Ok(expansion.position(&address.key).map(|position| block.instance(&expansion.instances[position])))
    }

    /// One scope for all the instances that evaluate a node, so that what does not vary is computed once.
    pub(super) fn shared_scope(self: &Arc<Self>, module_instance: &Arc<ExpandedModule>, id: NodeId) -> Cell<Scope> {
        module_instance.scopes.demand(id, || {
            let (walk, module_instance) = (self.clone(), module_instance.clone());
            async move {
                walk.sound(id)?;
                let node = &walk.graph[id];
                let reads = match node.key {
                    Key::Variable(..) => node.reads.extras.iter().collect(),
                    Key::Import(..) => node.reads.value.iter().collect(),
                    _ => walk.wanted_reads(id),
                };
                walk.scope_with_own(&module_instance, reads, None).await
            }
            .boxed()
        })
    }

    /// The scope of an import block's `id` or `identity`.
    pub fn import_scope(self: &Arc<Self>, module_instance: &Arc<ExpandedModule>, id: NodeId) -> Cell<Scope> {
        self.shared_scope(module_instance, id)
    }
}

impl Block {
    pub fn node(&self) -> &ResourceNode {
        self.walk.graph[self.id].resource().expect("a block is made from a resource's node")
    }

    pub fn config(&self) -> &ResourceConfig {
        &self.node().config
    }

    pub fn address(&self) -> AbsResource {
        self.config().address.absolute(&self.module_instance.address)
    }

    pub fn judges_conditions(&self) -> bool {
        self.config().has_conditions() && self.walk.follows_order()
    }

    pub(super) async fn evaluate(self) -> Outcome<Value> {
        match self.config().address.mode {
            ResourceMode::Ephemeral if !self.walk.is_validating() && self.walk.phase.opens_ephemerals() => {
                self.open_ephemeral().await
            }
            _ => self.walk.phase.resource(&self).await,
        }
    }

    pub fn expansion(&self) -> Cell<Arc<Expansion>> {
        self.module_instance.expansions.demand(self.id, || {
            let block = self.clone();
            async move {
                let (Block { walk, module_instance, id }, address) = (&block, block.address());
                walk.sound(*id)?;
                let deferral = || Deferral::Resource(address.clone());
                let expansion = walk.expand(module_instance, *id, &block.config().repetition, deferral).await?;
                if block.config().has_conditions() {
                    let instances = expansion.instances.iter();
                    walk.checks.expect(
                        *id,
                        instances.map(|repetition_data| address.instance(repetition_data.key.clone()).to_string()),
                    );
                }
                Ok(Arc::new(expansion))
            }
            .boxed()
        })
    }

    pub fn scope(&self) -> Cell<Scope> {
        self.walk.shared_scope(&self.module_instance, self.id)
    }

    pub fn instance(&self, repetition_data: &RepetitionData) -> Instance {
        Instance {
            block: self.clone(),
            repetition_data: repetition_data.clone(),
            address: self.address().instance(repetition_data.key.clone()),
        }
    }

    /// How many of its instances to have under way.
    pub fn width(&self) -> usize {
        self.walk.run.width(&self.config().address.type_name)
    }

    /// Works on every instance, a few at a time, and gathers the values.
    pub async fn each_instance<Work>(&self, work: impl Fn(Instance) -> Work + Sync) -> Outcome<Value>
    where
        Work: Future<Output = Outcome<Value>> + Send,
    {
        let expansion = self.expansion().await?;
        self.walk.run.work.evaluations.fetch_add(expansion.instances.len(), Ordering::Relaxed);
        let job = |position: usize| work(self.instance(&expansion.instances[position]));
        Ok(expansion.gather(Blocker::gather(terrane_pace::each(expansion.instances.len(), self.width(), job).await)?))
    }

    /// Validates the block with whatever is known of its references, on a provider that is not configured.
    pub async fn validate(&self, config: &Value) -> Outcome<Reports> {
        let node = self.node();
        let provider = self.walk.pool.any(&node.provider.provider).await?;
        let _permit = self.walk.run.permit().await?;
        Ok(client::validate(&*provider, &node.config.address, &node.schema, config).await)
    }

    /// A data source inside a `check` block stops nothing: its failure is a warning, and its value unknown.
    pub fn warn_if_in_check(&self, outcome: Outcome<Value>) -> Outcome<Value> {
        let (Some(check), Err(Blocker::Failed(errors))) = (&self.config().check, &outcome) else { return outcome };
        let id = self.walk.graph.id(&Key::Check(self.module_instance.path.clone(), check.clone()));
        let object = qualified(&self.module_instance.address, format_args!("check.{check}"));
        for mut error in errors.iter().cloned() {
            id.iter()
                .for_each(|&id| self.walk.checks.record(id, &object, CheckStatus::Fail, Some(error.summary.clone())));
            error.severity = Severity::Warning;
            self.walk.warn([error.failure_of(&object)]);
        }
        Ok(Value::unknown(self.node().schema.ty().clone()))
    }
}

impl Instance {
    pub async fn client(&self) -> Outcome<Client> {
        self.block.walk.client(&self.address, &Box::pin(self.provider()).await?).await
    }

    pub async fn scope(&self) -> Outcome<Scope> {
        Ok(self.repetition_data.bind(&self.block.scope().await?))
    }

    /// The scope of creation provisioners. `whole` gives the resource's own value, should one of them name it.
    pub async fn provisioner_scope(&self, whole: impl AsyncFnOnce() -> Outcome<Value>) -> Outcome<Scope> {
        let Block { walk, module_instance, id } = &self.block;
        let reads = &walk.graph[*id].reads.extras;
        if !reads.iter().any(|read| matches!(read.source, Source::Own)) {
            return self.scope().await;
        }
        Ok(self
            .repetition_data
            .bind(&walk.scope_with_own(module_instance, reads.iter().collect(), Some(whole().await?)).await?))
    }

    /// The instance's arguments, with their marks.
    pub fn decode(&self, scope: &Scope) -> Outcome<Value> {
        let decoded = terrane_provider::decode(&self.block.config().body, &self.block.node().schema.block, scope);
        decoded.map_err(|errors| Blocker::from(errors).about(&self.address))
    }

    pub fn preconditions(&self, scope: &Scope) -> Outcome<()> {
        self.judge(Rules::Preconditions, &self.block.config().preconditions, || scope.clone())
    }

    pub fn postconditions(&self, scope: &Scope, value: &Value) -> Outcome<()> {
        self.judge(Rules::Postconditions, &self.block.config().postconditions, || scope.with("self", value.clone()))
    }

    fn judge(&self, kind: Rules, rules: &[terrane_config::CheckRule], scope: impl FnOnce() -> Scope) -> Outcome<()> {
        if rules.is_empty() {
            return Ok(());
        }
        self.block.walk.judge(self.block.id, &self.address.to_string(), kind, rules, &scope())
    }
}
