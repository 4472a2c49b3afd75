//! The names that a test file can read: `var`, and `run` for the outputs of the runs that are over.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use terrane_address::Name;
use terrane_config::{TestFile, Variable, VariableSource};
use terrane_lang::{Functions, Mode, Scope, TypeConstraint, evaluate};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, ExprKind, SourceFile, Span, Traversal, parse_expression};
use terrane_value::{Marks, Value};

use crate::Settings;

/// Each variable on the way takes some of the stack.
const MAX_CHAIN: usize = 200;

pub struct FileScope<'a> {
    settings: &'a Settings,
    file: &'a TestFile,
    given: &'a dyn VariableSource,
    /// Each variable of the file is evaluated once, so that `uuid()` in it gives all runs one value.
    evaluated: RefCell<BTreeMap<Name, Value>>,
    /// The variables that are being evaluated, the innermost last.
    open: RefCell<Vec<Name>>,
    outputs: RefCell<BTreeMap<Name, Value>>,
}

/// The name after `var.`, `run.` or `output.`.
pub fn member(traversal: &Traversal) -> Result<&Name, Diagnostic> {
    traversal.steps.first().and_then(|step| step.as_attribute()).ok_or_else(|| {
        let error = Diagnostic::error(format!("`{}` cannot be read as a whole or by index", traversal.root));
        error.at(&traversal.span()).help(format!("write it as `{}.NAME`", traversal.root))
    })
}

impl<'a> FileScope<'a> {
    pub fn new(settings: &'a Settings, file: &'a TestFile, given: &'a dyn VariableSource) -> Self {
        let (evaluated, open, outputs) = Default::default();
        Self { settings, file, given, evaluated, open, outputs }
    }

    pub fn record_outputs(&self, run: &Name, outputs: Value) {
        self.outputs.borrow_mut().insert(run.clone(), outputs);
    }

    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        evaluate(expr, &self.scope(expr.traversals(), false)?)
    }

    /// With `hides_secrets`, a variable that the file declares sensitive is marked. A module is given it plain, as by
    /// Terraform: its own declaration decides there.
    pub fn scope<'t>(
        &self,
        traversals: impl IntoIterator<Item = &'t Traversal>,
        hides_secrets: bool,
    ) -> Result<Scope, Diagnostics> {
        let (mut variables, mut runs, mut of_runs) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for traversal in traversals {
            match &*traversal.root {
                "var" => {
                    let (name, span) = (member(traversal)?, traversal.span());
                    let value = self.variable(name, &span)?.ok_or_else(|| self.no_variable(name, &span))?;
                    variables.insert(name.clone(), if hides_secrets { self.hide(name, value) } else { value });
                }
                "run" => {
                    runs.insert(member(traversal)?.clone(), self.outputs_of(traversal)?);
                    of_runs.push(traversal);
                }
                root => {
                    let error = Diagnostic::error(format!("`{root}` has no meaning here")).at(&traversal.span());
                    return Err(error.help("outside `assert` blocks, a test file reads only `var` and `run`").into());
                }
            }
        }
        let names = [("var", Value::object(variables)), ("run", Value::object(runs))];
        let scope = Scope::new(Functions::new(self.settings.folder.clone(), Mode::Apply), names);
        for traversal in of_runs {
            let alone = Expr::new(ExprKind::Traversal(traversal.clone()), traversal.span());
            if evaluate(&alone, &scope).is_ok_and(|value| !value.is_wholly_known()) {
                let error = Diagnostic::error("this output is unknown, since its run only plans").at(alone.span());
                return Err(error.help("let that run apply, or override the value during the plan").into());
            }
        }
        Ok(scope)
    }

    pub fn hide(&self, name: &str, value: Value) -> Value {
        let is_secret = self.file.declared.get(name).is_some_and(|it| it.sensitive || it.ephemeral);
        if is_secret { value.mark(Marks::SENSITIVE) } else { value }
    }

    /// What `run.NAME` stands for.
    pub fn outputs_of(&self, traversal: &Traversal) -> Result<Value, Diagnostic> {
        let name = member(traversal)?;
        self.outputs.borrow().get(name).cloned().ok_or_else(|| {
            let mut names = self.file.runs.iter().map(|run| &run.name);
            let error = match names.clone().any(|run| run == name) {
                true => Diagnostic::error(format!("the run `{name}` has not run yet"))
                    .help("a run can read only the runs before it"),
                false => Diagnostic::error(format!("this file has no run `{name}`"))
                    .help("correct the name")
                    .suggest(name, &mut names),
            };
            error.at(&traversal.span())
        })
    }

    /// The value for a variable of the module under test, unless the run sets it.
    pub fn input(&self, variable: &Variable) -> Result<Option<(Value, Option<Span>)>, Diagnostics> {
        let name = &variable.name;
        let span = self.file.variables.get(name).map(|attribute| attribute.expr.span().clone());
        let is_ours = span.is_some() || self.file.declared.contains_key(name);
        let value = if is_ours { self.variable(name, &variable.span)? } else { self.given.value(variable)? };
        Ok(value.map(|value| (value, span)))
    }

    /// `None` if nothing gives it a value.
    pub fn variable(&self, name: &Name, span: &Span) -> Result<Option<Value>, Diagnostics> {
        // In `a = "${var.a}-test"`, it is the one from outside that is read.
        let is_own = self.open.borrow().last() == Some(name);
        match (self.file.variables.get(name), self.file.declared.get(name)) {
            (Some(attribute), _) if !is_own => self.set_in_file(name, &attribute.expr).map(Some),
            (_, Some(declared)) => self.declared(declared).map(Some),
            _ => self.undeclared(name, span),
        }
    }

    fn set_in_file(&self, name: &Name, expr: &Expr) -> Result<Value, Diagnostics> {
        if let Some(value) = self.evaluated.borrow().get(name) {
            return Ok(value.clone());
        }
        let refuse = |problem: String| Diagnostic::error(format!("the variable `{name}` {problem}")).at(expr.span());
        if self.open.borrow().contains(name) {
            return Err(refuse("depends on itself".into()).help("give one variable of the cycle a value").into());
        }
        if self.open.borrow().len() == MAX_CHAIN {
            return Err(refuse(format!("ends a chain of more than {MAX_CHAIN} variables")).into());
        }
        self.open.borrow_mut().push(name.clone());
        let value = self.evaluate(expr);
        self.open.borrow_mut().pop();
        Ok(self.evaluated.borrow_mut().entry(name.clone()).or_insert(value?).clone())
    }

    fn declared(&self, variable: &Variable) -> Result<Value, Diagnostics> {
        Ok(terrane_eval::walk::settle(variable, self.given.value(variable)?.map(|value| (value, None)))?)
    }

    /// Text from outside is read as the root module would read it, or else as an expression if it is one.
    fn undeclared(&self, name: &Name, span: &Span) -> Result<Option<Value>, Diagnostics> {
        if let Some(variable) = self.settings.config.root().module.variables.get(name) {
            return self.given.value(variable);
        }
        let text = Variable::new(name.clone(), span.clone());
        let any = TypeConstraint::parse(&parse_expression(&SourceFile::new("", "any"))?)?;
        self.given.value(&Variable { constraint: Some(any), ..text.clone() }).or_else(|_| self.given.value(&text))
    }

    fn no_variable(&self, name: &str, span: &Span) -> Diagnostic {
        Diagnostic::error(format!("this test file has no variable `{name}`"))
            .at(span)
            .detail("The variables of a run and the defaults of the module cannot be read here.")
            .help("set it in the file's `variables` block, or declare it in a `variable` block of the file")
            .suggest(name, self.file.variables.keys().chain(self.file.declared.keys()))
    }

    /// The runs that these references and variables read, directly or through the file's variables.
    pub fn runs_read(&self, traversals: &[Traversal], variables: impl Iterator<Item = &'a Name>) -> BTreeSet<Name> {
        let expr_of = |name: &Name| self.file.variables.get(name).into_iter().flat_map(|it| it.expr.traversals());
        let mut pending: Vec<&Traversal> = traversals.iter().chain(variables.flat_map(expr_of)).collect();
        let (mut seen, mut runs) = (BTreeSet::new(), BTreeSet::new());
        while let Some(traversal) = pending.pop() {
            match (&*traversal.root, member(traversal)) {
                ("run", Ok(name)) => _ = runs.insert(name.clone()),
                ("var", Ok(name)) if seen.insert(name) => pending.extend(expr_of(name)),
                _ => {}
            }
        }
        runs
    }

    /// The errors of the variables that no run has needed.
    pub fn check_the_rest(&self) -> Diagnostics {
        let set = self.file.variables.iter().map(|(name, attribute)| self.set_in_file(name, &attribute.expr));
        set.chain(self.file.declared.values().map(|it| self.declared(it))).filter_map(Result::err).flatten().collect()
    }
}
