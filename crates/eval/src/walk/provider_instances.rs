//! Which instance of a provider block with `for_each` serves an object.

use std::sync::Arc;

use terrane_address::{AbsProviderConfig, AbsResourceInstance, InstanceKey};
use terrane_lang::evaluate;
use terrane_syntax::{Diagnostic, Expr};
use terrane_value::{Type, Value, convert};

use super::{ExpandedModule, Instance, Walk};
use crate::blocker::{Blocker, Deferral, Outcome};
use crate::graph::{Declaration, NodeId};

impl Instance {
    /// The provider that the configuration gives this instance.
    pub async fn provider(&self) -> Outcome<AbsProviderConfig> {
        let (walk, provider) = (&self.block.walk, &self.block.node().provider);
        let Some((key, expr)) = self.provider_key().await? else { return Ok(provider.clone()) };
        let name = key.as_name().ok_or_else(|| Deferral::Provider(provider.clone()))?;
        let instances = walk.provider_value(provider).await?;
        if instances.attr(name).is_none() {
            let error = Diagnostic::error(format!("the provider has no instance {name:?}"))
                .at(expr.span())
                .address(&self.address)
                .help("add the key to the `for_each` of the provider block, or choose another");
            return Err(error.suggest(name, instances.entries().into_iter().flat_map(|it| it.keys())).into());
        }
        Ok(provider.with_key(InstanceKey::String(name.clone())))
    }

    /// The key that the resource or a module call around it chooses, which may be unknown.
    pub async fn provider_key(&self) -> Outcome<Option<(Value, &Expr)>> {
        let (block, walk) = (&self.block, &self.block.walk);
        if let Some(expr) = &block.config().provider.key {
            let scope = walk.scope(&block.module_instance, &walk.graph[block.id].reads.provider).await?;
            return Ok(Some((as_key(&evaluate(expr, &self.repetition_data.bind(&scope))?, expr)?, expr)));
        }
        let Some(id) = block.node().passed_provider_key else { return Ok(None) };
        let Declaration::ProviderKey(expr) = &walk.graph[id].declaration else { unreachable!("this is a key") };
        let called = block.module_instance.enclosing(&walk.graph[id].module).ok_or_else(Blocker::silent)?;
        Ok(Some((walk.value(&called, id).await?, expr)))
    }
}

impl Walk {
    /// The key in an entry of `providers`, for one instance of the called module.
    pub(super) async fn passed_provider_key(
        self: &Arc<Self>,
        called: &Arc<ExpandedModule>,
        id: NodeId,
        expr: &Expr,
    ) -> Outcome<Value> {
        let scope = self.shared_scope(&called.parent().ok_or_else(Blocker::silent)?, id).await?;
        Ok(as_key(&evaluate(expr, &called.repetition_data.bind(&scope))?, expr)?)
    }

    /// The provider through which to reach an object of the state. A namesake in another region must never be taken for
    /// it, so among instances it is the one that made the object, for as long as that exists.
    pub async fn provider_of_stored(
        self: &Arc<Self>,
        address: &AbsResourceInstance,
        stored: &AbsProviderConfig,
    ) -> AbsProviderConfig {
        let (config, block) = (&self.run.config, address.config());
        if let Some(provider) = config.sole_provider(&block, stored) {
            return provider;
        }
        let stored = config.resolve_provider(stored);
        let is_of_its_block = config.resource_provider(&block) == Some(stored.without_key());
        if is_of_its_block && self.settings_of(&stored).await.is_ok() {
            return stored;
        }
        match self.instance(address).await {
            Ok(Some(instance)) => instance.provider().await.unwrap_or(stored),
            _ => stored,
        }
    }
}

fn as_key(value: &Value, expr: &Expr) -> Result<Value, Diagnostic> {
    let key = convert(value, &Type::String).ok().filter(|key| !key.is_null() && !key.is_marked());
    key.ok_or_else(|| {
        let error = Diagnostic::error("this is no key of a provider instance").at(expr.span());
        error.help("give a string that is neither sensitive nor ephemeral")
    })
}
