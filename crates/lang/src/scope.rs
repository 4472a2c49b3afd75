//! The names that an expression can read.

use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use terrane_syntax::{Diagnostic, Expr};
use terrane_value::{Name, Value};

use crate::Functions;

/// Base variables, and bindings on top of them. It is cheap to clone.
///
/// A scope and all made from it by [`Scope::with`] share a memo: a pure part of an expression that reads only base
/// variables is computed once. That keeps `element(a[*].id, count.index)` linear over a block's instances.
#[derive(Clone)]
pub struct Scope {
    base: Arc<Base>,
    innermost: Option<Arc<Binding>>,
    /// False once a base variable is hidden from outside, since what was remembered may have read it.
    remembers: bool,
    /// Some binding is part of a marked value, and yet has no mark itself.
    pub(crate) holds_secret: bool,
}

struct Base {
    functions: Functions,
    variables: FxHashMap<Name, Value>,
    memo: RwLock<FxHashMap<usize, Remembered>>,
}

struct Binding {
    name: Name,
    value: Value,
    /// 1 for the outermost binding.
    level: usize,
    outer: Option<Arc<Binding>>,
}

struct Remembered {
    /// Keeps the id that this is filed under from going to another expression.
    _expr: Expr,
    value: Value,
    errors: Vec<Diagnostic>,
}

impl Scope {
    pub fn new<N: Into<Name>>(functions: Functions, variables: impl IntoIterator<Item = (N, Value)>) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let base = Arc::new(Base { functions, variables, memo: RwLock::default() });
        Self { base, innermost: None, remembers: true, holds_secret: false }
    }

    /// A scope with no variables.
    pub fn empty(functions: Functions) -> Self {
        Self::new::<Name>(functions, [])
    }

    /// A child in which `name` is bound too, such as `count`, `each`, `self` or an iterator.
    #[must_use]
    pub fn with(&self, name: impl Into<Name>, value: Value) -> Self {
        let name = name.into();
        let remembers = self.remembers && !self.base.variables.contains_key(&name);
        Self { remembers, ..self.bind(name, value) }
    }

    /// As [`Scope::with`], for a name that the expression itself binds, and so binds each time it is evaluated.
    pub(crate) fn bind(&self, name: Name, value: Value) -> Self {
        let binding = Binding { name, value, level: self.level() + 1, outer: self.innermost.clone() };
        Self { base: self.base.clone(), innermost: Some(Arc::new(binding)), ..*self }
    }

    pub fn functions(&self) -> &Functions {
        &self.base.functions
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.resolve(name).map(|(value, _)| value)
    }

    /// A variable's value, and the level of its binding unless it is a base variable.
    pub(crate) fn resolve(&self, name: &str) -> Option<(&Value, Option<usize>)> {
        match self.bindings().find(|binding| &*binding.name == name) {
            Some(binding) => Some((&binding.value, Some(binding.level))),
            None => self.base.variables.get(name).map(|value| (value, None)),
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Name> {
        self.bindings().map(|binding| &binding.name).chain(self.base.variables.keys())
    }

    fn bindings(&self) -> impl Iterator<Item = &Binding> {
        std::iter::successors(self.innermost.as_deref(), |binding| binding.outer.as_deref())
    }

    pub(crate) fn level(&self) -> usize {
        self.innermost.as_ref().map_or(0, |binding| binding.level)
    }

    /// With no binding, nothing is evaluated twice.
    pub(crate) fn remembers(&self) -> bool {
        self.remembers && self.innermost.is_some()
    }

    pub(crate) fn recall(&self, expr: &Expr, errors: &mut Vec<Diagnostic>) -> Option<Value> {
        let memo = self.base.memo.read();
        let remembered = memo.get(&expr.id())?;
        errors.extend_from_slice(&remembered.errors);
        Some(remembered.value.clone())
    }

    pub(crate) fn remember(&self, expr: &Expr, value: &Value, errors: &[Diagnostic]) {
        let remembered = Remembered { _expr: expr.clone(), value: value.clone(), errors: errors.to_vec() };
        self.base.memo.write().insert(expr.id(), remembered);
    }
}
