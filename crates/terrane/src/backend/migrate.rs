//! Copying states from one backend to another.

use terrane_backend::{Backend, Workspace};
use terrane_state::{State, StateWriter};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{LockArguments, read, record, storage_in};
use crate::context::Context;

const OPERATION: &str = "migration";

pub struct Migration<'a> {
    pub context: &'a Context,
    pub from: &'a Backend,
    pub to: &'a Backend,
    pub lock: &'a LockArguments,
    pub forced: bool,
    pub may_ask: bool,
    /// For a state that was local for want of a backend, and would be taken for current again without one.
    pub empties_source: bool,
}

impl Migration<'_> {
    pub async fn run(&self) -> Result<(), Diagnostics> {
        let workspaces = self.from.workspaces().await?;
        if self.to.kind().has_workspaces() {
            for workspace in &workspaces {
                self.migrate(workspace, workspace).await?;
            }
        } else if workspaces.len() == 1 {
            self.migrate(&Workspace::default(), &Workspace::default()).await?;
        } else {
            let selected = record::selected_workspace(self.context)?;
            let warning = Diagnostic::warning(format!("the {} backend has no workspaces", self.to.kind()));
            let detail =
                format!("Only \"{selected}\" can be copied, as the default one. The others stay where they are.");
            self.context.ui.diagnostics(warning.detail(detail));
            self.migrate(&selected, &Workspace::default()).await?;
            record::select_workspace(self.context, &Workspace::default())?;
        }
        Ok(())
    }

    async fn migrate(&self, source: &Workspace, destination: &Workspace) -> Result<(), Diagnostics> {
        let (from, to) =
            (storage_in(self.context, self.from, source)?, storage_in(self.context, self.to, destination)?);
        let Some(state) = read(self.context, &from).await?.filter(|state| !state.is_empty()) else { return Ok(()) };
        // Both may be one place under other settings, which could not be locked twice.
        let is_there = |there: State| there.lineage == state.lineage && there.edits_to(&state).is_empty();
        if read(self.context, &to).await?.is_some_and(is_there) {
            return Ok(());
        }
        let route = format!("from {} to {}", from.store().location(), to.store().location());
        let under_both_locks = async |source: &StateWriter| {
            let copy = async |destination: &StateWriter| self.copy(source, destination, &route).await;
            if self.lock.holding(self.context, &to, OPERATION, copy).await? && self.empties_source {
                // Its backup keeps the content.
                from.store().write(Default::default()).await?;
            }
            Ok(())
        };
        self.lock.holding(self.context, &from, OPERATION, under_both_locks).await
    }

    /// Returns whether the user wanted it.
    async fn copy(&self, source: &StateWriter, destination: &StateWriter, route: &str) -> Result<bool, Diagnostics> {
        let (mut state, there) = (source.state(), destination.state());
        let loss = match there.instances().len() {
            _ if there.is_empty() => String::new(),
            count => format!("\n  This overwrites the state that is there, which has {count} resource instances."),
        };
        if !self.forced && !self.may_ask {
            let error = Diagnostic::error(format!("copying the state {route} needs approval")).detail(loss.trim());
            return Err(error.help("pass -force-copy, or run `terrane init` where it can ask").into());
        }
        if !self.forced && !self.context.ui.confirm(&format!("Copy the state {route}?{loss}")).await? {
            return Ok(false);
        }
        for create in source.interrupted() {
            let warning = Diagnostic::warning(format!("the creation of {} was interrupted", create.address));
            self.context
                .ui
                .diagnostics(warning.detail("The object may exist, and the new backend will not know of it."));
        }
        if there.lineage == state.lineage {
            state.serial = state.serial.max(there.serial + 1);
        }
        destination.overwrite(state).await?;
        Ok(true)
    }
}
