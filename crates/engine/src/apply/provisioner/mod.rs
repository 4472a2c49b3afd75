//! Running the provisioners of an object.

mod connection;
mod local;
mod output;
mod remote;

use terrane_config::{Provisioner, ProvisionerKind};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::provisioner::{decode, decode_connection};
use terrane_eval::walk::Client;
use terrane_lang::Scope;
use terrane_plan::Step;
use terrane_syntax::{Body, Diagnostic, Severity};
use terrane_value::Value;

use self::output::Output;

/// `shared` is the `connection` block of the resource.
pub async fn run_all(
    client: &Client,
    provisioners: impl Iterator<Item = &Provisioner>,
    shared: Option<&Body>,
    scope: &Scope,
) -> Outcome<()> {
    let run = &client.walk.run;
    for provisioner in provisioners {
        let (kind, about) = (provisioner.kind, |blocker: Blocker| blocker.about(&client.address));
        let arguments = decode(provisioner, scope).map_err(about)?;
        let connection = decode_connection(provisioner, shared, scope).map_err(about)?;
        if run.stop.is_cancelled() {
            return Err(Blocker::silent());
        }
        let running = run.start(&client.address, Step::Provision(kind), None);
        let output = Output { client, provisioner: kind, is_secret: arguments.contains_marks() };
        let outcome = match kind {
            ProvisionerKind::LocalExec => local::execute(&output, &arguments).await,
            _ => Box::pin(remote::provision(&output, &arguments, &connection)).await,
        };
        let Err(cause) = outcome else {
            running.finish(None);
            continue;
        };
        let goes_on = provisioner.continue_on_failure && !run.stop.is_cancelled();
        let severity = if goes_on { Severity::Warning } else { Severity::Error };
        let failure =
            Diagnostic::new(severity, format!("the {kind} provisioner failed")).at(&provisioner.span).detail(cause);
        if !goes_on {
            let what = if kind == ProvisionerKind::LocalExec { "command" } else { "cause" };
            let help = format!("mend the {what} and apply again, or set `on_failure = continue`");
            return Err(client.fail(failure.help(help)));
        }
        client.walk.warn([client.locate(failure)]);
    }
    Ok(())
}

/// An argument, unless it is unset or empty.
fn text<'a>(arguments: &'a Value, name: &str) -> Option<&'a str> {
    arguments.attr(name).and_then(Value::as_str).filter(|text| !text.is_empty())
}
