//! What changed behind our back, as far as it bears on the plan.

use std::collections::HashMap;
use std::io;

use terrane_plan::{Action, Change, Mode, Plan};
use terrane_value::{Path, Value};

use super::Printer;
use super::layout::Layout;
use super::page::{BOLD, CYAN};
use crate::Schemas;

impl Printer<'_> {
    /// Returns whether there was any to show.
    pub(super) fn drift(&mut self, plan: &Plan, schemas: &Schemas) -> io::Result<bool> {
        let shows_all = plan.options.mode == Mode::RefreshOnly;
        let mut relevant = HashMap::<_, Vec<&Path>>::new();
        for attribute in &plan.relevant_attributes {
            let key = attribute.instance.as_ref().map(|instance| &instance.key).filter(|key| !key.is_none());
            relevant.entry((attribute.resource.clone(), key)).or_default().push(&attribute.path);
        }
        let shown = plan.drift.iter().filter_map(|change| {
            let paths =
                [None, Some(&change.address.key)].map(|key| relevant.get(&(change.address.abs_resource(), key)));
            let paths: Vec<_> = paths.into_iter().flatten().flatten().copied().collect();
            if shows_all { Some(change.clone()) } else { narrowed(change, &paths) }
        });
        let mut shown = shown.peekable();
        if shown.peek().is_none() {
            return Ok(false);
        }
        self.page.end_line().paint(CYAN.bold(), "Note:");
        // Atlantis looks for these very words.
        self.page.paint(BOLD, " Objects have changed outside of Terraform").put("\n\n");
        self.page.line(if shows_all {
            "Since the last apply:"
        } else {
            "These changes since the last apply may bear on this plan:"
        });
        for change in shown {
            self.page.end_line();
            match (change.action, &change.previous_address) {
                (Action::NoOp, Some(previous)) => {
                    self.page.subject(previous).put("has moved to ").line(&change.address)
                }
                (Action::Delete, _) => self.page.subject(&change.address).line("has been deleted"),
                _ => self.page.subject(&change.address).line("has changed"),
            };
            if let Some(previous) = change.previous_address.as_ref().filter(|_| change.action != Action::NoOp) {
                self.page.line(format_args!("  # (moved from {previous})"));
            }
            self.page.object_change(&change, schemas, Layout::CHANGES);
            self.flush()?;
        }
        self.page.end_line().line(if shows_all {
            "This is a refresh-only plan: applying it records these values in the state, and changes no object."
        } else {
            "Unless the configuration agrees with them or has them in ignore_changes, the plan may undo them."
        });
        Ok(true)
    }
}

/// The part of a change that lies on these paths, if any does.
fn narrowed(change: &Change, paths: &[&Path]) -> Option<Change> {
    let mut after = change.before.clone();
    for path in paths {
        // Where a part came or went, the change is that of whatever holds it.
        let held = (1..=path.len()).rev().map(|length| &path[..length]).find_map(|path| {
            let old = change.before.get_path(path)?;
            let gone = (change.after.is_null() && path.len() == 1).then(|| Value::null(old.ty().clone()));
            let hidden = (0..path.len()).filter_map(|length| change.after.get_path(&path[..length])).map(Value::marks);
            after.set_path(path, change.after.get_path(path).cloned().or(gone)?.mark(hidden.collect()))
        });
        match held {
            Some(narrower) => after = narrower,
            None if path.is_empty() => return Some(change.clone()),
            None => {}
        }
    }
    (after.unmarked() != change.before.unmarked()).then(|| Change { after, ..change.clone() })
}
