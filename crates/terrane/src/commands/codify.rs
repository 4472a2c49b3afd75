//! `terrane codify`.

use serde_json::json;
use terrane_address::Target;
use terrane_rewrite::codify::{Codified, Left, Request, codify};
use terrane_state::StateWriter;

use super::rewriting::{self, RewritingArguments};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write every difference of this resource, instance or module, and not only drift and imports
    #[arg(value_name = "ADDRESS")]
    addresses: Vec<Target>,
    /// Also edit files outside this root's folder, which other roots may share
    #[arg(long)]
    outside: bool,
    #[command(flatten)]
    rewriting: RewritingArguments,
}

pub async fn run(context: &Context, Arguments { addresses, outside, rewriting }: Arguments) -> Outcome {
    let (session, backend) = rewriting.open(context).await?;
    let request = Request {
        addresses: &addresses,
        folder: &context.folder,
        data_dir: &context.data_dir,
        may_edit_outside: outside,
    };
    let work = async |writer: &StateWriter| {
        rewriting.with_trials(&session, writer, async |trials| codify(trials, &request).await).await
    };
    let codified = rewriting.run.lock.holding(context, &backend.storage, "codify", work).await?;
    let has_edits = !codified.drafts.0.is_empty();
    context.ui.diagnostics(codified.warnings.clone());
    if has_edits && let Some(warning) = rewriting::other_workspaces(&backend).await {
        context.ui.diagnostics(warning);
    }
    if rewriting.write {
        rewriting::write(&codified.drafts)?;
    }
    if rewriting.json {
        context.ui.document(&document(&codified))
    } else {
        show(context, &codified)
    }
    Ok(rewriting.conclude(context, has_edits, "The edits are written. The next apply records the drift in the state."))
}

fn document(codified: &Codified) -> serde_json::Value {
    let edits = codified.edits.iter().map(|edit| {
        json!({"file": edit.file, "line": edit.line, "addresses": edit.addresses.iter().map(ToString::to_string).collect::<Vec<_>>()})
    });
    let left = codified.left.iter().map(|left| {
        let (file, line) = left.place.as_ref().map(|place| (place.file().name(), place.line())).unzip();
        json!({"address": left.address.to_string(), "argument": left.argument, "reason": left.obstacle.to_string(), "file": file, "line": line})
    });
    json!({"edits": edits.collect::<Vec<_>>(), "left": left.collect::<Vec<_>>()})
}

fn show(context: &Context, codified: &Codified) {
    match codified.drafts.unified_diff() {
        diff if diff.is_empty() => context.ui.line("There is nothing to write."),
        diff => context.ui.write(|out| out.write_all(codified.secrets.redact(&diff).as_bytes())),
    }
    if !codified.left.is_empty() {
        context.ui.line("\nLeft as it is:");
    }
    for Left { address, argument, obstacle, place, found } in &codified.left {
        let argument = argument.as_ref().map(|argument| format!(", {argument}")).unwrap_or_default();
        let place =
            place.as_ref().map(|place| format!(" ({}:{})", place.file().name(), place.line())).unwrap_or_default();
        context.ui.line(format!("  {address}{argument}{place}: {obstacle}"));
        if let Some(text) = found.as_ref().and_then(|found| terrane_value::json::encode_plain(found).ok()) {
            context.ui.line(format!("    the cloud has {}", codified.secrets.redact(&text)));
        }
    }
    context.ui.line(format!("\nPlan: {}", terrane_render::planned(codified.tally)));
}
