//! What it takes to bring one object in line with its configuration.

use terrane_eval::blocker::Outcome;
use terrane_eval::graph::ResourceNode;
use terrane_eval::walk::Client;
use terrane_plan::{Action, Change, Preview, Reason};
use terrane_provider::rules::carry_marks;
use terrane_provider::{ChangeKind, Object, PlannedChange};
use terrane_value::{Path, Value};

use crate::objects::{InstanceObject, mark_at, marked_at};

pub struct Proposal {
    pub prior: Option<InstanceObject>,
    pub planned: PlannedChange,
    /// The planned value with its marks.
    pub after: Value,
    pub action: Action,
    pub reason: Option<Reason>,
}

/// `forced` is the reason to replace the object whatever its provider says.
pub async fn propose(
    client: &Client,
    node: &ResourceNode,
    prior: Option<InstanceObject>,
    config: &Value,
    forced: Option<Reason>,
) -> Outcome<Proposal> {
    propose_with(client, node, prior, config, forced, &[]).await
}

/// Plans an approved change again, now that its configuration is known.
pub async fn propose_again(
    client: &Client,
    node: &ResourceNode,
    prior: Option<InstanceObject>,
    config: &Value,
    approved: &Change,
) -> Outcome<Proposal> {
    propose_with(client, node, prior, config, None, &approved.private).await
}

async fn propose_with(
    client: &Client,
    node: &ResourceNode,
    prior: Option<InstanceObject>,
    config: &Value,
    forced: Option<Reason>,
    planned_private: &[u8],
) -> Outcome<Proposal> {
    let sound = prior.as_ref().filter(|prior| !prior.tainted);
    let planned = client.plan(sound.map(|prior| &prior.object), config, forced.is_some(), planned_private).await?;
    let mut after = carry_marks(client.schema(), &planned.object.value, config);
    if let Some(prior) = sound.filter(|_| planned.kind != ChangeKind::Replace) {
        after = after.mark_paths(&client.ignore().kept_marks(prior.value(), config));
    }
    if let Some(prior) = sound.filter(|prior| prior.value().contains_marks()) {
        after = mark_at(&after, &lasting_secrets(prior.value(), config, &after));
    }
    let replacement = match (node.config.lifecycle.keep_on_destroy, node.create_before_destroy) {
        (true, _) => Action::CreateThenForget,
        (_, true) => Action::CreateThenDelete,
        (_, false) => Action::DeleteThenCreate,
    };
    let (action, reason) = match (planned.kind, &prior) {
        (_, None) => (Action::Create, None),
        (ChangeKind::Create, Some(_)) => (replacement, Some(Reason::ReplaceBecauseTainted)),
        (ChangeKind::Replace, _) => (replacement, forced.or(Some(Reason::ReplaceBecauseCannotUpdate))),
        (ChangeKind::NoOp, Some(prior)) if marked_at(prior.value()) == marked_at(&after) => {
            after = prior.value().clone();
            (Action::NoOp, None)
        }
        (ChangeKind::NoOp | ChangeKind::Update, _) => (Action::Update, None),
    };
    Ok(Proposal { prior, planned, after, action, reason })
}

/// Secrets that stay in the object, and whose marks no configuration would renew: where it repeats the sensitive id that
/// it was imported by, or keeps the value of an argument that is no longer set.
fn lasting_secrets(before: &Value, config: &Value, after: &Value) -> Vec<Path> {
    let text = |value: &Value, path: &Path| value.get_path(&path.0).and_then(Value::as_name).cloned();
    let mut paths = marked_at(before);
    paths.retain(|path| {
        text(config, path).is_none() && text(before, path).is_some_and(|it| Some(it) == text(after, path))
    });
    paths
}

impl Proposal {
    pub fn change(&self, client: &Client, node: &ResourceNode) -> Change {
        let before = self.prior.as_ref().map(|prior| &prior.object);
        Change {
            action: self.action,
            reason: self.reason,
            after: self.after.clone(),
            after_identity: self.planned.object.identity.clone(),
            private: if self.action == Action::NoOp { Vec::new() } else { self.planned.object.private.to_vec() },
            replace_paths: self.planned.replace_paths.clone(),
            ..no_change(client, Some(node), before)
        }
    }

    /// How the prior object differs from `config`.
    pub fn preview(&self, client: &Client, config: &Value) -> Preview {
        let block = &client.schema().block;
        let before = self.prior.as_ref().map_or_else(Value::dynamic, |prior| prior.value().unmarked());
        let after = &self.planned.object.value;
        let differs = |name: &&str| match before.attr(name).zip(after.attr(name)) {
            // The old SDK turns an absent value into an empty one and back.
            Some((before, after)) => before != after && !(before.is_blank() && after.is_blank()),
            None => false,
        };
        let is_ours = |name: &&str| {
            config.attr(name).is_some_and(|value| !value.is_null())
                || block.attributes.get(*name).is_none_or(|it| !it.computed)
        };
        let mut differences: Vec<&str> = block.names().filter(differs).filter(is_ours).collect();
        if differences.is_empty() {
            differences
                .extend(block.names().filter(differs).filter(|name| after.attr(name).is_some_and(Value::is_known)));
        }
        // An update is never forecast as none, though it may only fill in a blank or a computed value, or change a mark.
        if let Some(prior) = self.prior.as_ref().filter(|_| differences.is_empty() && self.action == Action::Update) {
            differences.extend(block.names().filter(|name| prior.value().attr(name) != self.after.attr(name)));
        }
        let mut replaced_by: Vec<&str> =
            self.planned.replace_paths.iter().filter_map(|path| path.0.first()?.name()).collect();
        differences.extend(&replaced_by);
        let [differences, replaced_by] = [&mut differences, &mut replaced_by].map(|names| {
            names.sort_unstable();
            names.dedup();
            names.iter().map(|name| name.to_string()).collect()
        });
        Preview { differences, replaced_by, after: None }
    }
}

/// The change that leaves an object, or the lack of one, as it is. `node` is absent if its block is gone.
pub fn no_change(client: &Client, node: Option<&ResourceNode>, object: Option<&Object>) -> Change {
    let value = object.map_or_else(|| Value::null(client.schema().ty().clone()), |object| object.value.clone());
    let identity = object.and_then(|object| object.identity.clone());
    Change {
        dependencies: node.map(|node| node.dependencies.clone()).unwrap_or_default(),
        create_before_destroy: node.is_some_and(|node| node.create_before_destroy),
        before_identity: identity.clone(),
        after_identity: identity,
        ..Change::none(client.address.clone(), client.provider().address.clone(), value)
    }
}
