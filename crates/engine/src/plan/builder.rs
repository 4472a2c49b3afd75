//! What a plan knows of the objects in the state, and what it has decided so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::{
    AbsProviderConfig, AbsResource, AbsResourceInstance, ConfigResource, Dependencies, ModuleInstance,
};
use terrane_config::moves;
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::ResourceNode;
use terrane_eval::walk::{Client, Walk};
use terrane_pace::Permit;
use terrane_plan::order::{enclosing_modules, shared_module};
use terrane_plan::{Action, Change, Deferred, Mode, Plan, Step};
use terrane_provider::{MoveRequest, Object, Stored};
use terrane_state::{Attributes, DeposedKey, Edit, State, StoredObject};
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::Value;

use super::is_managed;
use crate::objects::{AppliedChange, InstanceObject, PriorRounds, no_change};

pub struct PlanBuilder {
    /// The state after its moves.
    pub prior: State,
    pub prior_rounds: Arc<PriorRounds>,
    moved_from: FxHashMap<AbsResourceInstance, AbsResourceInstance>,
    refreshes: bool,
    draft: Mutex<Draft>,
}

#[derive(Default)]
struct Draft {
    refreshed: State,
    changes: BTreeMap<(AbsResourceInstance, Option<DeposedKey>), Change>,
    drift: Vec<Change>,
    deferred: Vec<Deferred>,
    /// Blocks with something yet to happen, under each module instance that encloses it.
    pending: FxHashSet<(ConfigResource, ModuleInstance)>,
    /// Resources with an instance that is updated or replaced.
    altered: FxHashSet<AbsResource>,
}

pub fn alters(action: Action) -> bool {
    action == Action::Update || action.replaces()
}

impl PlanBuilder {
    pub fn new(
        state: &State,
        moves: moves::Outcome,
        refreshes: bool,
        prior_rounds: Arc<PriorRounds>,
    ) -> (Self, Diagnostics) {
        let moves::Outcome { moved, diagnostics } = moves;
        let mut prior = state.clone();
        let lifted: Vec<_> = moved.iter().filter_map(|(from, to)| Some((to, prior.remove_instance(from)?))).collect();
        lifted.into_iter().for_each(|(to, instance)| prior.insert_instance(to.clone(), instance));
        let moved_from = moved.into_iter().map(|(from, to)| (to, from)).collect();
        let altered =
            prior_rounds.iter().filter(|(_, done)| alters(done.action)).map(|(it, _)| it.abs_resource()).collect();
        let draft = Mutex::new(Draft { refreshed: prior.clone(), altered, ..Draft::default() });
        (Self { prior, prior_rounds, moved_from, refreshes, draft }, diagnostics)
    }

    pub fn managed(&self) -> impl Iterator<Item = &AbsResourceInstance> {
        self.prior.instances().keys().filter(|address| is_managed(address))
    }

    /// Each moved instance, with where it came from.
    pub fn moves(&self) -> impl Iterator<Item = (&AbsResourceInstance, &AbsResourceInstance)> {
        self.moved_from.iter().filter(|(address, _)| is_managed(address))
    }

    pub fn was_moved(&self, address: &AbsResourceInstance) -> bool {
        self.moved_from.contains_key(address)
    }

    pub fn changes_type(&self, address: &AbsResourceInstance) -> bool {
        self.moved_from.get(address).is_some_and(|from| from.resource.type_name != address.resource.type_name)
    }

    /// The client for an object of the state.
    pub async fn client(&self, walk: &Arc<Walk>, address: &AbsResourceInstance) -> Outcome<Client> {
        let stored = &self.prior.instance(address).ok_or_else(Blocker::silent)?.provider;
        let provider = Box::pin(walk.provider_of_stored(address, stored)).await;
        walk.client(address, &provider).await
    }

    /// A permit in which to [`load`](Self::load) the client's objects.
    pub async fn permit(&self, client: &Client, refresh: bool) -> Outcome<Permit> {
        let reads = refresh && self.reads_again(&client.address) && self.prior.current(&client.address).is_some();
        client.permit(reads.then_some(Step::Refresh)).await
    }

    fn reads_again(&self, address: &AbsResourceInstance) -> bool {
        self.refreshes && !self.prior_rounds.contains_key(address)
    }

    /// An object from the state, brought to the present schema and, if `refresh`, read again. The caller holds a permit.
    pub async fn load(
        &self,
        client: &Client,
        node: Option<&ResourceNode>,
        deposed: Option<&DeposedKey>,
        refresh: bool,
    ) -> Outcome<Option<InstanceObject>> {
        let address = &client.address;
        let Some(instance) = self.prior.instance(address) else { return Ok(None) };
        let Some(stored) = instance.object(deposed) else { return Ok(None) };
        // In the state that a killed test has left, a mock's id may be that of a real object.
        if stored.private == Object::MADE_UP && client.walk.run.test.is_none() {
            let warning = Diagnostic::warning("a test's mock made this object up, so it is only forgotten");
            client.walk.warn([client.locate(warning)]);
            return self.store(client, None, deposed).map(|()| None);
        }
        // What an earlier round has stored came from this very provider.
        let is_fresh = deposed.is_none() && self.prior_rounds.contains_key(address);
        let mut before = match is_fresh.then(|| InstanceObject::decode(stored, client.schema())).flatten() {
            Some(fresh) => fresh,
            None => InstanceObject::recalled(
                self.upgrade(client, &instance.provider, stored).await?,
                stored,
                client.schema(),
            ),
        };
        client.hide_secrets(before.value());
        if let Some(node) = node.filter(|_| deposed.is_none()) {
            before.create_before_destroy = node.create_before_destroy;
            // Until an object has been changed, it may still need what it used to depend on.
            before.dependencies = node.dependencies.union(&before.dependencies);
        }
        let mut now = Some(before.clone());
        if refresh && self.reads_again(address) {
            let running =
                client.walk.run.start_deposed(address, deposed, Step::Refresh, client.shown_id(before.value()));
            now = before.refresh(client).await?;
            running.finish(now.as_ref().and_then(|now| client.shown_id(now.value())));
        }
        match &mut now {
            // Sharing the value halves what a plan with no changes keeps in memory.
            Some(now) if now.value() == before.value() => now.object.value = before.value().clone(),
            _ if deposed.is_some() => {}
            now => self.draft.lock().drift.push(drift(client, &before.object, now.as_ref())),
        }
        self.store(client, now.as_ref(), deposed)?;
        Ok(now)
    }

    async fn upgrade(&self, client: &Client, provider: &AbsProviderConfig, stored: &StoredObject) -> Outcome<Object> {
        let Attributes::Json(attributes) = &stored.attributes else {
            return Err(client.fail(
                Diagnostic::error("this object is stored in the flat form of Terraform 0.11")
                    .help("run `terraform apply -refresh-only` once, which rewrites it"),
            ));
        };
        let state = Stored { version: stored.schema_version, json: attributes.as_str() };
        let identity =
            stored.identity.as_ref().map(|it| Stored { version: stored.identity_schema_version, json: it.as_str() });
        let (reader, target_type) = (client.reader(), client.type_name());
        let source = self.moved_from.get(&client.address).map(|from| &*from.resource.type_name);
        let Some(source_type) = source.filter(|source| *source != target_type) else {
            return client
                .settle(terrane_provider::upgrade(reader, target_type, state, identity, stored.private.clone()).await);
        };
        if !reader.schema().capabilities.move_resource_state {
            let error = Diagnostic::error(format!("the provider cannot turn a {source_type} into a {target_type}"));
            return Err(client.fail(error.help("use a `removed` block with `destroy = false`, and an import block")));
        }
        let source_provider = &provider.provider.to_string();
        let request =
            MoveRequest { source_provider, source_type, state, identity, private: &stored.private, target_type };
        client.settle(reader.move_state(request).await)
    }

    /// Sets what the refreshed state holds for an object.
    pub fn store(
        &self,
        client: &Client,
        instance_object: Option<&InstanceObject>,
        deposed: Option<&DeposedKey>,
    ) -> Outcome<()> {
        let edit = match instance_object {
            Some(instance_object) => instance_object.put(client, deposed.cloned())?,
            None => Edit::Remove { address: client.address.clone(), deposed: deposed.cloned() },
        };
        self.draft.lock().refreshed.apply(edit);
        Ok(())
    }

    pub fn discard(&self, address: &AbsResourceInstance) {
        self.draft.lock().refreshed.remove_instance(address);
    }

    pub fn add_change(&self, mut change: Change) {
        change.previous_address = self.moved_from.get(&change.address).cloned();
        if change.action != Action::NoOp {
            self.mark_pending(&change.address);
        }
        let mut draft = self.draft.lock();
        if alters(change.action) {
            draft.altered.insert(change.address.abs_resource());
        }
        draft.changes.insert((change.address.clone(), change.deposed.clone()), change);
    }

    /// The instances whose current object is to be deleted.
    pub fn destroyed(&self) -> Vec<AbsResourceInstance> {
        let draft = self.draft.lock();
        let deletes = draft.changes.values().filter(|change| change.action.deletes() && change.deposed.is_none());
        deletes.map(|change| change.address.clone()).collect()
    }

    pub fn defer(&self, deferred: Deferred) {
        self.draft.lock().deferred.push(deferred);
    }

    pub fn mark_pending(&self, address: &AbsResourceInstance) {
        let mut draft = self.draft.lock();
        draft.pending.extend(enclosing_modules(&address.module).map(|module| (address.config(), module)));
    }

    pub fn is_pending(&self, from: &ModuleInstance, resources: &Dependencies) -> bool {
        let draft = self.draft.lock();
        resources.iter().any(|block| draft.pending.contains(&(block.clone(), shared_module(from, block))))
    }

    pub fn is_altered(&self, resource: &AbsResource) -> bool {
        self.draft.lock().altered.contains(resource)
    }

    /// What this apply does to an instance, in this round or an earlier one.
    pub fn decided(&self, address: &AbsResourceInstance) -> Option<AppliedChange> {
        let planned = || {
            let draft = self.draft.lock();
            let change = draft.changes.get(&(address.clone(), None))?;
            Some(AppliedChange { action: change.action, before: change.before.clone(), after: change.after.clone() })
        };
        self.prior_rounds.get(address).cloned().or_else(planned)
    }

    /// Moves all that has been entered into the plan.
    pub async fn close(&self, walk: &Walk, plan: &mut Plan) {
        let Draft { mut refreshed, mut changes, mut drift, deferred, .. } = std::mem::take(&mut *self.draft.lock());
        let drifted: FxHashSet<_> = drift.iter().map(|change| change.address.clone()).collect();
        for (address, from) in self.moves() {
            let Some(instance) = refreshed.instance(address) else { continue };
            let stored = instance.current.as_ref();
            if self.changes_type(address)
                && self.prior.current(address).zip(stored).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
            {
                // No provider has converted it, so it cannot stand under its new type yet.
                refreshed
                    .remove_instance(address)
                    .into_iter()
                    .for_each(|it| refreshed.insert_instance(from.clone(), it));
                continue;
            }
            let key = (address.clone(), None);
            let is_shown = if plan.options.mode == Mode::RefreshOnly {
                drifted.contains(address)
            } else {
                changes.contains_key(&key)
            };
            let Some(stored) = stored.filter(|_| !is_shown) else { continue };
            let installed = walk.run.installed(&instance.provider.provider).await.ok();
            let schema = installed.as_ref().and_then(|it| it.schema.resources.get(&address.resource.type_name));
            let Some(instance_object) = schema.and_then(|schema| InstanceObject::decode(stored, schema)) else {
                continue;
            };
            let change = Change::none(address.clone(), instance.provider.clone(), instance_object.object.value);
            let change = Change { previous_address: Some(from.clone()), ..change };
            if plan.options.mode == Mode::RefreshOnly { drift.push(change) } else { _ = changes.insert(key, change) }
        }
        drift.iter_mut().for_each(|change| change.previous_address = self.moved_from.get(&change.address).cloned());
        drift.sort_by(|one, other| one.address.cmp(&other.address));
        (plan.prior_state, plan.changes, plan.drift, plan.deferred) =
            (refreshed, changes.into_values().collect(), drift, deferred);
    }
}

fn drift(client: &Client, before: &Object, now: Option<&InstanceObject>) -> Change {
    let unchanged = no_change(client, None, Some(before));
    let after = now.map_or_else(|| Value::null(client.schema().ty().clone()), |now| now.value().clone());
    let action = if now.is_some() { Action::Update } else { Action::Delete };
    Change { action, after, after_identity: now.and_then(|now| now.object.identity.clone()), ..unchanged }
}
