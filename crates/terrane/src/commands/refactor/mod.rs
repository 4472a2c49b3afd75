//! `terrane refactor`.

mod between_states;

use std::path::PathBuf;

use serde_json::json;
use terrane_engine::{Pair, Unpaired};
use terrane_plan::Action;
use terrane_rewrite::refactor::{self, Refactored};
use terrane_state::StateWriter;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::rewriting::{self, RewritingArguments};
use crate::context::{Context, Outcome};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file of the root module that the blocks are added to
    #[arg(long, value_name = "FILE", default_value = "moved.tf", conflicts_with = "from")]
    out: String,
    /// Take the objects from the state of the root in this folder, which the code was cut from
    #[arg(long, value_name = "ROOT")]
    from: Option<PathBuf>,
    /// Set variables of that root from a file; may be repeated
    #[arg(long, value_name = "FILE", requires = "from")]
    from_var_file: Vec<PathBuf>,
    #[command(flatten)]
    rewriting: RewritingArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    match &arguments.from {
        Some(folder) => between_states::run(context, &arguments, folder).await,
        None => within_state(context, &arguments).await,
    }
}

async fn within_state(context: &Context, Arguments { out, rewriting, .. }: &Arguments) -> Outcome {
    let file = out.trim_start_matches("./");
    let is_loaded = (file.ends_with(".tf") || file.ends_with(".tofu")) && !file.starts_with('.') && !file.contains('/');
    if !is_loaded || file.rsplit(['_', '.']).nth(1) == Some("override") {
        let error = Diagnostic::error(format!("a plan would not read `moved` blocks in {out}"));
        return Err(error.help("name a .tf file in the root module's folder, and no override file").into());
    }
    let (text, (session, backend)) = (rewriting::read(file)?, rewriting.open(context).await?);
    let work = async |writer: &StateWriter| {
        rewriting
            .with_trials(&session, writer, async |trials| refactor::within(trials, file, text.as_deref()).await)
            .await
    };
    let (refactored, drafts) = rewriting.run.lock.holding(context, &backend.storage, "refactor", work).await?;
    if !refactored.pairs.is_empty()
        && let Some(warning) = rewriting::other_workspaces(&backend).await
    {
        context.ui.diagnostics(warning);
    }
    if rewriting.write {
        rewriting::write(&drafts)?;
    }
    report(context, &session, rewriting, &refactored).await?;
    Ok(rewriting.conclude(
        context,
        !refactored.pairs.is_empty(),
        &format!("The blocks are in {file}. The next apply records the moves."),
    ))
}

async fn report(
    context: &Context,
    session: &Session,
    rewriting: &RewritingArguments,
    refactored: &Refactored,
) -> Result<(), Diagnostics> {
    let (Refactored { pairs, left, plan, warnings }, ui) = (refactored, &context.ui);
    ui.diagnostics(warnings.clone());
    let candidates = |left: &Unpaired| left.candidates.iter().map(ToString::to_string).collect::<Vec<_>>();
    if rewriting.json {
        let moves = pairs.iter().map(|pair| json!({"from": pair.from.to_string(), "to": pair.to.to_string()}));
        let left = left
            .iter()
            .map(|it| json!({"address": it.address.to_string(), "reason": it.reason, "candidates": candidates(it)}));
        ui.document(&json!({"moves": moves.collect::<Vec<_>>(), "left": left.collect::<Vec<_>>()}));
        return Ok(());
    }
    ui.line(if pairs.is_empty() { "There is nothing to move." } else { "Moves:" });
    for Pair { from, to, .. } in pairs {
        ui.line(format!("  {from} -> {to}"));
    }
    let updates: Vec<_> =
        pairs.iter().filter_map(|pair| plan.change(&pair.to)).filter(|change| change.action != Action::NoOp).collect();
    if !updates.is_empty() {
        let schemas = session.providers.schemas(terrane_render::providers_of_plan(plan)).await?;
        ui.line("\nOf these, the next apply also changes:");
        ui.print(|printer| printer.changes(updates.into_iter(), &schemas));
    }
    if !left.is_empty() {
        ui.line("\nLeft where they are:");
    }
    for unpaired in left {
        ui.line(format!("  {}: {}", unpaired.address, unpaired.reason));
        candidates(unpaired).iter().for_each(|candidate| ui.line(format!("    candidate: {candidate}")));
    }
    ui.line(format!("\nPlan: {}", terrane_render::planned(plan.tally())));
    Ok(())
}
