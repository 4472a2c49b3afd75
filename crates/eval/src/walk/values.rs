//! Variables, locals and outputs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use terrane_address::qualified;
use terrane_config::{Local, Output, Variable};
use terrane_lang::evaluate;
use terrane_syntax::{Diagnostic, Span};
use terrane_value::{Marks, Type, Value};

use super::checks::Rules;
use super::{Access, ExpandedModule, Walk};
use crate::blocker::Outcome;
use crate::graph::NodeId;

impl Walk {
    pub(super) async fn input(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        variable: &Variable,
    ) -> Outcome<Value> {
        let given = match module_instance.parent() {
            Some(caller) => self.argument(&caller, module_instance, id, variable).await?,
            None if self.is_validating() => None,
            None => self.root_input(variable).await?,
        };
        if let (Some(message), Some((value, span))) = (&variable.deprecated, &given)
            && !value.is_null()
        {
            let warning = Diagnostic::warning(format!("the variable `{}` is deprecated", variable.name));
            let warning = warning.detail(message.clone()).at(span.as_ref().unwrap_or(&variable.span));
            self.warn([if variable.sensitive { warning.hide_source() } else { warning }]);
        }
        let value = if self.is_validating() {
            given.map(|given| settle(variable, Some(given))).transpose()?;
            Value::unknown(variable.constraint.as_ref().map_or(Type::Dynamic, |it| it.ty.without_optional()))
        } else {
            self.settle_once(id, variable, given)?
        };
        Ok(value.mark(marks(variable.sensitive, variable.ephemeral)))
    }

    /// Every instance of a module may be given the same large value. They then share one conversion of it.
    fn settle_once(&self, id: NodeId, variable: &Variable, given: Option<(Value, Option<Span>)>) -> Outcome<Value> {
        let raw = given.as_ref().map(|(value, _)| value.clone());
        let Some(raw) = raw.filter(|value| variable.constraint.is_some() && !value.children().is_empty()) else {
            return Ok(settle(variable, given)?);
        };
        let last = self.settled.lock().get(&id).cloned();
        if let Some((_, settled)) = last.filter(|(before, _)| *before == raw) {
            return Ok(settled);
        }
        self.run.work.evaluations.fetch_add(raw.children().len(), Ordering::Relaxed);
        let settled = settle(variable, given)?;
        self.settled.lock().insert(id, (raw, settled.clone()));
        Ok(settled)
    }

    async fn root_input(&self, variable: &Variable) -> Outcome<Option<(Value, Option<Span>)>> {
        if self.access() != Access::Full && variable.default.is_none() && self.run.variables.is_missing(variable).await
        {
            return Ok(Some((Value::dynamic(), None)));
        }
        let given = self.run.variables.given(variable).await?;
        self.given.lock().insert(variable.name.clone(), given.as_ref().map(|(value, _)| value.unmarked()));
        Ok(given)
    }

    async fn argument(
        self: &Arc<Self>,
        caller: &Arc<ExpandedModule>,
        module_instance: &ExpandedModule,
        id: NodeId,
        variable: &Variable,
    ) -> Outcome<Option<(Value, Option<Span>)>> {
        let call = self.run.config.module(&module_instance.path).and_then(|module| module.call.as_ref());
        let Some(expr) = call.and_then(|call| call.argument(&variable.name)) else { return Ok(None) };
        let scope = self.shared_scope(caller, id).await?;
        let value = evaluate(expr, &module_instance.repetition_data.bind(&scope))?;
        if value.deep_marks().is_ephemeral() && !variable.ephemeral {
            return Err(Diagnostic::error(format!("the variable `{}` takes no ephemeral value", variable.name))
                .at(expr.span())
                .help("declare it with `ephemeral = true`")
                .into());
        }
        Ok(Some((value, Some(expr.span().clone()))))
    }

    pub(super) async fn variable(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        variable: &Variable,
        input: NodeId,
    ) -> Outcome<Value> {
        let value = self.value(module_instance, input).await?;
        if !variable.validations.is_empty() {
            let address = qualified(&module_instance.address, format_args!("var.{}", variable.name));
            let mut scope = self.shared_scope(module_instance, id).await?;
            // While validating, a variable is unknown to all but its own rules, which see what its caller gives.
            if let Some(caller) = module_instance.parent().filter(|_| self.is_validating())
                && let Some(variables) = scope.get("var")
            {
                let given = settle(variable, self.argument(&caller, module_instance, input, variable).await?)?;
                scope = scope.with("var", variables.with_attr(&variable.name, given.mark(value.marks())));
            }
            let call = self.run.config.module(&module_instance.path).and_then(|module| module.call.as_ref());
            let argument = call.and_then(|call| call.argument(&variable.name));
            let judged = self.judge(id, &address, Rules::Validations, &variable.validations, &scope);
            if judged.is_err() {
                // A rule that reads an invalid variable fails only as a consequence.
                for other in self.graph.variables_validated_before(id) {
                    self.value(module_instance, other).await?;
                }
            }
            judged.map_err(|blocker| {
                blocker.map(|error| match argument {
                    Some(argument) => error.related(argument.span(), "the value is given here"),
                    None => error.related(&variable.span, "for this variable"),
                })
            })?;
        }
        Ok(value)
    }

    pub(super) async fn local(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        local: &Local,
    ) -> Outcome<Value> {
        Ok(evaluate(&local.expr, &self.scope(module_instance, &self.graph[id].reads.value).await?)?)
    }

    pub(super) async fn output(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        output: &Output,
    ) -> Outcome<Value> {
        let scope = self.scope(module_instance, self.wanted_reads(id)).await?;
        if !output.preconditions.is_empty() {
            let address = qualified(&module_instance.address, format_args!("output.{}", output.name));
            self.judge(id, &address, Rules::Preconditions, &output.preconditions, &scope)?;
        }
        let mut value = evaluate(&output.expr, &scope)?;
        let error = |problem: &str| Diagnostic::error(format!("the output `{}` {problem}", output.name));
        if let Some(constraint) = &output.constraint {
            let unsuitable = |cause| error("does not have its type").detail(format!("{cause}.")).at(output.expr.span());
            value = constraint.convert(&value).map_err(unsuitable)?;
        }
        if value.deep_marks().is_ephemeral() && !output.ephemeral {
            let help =
                "leave that part out with `ephemeralasnull`, or, outside the root module, set `ephemeral = true`";
            return Err(error("would keep an ephemeral value").at(output.expr.span()).help(help).into());
        }
        if module_instance.address.is_root() && value.deep_marks().is_sensitive() && !output.sensitive {
            return Err(error("would show a sensitive value").at(&output.span).help("add `sensitive = true`").into());
        }
        Ok(value.mark(marks(output.sensitive, output.ephemeral)))
    }
}

pub(super) fn marks(sensitive: bool, ephemeral: bool) -> Marks {
    let only_if = |wanted, marks| if wanted { marks } else { Marks::NONE };
    only_if(sensitive, Marks::SENSITIVE) | only_if(ephemeral, Marks::EPHEMERAL)
}

/// A variable's value: the given one in the declared type, or else the default.
pub fn settle(variable: &Variable, given: Option<(Value, Option<Span>)>) -> Result<Value, Diagnostic> {
    let name = &variable.name;
    let Some((value, span)) = given else {
        return variable.default.clone().ok_or_else(|| {
            Diagnostic::error(format!("the variable `{name}` has no value"))
                .at(&variable.span)
                .help(format!("pass -var={name}=VALUE, or set it in a .tfvars file or as TF_VAR_{name}"))
        });
    };
    let is_secret = variable.sensitive || variable.ephemeral;
    let invalid = |detail: String| {
        let error = Diagnostic::error(format!("the value of the variable `{name}` is unsuitable")).detail(detail);
        match &span {
            Some(span) if is_secret => error.at(span).hide_source(),
            Some(span) => error.at(span).related(&variable.span, "declared here"),
            None => error.at(&variable.span),
        }
    };
    let value = match &variable.constraint {
        Some(constraint) => constraint.convert(&value).map_err(|cause| {
            // The cause may name the keys of a map.
            let cause = if is_secret || value.contains_marks() { String::new() } else { format!(": {cause}") };
            invalid(format!("It must be of type {}{cause}.", constraint.ty)).help("correct the value, or the type")
        })?,
        None => value,
    };
    if !value.is_null() || variable.nullable {
        return Ok(value);
    }
    let refusal = || invalid("It is null, and the variable has `nullable = false`.".into()).help("give it a value");
    variable.default.clone().ok_or_else(refusal)
}
