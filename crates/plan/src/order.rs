//! The order in which a plan's operations run, as a pure function of the plan.
//!
//! Writes follow their dependencies. Removals go the other way, by the dependencies that the state recalls, and come
//! before the writes they are related to, or after them under `create_before_destroy`. Blocks are joined through
//! barrier nodes, so the graph grows with the number of instances and not with its square.

mod cycles;

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::{AbsResourceInstance, ConfigResource, Dependencies, ModuleInstance, ResourceMode};
use terrane_syntax::Diagnostic;

use crate::{Action, Change, Importing, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    /// An index into the plan's changes.
    pub change: usize,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Whatever gives the address its new value: a create, update, import or read, or nothing at all.
    Main,
    /// Deleting or forgetting the old object.
    Removal,
}

/// An acyclic graph. Its first nodes are the operations; the others are barriers, which do nothing.
pub struct Order {
    pub operations: Vec<Operation>,
    /// For each node, those that wait for it.
    pub successors: Vec<Vec<usize>>,
}

/// How readily an edge gives way when it lies on a cycle, which stale dependencies in a state can cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// Follows from the configuration, which has no cycles.
    Structural,
    /// An object is removed before what the state says it depends on. Never dropped: a cycle of these is an error.
    RecalledRemoval,
    RecalledWrite,
    /// A dependency that the configuration has now, and that the old object may never have had.
    Presumed,
    /// Keeps a claim apart from what else may happen to its object.
    Precaution,
}

struct Edge {
    from: usize,
    to: usize,
    strength: Strength,
}

/// A set of a block's operations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Mains,
    Writes,
    EarlyRemovals,
    LateRemovals,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Before,
    After,
}

type Members = (Group, ConfigResource, ModuleInstance);

#[derive(Default)]
struct Builder {
    nodes: usize,
    edges: Vec<Edge>,
    members: FxHashMap<Members, Vec<usize>>,
    barriers: FxHashMap<(Side, Members), usize>,
}

/// The dependencies that the state holds for a change's old object, or else those of the configuration.
fn recalled_dependencies(plan: &Plan, change: &Change) -> Dependencies {
    let instance = plan.prior_state.instance(&change.address);
    let managed = instance.filter(|_| change.address.resource.mode == ResourceMode::Managed);
    let stored = managed.and_then(|instance| instance.object(change.deposed.as_ref()));
    stored.map_or(&change.dependencies, |object| &object.dependencies).clone()
}

/// Fails as [`order_of`] would. Only removals can lie on a cycle that no edge gives way on.
pub fn check(plan: &Plan, kind_of: &dyn Fn(&str) -> String) -> Result<(), Diagnostic> {
    if plan.changes.iter().any(|change| change.action.deletes()) { order_of(plan, kind_of).map(drop) } else { Ok(()) }
}

/// `kind_of` is equal for types that describe one kind of object.
pub fn order_of(plan: &Plan, kind_of: &dyn Fn(&str) -> String) -> Result<Order, Diagnostic> {
    let changes = &plan.changes[..];
    let recalled: Vec<Dependencies> = changes.iter().map(|change| recalled_dependencies(plan, change)).collect();
    let late = late_removals(changes, &recalled);
    let mut operations = Vec::new();
    let mut builder = Builder::default();
    // Operations that share their block, module instance and dependencies are ordered together.
    let mut cohorts: FxHashMap<(Members, &Dependencies), usize> = FxHashMap::default();
    let mut cohort_list: Vec<(Group, &Change, &Dependencies, Vec<usize>)> = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        for (part, groups) in parts(change, late[index]) {
            let node = operations.len();
            operations.push(Operation { change: index, part });
            for &group in groups {
                let dependencies = if group == Group::Mains { &change.dependencies } else { &recalled[index] };
                let key = ((group, change.address.config(), change.address.module.clone()), dependencies);
                let cohort = *cohorts.entry(key).or_insert_with(|| {
                    cohort_list.push((group, change, dependencies, Vec::new()));
                    cohort_list.len() - 1
                });
                cohort_list[cohort].3.push(node);
            }
        }
    }
    builder.nodes = operations.len();
    for (group, change, _, nodes) in &cohort_list {
        for depth in 0..=change.address.module.steps().len() {
            let key = (*group, change.address.config(), change.address.module.ancestor(depth));
            builder.members.entry(key).or_default().extend(nodes);
        }
    }
    for (group, change, dependencies, nodes) in &cohort_list {
        builder.order_cohort(*group, change, dependencies, nodes);
    }
    builder.order_within_addresses(changes, &operations, &late);
    // A claim that finds an object which is about to be deleted fails, and that failure must stop the delete.
    let is_claim = |part, change: &Change| part == Part::Main && change.late_claim.is_some();
    builder.order_within_kinds(changes, &operations, kind_of, is_claim, |part, it| {
        part == Part::Removal && it.action.deletes()
    });
    // No plan could tell whether an unknown name is that of an object which another address is going to create.
    let is_ordinary_create = |_, change: &Change| change.action == Action::Create && change.late_claim.is_none();
    builder.order_within_kinds(changes, &operations, kind_of, is_ordinary_create, |part, change| {
        part == Part::Main && change.importing == Some(Importing::Unknown)
    });
    match cycles::resolve(builder.nodes, builder.edges) {
        Ok(successors) => Ok(Order { operations, successors }),
        Err(cycle) => Err(cycle_error(cycle.iter().filter_map(|&node| operations.get(node)), changes)),
    }
}

fn parts(change: &Change, late: bool) -> impl Iterator<Item = (Part, &'static [Group])> {
    let main: Option<&[Group]> = match change.action {
        Action::Delete | Action::Forget => None,
        Action::NoOp => Some(&[Group::Mains]),
        _ => Some(&[Group::Mains, Group::Writes]),
    };
    let removal: Option<&[Group]> = match change.action {
        // Forgetting touches no object, so nothing has to wait for it.
        action if action.forgets() => Some(&[]),
        action if action.deletes() && late => Some(&[Group::LateRemovals]),
        action if action.deletes() => Some(&[Group::EarlyRemovals]),
        _ => None,
    };
    main.map(|groups| (Part::Main, groups)).into_iter().chain(removal.map(|groups| (Part::Removal, groups)))
}

/// Which changes remove their old object after the related writes. What such an object depends on must outlast it.
fn late_removals(changes: &[Change], recalled: &[Dependencies]) -> Vec<bool> {
    let is_late = |change: &Change| match change.action {
        Action::CreateThenDelete | Action::CreateThenForget => true,
        Action::Delete => change.create_before_destroy || change.deposed.is_some(),
        _ => false,
    };
    let lists: FxHashSet<_> = changes.iter().zip(recalled).filter(|(change, _)| is_late(change)).map(|p| p.1).collect();
    let needed: FxHashSet<&ConfigResource> = lists.into_iter().flat_map(|list| list.iter()).collect();
    let is_needed = |change: &Change| change.action == Action::Delete && needed.contains(&change.address.config());
    changes.iter().map(|change| is_late(change) || is_needed(change)).collect()
}

/// The module instance within which something in `module` is related to `other`: what lies in two instances of one
/// module is unrelated.
pub fn shared_module(module: &ModuleInstance, other: &ConfigResource) -> ModuleInstance {
    let depth = module.steps().iter().zip(other.module.names()).take_while(|(step, name)| step.name == **name).count();
    module.ancestor(depth)
}

/// `module` and every module instance above it.
pub fn enclosing_modules(module: &ModuleInstance) -> impl Iterator<Item = ModuleInstance> {
    (0..=module.steps().len()).map(|depth| module.ancestor(depth))
}

impl Builder {
    fn edge(&mut self, from: usize, to: usize, strength: Strength) {
        self.edges.push(Edge { from, to, strength });
    }

    /// A node that lies on the given side of all these.
    fn join(&mut self, side: Side, nodes: &[usize]) -> usize {
        if let [only] = nodes {
            return *only;
        }
        let barrier = self.nodes;
        self.nodes += 1;
        for &node in nodes {
            let (from, to) = if side == Side::Before { (barrier, node) } else { (node, barrier) };
            self.edge(from, to, Strength::Structural);
        }
        barrier
    }

    fn barrier(&mut self, side: Side, members: Members) -> Option<usize> {
        let key = (side, members);
        if let Some(&barrier) = self.barriers.get(&key) {
            return Some(barrier);
        }
        let nodes = self.members.get(&key.1)?.clone();
        let barrier = self.join(side, &nodes);
        self.barriers.insert(key, barrier);
        Some(barrier)
    }

    fn order_cohort(&mut self, group: Group, change: &Change, dependencies: &Dependencies, nodes: &[usize]) {
        use {Group::*, Side::*, Strength::*};
        // The side of a dependency's operations on which this cohort runs.
        let rules: &[(Side, Group, Strength)] = match group {
            Mains => &[(After, Mains, Structural)],
            Writes => &[(After, EarlyRemovals, RecalledWrite), (Before, LateRemovals, RecalledWrite)],
            EarlyRemovals => &[
                (Before, EarlyRemovals, RecalledRemoval),
                (Before, LateRemovals, RecalledRemoval),
                (Before, Writes, RecalledWrite),
            ],
            LateRemovals => &[
                (Before, EarlyRemovals, RecalledRemoval),
                (Before, LateRemovals, RecalledRemoval),
                (After, Writes, RecalledWrite),
            ],
        };
        let (own, are_configured) = (change.address.config(), *dependencies == change.dependencies);
        let (mut entry, mut exit) = (None, None);
        for dependency in dependencies.iter().filter(|dependency| **dependency != own) {
            let module = shared_module(&change.address.module, dependency);
            for &(side, theirs, strength) in rules {
                let Some(barrier) = self.barrier(side, (theirs, dependency.clone(), module.clone())) else { continue };
                let is_presumed =
                    strength != Structural && (are_configured || change.dependencies.contains(dependency));
                let strength = if is_presumed { Presumed } else { strength };
                let (from, to) = match side {
                    After => (barrier, *entry.get_or_insert_with(|| self.join(Before, nodes))),
                    Before => (*exit.get_or_insert_with(|| self.join(After, nodes)), barrier),
                };
                self.edge(from, to, strength);
            }
        }
    }

    /// Orders the removal of an address's old and deposed objects against the making of its new one.
    fn order_within_addresses(&mut self, changes: &[Change], operations: &[Operation], late: &[bool]) {
        let of_part = |part| operations.iter().enumerate().filter(move |(_, operation)| operation.part == part);
        let writes: FxHashMap<&AbsResourceInstance, usize> = of_part(Part::Main)
            .filter(|(_, operation)| changes[operation.change].action != Action::NoOp)
            .map(|(node, operation)| (&changes[operation.change].address, node))
            .collect();
        for (removal, operation) in of_part(Part::Removal) {
            let Some(&write) = writes.get(&changes[operation.change].address) else { continue };
            let (from, to) = if late[operation.change] { (write, removal) } else { (removal, write) };
            self.edge(from, to, Strength::Structural);
        }
    }

    /// Makes the operations that `follow` wait for those of their kind that `lead`, unless that makes a cycle.
    fn order_within_kinds(
        &mut self,
        changes: &[Change],
        operations: &[Operation],
        kind_of: &dyn Fn(&str) -> String,
        leads: impl Fn(Part, &Change) -> bool,
        follows: impl Fn(Part, &Change) -> bool,
    ) {
        let all = || operations.iter().enumerate().map(|(node, it)| (node, it.part, &changes[it.change]));
        let (leading, following): (Vec<_>, Vec<_>) = (
            all().filter(|(_, part, change)| leads(*part, change)).collect(),
            all().filter(|(_, part, change)| follows(*part, change)).collect(),
        );
        if leading.is_empty() || following.is_empty() {
            return;
        }
        let mut leaders: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (node, _, change) in leading {
            leaders.entry(kind_of(&change.address.resource.type_name)).or_default().push(node);
        }
        let mut barriers = FxHashMap::default();
        for (node, _, change) in following {
            if let Some((kind, nodes)) = leaders.get_key_value(&kind_of(&change.address.resource.type_name)) {
                let barrier = *barriers.entry(kind).or_insert_with(|| self.join(Side::After, nodes));
                self.edge(barrier, node, Strength::Precaution);
            }
        }
    }
}

fn cycle_error<'a>(cycle: impl Iterator<Item = &'a Operation>, changes: &[Change]) -> Diagnostic {
    let mut blocks: Vec<String> = cycle.map(|step| changes[step.change].address.config().to_string()).collect();
    blocks.sort();
    blocks.dedup();
    Diagnostic::error("these changes cannot be put in order")
        .detail(format!("The dependencies that the state recalls form a cycle: {}.", blocks.join(", ")))
        .help("apply part of the change first, with -target")
}
