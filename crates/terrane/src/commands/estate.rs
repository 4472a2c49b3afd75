//! `terrane estate`.

use std::process::ExitCode;

use serde_json::json;
use terrane_ownership::estate::Estate;
use terrane_render::counted;
use terrane_syntax::Diagnostic;

use crate::context::{Context, Outcome};
use crate::estate::{self, EstateArguments, EstateFile, FILE_NAME};
use crate::session::{naming_rules, read_naming_files};
use crate::ui::Ui;

/// The status when nobody holds the object, or when an object has two owners.
const NEEDS_ATTENTION: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show each state and stack, with its number of objects
    List(Common),
    /// Show who holds an object. Exit with 2 if nobody does
    Owner {
        /// The object's id, name or ARN
        id: String,
        #[command(flatten)]
        common: Common,
    },
    /// Show the objects that have more than one owner. Exit with 2 if there are any
    Check(Common),
}

#[derive(clap::Args)]
struct Common {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    estate: EstateArguments,
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Outcome {
    let (Command::List(common) | Command::Owner { common, .. } | Command::Check(common)) = &command;
    let path = common.estate.path(context)?.ok_or_else(|| {
        let error = Diagnostic::error(format!("there is no {FILE_NAME} in this folder or above it"));
        error.help("write one with `roots = [\"stacks/*\"]`, or name one with -estate=FILE")
    })?;
    let estate = estate::read(context, &EstateFile::read(&path)?, None, &naming_rules(&read_naming_files()?)?).await;
    // People can use a part of the answer. A program might take it for the whole.
    if common.json {
        estate.unreadable.clone().into_result(())?;
    }
    let is_fine = match &command {
        Command::List(_) => list(&context.ui, &estate, common.json),
        Command::Owner { id, .. } => owner(&context.ui, &estate, id, common.json),
        Command::Check(_) => check(&context.ui, &estate, common.json),
    };
    estate.unreadable.into_result(if is_fine { ExitCode::SUCCESS } else { NEEDS_ATTENTION.into() })
}

fn list(ui: &Ui, estate: &Estate, as_json: bool) -> bool {
    let sizes = estate.sizes();
    if as_json {
        ui.document(&sizes.iter().map(|(name, objects)| json!({"name": name, "objects": objects})).collect::<Vec<_>>());
        return true;
    }
    ui.table(["STATE", "OBJECTS"], sizes.iter().map(|(name, objects)| [name.clone(), objects.to_string()]));
    let objects = sizes.iter().map(|(_, objects)| objects).sum();
    ui.line(format!("{} in {}.", counted(objects, "object"), counted(sizes.len(), "state")));
    true
}

fn owner(ui: &Ui, estate: &Estate, id: &str, as_json: bool) -> bool {
    let owners = estate.owners_by_name(id);
    if as_json {
        let entries =
            owners.iter().map(|(it, type_name)| json!({"state": it.state, "address": it.address, "type": type_name}));
        ui.document(&entries.collect::<Vec<_>>());
    } else if !owners.is_empty() {
        let rows = owners.iter().map(|(it, type_name)| [it.state.clone(), it.address.clone(), (*type_name).to_owned()]);
        ui.table(["STATE", "ADDRESS", "TYPE"], rows);
    } else if estate.unreadable.is_empty() {
        ui.line(format!("No state or stack holds an object with the id, name or ARN {id:?}."));
    }
    !owners.is_empty()
}

fn check(ui: &Ui, estate: &Estate, as_json: bool) -> bool {
    let shared = estate.shared();
    if as_json {
        ui.document(&shared);
        return shared.is_empty();
    }
    for object in &shared {
        let id = object.id.as_ref().map_or("(sensitive value)".to_owned(), |id| format!("{id:?}"));
        let doubt = if object.certain { "" } else { " (by its type and id: nothing says where it lies)" };
        let owners: String = object.owners.iter().map(|owner| format!("  {owner}\n")).collect();
        ui.line(format!("{} {id}{doubt}\n{owners}", object.type_name));
    }
    if !shared.is_empty() {
        ui.line(format!("Found {} with more than one owner.", counted(shared.len(), "object")));
        if shared.iter().any(|object| !object.certain) {
            ui.line(
                "Where nothing says where it lies, these may be namesakes in two places: make sure before you act.",
            );
        }
        ui.line("Keep one owner for each. In the others, a `removed` block with `destroy = false` forgets the object.");
    } else if estate.unreadable.is_empty() {
        ui.success("No object has more than one owner.");
    }
    shared.is_empty()
}
