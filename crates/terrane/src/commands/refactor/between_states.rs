//! `terrane refactor -from`: opening two roots, and moving objects under both locks.

use std::collections::BTreeSet;
use std::path::Path;

use terrane_rewrite::refactor::{self, Other, Refactored, Taken};
use terrane_state::{Handover, StateWriter};
use terrane_syntax::{Diagnostic, Diagnostics};
use walkdir::WalkDir;

use super::{Arguments, report};
use crate::backend::{self, Selected, StateFileArguments, dated_backup};
use crate::commands::rewriting::RewritingArguments;
use crate::context::{Context, Outcome};
use crate::session::{Loading, Session, VariableArguments, Variables, load_config};

/// One of the two roots, with its state open.
struct Root<'a> {
    context: &'a Context,
    session: &'a Session,
    backend: &'a Selected,
    writer: &'a StateWriter,
}

pub async fn run(context: &Context, arguments: &Arguments, folder: &Path) -> Outcome {
    let (rewriting, lock) = (&arguments.rewriting, arguments.rewriting.run.lock);
    let (session, backend) = rewriting.open(context).await?;
    let there = &context.of_other_root(folder, VariableArguments::of_files(&arguments.from_var_file))?;
    let about_other = |errors: Diagnostics| {
        errors.map(|error| {
            let detail = format!("{}\nThis concerns the root in {}.", error.detail, folder.display());
            error.detail(detail.trim_start())
        })
    };
    let (old_session, old_backend) = open_other(there, rewriting).await.map_err(about_other)?;
    if old_backend.as_own_state().location == backend.as_own_state().location {
        let error = Diagnostic::error(format!("the root in {} has the same state as this one", folder.display()));
        return Err(error
            .help("give this root a backend key of its own, or run `terrane refactor` without -from")
            .into());
    }
    let with_old = async |old: &StateWriter| {
        let old = Root { context: there, session: &old_session, backend: &old_backend, writer: old };
        let with_both = async |writer: &StateWriter| {
            take(Root { context, session: &session, backend: &backend, writer }, old, rewriting).await
        };
        lock.holding(context, &backend.storage, "refactor", with_both).await
    };
    let refactored = lock.holding(there, &old_backend.storage, "refactor", with_old).await?;
    report(context, &session, rewriting, &refactored).await?;
    Ok(rewriting.conclude(
        context,
        !refactored.pairs.is_empty(),
        "The objects are in this state now, and no longer in the other.",
    ))
}

async fn open_other(context: &Context, rewriting: &RewritingArguments) -> Result<(Session, Selected), Diagnostics> {
    let variables = Variables::read_leniently(context, &context.variable_flags)?;
    let config = load_config(context, &variables, &Loading::default())?;
    let backend = Selected::current(context, Some(&config.root().module), &StateFileArguments::default()).await?;
    Ok((Session::new(context, config, variables, &backend::workspace(context)?, rewriting.run.parallelism)?, backend))
}

async fn take(new: Root<'_>, old: Root<'_>, rewriting: &RewritingArguments) -> Result<Refactored, Diagnostics> {
    let (state, destination, unfinished) =
        (old.writer.state(), new.backend.as_own_state().location, old.writer.handover().await?);
    if state.lineage.is_empty() {
        let error = Diagnostic::error(format!("there is no state at {}", old.backend.as_own_state().location));
        return Err(error.help("check -from, and the workspace that is selected there").into());
    }
    if let Some(elsewhere) = unfinished.as_ref().filter(|handover| handover.destination != destination) {
        let help = format!("finish that move first; if its state is gone, delete {}", old.writer.handover_location());
        return Err(Diagnostic::error(format!(
            "a move from the other root to {} was cut short",
            elsewhere.destination
        ))
        .help(help)
        .into());
    }
    let inspector = old.session.engine.inspect(&state).await;
    let mut declared = inspector.declared(&state).await;
    inspector.close().await;
    if old.may_lack_variables() {
        let is_in_doubt =
            |address: &terrane_address::AbsResourceInstance| old.session.config.resource(&address.config()).is_some();
        declared
            .iter_mut()
            .filter(|(address, is)| **is == Some(false) && is_in_doubt(address))
            .for_each(|(_, is)| *is = None);
    }
    let other = Other { state: &state, declared: &declared, unfinished: unfinished.as_ref() };
    let Taken { refactored, state } = rewriting
        .with_trials(new.session, new.writer, async |trials| refactor::from_other(trials, other).await)
        .await?;
    let moves: Vec<_> = refactored.pairs.iter().map(|pair| (pair.from.clone(), pair.to.clone())).collect();
    if !moves.is_empty() {
        old.context.ui.note(format!("From: {}\nTo:   {}", old.describe(), new.describe()));
        old.context.ui.diagnostics(old.doubts(&new, &refactored));
    }
    if rewriting.write && !moves.is_empty() {
        old.back_up().await?;
        new.back_up().await?;
    }
    if rewriting.write && (!moves.is_empty() || unfinished.is_some()) {
        old.writer.hand_over(&Handover { destination, moves }, new.writer, state).await.map_err(|error| {
            Diagnostic::from(error)
                .help("no object is lost: run the same command again, before any apply in the other root")
        })?;
    }
    Ok(refactored)
}

impl Root<'_> {
    fn describe(&self) -> String {
        format!("{} (workspace {})", self.backend.as_own_state().location, self.backend.workspace())
    }

    /// It has a file of variables that is read only on request, and none was requested: a `count` may be 0 for that reason.
    fn may_lack_variables(&self) -> bool {
        let automatic = terrane_config::automatic_variables_files(&self.context.folder).unwrap_or_default();
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        let mut files = WalkDir::new(&self.context.folder).max_depth(3).into_iter().filter_entry(is_shown).flatten();
        self.context.variable_flags.is_empty()
            && files.any(|file| {
                let name = file.file_name().to_string_lossy();
                name.trim_end_matches(".json").ends_with(".tfvars")
                    && !(file.depth() == 1 && automatic.iter().any(|it| it == Path::new(&*name)))
            })
    }

    /// Signs that this root may not be done with what it gives to another.
    fn doubts(&self, receiver: &Root, refactored: &Refactored) -> Diagnostics {
        let (config, state) = (&self.session.config, self.writer.state());
        let leaving: BTreeSet<_> = refactored.pairs.iter().map(|pair| pair.from.config()).collect();
        let types: BTreeSet<_> = leaving.iter().map(|block| &block.resource.type_name).collect();
        let filled: BTreeSet<_> = state.instances().keys().map(|address| address.config()).collect();
        let blocks = config.resources().map(|(node, resource)| resource.address.in_module(&node.path));
        let is_heir = |block: &terrane_address::ConfigResource| {
            block.resource.mode == terrane_address::ResourceMode::Managed
                && block.module.is_root()
                && types.contains(&block.resource.type_name)
                && !filled.contains(block)
        };
        let blocks: Vec<_> =
            blocks.filter(|block| leaving.contains(block) || is_heir(block)).map(|block| block.to_string()).collect();
        let wanted = Diagnostic::warning("the other root still has blocks that may want these objects")
            .detail(blocks.join("\n"))
            .help("give the variables that it is applied with as -from-var-file; after a rename, first run `terrane refactor` there");
        let crossing = Diagnostic::warning("the two roots have different workspaces selected")
            .help("TF_WORKSPACE selects one in both");
        let exposing = Diagnostic::warning("the objects go from an encrypted state to one that is not")
            .help("their secrets go with them: first give this root an `encryption` block");
        let warnings = [
            (!blocks.is_empty(), wanted),
            (self.backend.workspace() != receiver.backend.workspace(), crossing),
            (self.session.encryption.covers_the_state() && !receiver.session.encryption.covers_the_state(), exposing),
        ];
        warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
    }

    async fn back_up(&self) -> Result<(), Diagnostic> {
        let of_remote = || {
            self.context
                .data_dir
                .join("terrane")
                .join("backups")
                .join(self.backend.workspace())
                .with_added_extension("tfstate")
        };
        let beside = self.backend.local_path().map_or_else(of_remote, |path| self.context.reach(path));
        if let Some(path) = dated_backup(&beside).filter(|_| !self.writer.state().lineage.is_empty()) {
            self.writer.back_up(path.clone()).await?;
            self.context.ui.note(format!("Saved a backup: {}", path.display()));
        }
        Ok(())
    }
}
