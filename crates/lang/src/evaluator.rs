//! The walk over an expression.
//!
//! A part that fails still has a value, an unknown, and the walk goes on. That reports every error in one run, and a
//! conditional needs the type of a branch whose errors it drops.

mod access;
mod call;
mod conditional;
mod describe;
mod loops;
mod operators;
mod special;
mod template;

pub use describe::with_values;
use terrane_syntax::{Diagnostic, Diagnostics, Expr, ExprKind, ObjectItem, Traversal};
use terrane_value::{MAX_DEPTH, Marks, Name, Type, Value, convert};

use crate::limits::{Limit, MAX_BUILT_BYTES, MAX_VALUE_BYTES, check_string};
use crate::{Functions, Scope};

pub fn evaluate(expr: &Expr, scope: &Scope) -> Result<Value, Diagnostics> {
    let mut evaluator = Evaluator::new();
    let value = evaluator.value(expr, scope);
    match evaluator.past_limit {
        Some(error) => Err(error.into()),
        None if evaluator.errors.is_empty() => Ok(value),
        None => Err(evaluator.errors.into()),
    }
}

/// Evaluates where neither variables nor functions are allowed, as in a default or a variables file.
pub fn evaluate_constant(expr: &Expr) -> Result<Value, Diagnostics> {
    evaluate(expr, &Scope::empty(Functions::none()))
}

/// About what one element of a new collection takes in memory.
const ELEMENT_BYTES: usize = 64;

struct Evaluator {
    errors: Vec<Diagnostic>,
    /// Once set, nothing more is evaluated.
    past_limit: Option<Diagnostic>,
    /// The level of the outermost binding read by the part being evaluated; 0 if that part must not be remembered.
    outermost_read: usize,
    /// Errors will be dropped, so they need not be explained.
    quiet: bool,
    built_bytes: usize,
    template_depth: usize,
}

impl Evaluator {
    fn new() -> Self {
        Self {
            errors: Vec::new(),
            past_limit: None,
            outermost_read: usize::MAX,
            quiet: false,
            built_bytes: 0,
            template_depth: 0,
        }
    }

    fn value(&mut self, expr: &Expr, scope: &Scope) -> Value {
        match expr.kind() {
            ExprKind::Literal(value) => return value.clone(),
            ExprKind::Traversal(traversal) => return self.traversal(traversal, expr, scope),
            _ if self.past_limit.is_some() => return Value::dynamic(),
            _ => {}
        }
        if let Some(value) = scope.remembers().then(|| scope.recall(expr, &mut self.errors)).flatten() {
            return value;
        }
        let (first_error, read_before) = (self.errors.len(), std::mem::replace(&mut self.outermost_read, usize::MAX));
        // The red zone leaves room for parsing a template, and for walking the deepest value.
        let value = stacker::maybe_grow(1 << 20, 16 << 20, || self.compute(expr, scope));
        let value = self.within_limits(value, expr);
        if scope.remembers() && self.outermost_read > scope.level() && self.past_limit.is_none() {
            scope.remember(expr, &value, &self.errors[first_error..]);
        }
        self.outermost_read = self.outermost_read.min(read_before);
        value
    }

    fn compute(&mut self, expr: &Expr, scope: &Scope) -> Value {
        match expr.kind() {
            ExprKind::Literal(_) | ExprKind::Traversal(_) => self.value(expr, scope),
            ExprKind::Parentheses(inner) | ExprKind::TemplateWrap(inner) => self.value(inner, scope),
            ExprKind::Relative { source, steps } => {
                let source = self.value(source, scope);
                self.steps(&source, steps, expr, scope)
            }
            ExprKind::Index { collection, key } => self.index(collection, key, expr, scope),
            ExprKind::Splat { source, each } => self.splat(source, each, scope),
            ExprKind::SplatItem => self.variable(loops::SPLAT_ITEM, scope).cloned().unwrap_or_else(Value::dynamic),
            ExprKind::Call(call) => self.call(call, expr, scope),
            ExprKind::Unary { operator, operand } => self.unary(*operator, operand, scope),
            ExprKind::Binary { operator, left, right } => self.binary(*operator, [left, right], expr, scope),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, [then, otherwise], expr, scope)
            }
            ExprKind::Tuple(items) => {
                let tuple = Value::tuple(items.iter().map(|item| self.value(item, scope)));
                self.built(tuple)
            }
            ExprKind::Object(items) => self.object(items, scope),
            ExprKind::BareKey(key) if key.steps.is_empty() => Value::string(key.root.clone()),
            ExprKind::BareKey(_) => self.report(
                Diagnostic::error("this key is ambiguous")
                    .at(expr.span())
                    .help("put it in parentheses if it is a reference, or in quotes if it is a name with dots"),
            ),
            ExprKind::For(each) => self.for_loop(each, scope),
            ExprKind::Template(parts) => self.template(parts, scope),
            ExprKind::TemplateJoin(pieces) => self.template_join(pieces, scope),
            ExprKind::JsonString(string) => match string.template() {
                Ok(template) => self.value(template, scope),
                Err(errors) => self.report_all(errors.clone()),
            },
        }
    }

    fn variable<'a>(&mut self, name: &str, scope: &'a Scope) -> Option<&'a Value> {
        let found = scope.resolve(name);
        // A name that is missing here may be bound in another child of the scope.
        let level = found.map_or(0, |(_, level)| level.unwrap_or(usize::MAX));
        self.outermost_read = self.outermost_read.min(level);
        found.map(|(value, _)| value)
    }

    fn traversal(&mut self, traversal: &Traversal, expr: &Expr, scope: &Scope) -> Value {
        let Traversal { root, root_span, steps } = traversal;
        if let Some(value) = self.variable(root, scope) {
            return self.steps(value, steps, expr, scope);
        }
        self.report(if scope.functions().are_allowed() {
            Diagnostic::error(format!("there is no variable named `{root}`")).at(root_span).suggest(root, scope.names())
        } else {
            Diagnostic::error("a reference is not allowed here")
                .at(expr.span())
                .help("write a constant value; if this is meant as text, put it in double quotes")
        })
    }

    fn object(&mut self, items: &[ObjectItem], scope: &Scope) -> Value {
        let (mut attributes, mut marks, mut known) = (Vec::with_capacity(items.len()), Marks::NONE, true);
        let mut json_keys = rustc_hash::FxHashSet::default();
        for item in items {
            let name = self.key(&item.key, scope, &mut marks);
            let value = self.value(&item.value, scope);
            let Some(name) = name else {
                known = false;
                continue;
            };
            if matches!(item.key.kind(), ExprKind::JsonString(_)) && !json_keys.insert(name.clone()) {
                self.report(
                    Diagnostic::error("this key is repeated").at(item.key.span()).help("remove one of the two"),
                );
            }
            attributes.push((name, value));
        }
        if known { self.built(Value::object(attributes)) } else { Value::dynamic() }.mark(marks)
    }

    /// The key of an object, unless it is unknown or wrong.
    fn key(&mut self, expr: &Expr, scope: &Scope, marks: &mut Marks) -> Option<Name> {
        let key = self.value(expr, scope);
        *marks |= key.marks();
        self.require(&key, &Type::String, "key", expr, scope)?.as_name().cloned()
    }

    /// Converts a value that may not be null, or reports that it is no valid `role`.
    fn require(&mut self, value: &Value, ty: &Type, role: &str, expr: &Expr, scope: &Scope) -> Option<Value> {
        let label = match convert(value, ty) {
            Ok(converted) if !converted.is_null() => return Some(converted),
            Ok(_) => format!("{ty} is required, not null"),
            Err(error) => error.to_string(),
        };
        self.fail(Diagnostic::error(format!("this {role} is not valid")).label(label), expr, scope);
        None
    }

    /// Reports an error with what the expression's references held.
    fn fail(&mut self, error: Diagnostic, expr: &Expr, scope: &Scope) -> Value {
        let error = error.or_at(expr.span());
        self.report(if self.quiet { error } else { describe::with_values(error, expr, scope) })
    }

    fn report(&mut self, error: Diagnostic) -> Value {
        self.report_all([error])
    }

    fn report_all(&mut self, errors: impl IntoIterator<Item = Diagnostic>) -> Value {
        self.errors.extend(errors);
        Value::dynamic()
    }

    /// Evaluates a part whose errors the caller may drop.
    fn attempt(&mut self, expr: &Expr, scope: &Scope, quiet: bool) -> (Value, Vec<Diagnostic>) {
        let (first_error, was_quiet) = (self.errors.len(), self.quiet);
        self.quiet |= quiet;
        let value = self.value(expr, scope);
        self.quiet = was_quiet;
        (value, self.errors.split_off(first_error))
    }

    fn refuse(&mut self, limit: Limit, expr: &Expr) -> Value {
        self.past_limit.get_or_insert_with(|| {
            let help = match limit {
                Limit::TemplateDepth => "look for a template that renders itself without end",
                _ => "look for a wrong size or count, or split the value into smaller ones",
            };
            Diagnostic::error("this goes past a limit").at(expr.span()).detail(limit.statement()).help(help)
        });
        Value::dynamic()
    }

    /// Counts a new string or collection toward the limit.
    fn built(&mut self, value: Value) -> Value {
        self.built_bytes += value.as_str().map_or(value.children().len() * ELEMENT_BYTES, str::len);
        value
    }

    fn within_limits(&mut self, value: Value, expr: &Expr) -> Value {
        let passed = if value.ty().depth() > MAX_DEPTH {
            Some(Limit::Nesting)
        } else if value.weight() > MAX_VALUE_BYTES {
            Some(Limit::ValueBytes)
        } else if self.built_bytes > MAX_BUILT_BYTES {
            Some(Limit::BuiltBytes)
        } else {
            value.as_str().and_then(|text| check_string(text.len()).err())
        };
        passed.map_or(value, |limit| self.refuse(limit, expr))
    }
}
