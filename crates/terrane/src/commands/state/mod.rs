//! `state`: looking into the state, and changing it by hand. No provider is asked to do anything.

mod inspect;
mod move_objects;
mod push;
mod remove;
mod replace_provider;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use terrane_state::{Codec, State, StateError, Storage};
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::backend::{LockArguments, Selected, StateFileArguments, local_storage};
use crate::context::{Context, Outcome, failed};
use crate::encryption::KeysOnDemand;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the addresses in the state
    #[command(alias = "ls")]
    List(inspect::ListArguments),
    /// Show one object
    Show(inspect::ShowArguments),
    /// Give objects another address, or move them to another state file
    #[command(alias = "move")]
    Mv(move_objects::Arguments),
    /// Forget objects without destroying them
    #[command(alias = "remove")]
    Rm(remove::Arguments),
    /// Print the state
    Pull,
    /// Replace the state with a file
    Push(push::Arguments),
    /// Give the resources of one provider to another
    ReplaceProvider(replace_provider::Arguments),
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    match arguments.command {
        Command::List(arguments) => inspect::list(context, arguments).await,
        Command::Show(arguments) => inspect::show(context, arguments).await,
        Command::Mv(arguments) => move_objects::run(context, arguments).await,
        Command::Rm(arguments) => remove::run(context, arguments).await,
        Command::Pull => inspect::pull(context).await,
        Command::Push(arguments) => push::run(context, arguments).await,
        Command::ReplaceProvider(arguments) => replace_provider::run(context, arguments).await,
    }
}

/// The flags of the subcommands that edit.
#[derive(clap::Args)]
struct EditArguments {
    /// A state file to edit, in place of the backend's state
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Where to keep what a local state was before, if not beside it with the time in the name; `-` for nowhere
    #[arg(long, value_name = "FILE")]
    backup: Option<PathBuf>,
    #[command(flatten)]
    lock: LockArguments,
}

impl EditArguments {
    async fn storage(&self, context: &Context) -> Result<Storage, Diagnostics> {
        if let Some(path) = &self.state {
            return edited_file(context, path, self.backup.clone());
        }
        let files = StateFileArguments { backup: self.backup.clone(), ..StateFileArguments::default() };
        let selected = Selected::current(context, None, &files).await?;
        selected.local_path().map_or(Ok(selected.storage), |path| edited_file(context, &path, files.backup))
    }
}

fn edited_file(context: &Context, path: &Path, backup: Option<PathBuf>) -> Result<Storage, Diagnostics> {
    let backup = backup.or_else(|| crate::backend::dated_backup(path));
    let paths = StateFileArguments { backup, ..StateFileArguments::default() }.paths(path.to_owned());
    Ok(local_storage(paths).with_codec(context.encryption()?.state()?))
}

/// Reads a state that the user names, encrypted or not: `-` is the standard input.
pub fn read_file(context: &Context, path: &Path) -> Result<State, Diagnostic> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::copy(&mut std::io::stdin(), &mut bytes),
        _ => std::fs::File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut bytes)),
    };
    read.map_err(failed(format!("cannot read {}", path.display())))?;
    let (context, bytes) = (context.clone(), bytes.into());
    let codec: Arc<dyn Codec> = KeysOnDemand::new(move || context.encryption()?.state());
    Ok(codec.decode_state(bytes).map_err(|fault| StateError::Format { location: path.display().to_string(), fault })?)
}

/// The error for an address under which the state has no object.
pub fn absent(address: &impl Display, state: &State) -> Diagnostic {
    let address = address.to_string();
    Diagnostic::error(format!("the state has no object at {address}"))
        .help("`terrane state list` shows what it has")
        .suggest(&address, state.instances().keys().map(ToString::to_string).filter(|other| *other != address))
}
