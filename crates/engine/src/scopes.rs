//! The scopes in which a plan evaluated its expressions, for whoever traces a value to where it is written.

use std::collections::HashMap;
use std::sync::Arc;

use terrane_address::{AbsResourceInstance, ConfigResource, ModuleInstance, Name};
use terrane_eval::graph::Key;
use terrane_eval::walk::{ExpandedModule, Walk};
use terrane_lang::Scope;
use terrane_plan::Plan;
use terrane_provider::Schema;
use terrane_value::Value;

use crate::Engine;
use crate::objects::AsPlanned;

#[derive(Default)]
pub struct Scopes {
    pub instances: HashMap<AbsResourceInstance, Scope>,
    /// For locals, `count` and `for_each`.
    pub modules: HashMap<ModuleInstance, Scope>,
    /// For the arguments that an instance of a module is given.
    pub calls: HashMap<ModuleInstance, Scope>,
    /// Of the modules that those in `modules` call.
    pub outputs: HashMap<ModuleInstance, Vec<(Name, Value)>>,
    /// Of all resources.
    pub schemas: HashMap<ConfigResource, Arc<Schema>>,
}

impl Engine {
    /// Those of some instances, and of the modules around them.
    pub async fn scopes(&self, plan: &Arc<Plan>, addresses: &[&AbsResourceInstance]) -> Scopes {
        let walk = self.walk_after(plan, Arc::new(AsPlanned::new(plan))).await;
        let schemas = walk.graph.resources().map(|(_, node)| (node.address.clone(), node.schema.clone())).collect();
        let mut scopes = Scopes { schemas, ..Scopes::default() };
        for &address in addresses {
            let Ok(Some(instance)) = walk.instance(address).await else { continue };
            scopes.instances.extend(instance.scope().await.ok().map(|scope| (address.clone(), scope)));
            let mut around = Some(instance.block.module_instance);
            while let Some(module) = around.filter(|module| !scopes.modules.contains_key(&module.address)) {
                scopes.add_module(&walk, &module).await;
                around = module.parent();
            }
        }
        walk.finish().await;
        walk.pool.close().await;
        scopes
    }
}

impl Scopes {
    async fn add_module(&mut self, walk: &Arc<Walk>, module: &Arc<ExpandedModule>) {
        self.modules.extend(walk.module_scope(module).await.map(|scope| (module.address.clone(), scope)));
        self.calls.extend(walk.call_scope(module).await.map(|scope| (module.address.clone(), scope)));
        for &call in
            walk.graph.in_module(&module.path).iter().filter(|&&id| matches!(walk.graph[id].key, Key::Call(..)))
        {
            let Ok(children) = walk.children(module, call).await else { continue };
            for child in &children.module_instances {
                for &id in walk.graph.in_module(&child.path) {
                    if let Key::Output(_, name) = &walk.graph[id].key
                        && let Ok(value) = walk.value(child, id).await
                    {
                        self.outputs.entry(child.address.clone()).or_default().push((name.clone(), value));
                    }
                }
            }
        }
    }
}
