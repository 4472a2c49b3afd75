//! The report of an import-only run: what it found, what a normal apply would do next, and what it left.

use std::io;

use terrane_plan::{Action, Adoption, AdoptionOutcome, Change, LeftBecause, NearMiss, Plan, Preview};
use terrane_value::{Path, Step};

use super::Printer;
use super::layout::Layout;
use super::page::{BOLD, RED, counted};
use crate::Schemas;

/// The kinds of claims that are left, in the order of the report.
const LEFT: [&str; 8] = [
    "Missing (a normal apply would create these)",
    "Near misses (a normal apply would create these; to adopt an object instead, paste its import block)",
    "Not named yet (the name depends on something that does not exist)",
    "Would be replaced (match the object in the configuration, or name it in an import block)",
    "Ambiguous (name the right candidate in an import block, if there is one)",
    "Cannot be looked up (write an import block)",
    "Cannot be imported (the type has no importer)",
    "Managed elsewhere (choose another name, read the object with a data source, or consent with an import block)",
];

fn heading(left: &LeftBecause) -> &'static str {
    LEFT[match left {
        LeftBecause::Missing => 0,
        LeftBecause::NearMisses(_) => 1,
        LeftBecause::NotNamedYet => 2,
        LeftBecause::WouldBeReplaced => 3,
        LeftBecause::Ambiguous(_) => 4,
        LeftBecause::Unnameable(_) => 5,
        LeftBecause::NoImporter => 6,
        LeftBecause::Owned(_) => 7,
    }]
}

fn imported(plan: &Plan) -> impl Iterator<Item = &Adoption> + Clone {
    plan.adoptions.iter().filter(|claim| claim.outcome == AdoptionOutcome::Found && claim.left.is_none())
}

impl Printer<'_> {
    /// Every claim of an import-only run by its outcome, in a line or a few.
    pub fn claims(&mut self, plan: &Plan) -> io::Result<()> {
        self.heading("Found", imported(plan).count());
        for claim in imported(plan) {
            self.page.spaces(2).put(&claim.address);
            match &claim.preview {
                None => self.page.put(": what a normal apply would change cannot be worked out yet"),
                Some(Preview { replaced_by, .. }) if !replaced_by.is_empty() => {
                    self.page.put(": a normal apply would ").paint(RED.bold(), "replace");
                    self.page.put(" it, because of ").put(replaced_by.join(", "))
                }
                Some(Preview { differences, .. }) if !differences.is_empty() => {
                    self.page.put(": a normal apply would change ").put(differences.join(", "))
                }
                Some(_) => &mut self.page,
            }
            .end_line();
            self.flush()?;
        }
        self.claims_left(plan)
    }

    pub(super) fn claims_left(&mut self, plan: &Plan) -> io::Result<()> {
        for kind in LEFT {
            let claims = plan.adoptions.iter().filter(|claim| claim.left.as_ref().map(heading) == Some(kind));
            self.heading(kind, claims.clone().count());
            for claim in claims {
                self.page.spaces(2).put(&claim.address);
                if let Some(preview) = claim.preview.as_ref().filter(|preview| !preview.replaced_by.is_empty()) {
                    self.page.put(": because of ").put(preview.replaced_by.join(", "));
                }
                self.page.end_line();
                let details = match &claim.left {
                    Some(LeftBecause::Ambiguous(lines) | LeftBecause::Owned(lines)) => lines.clone(),
                    Some(LeftBecause::NearMisses(near_misses)) => {
                        near_misses.iter().flat_map(NearMiss::lines).collect()
                    }
                    Some(LeftBecause::Unnameable(block)) => block.lines().map(str::to_owned).collect(),
                    _ => Vec::new(),
                };
                for line in details {
                    self.page.spaces(6).foreign(&line).end_line();
                }
                self.flush()?;
            }
        }
        self.flush()
    }

    fn heading(&mut self, title: &str, count: usize) {
        if count > 0 {
            self.page.end_line().paint(BOLD, title).line(format_args!(": {}", counted(count, "resource")));
        }
    }

    /// The differences between the objects found and their configuration.
    pub(super) fn previews(&mut self, plan: &Plan, schemas: &Schemas) -> io::Result<()> {
        let differs = |preview: &Preview| !preview.differences.is_empty() || !preview.replaced_by.is_empty();
        for (index, claim) in imported(plan).filter(|claim| claim.preview.as_ref().is_none_or(differs)).enumerate() {
            if index == 0 {
                self.page
                    .end_line()
                    .paint(BOLD, "This run changes no object.")
                    .line(" A normal apply would go on like this:");
            }
            self.page.end_line().subject(&claim.address);
            match &claim.preview {
                Some(preview) => self.preview(claim, preview, plan, schemas),
                None => _ = self.page.line("may be changed: that cannot be worked out yet"),
            }
            self.flush()?;
        }
        Ok(())
    }

    fn preview(&mut self, claim: &Adoption, preview: &Preview, plan: &Plan, schemas: &Schemas) {
        let action = if preview.replaced_by.is_empty() {
            self.page.line("would be updated in-place");
            Action::Update
        } else {
            self.page.put("would be ").paint(RED.bold(), "replaced").end_line();
            Action::DeleteThenCreate
        };
        let position = plan.changes.partition_point(|change| change.address < claim.address);
        let import = plan.changes.get(position).filter(|change| change.address == claim.address);
        if let Some((import, after)) = import.zip(preview.after.clone()) {
            let replace_paths = preview.replaced_by.iter().map(|name| Path(vec![Step::attr(name.as_str())])).collect();
            let change = Change { action, after, replace_paths, ..import.clone() };
            self.page.object_change(&change, schemas, Layout::CHANGES);
        } else {
            self.page.line(format_args!("  # (differs in {})", preview.differences.join(", ")));
        }
    }
}
