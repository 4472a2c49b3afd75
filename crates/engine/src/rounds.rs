//! An `apply` that plans again until nothing is deferred.

use std::sync::Arc;

use terrane_plan::{Options, Plan, Tally};
use terrane_state::StateWriter;
use terrane_syntax::Diagnostics;

use crate::{Applied, Engine};

/// Whoever watches the rounds and approves their plans. An error from either method ends the apply.
pub trait Frontend {
    /// Awaits the plan of a round, counted from 1, and returns it if it is to be applied.
    fn approve(
        &self,
        round: usize,
        planning: impl Future<Output = (Plan, Diagnostics)>,
    ) -> impl Future<Output = Result<Plan, Diagnostics>>;

    /// Awaits the apply of a round, and returns it unless it has failed.
    fn report(
        &self,
        plan: &Plan,
        applying: impl Future<Output = Applied>,
    ) -> impl Future<Output = Result<Applied, Diagnostics>>;
}

impl Engine {
    /// Returns the last plan and its result, with the tally of all rounds.
    pub async fn apply_in_rounds(
        &self,
        writer: &StateWriter,
        options: &Options,
        frontend: &impl Frontend,
    ) -> Result<(Arc<Plan>, Applied), Diagnostics> {
        let (mut tally, mut round) = (Tally::default(), 1);
        loop {
            let plan = Arc::new(frontend.approve(round, self.plan_open(writer, options.clone())).await?);
            let applied = frontend.report(&plan, self.apply(plan.clone(), writer, options.import_only)).await?;
            tally += applied.tally;
            if applied.deferred.is_empty() || options.import_only {
                return Ok((plan, Applied { tally, ..applied }));
            }
            round += 1;
        }
    }
}
