//! `for` expressions and splats.

use rustc_hash::FxHashMap;
use terrane_syntax::{Diagnostic, Expr, For};
use terrane_value::{Marks, Name, Refinements, Type, Value, View};

use super::{ELEMENT_BYTES, Evaluator};
use crate::Scope;
use crate::print::quote_briefly;

/// The name that a splat's element is bound to. It is no identifier.
pub(super) const SPLAT_ITEM: &str = "[*]";

/// A mistake in a loop's body tends to fail for every element.
const MAX_ERRORS_OF_A_LOOP: usize = 3;

/// What a `for` has gathered so far.
#[derive(Default)]
struct Gathered {
    elements: Vec<Value>,
    groups: FxHashMap<Name, Vec<Value>>,
    marks: Marks,
    unknown: bool,
}

impl Evaluator {
    pub(super) fn for_loop(&mut self, each: &For, scope: &Scope) -> Value {
        let collection = self.value(&each.collection, scope);
        if collection.is_null() || collection.ty().is_primitive() {
            let label = if collection.is_null() { "it is null".into() } else { format!("it is a {}", collection.ty()) };
            let error = Diagnostic::error("`for` needs a list, a set, a tuple, a map or an object").label(label);
            return self.fail(error, &each.collection, scope);
        }
        if collection.ty().is_dynamic() {
            return Value::dynamic();
        }
        let mut scope = scope.clone();
        scope.holds_secret |= collection.is_marked();
        let bind = |key: &dyn Fn() -> Value, element: Value| match &each.key_variable {
            Some(name) => scope.bind(name.clone(), key()).bind(each.value_variable.clone(), element),
            None => scope.bind(each.value_variable.clone(), element),
        };
        let first_error = self.errors.len();
        let mut marks = collection.marks();
        // A condition that is wrong for any element is wrong even if there are none.
        if let Some(condition) = &each.condition {
            self.condition(condition, &bind(&Value::dynamic, Value::dynamic()), &mut marks);
        }
        if !collection.is_known() || self.errors.len() > first_error {
            return Value::dynamic().mark(marks);
        }
        let mut gathered = Gathered { marks: collection.marks(), ..Gathered::default() };
        for (index, element) in collection.children().iter().enumerate() {
            let key = || match collection.view() {
                View::Map(entries) | View::Object(entries) => Value::string(entries.keys()[index].clone()),
                View::Set(_) => element.clone(),
                _ => Value::from(index),
            };
            let built_before = self.built_bytes;
            let kept_weight = self.iteration(each, &bind(&key, element.clone()), &mut gathered);
            if !self.end_iteration(first_error, built_before, kept_weight) {
                break;
            }
        }
        let result =
            match each.key {
                _ if gathered.unknown => Value::dynamic(),
                None => Value::tuple(gathered.elements),
                Some(_) => Value::object(gathered.groups.into_iter().map(|(key, mut group)| {
                    (key, if each.group { Value::tuple(group) } else { group.swap_remove(0) })
                })),
            };
        self.built(result).mark(gathered.marks)
    }

    /// Forgets what an iteration built and did not keep, and tells whether to go on.
    fn end_iteration(&mut self, first_error: usize, built_before: usize, kept_weight: usize) -> bool {
        self.built_bytes = self.built_bytes.min(built_before + kept_weight * ELEMENT_BYTES);
        self.errors.truncate(first_error + MAX_ERRORS_OF_A_LOOP);
        self.past_limit.is_none()
    }

    fn condition(&mut self, condition: &Expr, scope: &Scope, marks: &mut Marks) -> Option<bool> {
        let test = self.value(condition, scope);
        *marks |= test.marks();
        self.require(&test, &Type::Bool, "condition", condition, scope)?.as_bool()
    }

    /// Returns the weight of what it kept.
    fn iteration(&mut self, each: &For, scope: &Scope, gathered: &mut Gathered) -> usize {
        let included =
            each.condition.as_ref().map_or(Some(true), |test| self.condition(test, scope, &mut gathered.marks));
        if included != Some(true) {
            gathered.unknown |= included.is_none();
            return 0;
        }
        let Some(key_expr) = &each.key else {
            let value = self.value(&each.value, scope);
            return gathered.elements.push_mut(value).weight();
        };
        let Some(key) = self.key(key_expr, scope, &mut gathered.marks) else {
            gathered.unknown = true;
            return 0;
        };
        let value = self.value(&each.value, scope);
        let group = gathered.groups.entry(key.clone()).or_default();
        if !each.group && !group.is_empty() {
            let secret = scope.holds_secret || !gathered.marks.is_empty();
            let shown = if secret { "the same key".into() } else { format!("the key {}", quote_briefly(&key)) };
            let error = Diagnostic::error(format!("two elements give {shown}"))
                .help("make the keys unique, or write `...` after the value to group the values by key");
            self.fail(error, key_expr, scope);
        }
        key.len() + group.push_mut(value).weight()
    }

    pub(super) fn splat(&mut self, source_expr: &Expr, each: &Expr, scope: &Scope) -> Value {
        let first_error = self.errors.len();
        let source = self.value(source_expr, scope);
        let (ty, marks) = (source.ty(), source.marks());
        if self.errors.len() > first_error {
            return Value::dynamic();
        }
        if source.is_null() && ty.is_sequence() {
            let error = Diagnostic::error(format!("cannot apply `[*]` to a null {ty}"));
            return self.fail(error.help("check for null first, or wrap this in `try`"), source_expr, scope);
        }
        if source.is_null() || ty.is_dynamic() {
            return if source.is_null() { Value::tuple([]) } else { Value::dynamic() }.mark(marks);
        }
        let mut scope = scope.clone();
        scope.holds_secret |= source.is_marked();
        let name = Name::from(SPLAT_ITEM);
        let mut apply = |item: Value| {
            let built_before = self.built_bytes;
            let value = self.value(each, &scope.bind(name.clone(), item));
            self.end_iteration(first_error, built_before, value.weight());
            value
        };
        let mut result_type = |item: &Type| apply(Value::unknown(item.clone())).ty().clone();
        let result = match (ty, source.elements()) {
            (Type::List(element) | Type::Set(element), None | Some([])) => {
                let (min_length, max_length) = source.length_range();
                let refinements = Refinements { not_null: true, min_length, max_length, ..Refinements::default() };
                Value::refined(Type::list(result_type(element)), refinements)
            }
            (Type::Tuple(tuple), None) => Value::unknown_not_null(Type::tuple(tuple.types().iter().map(result_type))),
            (_, Some(elements)) => {
                let items: Vec<_> = elements.iter().cloned().map(apply).collect();
                let is_list = ty.is_collection() && Value::common_type(&items).is_some();
                if is_list { Value::list(Type::Dynamic, items) } else { Value::tuple(items) }
            }
            // Any other value is a tuple of one, or of none if it turns out to be null.
            _ => {
                let item = apply(source.clone());
                if source.is_certainly_not_null() { Value::tuple([item]) } else { return Value::dynamic().mark(marks) }
            }
        };
        if self.errors.len() > first_error {
            return Value::unknown(result.ty().clone());
        }
        self.built(result).mark(marks)
    }
}
