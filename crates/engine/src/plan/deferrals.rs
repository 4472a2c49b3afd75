//! What is left for a later round.

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::{ConfigResource, ModulePath, qualified};
use terrane_eval::blocker::{Blocker, Deferral};
use terrane_eval::graph::{Declaration, Selection};
use terrane_eval::walk::{BlockedNode, Walk};
use terrane_plan::{Action, Change, DeferralReason, Deferred, Plan};
use terrane_syntax::Diagnostic;

/// Lists the deferred blocks in the plan, and holds back the deletes that they may still depend on.
pub fn list(walk: &Walk, blocked: &[BlockedNode], selection: &Selection, plan: &mut Plan) {
    let targets = plan.options.targets.clone();
    for BlockedNode { module_instance, id, blocker } in blocked {
        let Blocker::Deferred(deferral) = blocker else { continue };
        match &walk.graph[*id].declaration {
            Declaration::Resource(resource) => {
                let address = resource.address.resource.absolute(&module_instance.address);
                if targets.excludes_resource(&address) {
                    continue;
                }
                let is_own = match &**deferral {
                    Deferral::Resource(cause) => *cause == address,
                    Deferral::Provider(cause) => *cause == resource.provider,
                    Deferral::Import(cause) => *cause == resource.address,
                    Deferral::Call(..) | Deferral::Adoption(_) => false,
                };
                plan.deferred.push(deferral.of(address.to_string(), resource.address.clone(), is_own));
            }
            Declaration::Call(call) => {
                let module = module_instance.path.child(call.name.clone());
                let name = qualified(&module_instance.address, format_args!("module.{}", call.name));
                let is_own = matches!(&**deferral, Deferral::Call(within, called) if *within == module_instance.address && *called == call.name);
                let inside = walk
                    .graph
                    .resources()
                    .filter(|(id, it)| selection.contains(*id) && it.address.module.starts_with(&module));
                for (_, resource) in inside {
                    let rest: ModulePath =
                        resource.address.module.names()[module.names().len() - 1..].iter().cloned().collect();
                    let unkeyed = module_instance.address.join(&rest.unkeyed_instance());
                    if targets.excludes_resource(&resource.address.resource.absolute(&unkeyed)) {
                        continue;
                    }
                    let below = resource.address.module.names()[module.names().len()..].iter();
                    let below: String = below.map(|name| format!(".module.{name}")).collect();
                    let all = if call.repetition.has_keys() { "[*]" } else { "" };
                    let address = format!("{name}{all}{below}.{}", resource.address.resource);
                    plan.deferred.push(deferral.of(address, resource.address.clone(), is_own));
                }
            }
            _ => {}
        }
    }
    hold_back_deletes(plan);
    plan.deferred.sort();
}

fn hold_back_deletes(plan: &mut Plan) {
    let deferred: FxHashSet<&ConfigResource> = plan.deferred.iter().map(|deferred| &deferred.block).collect();
    if deferred.is_empty() {
        return;
    }
    let planned: FxHashSet<_> = plan.changes.iter().map(|change| &change.address).collect();
    let waiting =
        plan.prior_state.instances().iter().filter(|(it, _)| !planned.contains(it) && deferred.contains(&it.config()));
    let mut needed = FxHashMap::default();
    for (address, instance) in waiting {
        let dependencies = instance.objects().flat_map(|(_, object)| object.dependencies.iter());
        dependencies.for_each(|block| _ = needed.entry(block.clone()).or_insert(address));
    }
    let must_wait = |change: &Change| change.action == Action::Delete && needed.contains_key(&change.address.config());
    // If the deletes are all that this round has, they are what the deferred blocks are waiting for.
    if plan.options.mode == terrane_plan::Mode::Normal && !plan.changes.iter().any(|it| moves_on(it) && !must_wait(it))
    {
        return;
    }
    let waiting_deletes = plan.changes.extract_if(.., |change| must_wait(change)).map(|change| Deferred {
        address: change.address.to_string(),
        cause: needed[&change.address.config()].to_string(),
        block: change.address.config(),
        reason: DeferralReason::Dependency,
    });
    let waiting_deletes: Vec<_> = waiting_deletes.collect();
    plan.deferred.extend(waiting_deletes);
}

/// Whether a change can make anything known that is not.
fn moves_on(change: &Change) -> bool {
    change.importing.is_some()
        || (change.action != Action::NoOp && change.reason != Some(terrane_plan::Reason::ReadBecauseCheckNested))
}

/// A round that defers something and does nothing would be followed by the same round for ever.
pub fn standstill(walk: &Walk, plan: &Plan) -> Vec<Diagnostic> {
    if !plan.needs_another_round() || plan.changes.iter().any(moves_on) {
        return Vec::new();
    }
    let has_own = plan.deferred.iter().any(|deferred| deferred.reason != DeferralReason::Dependency);
    let mut causes = FxHashSet::default();
    let stuck = plan
        .deferred
        .iter()
        .filter(|it| (it.reason != DeferralReason::Dependency || !has_own) && causes.insert(&it.cause));
    let error = |deferred: &Deferred| {
        let what = match deferred.reason {
            DeferralReason::UnknownProviderConfiguration => "configuration",
            _ => "`count`, `for_each` or `enabled`",
        };
        let config = walk.run.config.resource(&deferred.block);
        let span = config.map(|config| config.repetition.expr().map_or(&config.span, |expr| expr.span()));
        let error = Diagnostic::error(format!("{} cannot be planned, now or in a later round", deferred.address))
            .detail(format!(
                "The {what} of {} is unknown, and nothing that apply could do would settle it.",
                deferred.cause
            ))
            .help(
                "derive it from values that last, and not from `uuid`, `timestamp` or objects that -target leaves out",
            );
        span.into_iter().fold(error, Diagnostic::at)
    };
    stuck.map(error).collect()
}
