//! `workspace`: several states for one configuration.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use terrane_address::ResourceMode;
use terrane_backend::{Backend, Workspace};
use terrane_state::{State, StateWriter};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::state::read_file;
use crate::backend::{LockArguments, current_backend, select_workspace, selected_workspace, storage_in};
use crate::context::{Context, Outcome, failed, setting};

/// How many objects a refusal to delete names.
const MOST_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the workspaces, and mark the selected one
    List {
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Print the name of the selected workspace
    Show,
    /// Make a workspace and select it
    New {
        name: Workspace,
        /// A state file to start from
        #[arg(long, value_name = "FILE")]
        state: Option<PathBuf>,
        #[command(flatten)]
        lock: LockArguments,
    },
    /// Select a workspace
    Select {
        name: Workspace,
        /// Make it if it does not exist
        #[arg(long)]
        or_create: bool,
        #[command(flatten)]
        lock: LockArguments,
    },
    /// Delete a workspace and its state
    Delete {
        name: Workspace,
        /// Even if it manages objects, which then stay without an owner
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        lock: LockArguments,
    },
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let backend = async || current_backend(context).await;
    match arguments.command {
        Command::Show => context.ui.line(&*selected_workspace(context)?),
        Command::List { json: true } => {
            let listed = async {
                let (selected, all) = (selected_workspace(context)?, backend().await?.workspaces().await?);
                Ok(all.iter().map(|name| json!({ "name": &**name, "is_current": *name == selected })).collect())
            };
            return Ok(context.ui.result_document("workspaces", listed.await, json!([])));
        }
        Command::List { json: false } => {
            let selected = selected_workspace(context)?;
            for name in backend().await?.workspaces().await? {
                context.ui.line(format!("{} {name}", if name == selected { '*' } else { ' ' }));
            }
            context.ui.line("");
        }
        Command::New { name, state, lock } => {
            check_selectable(&name)?;
            let backend = backend().await?;
            if backend.workspaces().await?.contains(&name) {
                let error = Diagnostic::error(format!("the workspace \"{name}\" already exists"));
                return Err(error.help(format!("run `terrane workspace select {name}`")).into());
            }
            create(context, &backend, &name, state.map(|path| read_file(context, &path)).transpose()?, &lock).await?;
        }
        Command::Select { name, or_create, lock } => {
            check_selectable(&name)?;
            let backend = backend().await?;
            let existing = backend.workspaces().await?;
            if existing.contains(&name) {
                select_workspace(context, &name)?;
                context.ui.success(format!("Switched to workspace \"{name}\"."));
            } else if or_create {
                create(context, &backend, &name, None, &lock).await?;
            } else {
                return Err(unknown(&name, &existing).into());
            }
        }
        Command::Delete { name, force, lock } => delete(context, &backend().await?, &name, force, &lock).await?,
    }
    Ok(ExitCode::SUCCESS)
}

fn check_selectable(name: &Workspace) -> Result<(), Diagnostic> {
    match setting("TF_WORKSPACE") {
        Some(forced) if forced != **name => {
            Err(Diagnostic::error(format!("TF_WORKSPACE selects \"{forced}\"")).help("unset it, to select another"))
        }
        _ => Ok(()),
    }
}

fn unknown(name: &Workspace, existing: &[Workspace]) -> Diagnostic {
    Diagnostic::error(format!("the workspace \"{name}\" doesn't exist"))
        .help("`terrane workspace list` shows those that do, and `terrane workspace new` makes one")
        .suggest(name, existing.iter().map(|name| &**name))
}

async fn create(
    context: &Context,
    backend: &Backend,
    name: &Workspace,
    state: Option<State>,
    lock: &LockArguments,
) -> Result<(), Diagnostics> {
    let path = backend.local_path(name);
    if let Some(folder) = path.as_deref().and_then(|path| path.parent()).filter(|_| state.is_none()) {
        std::fs::create_dir_all(folder).map_err(failed(format!("cannot make {}", folder.display())))?;
    } else {
        let store = async |writer: &StateWriter| {
            // Somebody may have made it since the list was read.
            if writer.state().lineage.is_empty() {
                writer.replace(state.unwrap_or_default()).await?;
            }
            Ok(())
        };
        lock.holding(context, &storage_in(context, backend, name)?, "workspace-new", store).await?;
    }
    select_workspace(context, name)?;
    context.ui.success(format!("Created and switched to workspace \"{name}\"!"));
    Ok(())
}

async fn delete(
    context: &Context,
    backend: &Backend,
    name: &Workspace,
    force: bool,
    lock: &LockArguments,
) -> Result<(), Diagnostics> {
    let existing = backend.workspaces().await?;
    if !existing.contains(name) {
        return Err(unknown(name, &existing).into());
    }
    if name.is_default() {
        return Err(Diagnostic::error("the default workspace cannot be deleted").into());
    }
    if *name == selected_workspace(context)? {
        return Err(Diagnostic::error(format!("the workspace \"{name}\" is selected"))
            .help("select another first")
            .into());
    }
    let delete = async |writer: &StateWriter| {
        let (state, interrupted) = (writer.state(), writer.interrupted());
        let addresses = state.instances().keys().chain(interrupted.iter().map(|create| &create.address));
        let managed: Vec<_> = addresses.filter(|address| address.resource.mode == ResourceMode::Managed).collect();
        if !managed.is_empty() && !force {
            let listed: Vec<_> = managed.iter().take(MOST_LISTED).map(ToString::to_string).collect();
            return Err(Diagnostic::error(format!("the workspace \"{name}\" is not empty"))
                .detail(format!("Objects that it manages: {}, such as\n  {}", managed.len(), listed.join("\n  ")))
                .help("destroy them first, or pass -force to leave them without an owner")
                .into());
        }
        Ok(backend.delete_workspace(name).await?)
    };
    lock.holding(context, &storage_in(context, backend, name)?, "workspace-delete", delete).await?;
    context.ui.success(format!("Deleted workspace \"{name}\"!"));
    Ok(())
}
