//! `refactor`: objects follow their code to new addresses, in this state or from another.
//!
//! The engine pairs objects with instances. What is here plans again with the pairs, until no more are found.

mod between_states;
mod blocks;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use between_states::{Other, Taken, from_other};
use terrane_engine::{Orphan, Pair, Unpaired};
use terrane_plan::{Action, Plan};
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::drafts::line_ending;
use crate::trials::Trial;
use crate::{Drafts, Trials};

pub struct Refactored {
    pub pairs: Vec<Pair>,
    pub left: Vec<Unpaired>,
    /// With the moves.
    pub plan: Arc<Plan>,
    pub warnings: Diagnostics,
}

/// `file` is the one that the blocks are added to, with its text if it exists.
pub async fn within(trials: &Trials, file: &str, text: Option<&str>) -> Result<(Refactored, Drafts), Diagnostics> {
    let base = trials.plan(&Drafts::default()).await;
    let (mut pairs, mut drafts, mut current) = (Vec::new(), Drafts::default(), None);
    let left = loop {
        let Trial { engine, plan, .. } = current.as_ref().unwrap_or(&base);
        let (orphans, moved) =
            (orphans(plan), pairs.iter().flat_map(|pair: &Pair| [&pair.from, &pair.to]).collect::<BTreeSet<_>>());
        if let Some(Orphan { address, .. }) = orphans.iter().find(|orphan| moved.contains(&orphan.address)) {
            let error = Diagnostic::error(format!("with the new `moved` blocks, the plan still destroys {address}"));
            let error = error.help("another `moved` block may stand in their way: write this move by hand");
            return Err(current.iter().flat_map(|trial| trial.diagnostics.clone()).chain([error]).collect());
        }
        let mut pairing = engine.pair(plan, orphans).await;
        pairing.left.extend(blocks::unless_whole(&base, &pairs, &mut pairing.pairs));
        if pairing.pairs.is_empty() {
            break pairing.left;
        }
        pairs.extend(pairing.pairs);
        let added = blocks::text(&base, &pairs, &pairing.modules);
        drafts.set(file, text, appended(text.unwrap_or_default(), &added));
        current = Some(trials.plan(&drafts).await);
    };
    Ok((conclude(trials, current.unwrap_or(base), pairs, left)?, drafts))
}

fn orphans(plan: &Plan) -> Vec<Orphan> {
    let doomed = plan.changes.iter().filter(|change| change.action == Action::Delete && change.deposed.is_none());
    let orphan = |change: &terrane_plan::Change| {
        let object = plan.prior_state.current(&change.address)?.clone();
        Some(Orphan { address: change.address.clone(), provider: change.provider.clone(), object, is_foreign: false })
    };
    doomed.filter_map(orphan).collect()
}

/// The first plan may fail for the very lack of the moves, but the last may not.
fn conclude(
    trials: &Trials,
    last: Trial,
    mut pairs: Vec<Pair>,
    left: Vec<Unpaired>,
) -> Result<Refactored, Diagnostics> {
    if trials.inputs.stop.is_cancelled() {
        return Err(Diagnostic::error("the run was interrupted").detail("Nothing was written.").into());
    }
    let mut diagnostics = last.diagnostics;
    if diagnostics.has_errors() && !pairs.is_empty() {
        diagnostics.push(
            Diagnostic::error("the plan with the moves fails, so nothing is moved").help("mend the errors above"),
        );
    }
    pairs.sort_by(|one, other| one.from.cmp(&other.from));
    diagnostics.clone().into_result(Refactored { pairs, left, plan: last.plan, warnings: diagnostics })
}

fn appended(text: &str, blocks: &str) -> String {
    let ending = line_ending(text);
    let missing = match text.trim_start_matches('\u{feff}') {
        "" => 0,
        text => [ending.repeat(2), ending.to_owned()].iter().take_while(|end| !text.ends_with(&**end)).count(),
    };
    [text, &ending.repeat(missing), &blocks.replace('\n', ending)].concat()
}
