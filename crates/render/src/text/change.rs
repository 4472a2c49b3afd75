//! One object's change: the comments that say what happens and why, and then its block.

use std::fmt::Display;

use terrane_address::{InstanceKey, Resource};
use terrane_plan::{Action, Change, Importing, LateClaim, Reason};

use super::layout::Layout;
use super::page::{BOLD, Page, RED, YELLOW};
use crate::Schemas;
use crate::diff::Diff;
use crate::objects::schema_of_change;

pub(super) fn sign(action: Action) -> &'static str {
    match action {
        Action::NoOp => "",
        Action::Create => "+",
        Action::Read => "<=",
        Action::Update => "~",
        Action::DeleteThenCreate => "-/+",
        Action::CreateThenDelete => "+/-",
        Action::CreateThenForget => "+/.",
        Action::Delete => "-",
        Action::Forget => ".",
    }
}

impl Page {
    pub(super) fn planned_change(&mut self, change: &Change, schemas: &Schemas) {
        self.intention(change);
        for note in notes(change) {
            self.line(format_args!("  # ({note})"));
        }
        if change.action.deletes() && change.importing.as_ref().is_some_and(|name| *name != Importing::Unknown) {
            self.put("  # ").paint(YELLOW, "Warning: this will destroy the imported resource").end_line();
        }
        let is_import = change.surely_imports();
        self.object_change(change, schemas, if is_import { Layout::CHANGES_AND_THE_REST } else { Layout::CHANGES });
    }

    /// Starts the first comment, which names the object.
    pub(super) fn subject(&mut self, subject: impl Display) -> &mut Self {
        self.paint(BOLD, format_args!("  # {subject}")).spaces(1)
    }

    pub(super) fn object_change(&mut self, change: &Change, schemas: &Schemas, layout: Layout) {
        let after = if change.action == Action::Forget { &change.before } else { &change.after };
        let diff = match schema_of_change(schemas, change) {
            Some(schema) => self.compare(&schema.block, &change.before, after, &change.replace_paths),
            None => Diff::of_values(&self.presentable(&change.before, false), &self.presentable(after, false)),
        };
        self.sign(sign(change.action)).block_header(&change.address.resource);
        layout.block(self, &diff);
    }

    pub(super) fn block_header(&mut self, Resource { mode, type_name, name }: &Resource) {
        self.put(format_args!("{} \"{type_name}\" \"{name}\" ", mode.block_name()));
    }

    fn intention(&mut self, change: &Change) {
        let address = &change.address;
        match (&change.deposed, &change.previous_address, change.action) {
            (Some(key), ..) => self.subject(format_args!("{address} (deposed object {key})")),
            (_, Some(previous), Action::NoOp) => self.subject(previous).put("has moved to ").paint(BOLD, address),
            _ => self.subject(address),
        };
        let alarm = RED.bold();
        match (change.action, change.reason) {
            (Action::NoOp, _) if change.previous_address.is_some() && change.deposed.is_none() => self,
            (Action::NoOp, _) if change.importing.is_some() => self.put("will be imported"),
            (Action::NoOp, _) => self.put("will be kept"),
            (Action::Create, _) if change.surely_imports() => self.put("will be imported during apply"),
            (Action::Create, _) => self.put("will be created"),
            (Action::Read, _) => self.put("will be read during apply"),
            (Action::Update, _) => self.put("will be updated in-place"),
            (Action::Delete, _) => self.put("will be ").paint(alarm, "destroyed"),
            (Action::Forget, _) => self.put("will no longer be managed by terrane, but will not be destroyed"),
            (_, Some(Reason::ReplaceBecauseTainted)) => self.put("is tainted, so must be ").paint(alarm, "replaced"),
            (_, Some(Reason::ReplaceByRequest)) => self.put("will be ").paint(alarm, "replaced").put(", as requested"),
            (_, Some(Reason::ReplaceByTriggers)) => {
                self.put("will be ").paint(alarm, "replaced").put(" due to changes in replace_triggered_by")
            }
            _ => self.put("must be ").paint(alarm, "replaced"),
        }
        .end_line();
    }
}

fn notes(change: &Change) -> Vec<String> {
    let mut notes = Vec::new();
    if change.deposed.is_some() {
        notes.push("left over from a partially-failed replacement of this instance".to_owned());
    }
    match change.action {
        Action::Forget => notes.push("destroy = false is set in the configuration".to_owned()),
        Action::CreateThenForget => notes.push("the old object is kept, since destroy = false is set".to_owned()),
        _ => notes.extend(reason(change)),
    }
    if let Some(previous) = change.previous_address.as_ref().filter(|_| change.action != Action::NoOp) {
        notes.push(format!("moved from {previous}"));
    }
    notes.extend(adoption(change));
    notes
}

fn adoption(change: &Change) -> Option<String> {
    let may_create = change.late_claim == Some(LateClaim { may_create: true });
    let note = match (&change.importing, change.action) {
        _ if may_create => "or adopt, if it exists by then",
        (Some(Importing::Unknown), Action::Create) => "its id is not known yet; it will be brought to these values",
        (Some(Importing::Unknown), _) => "the replacement will be imported during apply",
        (None, _) => return None,
        (Some(_), Action::NoOp) if change.previous_address.is_none() => return None,
        (Some(Importing::Id(id)), _) => return Some(format!("imported from {id:?}")),
        (Some(_), _) => "will be imported first",
    };
    Some(note.to_owned())
}

fn reason(change: &Change) -> Option<String> {
    let address = &change.address;
    Some(match change.reason? {
        Reason::DeleteBecauseNoResourceConfig => format!("because {} is not in configuration", address.resource),
        Reason::DeleteBecauseNoModule => format!("because {} is not in configuration", address.module),
        Reason::DeleteBecauseNoMoveTarget => {
            let previous = change.previous_address.as_ref()?;
            format!("because {previous} was moved to {address}, which is not in configuration")
        }
        Reason::DeleteBecauseWrongRepetition => match address.key {
            InstanceKey::None => "because resource uses count or for_each",
            InstanceKey::Int(_) => "because resource does not use count",
            InstanceKey::String(_) => "because resource does not use for_each",
        }
        .to_owned(),
        Reason::DeleteBecauseCountIndex => format!("because index {} is out of range for count", address.key),
        Reason::DeleteBecauseEachKey => format!("because key {} is not in for_each map", address.key),
        Reason::DeleteBecauseEnabledFalse => "because enabled is false".to_owned(),
        Reason::ReadBecauseConfigUnknown => "config refers to values not yet known".to_owned(),
        Reason::ReadBecauseDependencyPending => "depends on a resource or a module with changes pending".to_owned(),
        Reason::ReadBecauseCheckNested => "config will be reloaded to verify a check block".to_owned(),
        Reason::ReplaceBecauseTainted
        | Reason::ReplaceBecauseCannotUpdate
        | Reason::ReplaceByRequest
        | Reason::ReplaceByTriggers => return None,
    })
}
