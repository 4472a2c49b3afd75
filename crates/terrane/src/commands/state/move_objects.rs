//! `state mv`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use terrane_address::{AbsResourceInstance, ConfigResource, InstanceKey, ModuleInstance, Target};
use terrane_state::{Edit, Instance, State, StateWriter, StoredObject};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{EditArguments, absent, edited_file};
use crate::context::{Context, Outcome};

const OPERATION: &str = "state-mv";

#[derive(clap::Args)]
pub struct Arguments {
    /// A resource, an instance or a module
    source: Target,
    /// Its new address
    destination: Target,
    /// Only say what would be moved
    #[arg(long)]
    dry_run: bool,
    /// Another state file to move it into
    #[arg(long, value_name = "FILE")]
    state_out: Option<PathBuf>,
    /// As -backup, for the file of -state-out
    #[arg(long, value_name = "FILE", requires = "state_out")]
    backup_out: Option<PathBuf>,
    #[command(flatten)]
    edit: EditArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let (lock, storage) = (&arguments.edit.lock, arguments.edit.storage(context).await?);
    let resolved = |path: &Path| path.canonicalize().ok();
    let own_file = resolved(storage.store().location().as_ref());
    let other_file = arguments.state_out.as_ref().filter(|path| own_file.is_none() || resolved(path) != own_file);
    let work = async |from: &StateWriter| match other_file {
        None => carry_out(&arguments, from, None).await,
        Some(path) => {
            let across = async |to: &StateWriter| carry_out(&arguments, from, Some(to)).await;
            lock.holding(context, &edited_file(context, path, arguments.backup_out.clone())?, OPERATION, across).await
        }
    };
    lock.holding(context, &storage, OPERATION, work).await?;
    let (source, destination) = (&arguments.source, &arguments.destination);
    context.ui.line(match arguments.dry_run {
        true => format!("Would move \"{source}\" to \"{destination}\""),
        false => format!("Move \"{source}\" to \"{destination}\"\nSuccessfully moved 1 object(s)."),
    });
    Ok(ExitCode::SUCCESS)
}

async fn carry_out(arguments: &Arguments, from: &StateWriter, to: Option<&StateWriter>) -> Result<(), Diagnostics> {
    let mut source = from.state();
    let moves = take(&mut source, &arguments.source, &arguments.destination)?;
    let mut destination = to.map_or_else(|| source.clone(), StateWriter::state);
    place(&mut destination, &moves, &arguments.source, &arguments.destination)?;
    match to {
        _ if arguments.dry_run => {}
        None => from.replace(destination).await?,
        // In this order, a crash leaves the objects in both states rather than in neither.
        Some(to) => {
            to.replace(destination).await?;
            from.replace(source).await?;
        }
    }
    Ok(())
}

struct Move {
    old: AbsResourceInstance,
    new: AbsResourceInstance,
    instance: Instance,
}

/// Takes what `source` names out of the state.
fn take(state: &mut State, source: &Target, destination: &Target) -> Result<Vec<Move>, Diagnostic> {
    let named = state.instances_in(source).filter(|(address, _)| address.module.starts_with(source.module()));
    let named: Vec<_> = named.map(|(address, instance)| (address.clone(), instance.clone())).collect();
    if named.is_empty() {
        return Err(absent(source, state));
    }
    let refusal = |reason| Diagnostic::error(format!("cannot move {source} to {destination}")).detail(reason);
    let mut moves = Vec::new();
    for (old, instance) in named {
        let new = match (source, destination) {
            (Target::Module(from), Target::Module(to)) => {
                let inner: ModuleInstance = old.module.steps()[from.steps().len()..].iter().cloned().collect();
                AbsResourceInstance { module: to.join(&inner), ..old.clone() }
            }
            (Target::Module(_), _) | (_, Target::Module(_)) => return Err(refusal("Only one of them is a module.")),
            (Target::Resource(_), Target::Resource(to)) => to.instance(old.key.clone()),
            (Target::Resource(_), Target::Instance(_)) if !old.key.is_none() => {
                return Err(refusal("The first has keys: name one of its instances."));
            }
            (_, Target::Resource(to)) => to.instance(InstanceKey::None),
            (_, Target::Instance(to)) => to.clone(),
        };
        if (old.resource.mode, &old.resource.type_name) != (new.resource.mode, &new.resource.type_name) {
            return Err(refusal("They are of different resource types."));
        }
        state.remove_instance(&old);
        moves.push(Move { old, new, instance });
    }
    Ok(moves)
}

fn place(state: &mut State, moves: &[Move], source: &Target, destination: &Target) -> Result<(), Diagnostic> {
    let is_taken = match source {
        Target::Instance(_) => moves.iter().any(|moved| state.instance(&moved.new).is_some()),
        _ => state.instances_in(destination).any(|(address, _)| address.module.starts_with(destination.module())),
    };
    if is_taken {
        return Err(Diagnostic::error(format!("cannot move {source} to {destination}"))
            .detail("The state already has an object there.")
            .help("move that one away first, or forget it with `terrane state rm`"));
    }
    let blocks: BTreeSet<_> = state.instances().keys().map(AbsResourceInstance::config).collect();
    for Move { new, instance, .. } in moves {
        // A resource has one provider, and it is the newcomer that adapts. Each instance has its own key of it.
        let sibling = state.instances_of(&new.abs_resource()).next().map(|(_, sibling)| sibling);
        let shared = sibling.filter(|sibling| sibling.provider.key.is_none() && instance.provider.key.is_none());
        let provider = shared.unwrap_or(instance).provider.clone();
        state.insert_instance(new.clone(), Instance { provider, ..instance.clone() });
    }
    // Only a plain renaming is followed: merging two blocks' dependencies could make a cycle.
    let renamings = moves.iter().map(|moved| (moved.old.config(), moved.new.config()));
    follow(state, &renamings.filter(|(old, new)| !blocks.contains(old) && !blocks.contains(new)).collect());
    Ok(())
}

/// Lets the dependants of renamed blocks depend on the new names, so that they are still destroyed first.
fn follow(state: &mut State, renamings: &BTreeMap<ConfigResource, ConfigResource>) {
    for (address, instance) in state.instances().clone() {
        for (deposed, object) in instance.objects() {
            if object.dependencies.iter().any(|dependency| renamings.contains_key(dependency)) {
                let dependencies =
                    object.dependencies.iter().map(|old| renamings.get(old).unwrap_or(old).clone()).collect();
                let object = Arc::new(StoredObject { dependencies, ..StoredObject::clone(object) });
                let (address, provider, deposed) = (address.clone(), instance.provider.clone(), deposed.cloned());
                state.apply(Edit::Put { address, provider, deposed, object });
            }
        }
    }
}
