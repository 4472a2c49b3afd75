//! What can be worked out once every node is there: cycles, transitive dependencies and their consequences.

use std::collections::BTreeSet;
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::{ConfigResource, ResourceMode, Subject};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{Declaration, Graph, Node, NodeId, Read, Source};
use crate::blocker::Blocker;

pub fn complete(graph: &mut Graph) {
    let components = components(graph);
    for component in &components {
        let is_cycle = component.len() > 1 || graph[component[0]].edges.contains(&component[0]);
        if is_cycle {
            let fault = Blocker::from(cycle_error(graph, component));
            component.iter().for_each(|&id| graph.nodes[id].fault = Some(fault.clone()));
        } else {
            graph.nodes[component[0]].resources = upstream_resources(graph, component[0]);
        }
    }
    let (chains, mut addresses) = (longest_chains(graph, &components), AddressLists::new(graph));
    let mut created_first = FxHashSet::<NodeId>::default();
    for (id, chain) in chains.into_iter().enumerate() {
        let node = &graph[id];
        let findings = node.reads.all().filter_map(|read| check_attributes(graph, read)).flatten();
        let (errors, mut warnings): (Vec<_>, Vec<_>) = findings.partition(Diagnostic::is_error);
        let errors = Diagnostics::from(errors);
        warnings.extend(deprecations(graph, node));
        let waits_for = waits_for(graph, node);
        graph.warnings.extend(warnings);
        let node = &mut graph.nodes[id];
        if !errors.is_empty() {
            node.fault = Blocker::gather::<()>(node.fault.take().into_iter().chain([errors.into()]).map(Err)).err();
        }
        if let Declaration::Resource(resource) = &mut node.declaration {
            resource.dependencies = addresses.of(&node.resources);
            (resource.waits_for, resource.longest_chain) = (waits_for, chain);
            created_first.extend(node.resources.iter().filter(|_| resource.create_before_destroy));
        }
    }
    for id in created_first {
        if let Declaration::Resource(resource) = &mut graph.nodes[id].declaration {
            resource.create_before_destroy = resource.address.resource.mode == ResourceMode::Managed;
        }
    }
}

/// The strongly connected components, each after those that it depends on.
fn components(graph: &Graph) -> Vec<Vec<NodeId>> {
    let mut edges = DiGraph::<(), ()>::new();
    graph.nodes().for_each(|_| _ = edges.add_node(()));
    for (id, node) in graph.nodes() {
        edges.extend_with_edges(node.edges.iter().map(|&to| (NodeIndex::new(id), NodeIndex::new(to))));
    }
    kosaraju_scc(&edges).into_iter().map(|nodes| nodes.into_iter().map(NodeIndex::index).collect()).collect()
}

fn upstream_resources(graph: &Graph, id: NodeId) -> Arc<[NodeId]> {
    let edges = &graph[id].edges;
    let mut sources =
        edges.iter().filter(|&&edge| graph[edge].resource().is_some() || !graph[edge].resources.is_empty());
    if let Some(&first) = sources.clone().next()
        && sources.all(|&edge| {
            graph[edge].resource().is_none() && Arc::ptr_eq(&graph[edge].resources, &graph[first].resources)
        })
    {
        return graph[first].resources.clone();
    }
    let mut all: Vec<NodeId> = edges.iter().copied().filter(|&edge| graph[edge].resource().is_some()).collect();
    all.extend(edges.iter().flat_map(|&edge| graph[edge].resources.iter()));
    // It merges the runs that are in order already.
    all.sort();
    all.dedup();
    let same = edges.iter().map(|&edge| &graph[edge].resources).find(|theirs| theirs.len() == all.len());
    same.cloned().unwrap_or_else(|| all.into())
}

/// For each node, the most resources that wait for it, one behind another.
fn longest_chains(graph: &Graph, components: &[Vec<NodeId>]) -> Vec<u32> {
    let mut chains = vec![0; graph.nodes.len()];
    for &id in components.iter().rev().flatten() {
        let with_own = chains[id] + u32::from(graph[id].resource().is_some());
        graph[id].edges.iter().for_each(|&edge| chains[edge] = chains[edge].max(with_own));
    }
    chains
}

/// Turns lists of resources into their sorted addresses. A thousand blocks may share one list of a thousand.
struct AddressLists {
    sorted: Vec<ConfigResource>,
    /// For each node, its place in `sorted`.
    ranks: Vec<usize>,
    made: FxHashMap<*const [NodeId], Arc<[ConfigResource]>>,
}

impl AddressLists {
    fn new(graph: &Graph) -> Self {
        let mut resources: Vec<_> = graph.resources().map(|(id, node)| (node.address.clone(), id)).collect();
        resources.sort_unstable();
        let mut ranks = vec![0; graph.nodes.len()];
        resources.iter().enumerate().for_each(|(rank, (_, id))| ranks[*id] = rank);
        Self { sorted: resources.into_iter().map(|(address, _)| address).collect(), ranks, made: FxHashMap::default() }
    }

    fn of(&mut self, resources: &Arc<[NodeId]>) -> Arc<[ConfigResource]> {
        let make = || {
            let mut ranks: Vec<_> = resources.iter().map(|&id| self.ranks[id]).collect();
            ranks.sort();
            ranks.into_iter().map(|rank| self.sorted[rank].clone()).collect()
        };
        self.made.entry(Arc::as_ptr(resources)).or_insert_with(make).clone()
    }
}

fn cycle_error(graph: &Graph, cycle: &[NodeId]) -> Diagnostic {
    const SHOWN: usize = 20;
    let names: BTreeSet<String> = cycle.iter().map(|&id| graph[id].key.to_string()).collect();
    let more = if names.len() > SHOWN { format!(", and {} more", names.len() - SHOWN) } else { String::new() };
    let names = names.into_iter().take(SHOWN).collect::<Vec<_>>().join(", ");
    let error = Diagnostic::error("there is a cycle of references")
        .detail(format!("Each of these depends on the others: {names}{more}."))
        .help("remove one of the references");
    let instances: FxHashSet<NodeId> = cycle.iter().copied().collect();
    let reads = cycle.iter().flat_map(|&id| graph[id].reads.all());
    let inside = reads.filter(|read| read.source.nodes().iter().any(|id| instances.contains(id)));
    inside.map(|read| &read.reference.span).min().into_iter().fold(error, Diagnostic::at)
}

/// Checks the attributes of a reference to a resource, which evaluation misses while the resource is unknown.
fn check_attributes(graph: &Graph, read: &Read) -> Option<Diagnostics> {
    let (Source::Node(id), Subject::Resource { key, .. }) = (&read.source, &read.reference.subject) else {
        return None;
    };
    let resource = graph[*id].resource().filter(|resource| resource.schema.block.names().next().is_some())?;
    let is_instance = !key.is_none() || !resource.config.repetition.has_keys();
    is_instance.then(|| terrane_provider::check_reference(&resource.schema.block, &read.reference.remaining))
}

fn deprecations(graph: &Graph, node: &Node) -> Vec<Diagnostic> {
    let warning = |what: String, message: &String, span| {
        Diagnostic::warning(format!("{what} is deprecated")).detail(message.clone()).at(span)
    };
    let mut warnings = Vec::new();
    let is_excused = matches!(&node.declaration, Declaration::Output(output) if output.deprecated.is_some());
    for read in node.reads.all().filter(|_| !is_excused) {
        if let Source::Module { outputs, inside: None, call } = &read.source
            && let [output] = **outputs
            && let Declaration::Output(output) = &graph[output].declaration
            && let Some(message) = &output.deprecated
            && !matches!(&graph[*call].declaration, Declaration::Call(call) if call.ignore_nested_deprecations)
        {
            warnings.push(warning(format!("the output `{}`", output.name), message, &read.reference.span));
        }
    }
    warnings
}

/// A data source waits for the resources that it names itself, and for all that lies behind a `depends_on` of its own
/// or of a module around it. One with conditions waits for all its dependencies, so that they are judged on the outcome.
fn waits_for(graph: &Graph, node: &Node) -> Vec<NodeId> {
    let Some(resource) = node.resource().filter(|it| it.address.resource.mode != ResourceMode::Managed) else {
        return Vec::new();
    };
    let is_data = resource.address.resource.mode == ResourceMode::Data;
    let mut found: Vec<NodeId> = Vec::new();
    if is_data && resource.config.has_conditions() {
        found.extend(node.resources.iter());
    }
    let named = node.reads.all().filter(|read| is_data && matches!(read.reference.subject, Subject::Resource { .. }));
    found.extend(named.flat_map(|read| read.source.nodes()));
    let calls = graph.calls_around(&node.module);
    let depends_on = calls.flat_map(|call| &graph[call].reads.order).chain(&node.reads.order);
    for id in depends_on.flat_map(|read| read.source.nodes()) {
        if graph[id].resource().is_some() { found.push(id) } else { found.extend(graph[id].resources.iter()) }
    }
    found.retain(|&id| graph[id].resource().is_some_and(|it| it.address.resource.mode == ResourceMode::Managed));
    found.sort_unstable();
    found.dedup();
    found
}
