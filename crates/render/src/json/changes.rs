//! The changes of a plan: of objects, of outputs, and those that are deferred.

use serde_json::json;
use terrane_address::Resource;
use terrane_plan::{Action, Change, DeferralReason, Deferred, Importing, OutputChange};

use super::modules::describe;
use super::values::{Known, Mask, path};
use super::{Fields, json_object};

fn actions(action: Action) -> &'static [&'static str] {
    match action {
        Action::NoOp => &["no-op"],
        Action::Create => &["create"],
        Action::Read => &["read"],
        Action::Update => &["update"],
        Action::DeleteThenCreate => &["delete", "create"],
        Action::CreateThenDelete => &["create", "delete"],
        Action::CreateThenForget => &["create", "forget"],
        Action::Delete => &["delete"],
        Action::Forget => &["forget"],
    }
}

pub(super) struct ResourceChange(pub Change);

json_object!(for ResourceChange, |ResourceChange(change), fields| {
    fields.put("address", &change.address)?;
    fields.some("previous_address", change.previous_address.as_ref())?;
    fields.text("module_address", &change.address.module.to_string())?;
    describe(&mut fields, &change.address, &change.provider.provider)?;
    fields.some("deposed", change.deposed.as_ref())?;
    fields.put("change", Values(change))?;
    fields.some("action_reason", change.reason)?;
});

struct Values<'a>(&'a Change);

json_object!(for Values<'_>, |Values(change), fields| {
    fields.put("actions", actions(change.action))?;
    fields.put("before", Known(&change.before))?;
    fields.put("after", Known(&change.after))?;
    if change.after.is_wholly_known() {
        fields.put("after_unknown", json!({}))?;
    } else {
        fields.put("after_unknown", Mask::unknown(&change.after))?;
    }
    fields.put("before_sensitive", Mask::sensitive(&change.before))?;
    fields.put("after_sensitive", Mask::sensitive(&change.after))?;
    fields.array("replace_paths", change.replace_paths.iter().map(|steps| path(steps)))?;
    fields.some("importing", change.importing.as_ref().map(|importing| Import(importing, change)))?;
    fields.some("before_identity", change.before_identity.as_ref().map(Known))?;
    fields.some("after_identity", change.after_identity.as_ref().map(Known))?;
});

pub(super) struct Import<'a>(pub &'a Importing, pub &'a Change);

json_object!(for Import<'_>, |Import(importing, change), fields| {
    match importing {
        Importing::Id(id) => fields.put("id", id)?,
        // The object's own identity has the optional parts too.
        Importing::Identity(given) => fields.put("identity", Known(change.before_identity.as_ref().unwrap_or(given)))?,
        Importing::Sensitive => fields.put("sensitive", true)?,
        Importing::Unknown => fields.put("unknown", true)?,
    }
});

pub(super) struct Output<'a>(pub &'a OutputChange);

json_object!(for Output<'_>, |Output(output), fields| {
    fields.put("actions", actions(output.action))?;
    fields.put("before", Known(&output.before))?;
    fields.some("after", output.after.is_known().then_some(Known(&output.after)))?;
    if output.after.is_wholly_known() {
        fields.put("after_unknown", false)?;
    } else {
        fields.put("after_unknown", Mask::unknown(&output.after))?;
    }
    let is_sensitive = output.before_sensitive || output.after_sensitive;
    fields.put("before_sensitive", is_sensitive)?;
    fields.put("after_sensitive", is_sensitive)?;
});

pub(super) fn deferred(deferred: &Deferred) -> serde_json::Value {
    let reason = match deferred.reason {
        DeferralReason::UnknownInstances => "instance_count_unknown",
        DeferralReason::UnknownProviderConfiguration => "provider_config_unknown",
        DeferralReason::Dependency => "deferred_prereq",
        DeferralReason::ChangedByAdoption => "changed_by_adoption",
    };
    let Resource { mode, type_name, name } = &deferred.block.resource;
    let change = json!({"address": deferred.address, "mode": mode, "type": type_name, "name": name});
    json!({"reason": reason, "cause": deferred.cause, "resource_change": change})
}
