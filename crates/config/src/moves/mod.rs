//! Where the objects of a state end up after `moved` blocks, and after `count` is added to a block or dropped.

mod order;
mod statement;
mod store;

use std::collections::{BTreeSet, HashMap};

use terrane_address::{AbsResourceInstance, ConfigResource, InstanceKey, ModuleInstance, ModulePath};
use terrane_syntax::{Diagnostic, Diagnostics, Span};

use crate::{Config, Dialect, Repetition};
use order::Index;
use statement::{Endpoint, Segment, Statement};
use store::Store;

#[derive(Debug, Default)]
pub struct Outcome {
    /// From the address in the state to the new one, for each instance that ends up elsewhere. Apply them all at once:
    /// one may take the place that another leaves. A move may change the resource's type.
    pub moved: HashMap<AbsResourceInstance, AbsResourceInstance>,
    /// Warnings for moves whose destination was occupied, and errors for blocks that form a cycle.
    pub diagnostics: Diagnostics,
}

/// Carries out every move on the addresses of a state's resource instances, of every mode.
pub fn apply<'a>(
    config: &Config,
    dialect: Dialect,
    instances: impl IntoIterator<Item = &'a AbsResourceInstance>,
) -> Outcome {
    let statements = Statement::all(config);
    let index = Index::new(&statements);
    match index.order() {
        Ok(order) => relocate(config, dialect, &index, &order, instances.into_iter().collect()),
        Err(cycles) => Outcome { moved: HashMap::new(), diagnostics: cycles },
    }
}

/// Carries out only the moves that adding or dropping `count` implies, and leaves the `moved` blocks pending.
pub fn apply_implied<'a>(
    config: &Config,
    dialect: Dialect,
    instances: impl IntoIterator<Item = &'a AbsResourceInstance>,
) -> Outcome {
    relocate(config, dialect, &Index::new(&Statement::all(config)), &[], instances.into_iter().collect())
}

fn relocate(
    config: &Config,
    dialect: Dialect,
    index: &Index,
    order: &[&Statement],
    instances: Vec<&AbsResourceInstance>,
) -> Outcome {
    let mut implied: Vec<_> = instances.iter().filter_map(|instance| implied_move(config, index, instance)).collect();
    let modules: BTreeSet<_> = instances.iter().map(|instance| &instance.module).collect();
    let around = |&module: &&ModuleInstance| std::iter::successors(Some(module.clone()), |it| Some(it.parent()?.0));
    let modules: BTreeSet<_> = modules.iter().flat_map(around).collect();
    // The innermost first, so that each is still where the state has it.
    let of_calls = modules.iter().rev().filter_map(|module| implied_call_move(config, dialect, index, module));
    let (last, first): (Vec<_>, Vec<_>) = of_calls.partition(|(from, ..)| index.moves_out_of(from));
    implied.extend(first);
    if implied.is_empty() && order.is_empty() {
        return Outcome::default();
    }
    let mut store = Store::new(instances);
    let mut diagnostics = Diagnostics::new();
    let mut carry_out = |store: &mut Store, from: &Endpoint, to: &Endpoint, span: &Span| {
        if !store.relocate(from, to) {
            let warning = Diagnostic::warning(format!("{from} could not be moved to {to}"))
                .at(span)
                .detail("The state already holds an object at the new address, so the old one stays where it was.")
                .help("check that it is not about to be destroyed; `terrane state rm` or `state mv` can make room");
            diagnostics.push(warning);
        }
    };
    for (from, to, span) in implied {
        carry_out(&mut store, &from, &to, span);
    }
    for statement in order {
        for holder in store.instances_of(&statement.holder) {
            let (from, to) = statement.within(&holder);
            carry_out(&mut store, &from, &to, &statement.span);
        }
    }
    for (from, to, span) in last.into_iter().filter(|_| !order.is_empty()) {
        carry_out(&mut store, &from, &to, span);
    }
    Outcome { moved: store.into_moves(), diagnostics }
}

/// The only instance of a resource becomes its first when `count` is added, and the reverse, unless a `moved` block
/// names the resource.
fn implied_move<'a>(
    config: &'a Config,
    index: &Index,
    instance: &AbsResourceInstance,
) -> Option<(Endpoint, Endpoint, &'a Span)> {
    if !matches!(instance.key, InstanceKey::None | InstanceKey::Int(0)) {
        return None;
    }
    let resource = config.resource(&instance.config())?;
    let key = implied_key(&resource.repetition, &instance.key)?;
    let at =
        |key| Endpoint { module: instance.module.clone(), last: Segment::Resource(instance.resource.clone()), key };
    (!index.names(&at(None))).then(|| (at(Some(instance.key.clone())), at(Some(key)), &resource.span))
}

/// OpenTofu does the same for a module call. Terraform destroys all that is in it.
fn implied_call_move<'a>(
    config: &'a Config,
    dialect: Dialect,
    index: &Index,
    module: &ModuleInstance,
) -> Option<(Endpoint, Endpoint, &'a Span)> {
    let (parent, step) = module.parent()?;
    let call = config.module(&module.path())?.call.as_ref()?;
    let dialect = dialect.at(&call.span).or_opentofu(matches!(call.repetition, Repetition::Enabled(_)));
    let key = implied_key(&call.repetition, &step.key).filter(|_| dialect == Dialect::OpenTofu)?;
    let at = |key| Endpoint { module: parent.clone(), last: Segment::Call(step.name.clone()), key };
    let (from, to) = (at(Some(step.key.clone())), at(Some(key)));
    (!index.names(&at(None))).then_some((from, to, &call.span))
}

fn implied_key(repetition: &Repetition, stored: &InstanceKey) -> Option<InstanceKey> {
    match (repetition, stored) {
        (Repetition::Count(_), InstanceKey::None) => Some(InstanceKey::Int(0)),
        (Repetition::Single | Repetition::Enabled(_), InstanceKey::Int(0)) => Some(InstanceKey::None),
        _ => None,
    }
}

/// What must be expanded before [`validate`] can tell whether the source of each move is still declared.
#[derive(Default)]
pub struct Sources {
    pub modules: Vec<ModulePath>,
    pub resources: Vec<ConfigResource>,
}

pub fn sources(config: &Config) -> Sources {
    let mut sources = Sources::default();
    for Statement { holder, from, .. } in Statement::all(config) {
        let module = holder.join(&from.module.path());
        match from.last {
            _ if from.key.is_none() => {}
            Segment::Call(name) => sources.modules.push(module.child(name)),
            Segment::Resource(resource) => sources.resources.push(resource.in_module(&module)),
        }
        sources.modules.extend([holder, module]);
    }
    sources.modules.sort();
    sources.modules.dedup();
    sources.modules.retain(|module| config.module(module).is_some());
    sources.resources.retain(|resource| config.resource(resource).is_some());
    sources
}

/// The `moved` blocks that lead to a resource, or to a module around it.
pub fn leading_to(config: &Config) -> impl Fn(&ConfigResource) -> Option<Span> + use<> {
    let statements = Statement::all(config);
    move |address| {
        let leads_there = |Statement { holder, to, .. }: &&Statement| {
            let module = holder.join(&to.module.path());
            match &to.last {
                Segment::Call(name) => address.module.starts_with(&module.child(name.clone())),
                Segment::Resource(resource) => *address == resource.in_module(&module),
            }
        };
        statements.iter().find(leads_there).map(|statement| statement.span.clone())
    }
}

/// What a plan has learnt by evaluating `count` and `for_each`.
pub trait Expansion {
    /// The instances of a module, as far as they are known.
    fn module_instances(&self, module: &ModulePath) -> Vec<ModuleInstance>;

    fn has_module_instance(&self, module: &ModuleInstance) -> bool;

    fn has_resource_instance(&self, instance: &AbsResourceInstance) -> bool;
}

/// Refuses moves from something that is still declared, and moves that disagree. Call it after the plan's walk.
pub fn validate(config: &Config, expansion: &dyn Expansion) -> Diagnostics {
    let statements = Statement::all(config);
    let (mut by_source, mut by_destination) = (HashMap::new(), HashMap::new());
    let mut errors = Diagnostics::new();
    for statement in &statements {
        let holders = match statement.holder.is_root() {
            true => vec![ModuleInstance::root()],
            false => expansion.module_instances(&statement.holder),
        };
        let mut faults = holders.iter().filter_map(|holder| {
            let (from, to) = statement.within(holder);
            let (other_to, to_span) = by_source.entry(from.clone()).or_insert((to.clone(), &statement.span));
            let (other_from, from_span) = by_destination.entry(to.clone()).or_insert((from.clone(), &statement.span));
            Some(if from == to {
                Diagnostic::error(format!("{from} is moved to itself")).help("remove the block")
            } else if is_declared(config, expansion, &from) {
                Diagnostic::error(format!("{from} is moved, but it is still declared"))
                    .help(format!("rename its block to match {to}, or remove this one"))
            } else if *other_to != to {
                Diagnostic::error(format!("{from} is moved to both {other_to} and {to}"))
                    .related(to_span, "the other move")
                    .help("keep one of the two")
            } else if *other_from != from {
                Diagnostic::error(format!("both {other_from} and {from} are moved to {to}"))
                    .related(from_span, "the other move")
                    .help("chain them instead, from the oldest name to the next")
            } else {
                return None;
            })
        });
        errors.extend(faults.next().map(|error| error.at(&statement.span)));
    }
    errors
}

fn is_declared(config: &Config, expansion: &dyn Expansion, endpoint: &Endpoint) -> bool {
    let Endpoint { module, last, key } = endpoint;
    let Some(node) = config.module(&module.path()) else { return false };
    let module_exists = || module.is_root() || expansion.has_module_instance(module);
    match (last, key.clone()) {
        (Segment::Call(name), None) => node.module.calls.contains_key(name) && module_exists(),
        (Segment::Resource(resource), None) => node.module.resources.contains_key(resource) && module_exists(),
        (Segment::Call(name), Some(key)) => expansion.has_module_instance(&module.child(name.clone(), key)),
        (Segment::Resource(resource), Some(key)) => {
            expansion.has_resource_instance(&resource.absolute(module).instance(key))
        }
    }
}
