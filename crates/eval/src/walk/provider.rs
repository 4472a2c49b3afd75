//! Provider configurations.

use std::sync::Arc;

use futures::FutureExt;
use terrane_address::{AbsProviderConfig, InstanceKey};
use terrane_config::Repetition;
use terrane_provider::rules::mark_sensitive;
use terrane_provider::{Reports, Secrets};
use terrane_syntax::Diagnostic;
use terrane_value::Value;

use super::{Access, ExpandedModule, Walk};
use crate::TestProvider;
use crate::blocker::{Blocker, Deferral, Outcome};
use crate::graph::{Declaration, Key, NodeId};
use crate::pool::Configured;

impl Walk {
    /// The evaluated provider block, by key if it has `for_each`. While validating, the provider judges it too.
    pub(super) async fn provider_settings(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
    ) -> Outcome<Value> {
        let node = &self.graph[id];
        let (Key::Provider(address), Declaration::Provider(block)) = (&node.key, &node.declaration) else {
            unreachable!("only providers have settings")
        };
        let schema = &self.run.installed(&address.provider).await?.schema.provider.clone().block;
        let test_provider = self.run.test_provider(address);
        // A block with nothing in it may be completed from the environment, so it is not judged before it is used.
        let Some(block) =
            block.as_ref().filter(|block| block.for_each.is_some() || !(self.is_validating() && block.body.is_empty()))
        else {
            return match schema.attributes.iter().find(|(_, attribute)| attribute.required) {
                Some((name, _)) if !self.is_validating() => {
                    Err(Diagnostic::error(format!("the provider {} needs a configuration", address.provider.short()))
                        .help(format!("add a provider block that sets `{name}`"))
                        .into())
                }
                _ => Ok(schema.empty_value()),
            };
        };
        let deferral = || Deferral::Provider(address.clone());
        let repetition = block.for_each.clone().map_or(Repetition::Single, Repetition::ForEach);
        let expansion = self.expand(module_instance, id, &repetition, deferral).await?;
        let scope = match test_provider {
            Some(TestProvider::Mock) => {
                return Ok(expansion.gather(vec![schema.empty_value(); expansion.instances.len()]));
            }
            Some(TestProvider::Real(scope)) => scope.clone()?,
            None => self.scope(module_instance, &node.reads.value).await?,
        };
        let mut instances = Vec::new();
        for repetition_data in &expansion.instances {
            let settings = terrane_provider::decode(&block.body, schema, &repetition_data.bind(&scope))?;
            let settings = mark_sensitive(schema, &settings);
            if self.is_validating() {
                let reports = self.pool.validate_settings(&address.provider, &settings.unmarked()).await?;
                self.provider_judge(id, address, settings.clone())(reports)?;
            } else if !settings.is_wholly_known()
                && (self.access() != Access::Full || self.is_pending(module_instance, &node.resources))
            {
                // An unknown that no resource will settle, such as `timestamp()`, is for the provider to cope with.
                return Err(deferral().into());
            }
            instances.push(settings);
        }
        Ok(expansion.gather(instances))
    }

    fn provider_judge(
        &self,
        id: NodeId,
        address: &AbsProviderConfig,
        settings: Value,
    ) -> impl Fn(Reports) -> Outcome<()> + Send + use<> {
        let (graph, warnings, address) = (self.graph.clone(), self.warnings.clone(), address.clone());
        move |reports| {
            let node = &graph[id];
            let Declaration::Provider(block) = &node.declaration else { unreachable!("only providers have settings") };
            let placed = reports.redact(&Secrets::of(&settings)).place(block.as_ref().map(|it| &it.body), node.span());
            let diagnostics = placed.map(|diagnostic| diagnostic.address(&address));
            if diagnostics.has_errors() {
                return Err(diagnostics.into());
            }
            warnings.lock().extend(diagnostics);
            Ok(())
        }
    }

    fn provider_node(&self, address: &AbsProviderConfig) -> Outcome<NodeId> {
        self.graph.id(&Key::Provider(address.without_key())).ok_or_else(|| gone(address, "the provider block"))
    }

    /// A provider's settings, without starting or configuring it.
    pub async fn settings_of(self: &Arc<Self>, address: &AbsProviderConfig) -> Outcome<Value> {
        let value = self.provider_value(address).await?;
        match (&address.key, self.run.config.provider_has_instances(address)) {
            (InstanceKey::None, false) => Ok(value),
            (InstanceKey::None, true) => {
                Err(Diagnostic::error(format!("{address} has `for_each`, and no instance is chosen"))
                    .help("an object that it made before it had instances needs an apply that gives it one")
                    .into())
            }
            (InstanceKey::String(key), true) if let Some(settings) = value.attr(key) => Ok(settings.clone()),
            _ => Err(gone(address, "its key in the provider's `for_each`")),
        }
    }

    pub(super) async fn provider_value(self: &Arc<Self>, address: &AbsProviderConfig) -> Outcome<Value> {
        let id = self.provider_node(address)?;
        // A module with a provider block of its own cannot have `count` or `for_each`.
        let module_instance =
            self.module_instance(&address.module.unkeyed_instance()).await?.ok_or_else(Blocker::silent)?;
        self.value(&module_instance, id).await
    }

    pub async fn provider(self: &Arc<Self>, address: &AbsProviderConfig) -> Outcome<Arc<Configured>> {
        let id = self.provider_node(address)?;
        if self.access() == Access::Offline {
            return Err(Deferral::Provider(address.without_key()).into());
        }
        let configure = || {
            let (walk, address) = (self.clone(), address.clone());
            async move {
                let settings = walk.settings_of(&address).await?;
                walk.pool.configured(&address, settings.unmarked(), walk.provider_judge(id, &address, settings)).await
            }
            .boxed()
        };
        self.providers.demand(address.clone(), configure).await
    }
}

fn gone(address: &AbsProviderConfig, what: &str) -> Blocker {
    Diagnostic::error(format!("the configuration {address} is gone"))
        .detail("Objects in the state were made with it, and it is needed to read or destroy them.")
        .help(format!("put {what} back until they are destroyed"))
        .into()
}
