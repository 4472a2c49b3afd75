//! Which nodes a run demands.

use terrane_address::Targets;

use super::{Declaration, Graph, Node, NodeId};

#[derive(Clone)]
pub struct Selection(Vec<bool>);

impl Selection {
    pub fn contains(&self, id: NodeId) -> bool {
        self.0[id]
    }

    pub fn retain(&mut self, graph: &Graph, keep: impl Fn(NodeId, &Node) -> bool) {
        graph.nodes().for_each(|(id, node)| self.0[id] &= keep(id, node));
    }

    pub fn of(graph: &Graph, choose: impl Fn(&Node) -> bool) -> Self {
        Self(graph.nodes().map(|(_, node)| choose(node)).collect())
    }

    /// The targeted resources with all that they need, the root variables, and the root outputs that draw on those
    /// resources alone. Everything, if there are no targets.
    pub fn targeted(graph: &Graph, targets: &Targets) -> Self {
        let targets = graph.excluding_dependants(targets);
        let mut selection = Self::of(graph, |node| match &node.declaration {
            _ if targets.is_empty() => true,
            Declaration::Resource(resource) => targets.selects_block(&resource.address),
            Declaration::Variable { .. } => node.module.is_root() && node.resources.is_empty(),
            _ => false,
        });
        selection.add_dependencies(graph);
        for (id, node) in graph.nodes() {
            let is_output = node.module.is_root() && matches!(node.declaration, Declaration::Output(_));
            if is_output && !node.resources.is_empty() && graph.resources_behind(id).all(|id| selection.0[id]) {
                selection.0[id] = true;
            }
        }
        selection
    }

    /// Adds the module calls through which the selected nodes are reached.
    pub fn add_enclosing_calls(&mut self, graph: &Graph) {
        let calls = graph.nodes().filter(|(id, _)| self.0[*id]).flat_map(|(_, node)| graph.calls_around(&node.module));
        calls.collect::<Vec<_>>().into_iter().for_each(|call| self.0[call] = true);
    }

    fn add_dependencies(&mut self, graph: &Graph) {
        let mut pending: Vec<NodeId> = (0..self.0.len()).filter(|&id| self.0[id]).collect();
        while let Some(id) = pending.pop() {
            pending.extend(graph[id].edges.iter().filter(|&&edge| !std::mem::replace(&mut self.0[edge], true)));
        }
    }
}
