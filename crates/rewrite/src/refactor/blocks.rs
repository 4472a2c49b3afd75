//! The fewest blocks that say where objects have gone.

use std::collections::{BTreeSet, HashMap, HashSet};

use terrane_address::{AbsResource, AbsResourceInstance, InstanceKey, ModuleInstance, ResourceMode};
use terrane_engine::{Pair, Unpaired};
use terrane_lang::quote;

use crate::trials::Trial;

/// What one end of a `moved` block can stand for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Group {
    /// All instances of a call, as its instance without a key.
    Call(ModuleInstance),
    Module(ModuleInstance),
    Resource(AbsResource),
    Instance(AbsResourceInstance),
}

impl Group {
    /// Those that hold an instance, the widest first, each with what is left of the address below it.
    fn around(address: &AbsResourceInstance) -> Vec<(Self, String)> {
        let (mut groups, mut outer, whole) = (Vec::new(), ModuleInstance::root(), address.to_string());
        for step in address.module.steps() {
            groups.push(Self::Call(outer.child(step.name.clone(), InstanceKey::None)));
            outer = outer.child(step.name.clone(), step.key.clone());
            groups.push(Self::Module(outer.clone()));
        }
        groups.extend([Self::Resource(address.abs_resource()), Self::Instance(address.clone())]);
        groups.into_iter().map(|group| (group.clone(), whole[group.text().len()..].to_owned())).collect()
    }

    fn text(&self) -> String {
        match self {
            Self::Call(module) | Self::Module(module) => module.to_string(),
            Self::Resource(resource) => resource.to_string(),
            Self::Instance(instance) => instance.to_string(),
        }
    }

    /// No block may move what is still declared. `modules` are the instances that the configuration makes.
    fn is_declared(&self, base: &Trial, modules: &HashSet<ModuleInstance>) -> bool {
        match self {
            Self::Call(call) => {
                base.config.module(&call.path()).is_some()
                    && call.parent().is_some_and(|(outer, _)| modules.contains(&outer))
            }
            Self::Module(module) => modules.contains(module),
            Self::Resource(resource) => {
                base.config.resource(&resource.config()).is_some() && modules.contains(&resource.module)
            }
            Self::Instance(_) => false,
        }
    }
}

/// The ways to say one move, the widest first.
fn statements(pair: &Pair) -> Vec<(Group, Group)> {
    let destinations = Group::around(&pair.to);
    let alike = |(from, rest): (Group, String)| {
        let to = destinations
            .iter()
            .find(|(to, below)| *below == rest && std::mem::discriminant(to) == std::mem::discriminant(&from))?;
        // With no key at either end, a block moves a whole call.
        let is_unkeyed = |group: &Group| matches!(group, Group::Module(it) if it.parent().is_some_and(|(_, step)| step.key.is_none()));
        (from != to.0 && !(is_unkeyed(&from) && is_unkeyed(&to.0))).then(|| (from, to.0.clone()))
    };
    Group::around(&pair.from).into_iter().filter_map(alike).collect()
}

pub(super) fn text(base: &Trial, pairs: &[Pair], modules: &HashSet<ModuleInstance>) -> String {
    let (mut held, mut arriving, mut moving) =
        (HashMap::<_, usize>::new(), HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    // An instance that an import block has found is not in the state yet.
    let is_stored =
        |address: &&AbsResourceInstance| base.plan.change(address).is_none_or(|change| change.importing.is_none());
    for address in base
        .plan
        .prior_state
        .instances()
        .keys()
        .filter(|it| it.resource.mode == ResourceMode::Managed)
        .filter(is_stored)
    {
        Group::around(address).into_iter().for_each(|(group, _)| *held.entry(group).or_default() += 1);
    }
    let mut pairs: Vec<_> = pairs.iter().collect();
    pairs.sort_by_key(|pair| &pair.from);
    let (imported, moved): (Vec<&Pair>, Vec<&Pair>) = pairs.iter().partition(|pair| pair.import_id.is_some());
    for pair in &pairs {
        Group::around(&pair.to).into_iter().for_each(|(group, _)| *arriving.entry(group).or_default() += 1);
    }
    let ways: Vec<_> = moved.into_iter().map(statements).collect();
    ways.iter().flatten().for_each(|statement| *moving.entry(statement).or_default() += 1);
    let says_just_that = |statement: &&(Group, Group)| {
        let ((from, to), count) = (*statement, moving.get(statement));
        held.get(from) == count
            && arriving.get(to) == count
            && !held.contains_key(to)
            && !from.is_declared(base, modules)
    };
    let mut said = HashSet::new();
    let chosen =
        ways.iter().filter_map(|ways| ways.iter().find(says_just_that).or(ways.last())).filter(|it| said.insert(*it));
    let moved = chosen.map(|(from, to)| format!("moved {{\n  from = {}\n  to   = {}\n}}\n", from.text(), to.text()));
    let forgotten: BTreeSet<_> = imported.iter().map(|pair| pair.from.config()).collect();
    let removed = forgotten
        .iter()
        .map(|block| format!("removed {{\n  from = {block}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}\n"));
    let imports = imported.iter().filter_map(|pair| {
        Some(format!("import {{\n  to = {}\n  id = {}\n}}\n", pair.to, quote(pair.import_id.as_ref()?)))
    });
    moved.chain(removed).chain(imports).collect::<Vec<_>>().join("\n")
}

/// A `removed` block forgets every instance of a resource, so all of them must be imported anew, or none. Takes the
/// others out of `new`.
pub(super) fn unless_whole(base: &Trial, earlier: &[Pair], new: &mut Vec<Pair>) -> Vec<Unpaired> {
    let paired: HashSet<_> = earlier.iter().chain(&*new).map(|pair| pair.from.clone()).collect();
    let instances = base.plan.prior_state.instances().keys();
    let partial: HashSet<_> =
        instances.filter(|address| !paired.contains(*address)).map(AbsResourceInstance::config).collect();
    let is_partial = |pair: &mut Pair| {
        let block = pair.from.config();
        pair.import_id.is_some() && (partial.contains(&block) || base.config.resource(&block).is_some())
    };
    let reason =
        "the provider cannot move it to the other type, and a `removed` block would forget other instances too";
    new.extract_if(.., is_partial)
        .map(|pair| Unpaired { address: pair.from, reason: reason.to_owned(), candidates: vec![pair.to] })
        .collect()
}
