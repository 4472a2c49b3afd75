//! The backend's part of `init`: deciding whether it has changed, and recording it.

use std::sync::Arc;

use terrane_backend::{Backend, Kind, Settings, StoredSettings, Workspace};
use terrane_config::Module;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::migrate::Migration;
use super::{LockArguments, Selected, StateFileArguments, block, connect, expressions, record};
use crate::context::Context;

pub const CHOICES: &str =
    "run `terrane init -migrate-state` to take the state along, or `terrane init -reconfigure` to leave it where it is";

#[derive(clap::Args)]
pub struct InitArguments {
    /// NAME=VALUE, or a file of such settings, to add to the `backend` block. Later ones win
    #[arg(long, value_name = "SETTING|FILE")]
    backend_config: Vec<String>,
    /// Forget the earlier backend, and leave its state where it is
    #[arg(long, conflicts_with = "migrate_state")]
    reconfigure: bool,
    /// Copy the state from the earlier backend
    #[arg(long)]
    migrate_state: bool,
    /// As -migrate-state, but without asking
    #[arg(long)]
    force_copy: bool,
}

/// Hands on its connection, since another would sign in again: that may run a program, or ask the user for a code.
pub async fn initialise(
    context: &Context,
    root: &Arc<Module>,
    arguments: &InitArguments,
    lock: &LockArguments,
    may_ask: bool,
) -> Result<Selected, Diagnostics> {
    let block = expressions::evaluated_block(context, root)?.as_ref().map(block::read).transpose()?;
    let recorded = if arguments.reconfigure { None } else { record::read(&context.data_dir)? };
    let wanted = wanted_settings(context, root, block.as_ref(), recorded.as_ref(), &arguments.backend_config)?;
    let local = Settings::new(Kind::Local);
    let backend = connect(context, wanted.as_ref().unwrap_or(&local)).await.map_err(|error| match &root.backend {
        Some(block) => error.at(block.body.anchor()),
        None => error,
    })?;
    let stored = wanted.as_ref().zip(block.as_ref()).map(|(wanted, block)| wanted.store(block));

    let earlier = recorded.as_ref().map(record::settings_of).transpose()?;
    if earlier == wanted {
        // A peer's record stays as it is, for that peer's sake.
        if !recorded.zip(block).is_some_and(|(recorded, block)| recorded.stem_from(&block)) {
            record::write(context, stored)?;
        }
    } else {
        if earlier.is_some() && !arguments.migrate_state && !arguments.force_copy {
            return Err(Diagnostic::error("the backend has changed since the last `init`").help(CHOICES).into());
        }
        let from = connect(context, earlier.as_ref().unwrap_or(&local)).await?;
        let (forced, empties_source) = (arguments.force_copy, earlier.is_none());
        Migration { context, from: &from, to: &backend, lock, forced, may_ask, empties_source }.run().await?;
        // Settings that do not work are not recorded, or mending them would count as a change of backend.
        let workspace =
            if backend.kind().has_workspaces() { record::selected_workspace(context)? } else { Workspace::default() };
        backend.storage(&workspace)?.store().read().await?;
        record::write(context, stored)?;
        if !context.ui.is_json() {
            context.ui.success(format!("The state is now kept in the {} backend.", backend.kind()));
        }
    }
    let workspace = record::selected_workspace(context)?;
    check_workspace(context, &backend, &workspace).await;
    let codec = context.encryption()?.state()?;
    Selected::new(context, backend, wanted.unwrap_or(local), workspace, &StateFileArguments::default(), codec)
}

/// The block with `-backend-config` added. Without that flag, what it added last time holds while the block is the same.
fn wanted_settings(
    context: &Context,
    root: &Arc<Module>,
    block: Option<&Settings>,
    recorded: Option<&StoredSettings>,
    options: &[String],
) -> Result<Option<Settings>, Diagnostics> {
    let Some(block) = block else {
        if !options.is_empty() {
            let warning = Diagnostic::warning("-backend-config has no effect, since there is no `backend` block");
            context.ui.diagnostics(warning.help("add one to the `terraform` block, such as `backend \"local\" {}`"));
        }
        return Ok(None);
    };
    if let Some(recorded) = recorded.filter(|recorded| options.is_empty() && recorded.stem_from(block)) {
        return Ok(Some(record::settings_of(recorded)?));
    }
    let mut settings = block.clone();
    for option in options.iter().filter(|option| !option.is_empty()) {
        block::add_option(&mut settings, option, |body| expressions::evaluated(context, root, body))?;
    }
    Ok(Some(settings))
}

/// A mistyped name gives a plan that creates everything again.
async fn check_workspace(context: &Context, backend: &Backend, selected: &Workspace) {
    // Leave to use one workspace does not always come with leave to list them.
    if !selected.is_default()
        && let Ok(existing) = backend.workspaces().await
        && !existing.contains(selected)
    {
        let warning = Diagnostic::warning(format!("the selected workspace \"{selected}\" does not exist yet"))
            .detail("It starts with an empty state.")
            .suggest(selected, existing.iter().map(|name| &**name));
        context.ui.diagnostics(warning);
    }
}
