//! Scopes for whoever follows a value through several declarations. What cannot be evaluated is left unbound.

use std::sync::Arc;

use terrane_lang::Scope;

use super::{ExpandedModule, Walk};
use crate::graph::{Declaration, Read};

impl Walk {
    /// That of a module's locals, and of each `count` and `for_each` in it.
    pub async fn module_scope(self: &Arc<Self>, module_instance: &Arc<ExpandedModule>) -> Option<Scope> {
        let nodes = self.graph.in_module(&module_instance.path).iter().map(|&id| &self.graph[id]);
        let reads = nodes.flat_map(|node| match node.declaration {
            Declaration::Local(_) => &node.reads.value,
            _ => &node.reads.expansion,
        });
        self.scope_of_some(module_instance, reads.collect()).await
    }

    /// That of the arguments which the call gives to this instance of its module.
    pub async fn call_scope(self: &Arc<Self>, called: &Arc<ExpandedModule>) -> Option<Scope> {
        let nodes = self.graph.in_module(&called.path).iter().map(|&id| &self.graph[id]);
        let inputs = nodes.filter(|node| matches!(node.declaration, Declaration::Input(_)));
        let reads = inputs.flat_map(|node| &node.reads.value).collect();
        Some(called.repetition_data.bind(&self.scope_of_some(&called.parent()?, reads).await?))
    }

    async fn scope_of_some(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        reads: Vec<&Read>,
    ) -> Option<Scope> {
        let mut sound = Vec::new();
        for read in reads {
            sound.extend(self.scope(module_instance, [read]).await.ok().map(|_| read));
        }
        self.scope(module_instance, sound).await.ok()
    }
}
