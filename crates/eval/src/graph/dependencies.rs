//! Which resources lie behind a node.

use std::sync::Arc;

use roaring::{MultiOps, RoaringBitmap};
use terrane_address::{Dependencies, ModulePath, ResourceMode, Subject};

use super::{Graph, Key, Node, NodeId, Read, Source};

/// A graph's resources, in the order of their addresses.
pub(super) struct Blocks {
    pub nodes: Vec<NodeId>,
    all: Dependencies,
    managed: RoaringBitmap,
    /// For each node, its place among them.
    positions: Vec<Option<u32>>,
}

impl Blocks {
    pub fn of(graph: &Graph) -> Self {
        let mut resources: Vec<_> = graph.resources().map(|(id, node)| (&node.address, id)).collect();
        resources.sort_unstable();
        let (mut positions, mut managed) = (vec![None; graph.nodes.len()], RoaringBitmap::new());
        for (position, (address, id)) in (0..).zip(&resources) {
            positions[*id] = Some(position);
            managed.extend((address.resource.mode == ResourceMode::Managed).then_some(position));
        }
        let (all, nodes) =
            (resources.iter().map(|it| it.0.clone()).collect(), resources.iter().map(|it| it.1).collect());
        Self { nodes, all, managed, positions }
    }

    fn choose(&self, positions: RoaringBitmap) -> Dependencies {
        self.all.choose(Arc::new(positions)).expect("the positions are those of this graph")
    }

    /// The resources among these nodes, and all that the nodes depend on.
    pub fn behind(&self, graph: &Graph, edges: &[NodeId]) -> Dependencies {
        let theirs = || edges.iter().map(|&edge| &graph[edge].resources);
        let mut all = theirs().map(|resources| &**resources.chosen()).union();
        all.extend(edges.iter().filter_map(|&edge| self.positions[edge]));
        // A thousand blocks may share one set.
        theirs().find(|resources| resources.chosen().len() == all.len()).cloned().unwrap_or_else(|| self.choose(all))
    }

    /// A data source waits for the resources that it names itself, and for all that lies behind a `depends_on` of its
    /// own or of a module around it. One with conditions waits for all its dependencies, so that they are judged on the
    /// outcome.
    pub fn awaited_by(&self, graph: &Graph, node: &Node) -> Dependencies {
        let Some(resource) = node.resource().filter(|it| it.address.resource.mode != ResourceMode::Managed) else {
            return Dependencies::default();
        };
        let is_data = resource.address.resource.mode == ResourceMode::Data;
        let mut found = RoaringBitmap::new();
        if is_data && resource.config.has_conditions() {
            found |= &**node.resources.chosen();
        }
        let named =
            node.reads.all().filter(|read| is_data && matches!(read.reference.subject, Subject::Resource { .. }));
        found.extend(named.flat_map(|read| read.source.nodes()).filter_map(|id| self.positions[id]));
        for id in graph.depends_on(node).flat_map(|read| read.source.nodes()) {
            match self.positions[id] {
                Some(position) => _ = found.insert(position),
                None => found |= &**graph[id].resources.chosen(),
            }
        }
        self.choose(found & &self.managed)
    }
}

impl Graph {
    /// The `depends_on` of a node, and of the modules around it.
    fn depends_on<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Read> {
        self.calls_around(&node.module).flat_map(|call| &self[call].reads.order).chain(&node.reads.order)
    }

    /// The modules that those name as a whole.
    pub fn awaited_modules(&self, id: NodeId) -> impl Iterator<Item = ModulePath> {
        self.depends_on(&self[id]).filter_map(|read| match &read.source {
            Source::Module { call, inside: Some(_), .. } if let Key::Call(caller, name) = &self[*call].key => {
                Some(caller.child(name.clone()))
            }
            _ => None,
        })
    }
}
