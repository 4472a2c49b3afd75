//! Plans of one state under drafts of its configuration.

use std::sync::Arc;

use async_trait::async_trait;
use terrane_config::{Config, Variable};
use terrane_engine::{Engine, Inputs, Variables};
use terrane_lang::evaluate_constant;
use terrane_plan::{Options, Plan};
use terrane_state::{InterruptedCreate, State};
use terrane_syntax::{Diagnostics, SourceFile, Span, parse_file};
use terrane_value::Value;

use crate::Drafts;
use crate::remembering::Remembering;

pub struct Trials {
    pub(crate) inputs: Inputs,
    pub(crate) state: State,
    interrupted: Vec<InterruptedCreate>,
    options: Options,
    providers: Arc<Remembering>,
}

pub(crate) struct Trial {
    pub engine: Engine,
    pub config: Arc<Config>,
    pub plan: Arc<Plan>,
    pub diagnostics: Diagnostics,
}

impl Trials {
    /// The trials report no events.
    pub fn new(inputs: &Inputs, state: State, interrupted: Vec<InterruptedCreate>, options: Options) -> Self {
        let providers = Arc::new(Remembering::new(inputs.providers.clone()));
        let inputs = Inputs { providers: providers.clone(), events: Arc::new(|_| ()), ..inputs.clone() };
        Self { inputs, state, interrupted, options, providers }
    }

    /// Ends the providers.
    pub async fn close(self) {
        self.providers.close().await;
    }

    pub(crate) async fn plan(&self, drafts: &Drafts) -> Trial {
        self.plan_with(drafts, &self.state, self.options.clone()).await
    }

    /// It shows what the user has edited and not yet applied.
    pub(crate) async fn plan_without_refresh(&self) -> Trial {
        self.plan_with(&Drafts::default(), &self.state, Options { skip_refresh: true, ..self.options.clone() }).await
    }

    pub(crate) async fn plan_state(&self, state: &State) -> Trial {
        self.plan_with(&Drafts::default(), state, self.options.clone()).await
    }

    async fn plan_with(&self, drafts: &Drafts, state: &State, options: Options) -> Trial {
        let (mut config, mut diagnostics) = (self.inputs.config.clone(), Diagnostics::new());
        if !drafts.0.is_empty() {
            let mut snapshot = config.snapshot().clone();
            for (name, draft) in &drafts.0 {
                snapshot.edit(name, &draft.text, draft.original.is_none());
            }
            config = Arc::new(diagnostics.absorb(snapshot.load()));
        }
        let variables = Arc::new(DraftVariables { given: self.inputs.variables.clone(), drafts: drafts.clone() });
        let engine = Engine::for_trials(Inputs { config: config.clone(), variables, ..self.inputs.clone() });
        let mut plan = Plan { errored: true, ..Plan::default() };
        if !diagnostics.has_errors() {
            plan = diagnostics.absorb(engine.plan(state, &self.interrupted, options).await);
        }
        Trial { engine, config, plan: Arc::new(plan), diagnostics }
    }
}

struct DraftVariables {
    given: Arc<dyn Variables>,
    drafts: Drafts,
}

#[async_trait]
impl Variables for DraftVariables {
    async fn given(&self, variable: &Variable) -> Result<Option<(Value, Option<Span>)>, Diagnostics> {
        let given = self.given.given(variable).await?;
        let file = given.as_ref().and_then(|(_, span)| self.drafts.0.get_key_value(span.as_ref()?.file().name()));
        let Some((name, draft)) = file else { return Ok(given) };
        let (body, mut diagnostics) = parse_file(&SourceFile::new(name, &*draft.text));
        let line = diagnostics.absorb(body.attributes()).into_iter().find(|line| line.name == variable.name);
        let read = |expr: terrane_syntax::Expr| {
            Ok((evaluate_constant(&expr.without_json_templates())?, Some(expr.span().clone())))
        };
        diagnostics.into_result(line)?.map(|line| read(line.expr)).transpose()
    }
}
