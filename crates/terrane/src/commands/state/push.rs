//! `state push`.

use std::path::PathBuf;
use std::process::ExitCode;

use terrane_state::{State, StateWriter};
use terrane_syntax::Diagnostic;

use super::read_file;
use crate::backend::{LockArguments, Selected, StateFileArguments};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The state to store, or `-` for the standard input
    file: PathBuf,
    /// Even if it does not follow from the state that is there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    lock: LockArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let mut pushed = read_file(context, &arguments.file)?;
    let push = async |writer: &StateWriter| {
        let stored = writer.state();
        if let Some(objection) = objection(&stored, &pushed, writer.has_replayed()).filter(|_| !arguments.force) {
            let help = "pull the state, edit that and raise its serial; or pass -force to lose what is there";
            return Err(Diagnostic::error("this state does not follow from the stored one")
                .detail(objection)
                .help(help)
                .into());
        }
        let mut answered = writer.interrupted();
        answered.retain(|create| {
            let is_made = stored.current(&create.address).is_none() && pushed.current(&create.address).is_some();
            is_made && writer.has_replayed() && (&pushed.lineage, pushed.serial) == (&stored.lineage, stored.serial)
        });
        if pushed.lineage == stored.lineage {
            if pushed.serial == stored.serial && stored.edits_to(&pushed).is_empty() {
                return Ok(ExitCode::SUCCESS);
            }
            // No serial may come to mean two states, or a stale saved plan would pass for fresh.
            pushed.serial = pushed.serial.max(stored.serial + 1);
        }
        if pushed.lineage.is_empty() {
            writer.replace(pushed).await?
        } else {
            writer.overwrite(pushed).await?
        }
        if !answered.is_empty() {
            writer.begin(&writer.state()).await?;
            writer.dismiss(answered.iter().map(|create| create.id).collect()).await?;
        }
        Ok(ExitCode::SUCCESS)
    };
    let selected = Selected::current(context, None, &StateFileArguments::default()).await?;
    arguments.lock.holding(context, &selected.storage, "state-push", push).await
}

/// A replayed journal and the `errored.tfstate` of its run have one serial, and the file is the later of the two.
fn objection(stored: &State, pushed: &State, is_replayed: bool) -> Option<String> {
    if stored.is_empty() {
        None
    } else if stored.lineage != pushed.lineage {
        Some(format!("Its lineage is {:?}, and the stored one's is {:?}.", pushed.lineage, stored.lineage))
    } else if pushed.serial < stored.serial {
        Some(format!("Its serial is {}, and the stored one's is already {}.", pushed.serial, stored.serial))
    } else if pushed.serial == stored.serial && !is_replayed && !stored.edits_to(pushed).is_empty() {
        Some(format!("Both have the serial {}, and yet they differ.", stored.serial))
    } else {
        None
    }
}
