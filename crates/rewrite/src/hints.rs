//! What an ordinary plan says of these commands. It costs no provider call.

use std::collections::HashSet;

use terrane_naming::{Rules, stays};
use terrane_plan::{Action, Change, Mode, Plan};
use terrane_value::Value;

pub fn hints(plan: &Plan, rules: &Rules) -> Vec<String> {
    if plan.options.mode != Mode::Normal || plan.options.import_only || plan.errored {
        return Vec::new();
    }
    let renamed = renamed(plan, rules).map(|change| {
        format!(
            "This plan destroys {}, and creates one like it. If that is a rename, `terrane refactor` may save it.",
            change.address
        )
    });
    let undone = plan.drift.iter().find(|drift| is_undone(plan, drift)).map(|drift| {
        format!("This plan undoes a change that was made to {} outside terrane. If it was right, `terrane codify` writes it into the code.", drift.address)
    });
    renamed.into_iter().chain(undone).collect()
}

fn renamed<'a>(plan: &'a Plan, rules: &Rules) -> Option<&'a Change> {
    let with = |action: Action| plan.changes.iter().filter(move |it| it.action == action && it.deposed.is_none());
    with(Action::Delete).next()?;
    let names = |change: &Change, object: &Value| {
        let kind = rules.facts(&change.address.resource.type_name).kind.clone();
        terrane_engine::names_of(&change.address.resource.type_name, &object.unmarked())
            .map(|(_, name)| (kind.clone(), name.to_owned()))
            .collect::<Vec<_>>()
    };
    let created: HashSet<_> = with(Action::Create).flat_map(|it| names(it, &it.after)).collect();
    // An object without a name goes by its block's.
    let blocks: HashSet<_> = with(Action::Create).map(|it| (&it.address.resource, &it.address.key)).collect();
    with(Action::Delete).find(|it| match &names(it, &it.before)[..] {
        [] => blocks.contains(&(&it.address.resource, &it.address.key)),
        names => names.iter().any(|name| created.contains(name)),
    })
}

fn is_undone(plan: &Plan, drift: &Change) -> bool {
    let Some(change) =
        plan.change(&drift.address).filter(|it| drift.action == Action::Update && it.action != Action::NoOp)
    else {
        return false;
    };
    let [stored, found, planned] = [&drift.before, &drift.after, &change.after].map(Value::unmarked);
    planned.entries().into_iter().flatten().any(|(name, planned)| {
        stored
            .attr(name)
            .zip(found.attr(name))
            .is_some_and(|(stored, found)| !stays(found, planned) && !stays(found, stored))
    })
}
