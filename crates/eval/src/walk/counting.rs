//! How many objects a walk has, as far as that can be told before any provider is configured.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};

use super::{ExpandedModule, Walk};
use crate::graph::{Declaration, NodeId, Selection};

impl Walk {
    /// Expands what the selection is about to expand anyway, if that needs no resource. A provider's use of memory is
    /// set when it starts, by the size of the run.
    pub async fn count_ahead(self: &Arc<Self>, selection: &Selection) {
        // A test may override a module, which is then not expanded at all.
        if self.run.test.is_none() {
            self.run.expect_objects(self.count_in(&self.root, selection).await);
        }
    }

    fn count_in<'a>(
        self: &'a Arc<Self>,
        module_instance: &'a Arc<ExpandedModule>,
        selection: &'a Selection,
    ) -> BoxFuture<'a, usize> {
        let count = async move |id: NodeId| match &self.graph[id].declaration {
            Declaration::Resource(resource) if resource.config.repetition.has_keys() && self.expands_alone(id) => {
                self.block(module_instance, id).expansion().await.map_or(0, |expansion| expansion.instances.len())
            }
            Declaration::Resource(_) => 1,
            Declaration::Call(_) if self.graph[id].resources.is_empty() => {
                let Ok(children) = self.children(module_instance, id).await else { return 0 };
                join_all(children.module_instances.iter().map(|child| self.count_in(child, selection)))
                    .await
                    .iter()
                    .sum()
            }
            _ => 0,
        };
        async move {
            let mut total = 0;
            for &id in self.graph.in_module(&module_instance.path) {
                if selection.contains(id) && !self.run.is_large() {
                    total += count(id).await;
                }
            }
            total
        }
        .boxed()
    }

    fn expands_alone(&self, id: NodeId) -> bool {
        let mut read = self.graph[id].reads.expansion.iter().flat_map(|read| read.source.nodes());
        read.all(|id| self.graph[id].resource().is_none() && self.graph[id].resources.is_empty())
    }
}
