//! The `assert` blocks of a run, judged on the values of its plan or apply.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{ModulePath, Name};
use terrane_config::{CheckRule, Module, RunBlock, TestCommand};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::Key;
use terrane_eval::walk::{Walk, verdict};
use terrane_lang::{Mode, Scope, evaluate, to_console, with_values};
use terrane_syntax::{BinaryOperator, Diagnostic, Diagnostics, ExprKind, Traversal};
use terrane_value::Value;

use crate::Status;
use crate::variables::{FileScope, member};

pub struct Assertions {
    /// That of the walk to judge.
    pub mode: Mode,
    rules: Vec<CheckRule>,
    /// Those that the rules read, and that the module does not declare.
    variables: BTreeMap<Name, Value>,
    runs: BTreeMap<Name, Value>,
}

pub struct Observed {
    pub status: Status,
    pub diagnostics: Diagnostics,
    /// What later runs read as `run.NAME`.
    pub outputs: Value,
}

pub fn references(rule: &CheckRule) -> impl Iterator<Item = &Traversal> {
    [&rule.condition, &rule.error_message].into_iter().flat_map(|expr| expr.traversals())
}

impl Assertions {
    /// `own` has the values of the run's `variables` block.
    pub fn new(
        run: &RunBlock,
        module: &Module,
        own: &BTreeMap<Name, Value>,
        file: &FileScope,
    ) -> Result<Self, Diagnostics> {
        let (mut variables, mut runs) = (BTreeMap::new(), BTreeMap::new());
        for traversal in run.asserts.iter().flat_map(references) {
            match (&*traversal.root, member(traversal)) {
                ("run", name) => _ = runs.insert(name?.clone(), file.outputs_of(traversal)?),
                ("var", Ok(name)) if !module.variables.contains_key(name) => {
                    let value = match own.get(name) {
                        Some(value) => Some(value.clone()),
                        None => file.variable(name, &traversal.span())?,
                    };
                    variables.extend(value.map(|value| (name.clone(), file.hide(name, value))));
                }
                _ => {}
            }
        }
        let mode = if run.command == TestCommand::Plan { Mode::Plan } else { Mode::Apply };
        Ok(Self { mode, rules: run.asserts.clone(), variables, runs })
    }

    pub async fn judge(&self, walk: &Arc<Walk>, unchecked: &Arc<Walk>) -> Observed {
        let mut outputs = BTreeMap::new();
        for name in walk.run.config.root().module.outputs.keys() {
            let Some(id) = walk.graph.id(&Key::Output(ModulePath::root(), name.clone())) else { continue };
            outputs.insert(name.clone(), walk.value(&walk.root, id).await.unwrap_or_else(|_| Value::dynamic()));
        }
        let outputs = Value::object(outputs);
        let (mut status, mut diagnostics) = (Status::Pass, Diagnostics::new());
        for rule in &self.rules {
            let scope = match self.scope(rule, walk, &outputs).await {
                Err(Blocker::Failed(_)) => self.scope(rule, unchecked, &outputs).await,
                scope => scope,
            };
            let scope = scope.map_err(|blocker| blocker.into_diagnostics().map(|it| it.or_at(rule.condition.span())));
            match scope.and_then(|scope| failure(rule, &scope)) {
                Ok(None) => {}
                Ok(Some(failure)) => {
                    status = status.max(Status::Fail);
                    diagnostics.push(failure);
                }
                Err(errors) => {
                    status = Status::Error;
                    diagnostics.extend(errors);
                }
            }
        }
        Observed { status, diagnostics, outputs }
    }

    async fn scope(&self, rule: &CheckRule, walk: &Arc<Walk>, outputs: &Value) -> Outcome<Scope> {
        let mut of_module = Vec::new();
        for traversal in references(rule) {
            match (&*traversal.root, member(traversal)) {
                ("run", _) => {}
                ("output", name) => check_output(name?, traversal, outputs)?,
                ("var", Ok(name)) if self.variables.contains_key(name) => {}
                _ => of_module.push(traversal),
            }
        }
        let reads = walk.graph.resolve(&walk.run, of_module.into_iter())?;
        let scope = walk.scope(&walk.root, &reads).await?;
        let declared = scope.get("var").cloned().unwrap_or_else(Value::empty_object);
        let variables = self.variables.iter().fold(declared, |all, (name, value)| all.with_attr(name, value.clone()));
        Ok(scope.with("var", variables).with("run", Value::object(self.runs.clone())).with("output", outputs.clone()))
    }
}

fn check_output(name: &str, traversal: &Traversal, outputs: &Value) -> Result<(), Diagnostic> {
    outputs.attr(name).map(drop).ok_or_else(|| {
        let error = Diagnostic::error(format!("this module declares no output `{name}`")).at(&traversal.span());
        error.help("declare it, or correct the name").suggest(name, outputs.entries().unwrap_or_default().keys())
    })
}

/// `None` if the assertion holds.
fn failure(rule: &CheckRule, scope: &Scope) -> Result<Option<Diagnostic>, Diagnostics> {
    let explain = |error: Diagnostic| with_values(error.at(rule.condition.span()), &rule.condition, scope);
    match verdict(rule, scope)? {
        (Some(true), _) => Ok(None),
        (Some(false), message) => {
            let error = explain(Diagnostic::error("a test assertion failed").label("this is false").detail(message));
            Ok(Some(with_operands(error, rule, scope)))
        }
        (None, _) => Err(explain(Diagnostic::error("this condition is unknown"))
            .detail("It reads a value that comes only from an apply, or that a failure or a target has left out.")
            .help("use `command = apply`, or give the value in a mock or an override with `override_during = plan`")
            .into()),
    }
}

/// Shows both sides of `==` in full, with their types: a list never equals a tuple.
fn with_operands(mut error: Diagnostic, rule: &CheckRule, scope: &Scope) -> Diagnostic {
    let ExprKind::Binary { operator: BinaryOperator::Equal, left, right } = rule.condition.kind() else { return error };
    for (side, expr) in [("the left side", left), ("the right side", right)] {
        let Ok(value) = evaluate(expr, scope) else { continue };
        let is_named = matches!(expr.kind(), ExprKind::Literal(_) | ExprKind::Traversal(_));
        if !(is_named && value.children().is_empty()) {
            error = error.value(side, format!("is {}", to_console(&value)));
        }
    }
    error
}
