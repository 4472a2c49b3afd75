//! Evaluating what is needed before anything is planned, such as a module's `source`, from variables and locals.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use terrane_address::{ModulePath, Name, Reference, Subject};
use terrane_lang::{Functions, Mode, Scope, evaluate};
use terrane_syntax::{Diagnostic, Diagnostics, Expr};
use terrane_value::{Marks, Type, Value, convert};

use super::{Nodes, VariableSource};
use crate::{Module, ModuleNode, Variable};

/// Each local or variable on the way takes some of the stack.
const MAX_CHAIN: usize = 200;

/// Evaluates an expression of the root module in `root`. What comes from a sensitive or ephemeral variable is marked.
pub fn evaluate_early(
    root: &Path,
    module: &Arc<Module>,
    given: &dyn VariableSource,
    expr: &Expr,
) -> Result<Value, Diagnostics> {
    Constants::with_values(root, &Nodes::new(), Some(given)).evaluate(&ModuleNode::root(module.clone()), expr)
}

pub(super) struct Constants<'a> {
    root: &'a Path,
    nodes: &'a Nodes,
    given: Option<&'a dyn VariableSource>,
    /// Root variables count as unknown, so that only the form of an expression is judged.
    form_only: bool,
    known: HashMap<(ModulePath, Subject), Value>,
    open: Vec<(ModulePath, Subject)>,
}

impl<'a> Constants<'a> {
    pub(super) fn with_values(root: &'a Path, nodes: &'a Nodes, given: Option<&'a dyn VariableSource>) -> Self {
        Self { root, nodes, given, form_only: false, known: HashMap::new(), open: Vec::new() }
    }

    pub(super) fn without_values(root: &'a Path, nodes: &'a Nodes) -> Self {
        Self { form_only: true, ..Self::with_values(root, nodes, None) }
    }

    /// `None` if the value is null.
    pub(super) fn text(&mut self, node: &ModuleNode, expr: &Expr) -> Result<Option<String>, Diagnostics> {
        let value = self.evaluate(node, expr)?;
        let refuse = |reason: &str| Diagnostic::error(format!("sources and versions {reason}")).at(expr.span());
        match convert(&value, &Type::String) {
            Err(_) => Err(refuse("must be strings").into()),
            Ok(text) if text.contains_marks() => Err(refuse("cannot be sensitive or ephemeral").into()),
            Ok(text) if text.is_known() => Ok(text.as_str().map(str::to_owned)),
            Ok(_) => Err(refuse("must be known before anything is planned").into()),
        }
    }

    fn evaluate(&mut self, node: &ModuleNode, expr: &Expr) -> Result<Value, Diagnostics> {
        let mut roots: BTreeMap<Name, BTreeMap<Name, Value>> = BTreeMap::new();
        for reference in Reference::all_in(expr) {
            let reference = reference?;
            let (name, value) = match &reference.subject {
                Subject::Variable(name) | Subject::Local(name) => (name.clone(), self.named(node, &reference)?),
                Subject::PathModule => ("module".into(), Value::string(node.dir.to_string_lossy())),
                Subject::PathRoot => ("root".into(), Value::string(".")),
                Subject::PathCwd => {
                    let folder = self.given.and_then(VariableSource::original_folder).unwrap_or(self.root);
                    ("cwd".into(), Value::string(folder.to_string_lossy()))
                }
                Subject::Workspace => {
                    let workspace = self.given.map(VariableSource::workspace).transpose()?;
                    ("workspace".into(), Value::string(workspace.as_deref().unwrap_or("default")))
                }
                _ => return Err(not_constant(&reference).into()),
            };
            roots.entry(reference.root).or_default().insert(name, value);
        }
        let variables = roots.into_iter().map(|(root, members)| (root, Value::object(members)));
        evaluate(expr, &Scope::new(Functions::new(self.root, Mode::Validate), variables))
    }

    fn named(&mut self, node: &ModuleNode, reference: &Reference) -> Result<Value, Diagnostics> {
        let key = (node.path.clone(), reference.subject.clone());
        if let Some(value) = self.known.get(&key) {
            return Ok(value.clone());
        }
        let refuse = |reason: &str| Diagnostic::error(format!("`{}` {reason}", reference.subject)).at(&reference.span);
        if self.open.contains(&key) {
            return Err(refuse("depends on itself").into());
        }
        if self.open.len() == MAX_CHAIN {
            return Err(refuse(&format!("is more than {MAX_CHAIN} references away from where it is needed")).into());
        }
        self.open.push(key.clone());
        let value = match &reference.subject {
            Subject::Local(name) => node.module.locals.get(name).map(|local| self.evaluate(node, &local.expr)),
            Subject::Variable(name) => node.module.variables.get(name).map(|variable| {
                let sensitive = if variable.sensitive { Marks::SENSITIVE } else { Marks::NONE };
                let ephemeral = if variable.ephemeral { Marks::EPHEMERAL } else { Marks::NONE };
                Ok(self.variable(node, variable)?.mark(sensitive | ephemeral))
            }),
            _ => None,
        };
        self.open.pop();
        let value = value.ok_or_else(|| refuse("is not declared"))??;
        self.known.insert(key, value.clone());
        Ok(value)
    }

    pub(super) fn variable(&mut self, node: &ModuleNode, variable: &Variable) -> Result<Value, Diagnostics> {
        let nodes = self.nodes;
        let given = match node.call.as_ref().zip(node.path.parent()) {
            Some((call, (parent, _))) => {
                call.argument(&variable.name).map(|expr| self.evaluate(&nodes[&parent], expr)).transpose()?
            }
            None if self.form_only => Some(Value::dynamic()),
            None => self.given.map(|given| given.value(variable)).transpose()?.flatten(),
        };
        let refuse =
            |reason: String| Diagnostic::error(format!("the variable `{}` {reason}", variable.name)).at(&variable.span);
        let value = given.filter(|value| variable.nullable || !value.is_null()).or_else(|| variable.default.clone());
        let value = value.ok_or_else(|| {
            refuse("has no value, and is needed before anything is planned".into())
                .help("give it a value with -var, or a default")
        })?;
        let Some(constraint) = &variable.constraint else { return Ok(value) };
        // The cause may name the keys of a map.
        let is_secret = variable.sensitive || variable.ephemeral || value.contains_marks();
        let cause = |error| if is_secret { String::new() } else { format!(": {error}") };
        Ok(constraint
            .convert(&value)
            .map_err(|error| refuse(format!("has a value of the wrong type{}", cause(error))))?)
    }
}

fn not_constant(reference: &Reference) -> Diagnostic {
    Diagnostic::error(format!("`{}` is not known while the configuration loads", reference.subject))
        .at(&reference.span)
        .detail("Backends, sources, versions and `const` variables are needed before anything is planned.")
        .help("use only literals, variables, and locals made from them")
}
