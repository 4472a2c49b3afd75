//! What can be worked out once every node is there: cycles, transitive dependencies and their consequences.

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use terrane_address::{ResourceMode, Subject};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::dependencies::Blocks;
use super::{Declaration, Graph, Node, NodeId, Read, Source};
use crate::blocker::Blocker;

pub fn complete(graph: &mut Graph) {
    let (components, blocks) = (components(graph), Blocks::of(graph));
    for component in &components {
        let is_cycle = component.len() > 1 || graph[component[0]].edges.contains(&component[0]);
        if is_cycle {
            let fault = Blocker::from(cycle_error(graph, component));
            component.iter().for_each(|&id| graph.nodes[id].fault = Some(fault.clone()));
        } else {
            graph.nodes[component[0]].resources = blocks.behind(graph, &graph[component[0]].edges);
        }
    }
    let mut created_first = RoaringBitmap::new();
    for (id, chain) in longest_chains(graph, &components).into_iter().enumerate() {
        let node = &graph[id];
        let findings = node.reads.all().filter_map(|read| check_attributes(graph, read)).flatten();
        let (errors, mut warnings): (Vec<_>, Vec<_>) = findings.partition(Diagnostic::is_error);
        let errors = Diagnostics::from(errors);
        warnings.extend(deprecations(graph, node));
        let waits_for = blocks.awaited_by(graph, node);
        graph.warnings.extend(warnings);
        let node = &mut graph.nodes[id];
        if !errors.is_empty() {
            node.fault = Blocker::gather::<()>(node.fault.take().into_iter().chain([errors.into()]).map(Err)).err();
        }
        if let Declaration::Resource(resource) = &mut node.declaration {
            resource.dependencies = node.resources.clone();
            (resource.waits_for, resource.longest_chain) = (waits_for, chain);
            if resource.create_before_destroy {
                created_first |= &**node.resources.chosen();
            }
        }
    }
    graph.resources_by_address = blocks.nodes;
    for position in created_first {
        let id = graph.resources_by_address[position as usize];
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

/// For each node, the most resources that wait for it, one behind another.
fn longest_chains(graph: &Graph, components: &[Vec<NodeId>]) -> Vec<u32> {
    let mut chains = vec![0; graph.nodes.len()];
    for &id in components.iter().rev().flatten() {
        let with_own = chains[id] + u32::from(graph[id].resource().is_some());
        graph[id].edges.iter().for_each(|&edge| chains[edge] = chains[edge].max(with_own));
    }
    chains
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
