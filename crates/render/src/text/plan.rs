//! A plan from top to bottom.

use std::io;

use terrane_plan::{Action, Change, Deferred, Importing, Mode, OutputChange, Plan};

use super::Printer;
use super::change::sign;
use super::layout::Layout;
use super::page::{BOLD, GREEN, RED, YELLOW};
use crate::diff::Diff;
use crate::{Schemas, words};

const LEGEND: [(Action, &str); 8] = [
    (Action::Create, "create"),
    (Action::Update, "update in-place"),
    (Action::Delete, "destroy"),
    (Action::DeleteThenCreate, "destroy and then create replacement"),
    (Action::CreateThenDelete, "create replacement and then destroy"),
    (Action::CreateThenForget, "create replacement and then forget"),
    (Action::Forget, "forget, and keep the object"),
    (Action::Read, "read (data resources)"),
];

impl Printer<'_> {
    /// Everything that a plan holds for people, down to its summary line and its outputs.
    pub fn plan(&mut self, plan: &Plan, schemas: &Schemas) -> io::Result<()> {
        let changes = plan.changes.iter().filter(|change| change.does_something());
        let has_actions = changes.clone().next().is_some();
        let has_drift = plan.has_changes() && self.drift(plan, schemas)?;
        if has_actions {
            self.actions(changes, plan.errored, schemas)?;
        }
        if plan.options.import_only {
            self.previews(plan, schemas)?;
            self.claims_left(plan)?;
        }
        self.deferred(&plan.deferred)?;
        if has_actions || plan.needs_another_round() {
            self.page.end_line().paint(BOLD, "Plan:").spaces(1).line(words::planned(plan.tally()));
        }
        self.output_changes(&plan.outputs)?;
        if plan.errored && !has_actions {
            self.page.end_line().paint(RED.bold(), "Planning failed.").end_line();
        } else if !plan.has_changes() {
            self.page
                .end_line()
                .paint(GREEN.bold(), "No changes.")
                .spaces(1)
                .paint(BOLD, nothing_to_do(plan))
                .end_line();
        } else if !has_actions && !has_drift && !plan.needs_another_round() {
            self.page.line("\nApplying this plan only records values in the state: it changes no object.");
        }
        self.flush()
    }

    /// The blocks that are left for a later round, each with its reason.
    pub fn deferred(&mut self, deferred: &[Deferred]) -> io::Result<()> {
        if !deferred.is_empty() {
            self.page.end_line().paint(YELLOW.bold(), "Deferred:").line(" these are left untouched in this round.\n");
        }
        for block in deferred {
            self.page.subject(&block.address).line(format_args!("is deferred: {}", words::why_deferred(block)));
            self.flush()?;
        }
        self.flush()
    }

    fn actions<'a>(
        &mut self,
        changes: impl Iterator<Item = &'a Change> + Clone,
        errored: bool,
        schemas: &Schemas,
    ) -> io::Result<()> {
        let used = LEGEND.iter().filter(|(action, _)| changes.clone().any(|change| change.action == *action));
        for (index, (action, meaning)) in used.enumerate() {
            if index == 0 {
                self.page.line("\nThe symbols in this plan:");
            }
            self.page.sign(sign(*action)).line(meaning);
        }
        self.page.end_line().line(if errored {
            "terrane had planned the following actions when it met an error:"
        } else {
            "terrane will perform the following actions:"
        });
        self.changes(changes, schemas)
    }

    pub fn changes<'a>(&mut self, changes: impl Iterator<Item = &'a Change>, schemas: &Schemas) -> io::Result<()> {
        let mut follows_a_line = false;
        for change in changes {
            let is_line = self.is_brief && change.action == Action::NoOp && change.previous_address.is_none();
            if !(std::mem::replace(&mut follows_a_line, is_line) && is_line) {
                self.page.end_line();
            }
            match change.importing.as_ref().filter(|_| is_line) {
                Some(importing) => {
                    self.page.subject(&change.address).put("will be imported").foreign(&source(importing)).end_line();
                }
                None => self.page.planned_change(change, schemas),
            }
            self.flush()?;
        }
        Ok(())
    }

    fn output_changes(&mut self, outputs: &[OutputChange]) -> io::Result<()> {
        let width = outputs.iter().map(|output| output.name.chars().count()).max().unwrap_or(0);
        for (index, output) in outputs.iter().filter(|output| output.action != Action::NoOp).enumerate() {
            if index == 0 {
                self.page.line("\nChanges to Outputs:");
            }
            let diff = Diff::of_values(
                &self.page.presentable(&output.before, output.before_sensitive),
                &self.page.presentable(&output.after, output.after_sensitive),
            );
            Layout::CHANGES.entry(&mut self.page, &output.name, width, &diff);
            self.flush()?;
        }
        Ok(())
    }
}

fn source(importing: &Importing) -> String {
    let name = match importing {
        Importing::Id(id) => id.clone(),
        Importing::Identity(identity) => {
            let parts = identity
                .entries()
                .into_iter()
                .flatten()
                .filter_map(|(name, part)| Some(format!("{name}={}", part.as_str()?)));
            parts.collect::<Vec<_>>().join(",")
        }
        Importing::Sensitive | Importing::Unknown => return String::new(),
    };
    format!(" from {name:?}")
}

fn nothing_to_do(plan: &Plan) -> &'static str {
    match plan.options.mode {
        _ if plan.options.import_only => "There is nothing to import.",
        Mode::Normal => "Your infrastructure matches the configuration.",
        Mode::RefreshOnly => "Your infrastructure still matches the configuration.",
        Mode::Destroy => "No objects need to be destroyed.",
    }
}
