//! What a run that only imports works out on the side: moves, outputs, and the faults that it goes on past.
//!
//! Nothing here prompts, and nothing that cannot be evaluated here fails the run.

use std::sync::Arc;

use terrane_config::moves;
use terrane_eval::graph::{self, Key};
use terrane_eval::pool::Pool;
use terrane_eval::run::Run;
use terrane_eval::walk::{Access, Conditions, Settings, Walk};
use terrane_lang::Mode;
use terrane_plan::Plan;
use terrane_state::State;
use terrane_syntax::Diagnostics;

use super::{PriorStatePhase, moved, outputs, unmatched};

pub struct Aside {
    pub run: Arc<Run>,
    pool: Arc<Pool>,
    timestamp: String,
    /// `terrane import` is not concerned with import blocks, and may need nothing but its one target.
    is_command: bool,
    leaves_moves_pending: bool,
}

impl Aside {
    pub fn new(run: &Arc<Run>, pool: &Arc<Pool>, timestamp: &str, is_command: bool) -> Self {
        Self {
            run: run.clone(),
            pool: pool.clone(),
            timestamp: timestamp.into(),
            is_command,
            leaves_moves_pending: false,
        }
    }

    /// The moves to record, with the faults of `moved` and import blocks.
    pub async fn begin(&mut self, state: &State) -> (moves::Outcome, Diagnostics) {
        let mut diagnostics = moved::objections(self, state).await;
        self.leaves_moves_pending = !diagnostics.is_empty();
        let (config, instances) = (&self.run.config, state.instances().keys());
        if !self.is_command {
            diagnostics.extend(config.import_errors().clone());
        }
        match self.leaves_moves_pending {
            true => (moves::apply_implied(config, self.run.dialect(), instances), diagnostics),
            false => (moves::apply(config, self.run.dialect(), instances), diagnostics),
        }
    }

    /// Completes a plan that has its imports.
    pub async fn conclude(self, plan: &mut Plan, diagnostics: &mut Diagnostics) {
        let config = &self.run.config;
        if self.leaves_moves_pending {
            diagnostics.extend(moved::imports_in_the_way(config, plan));
        }
        let unknown = if diagnostics.has_errors() { Vec::new() } else { outputs::plan_missing(&self, plan).await };
        if !self.is_command {
            diagnostics.extend(unmatched::outputs(&unknown));
            diagnostics.extend(unmatched::load_errors(config, diagnostics));
        }
    }

    /// A walk over some declarations, in which resources have the values of a state after these moves.
    pub async fn walk(&self, roots: Vec<Key>, state: &State, moves: moves::Outcome) -> Arc<Walk> {
        let graph = graph::compile(&self.run, roots).await;
        let access = if self.is_command { Access::Offline } else { Access::NoPrompts };
        let timestamp = Some(self.timestamp.clone());
        let settings = Settings { mode: Mode::Plan, timestamp, conditions: Conditions::Enforced };
        Walk::new(&self.run, &graph, &self.pool, PriorStatePhase::aside(state, moves, access), settings)
    }
}
