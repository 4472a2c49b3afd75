//! `taint` and `untaint`: mark an object to be replaced by the next apply, or take that mark off.

use std::process::ExitCode;
use std::sync::Arc;

use terrane_address::{AbsResourceInstance, ResourceMode};
use terrane_state::{Edit, StateWriter, StoredObject};
use terrane_syntax::Diagnostic;

use super::state::absent;
use crate::backend::{LockArguments, Selected, StateFileArguments};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// A resource instance, such as aws_instance.web[0]
    address: AbsResourceInstance,
    /// Succeed even if the state has no such object
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    lock: LockArguments,
    #[command(flatten)]
    files: StateFileArguments,
}

pub async fn run(context: &Context, arguments: Arguments, tainted: bool) -> Outcome {
    let address = &arguments.address;
    if address.resource.mode != ResourceMode::Managed {
        return Err(Diagnostic::error(format!("{address} is not a managed resource, so it is never replaced")).into());
    }
    let verb = if tainted { "taint" } else { "untaint" };
    let mark = async |writer: &StateWriter| {
        let mut state = writer.state();
        let (Some(instance), Some(object)) = (state.instance(address), state.current(address)) else {
            if !arguments.allow_missing {
                return Err(absent(address, &state).into());
            }
            context.ui.diagnostics(Diagnostic::warning(format!("the state has no {address}, so nothing was {verb}ed")));
            return Ok(ExitCode::SUCCESS);
        };
        if object.tainted != tainted {
            let object = Arc::new(StoredObject { tainted, ..StoredObject::clone(object) });
            state.apply(Edit::Put {
                address: address.clone(),
                provider: instance.provider.clone(),
                deposed: None,
                object,
            });
            writer.replace(state).await?;
        } else if !tainted {
            return Err(Diagnostic::error(format!("{address} is not tainted")).into());
        }
        let outcome = if tainted { "marked as tainted" } else { "successfully untainted" };
        context.ui.line(format!("Resource instance {address} has been {outcome}."));
        Ok(ExitCode::SUCCESS)
    };
    let selected = Selected::current(context, None, &arguments.files).await?;
    arguments.lock.holding(context, &selected.storage, verb, mark).await
}
