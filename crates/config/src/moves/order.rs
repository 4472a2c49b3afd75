//! The order in which moves are carried out.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use terrane_address::{InstanceKey, ModulePath};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::statement::{Endpoint, Pattern, Segment, Statement};

/// Statements by the pattern of one of their ends, so that related ones are found without comparing every pair.
#[derive(Default)]
struct Trie {
    statements: Vec<usize>,
    children: HashMap<Segment, HashMap<Option<InstanceKey>, Trie>>,
}

#[derive(PartialEq)]
enum Relation {
    /// The pattern that was found and the one asked for can name the same thing.
    Overlaps,
    /// The pattern that was found names a module around the one asked for.
    Surrounds,
}

impl Trie {
    fn insert(&mut self, pattern: Pattern, statement: usize) {
        let end = pattern
            .into_iter()
            .fold(self, |trie, (segment, key)| trie.children.entry(segment).or_default().entry(key).or_default());
        end.statements.push(statement);
    }

    /// Whether some pattern leads through this one, and spells out its last key.
    fn reaches(&self, pattern: &[(Segment, Option<InstanceKey>)]) -> bool {
        let Some(((segment, key), rest)) = pattern.split_first() else { return true };
        let Some(by_key) = self.children.get(segment) else { return false };
        let any_key = by_key.get(&None).filter(|_| !rest.is_empty());
        by_key.get(key).into_iter().chain(any_key).any(|child| child.reaches(rest))
    }

    fn find(&self, pattern: &[(Segment, Option<InstanceKey>)], found: &mut impl FnMut(usize, Relation)) {
        let Some(((segment, key), rest)) = pattern.split_first() else {
            return self.statements.iter().for_each(|&statement| found(statement, Relation::Overlaps));
        };
        self.statements.iter().for_each(|&statement| found(statement, Relation::Surrounds));
        let Some(by_key) = self.children.get(segment) else { return };
        match key {
            None => by_key.values().for_each(|child| child.find(rest, found)),
            Some(_) => by_key.get(key).into_iter().chain(by_key.get(&None)).for_each(|child| child.find(rest, found)),
        }
    }
}

pub(super) struct Index<'a> {
    statements: &'a [Statement],
    sources: Trie,
    destinations: Trie,
}

impl<'a> Index<'a> {
    pub(super) fn new(statements: &'a [Statement]) -> Self {
        let mut index = Self { statements, sources: Trie::default(), destinations: Trie::default() };
        for (number, statement) in statements.iter().enumerate() {
            index.sources.insert(statement.from.pattern(&statement.holder), number);
            index.destinations.insert(statement.to.pattern(&statement.holder), number);
        }
        index
    }

    /// Whether either end of any statement names this absolute endpoint.
    pub(super) fn names(&self, endpoint: &Endpoint) -> bool {
        let (pattern, mut named) = (endpoint.pattern(&ModulePath::root()), false);
        for trie in [&self.sources, &self.destinations] {
            trie.find(&pattern, &mut |_, relation| named |= relation == Relation::Overlaps);
        }
        named
    }

    /// Whether a block outside a module instance moves something that lies in it. The block names the module as the state
    /// has it, and would find nothing once that had moved.
    pub(super) fn moves_out_of(&self, module: &Endpoint) -> bool {
        self.sources.reaches(&module.pattern(&ModulePath::root()))
    }

    pub(super) fn order(&self) -> Result<Vec<&'a Statement>, Diagnostics> {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = self.statements.iter().map(|_| graph.add_node(())).collect();
        let mut waits = |later: usize, earlier: usize| {
            graph.add_edge(nodes[later], nodes[earlier], ());
        };
        for (this, statement) in self.statements.iter().enumerate() {
            let (from, to) = (statement.from.pattern(&statement.holder), statement.to.pattern(&statement.holder));
            // What is to be moved must have arrived first, alone or with its module.
            self.destinations.find(&from, &mut |other, _| waits(this, other));
            // A module must have arrived before anything is moved into it, or it would find its place taken.
            self.destinations.find(&to, &mut |other, relation| {
                if relation == Relation::Surrounds {
                    waits(this, other);
                }
            });
            // A module that leaves takes along what was moved into it.
            self.sources.find(&to, &mut |other, relation| {
                if relation == Relation::Surrounds && !self.statements[other].changes_only_keys() {
                    waits(other, this);
                }
            });
        }
        // The components come with each after those that it waits for.
        let components = kosaraju_scc(&graph);
        let cycles: Diagnostics = components.iter().filter_map(|component| self.cycle(component)).collect();
        cycles.into_result(components.concat().iter().map(|node| &self.statements[node.index()]).collect())
    }

    fn cycle(&self, component: &[NodeIndex]) -> Option<Diagnostic> {
        const SHOWN: usize = 5;
        let mut spans: Vec<_> = component.iter().map(|node| &self.statements[node.index()].span).collect();
        spans.sort();
        let (first, others) = spans.split_first().filter(|(_, others)| !others.is_empty())?;
        let error = Diagnostic::error(format!("{} `moved` blocks form a cycle", spans.len()))
            .at(first)
            .help("a chain of moves must end at an address that is declared: remove the move that leads back");
        Some(others.iter().take(SHOWN).fold(error, |error, span| error.related(span, "also in the cycle")))
    }
}
