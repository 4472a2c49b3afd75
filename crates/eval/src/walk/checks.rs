//! Validation rules, preconditions, postconditions and `check` blocks, and the record of their results.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use terrane_address::{ModulePath, qualified};
use terrane_config::{Check, CheckRule};
use terrane_lang::{Mode, Scope, evaluate};
use terrane_state::{CheckKind, CheckResult, CheckStatus, CheckedObject};
use terrane_syntax::{Diagnostic, Diagnostics, Severity};
use terrane_value::{Type, Value, convert};

use super::{ExpandedModule, Walk};
use crate::blocker::Outcome;
use crate::graph::{Declaration, Graph, Node, NodeId};

/// What a precondition or postcondition that does not hold means to a walk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conditions {
    Enforced,
    /// Nothing is going to change, so there is nothing for them to stop.
    Advisory,
    /// They are not evaluated, and `depends_on` is not followed.
    Skipped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Validations,
    Preconditions,
    Postconditions,
    Assertions,
}

#[derive(Default)]
struct Verdicts {
    statuses: Vec<CheckStatus>,
    messages: Vec<String>,
}

/// The verdicts so far, for each node and each object of it.
#[derive(Default)]
pub struct Checks {
    verdicts: Mutex<BTreeMap<NodeId, BTreeMap<String, Verdicts>>>,
    /// Modules whose call made no instance somewhere: that their rules were never judged leaves nothing unknown.
    empty_modules: Mutex<BTreeSet<ModulePath>>,
}

impl Checks {
    /// Notes that a node has these objects, whether or not their rules come to be evaluated.
    pub fn expect(&self, id: NodeId, objects: impl Iterator<Item = String>) {
        let mut all = self.verdicts.lock();
        let known = all.entry(id).or_default();
        objects.for_each(|object| _ = known.entry(object).or_default());
    }

    pub fn expect_nothing_in(&self, module: &ModulePath) {
        self.empty_modules.lock().insert(module.clone());
    }

    pub fn record(&self, id: NodeId, object: &str, status: CheckStatus, message: Option<String>) {
        let mut all = self.verdicts.lock();
        let verdicts = all.entry(id).or_default().entry(object.to_owned()).or_default();
        verdicts.statuses.push(status);
        verdicts.messages.extend(message);
    }

    pub fn results(&self, graph: &Graph) -> Vec<CheckResult> {
        let all = self.verdicts.lock();
        let result = |(id, node): (NodeId, &Node)| {
            let (object_kind, rules) = rules_of(node).filter(|(_, rules)| *rules > 0)?;
            let object = |(address, verdicts): (&String, &Verdicts)| {
                let unjudged = (verdicts.statuses.len() < rules).then_some(CheckStatus::Unknown);
                let status = worst(verdicts.statuses.iter().copied().chain(unjudged));
                CheckedObject { object_addr: address.clone(), status, failure_messages: verdicts.messages.clone() }
            };
            let objects: Option<Vec<_>> = all.get(&id).map(|objects| objects.iter().map(object).collect());
            let is_empty = || self.empty_modules.lock().iter().any(|module| node.module.starts_with(module));
            let objects = objects.or_else(|| is_empty().then(Vec::new));
            let status = objects.as_ref().map_or(CheckStatus::Unknown, |all| worst(all.iter().map(|it| it.status)));
            Some(CheckResult { object_kind, config_addr: node.key.to_string(), status, objects })
        };
        let mut results: Vec<_> = graph.nodes().filter_map(result).collect();
        results.sort_by(|one, other| one.config_addr.cmp(&other.config_addr));
        results
    }
}

fn rules_of(node: &Node) -> Option<(CheckKind, usize)> {
    Some(match &node.declaration {
        Declaration::Variable { variable, .. } => (CheckKind::Variable, variable.validations.len()),
        Declaration::Output(output) => (CheckKind::Output, output.preconditions.len()),
        Declaration::Check(check) => (CheckKind::Check, check.asserts.len()),
        Declaration::Resource(it) => {
            (CheckKind::Resource, it.config.preconditions.len() + it.config.postconditions.len())
        }
        _ => return None,
    })
}

fn worst(statuses: impl Iterator<Item = CheckStatus>) -> CheckStatus {
    let rank = |status: &CheckStatus| match status {
        CheckStatus::Pass => 0,
        CheckStatus::Unknown => 1,
        CheckStatus::Fail => 2,
        CheckStatus::Error => 3,
    };
    statuses.max_by_key(rank).unwrap_or(CheckStatus::Pass)
}

impl Walk {
    pub(super) fn judge(
        &self,
        id: NodeId,
        object: &str,
        kind: Rules,
        rules: &[CheckRule],
        scope: &Scope,
    ) -> Outcome<()> {
        let severity = match (kind, self.settings.conditions) {
            // A value that a test expects to be invalid can still be read, and stops no clean-up.
            (_, Conditions::Skipped) if self.run.test.is_some() => return Ok(()),
            (Rules::Validations, _) => Severity::Error,
            (_, Conditions::Skipped) => return Ok(()),
            (Rules::Assertions, _) | (_, Conditions::Advisory) => Severity::Warning,
            (_, Conditions::Enforced) => Severity::Error,
        };
        let mut diagnostics = Diagnostics::new();
        for rule in rules {
            let (status, message) = match verdict(rule, scope) {
                Ok((Some(false), message)) if kind == Rules::Validations || !self.is_validating() => {
                    diagnostics.push(failure(kind, severity, object, rule, &message));
                    (CheckStatus::Fail, Some(message))
                }
                Ok((Some(true), _)) => (CheckStatus::Pass, None),
                Ok(_) => {
                    if kind == Rules::Assertions && self.run.test.is_some() && self.settings.mode == Mode::Plan {
                        diagnostics.push(undecided(object, rule));
                    }
                    (CheckStatus::Unknown, None)
                }
                Err(errors) => {
                    diagnostics.extend(errors);
                    (CheckStatus::Error, None)
                }
            };
            self.checks.record(id, object, status, message);
        }
        if diagnostics.has_errors() {
            return Err(diagnostics.into());
        }
        self.warn(diagnostics);
        Ok(())
    }

    pub(super) async fn check(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        check: &Check,
    ) -> Outcome<()> {
        let address = qualified(&module_instance.address, format_args!("check.{}", check.name));
        self.checks.expect(id, [address.clone()].into_iter());
        let scope = self.scope(module_instance, &self.graph[id].reads.extras).await?;
        self.judge(id, &address, Rules::Assertions, &check.asserts, &scope)
    }
}

/// Whether a rule holds, if that is known yet, and its message.
pub fn verdict(rule: &CheckRule, scope: &Scope) -> Result<(Option<bool>, String), Diagnostics> {
    let typed = |expr, ty: Type, name: &str| -> Result<Value, Diagnostics> {
        let value = evaluate(expr, scope)?;
        convert(&value, &ty).ok().filter(|value| !value.is_null()).ok_or_else(|| {
            let found = if value.is_null() { "null".to_owned() } else { format!("a {}", value.ty()) };
            Diagnostic::error(format!("`{name}` is {found}")).at(expr.span()).help(format!("make it a {ty}")).into()
        })
    };
    let holds = typed(&rule.condition, Type::Bool, "condition")?.as_bool();
    let message = match typed(&rule.error_message, Type::String, "error_message") {
        Ok(message) if message.is_marked() => "The message is not shown, since it holds a secret.".to_owned(),
        Ok(message) => message.as_str().unwrap_or("The message is not known yet.").trim().to_owned(),
        Err(errors) => return Err(errors),
    };
    Ok((holds, message))
}

fn failure(kind: Rules, severity: Severity, object: &str, rule: &CheckRule, message: &str) -> Diagnostic {
    let summary = match kind {
        Rules::Validations => format!("the value of {object} is invalid"),
        Rules::Preconditions => format!("a precondition of {object} failed"),
        Rules::Postconditions => format!("a postcondition of {object} failed"),
        Rules::Assertions => format!("an assertion of {object} failed"),
    };
    Diagnostic::new(severity, summary)
        .at(rule.condition.span())
        .label("this is false")
        .detail(message)
        .failure_of(object)
}

/// A test that only plans cannot leave a check for later.
fn undecided(object: &str, rule: &CheckRule) -> Diagnostic {
    Diagnostic::warning(format!("an assertion of {object} is unknown until apply"))
        .at(rule.condition.span())
        .help("let the run apply, or list the check in its `expect_failures`")
        .failure_of(object)
}
