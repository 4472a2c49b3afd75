//! Tracing through the forms of an expression.

use std::rc::Rc;

use terrane_discover::generate::key_code;
use terrane_syntax::{Expr, ExprKind, For, ObjectItem, StepKind, UnaryOperator};
use terrane_value::{Step, Type, Value, convert};

use super::Obstacle;
use super::operations::{Action, Operation, applied, between, is_alike, position, replacement};
use super::text::{Container, Kind, NewItem};
use super::tracer::{Dialect, Origin, Place, Tracer, Way, key_at};

pub(super) fn step_for(key: &Value) -> Option<Step> {
    let index = || Some(Step::Index(key.as_number()?.as_usize()?));
    key.as_name().map(|name| Step::Key(name.clone())).or_else(index)
}

pub(super) fn path_of(steps: &[terrane_syntax::Step]) -> Vec<Step> {
    let step = |step: &terrane_syntax::Step| match &step.kind {
        StepKind::Attribute(name) => Some(Step::Key(name.clone())),
        StepKind::Index(key) => step_for(key),
    };
    steps.iter().filter_map(step).collect()
}

pub(super) fn under(steps: &[Step], operations: Vec<Operation>) -> Vec<Operation> {
    operations.into_iter().map(|operation| operation.under(steps)).collect()
}

impl<'a> Tracer<'a> {
    /// Finds the edits after which an expression has the value that these operations would give it.
    pub fn trace(&mut self, expr: &Expr, place: &Place, mut operations: Vec<Operation>) {
        if operations.is_empty() {
            return;
        }
        let current = place.value(expr);
        if let Some((old, new)) = current.as_ref().filter(|it| it.is_wholly_known()).zip(replacement(&operations)) {
            operations = between(old, new);
        }
        if operations.is_empty() {
            return;
        }
        match expr.kind() {
            ExprKind::Parentheses(inner) | ExprKind::TemplateWrap(inner) => self.trace(inner, place, operations),
            ExprKind::Traversal(traversal) => self.trace_reference(traversal, place, operations),
            ExprKind::Relative { source, steps } => self.trace(source, place, under(&path_of(steps), operations)),
            ExprKind::Index { collection, key } => match place.value(key).as_ref().and_then(step_for) {
                Some(step) => self.trace(collection, place, under(&[step], operations)),
                None => self.stop(Obstacle::Computed, expr.span()),
            },
            ExprKind::Object(_) | ExprKind::Tuple(_) if replacement(&operations).is_some() => {
                self.replace_collection(expr, place, &applied(&Value::dynamic(), &operations));
            }
            ExprKind::Object(items) => self.trace_object(expr, items, place, &operations),
            ExprKind::Tuple(items) => self.trace_tuple(expr, items, place, &operations),
            ExprKind::Call(call) => self.trace_call(expr, call, place, operations),
            ExprKind::For(each) if !each.group => self.trace_loop(expr, each, place, operations),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.trace_conditional(expr, condition, [then, otherwise], place, operations);
            }
            ExprKind::Unary { operator: UnaryOperator::Not, operand }
                if let Some(flag) = replacement(&operations).and_then(Value::as_bool) =>
            {
                self.trace(operand, place, vec![Operation::set(Value::bool(!flag))]);
            }
            ExprKind::JsonString(string) if place.dialect == Dialect::Code && !expr.traversals().is_empty() => {
                match string.template().map(Expr::kind) {
                    Ok(ExprKind::TemplateWrap(inner)) if matches!(inner.kind(), ExprKind::Traversal(_)) => {
                        self.trace(inner, place, operations)
                    }
                    _ => self.stop(Obstacle::Computed, expr.span()),
                }
            }
            ExprKind::Template(_) | ExprKind::Literal(_)
                if let Some(text) = replacement(&operations).and_then(Value::as_str)
                    && current.as_ref().is_some_and(|it| it.as_str().is_some()) =>
            {
                self.trace_text(expr, place, text);
            }
            ExprKind::Literal(_) | ExprKind::JsonString(_) | ExprKind::Unary { .. } | ExprKind::Template(_)
                if expr.traversals().is_empty() =>
            {
                self.replace_literal(expr, place, current, &operations);
            }
            _ => self.stop(Obstacle::Computed, expr.span()),
        }
    }

    fn replace_literal(&mut self, expr: &Expr, place: &Place, current: Option<Value>, operations: &[Operation]) {
        let current = current.unwrap_or_else(|| Value::null(Type::Dynamic));
        if !current.is_null() && replacement(operations).is_none() {
            return self.stop(Obstacle::Computed, expr.span());
        }
        // A number that is written as text stays so, and the reverse.
        let new = applied(&current, operations);
        let same_type = convert(&new, current.ty()).ok().filter(|it| current.ty().is_primitive() && is_alike(it, &new));
        self.replace(expr.span(), place, &same_type.unwrap_or(new));
    }

    fn replace_collection(&mut self, expr: &Expr, place: &Place, new: &Value) {
        match (expr.kind(), new.entries()) {
            // It could not be evaluated, since it reads an element that is yet to be added.
            (ExprKind::Object(items), Some(entries)) => {
                let each =
                    entries.iter().map(|(key, part)| Operation::set(part.clone()).under(&[Step::Key(key.clone())]));
                self.trace_object(expr, items, place, &each.collect::<Vec<_>>());
            }
            _ => self.replace(expr.span(), place, new),
        }
    }

    fn kind(expr: &Expr, place: &Place, native: Kind) -> Kind {
        if expr.span().file().is_json() || place.dialect == Dialect::Document { Kind::Json } else { native }
    }

    fn trace_object(&mut self, expr: &Expr, items: &[ObjectItem], place: &Place, operations: &[Operation]) {
        let key_of = |item: &ObjectItem| convert(&place.value(&item.key)?, &Type::String).ok()?.as_name().cloned();
        let keys: Vec<_> = items.iter().map(key_of).collect();
        let mut by_key = std::collections::BTreeMap::<_, Vec<_>>::new();
        for operation in operations {
            match operation.split().and_then(|(step, rest)| Some((step.name()?, rest))) {
                Some((key, rest)) => by_key.entry(key).or_default().push(rest),
                None => return self.stop(Obstacle::Computed, expr.span()),
            }
        }
        let kind = Self::kind(expr, place, Kind::Object);
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for (key, operations) in by_key {
            match (keys.iter().rposition(|it| it.as_deref() == Some(key)), operations.iter().any(Operation::is_removal))
            {
                (Some(index), true) => removed.push(index),
                (Some(index), false) => self.trace(&items[index].value, place, operations),
                (None, true) => self.stop(Obstacle::Computed, expr.span()),
                (None, false) => {
                    let code = self.code(expr.span(), place, &applied(&Value::null(Type::Dynamic), &operations));
                    let key = if kind == Kind::Json {
                        self.code(expr.span(), place, &Value::string(key))
                    } else {
                        key_code(key)
                    };
                    added.push(NewItem { key, code, after: None });
                }
            }
        }
        let items = items.iter().map(|item| item.key.span().to(item.value.span())).collect();
        self.edit_container(&Container { span: expr.span().clone(), items, kind }, &removed, &added);
    }

    fn trace_tuple(&mut self, expr: &Expr, items: &[Expr], place: &Place, operations: &[Operation]) {
        let values =
            Value::tuple(items.iter().map(|item| place.value(item).unwrap_or_else(Value::dynamic)).collect::<Vec<_>>());
        let (mut inside, mut removed, mut added) = (vec![Vec::new(); items.len()], Vec::new(), Vec::new());
        for operation in operations {
            match (operation.split().and_then(|(step, rest)| Some((position(&values, step)?, rest))), &operation.action)
            {
                (Some((index, rest)), _) if rest.is_removal() => removed.push(index),
                (Some((index, rest)), _) => inside[index].push(rest),
                (None, Action::Append(value)) if operation.path.is_empty() => {
                    added.push(NewItem { key: String::new(), code: self.code(expr.span(), place, value), after: None });
                }
                (None, _) => self.stop(Obstacle::Computed, expr.span()),
            }
        }
        items.iter().zip(inside).for_each(|(item, operations)| self.trace(item, place, operations));
        let (items, kind) =
            (items.iter().map(|item| item.span().clone()).collect(), Self::kind(expr, place, Kind::List));
        self.edit_container(&Container { span: expr.span().clone(), items, kind }, &removed, &added);
    }

    fn trace_conditional(
        &mut self,
        expr: &Expr,
        condition: &Expr,
        branches: [&Expr; 2],
        place: &Place,
        operations: Vec<Operation>,
    ) {
        let Some(holds) = place.value(condition).and_then(|it| convert(&it, &Type::Bool).ok()?.as_bool()) else {
            return self.stop(Obstacle::Computed, expr.span());
        };
        let (taken, other) = (branches[usize::from(!holds)], branches[usize::from(holds)]);
        let wanted = place.result(expr, &operations);
        let mut ways: Vec<Way> = vec![Box::new(|tracer| tracer.trace(taken, place, operations))];
        // A module's switch is there to be turned. In the user's own code, the condition may mean much more.
        if self.sources.obstacle_to_editing(expr.span()).is_some() {
            ways.push(match place.value(other).is_some_and(|it| is_alike(&it, &wanted)) {
                true => Box::new(|tracer| tracer.trace(condition, place, vec![Operation::set(Value::bool(!holds))])),
                false => Box::new(|tracer| tracer.trace(other, place, vec![Operation::set(wanted)])),
            });
        }
        self.choose(ways);
    }

    fn trace_loop(&mut self, expr: &Expr, each: &For, place: &Place, operations: Vec<Operation>) {
        let (Some(collection), Some(result)) = (place.value(&each.collection), place.value(expr)) else {
            return self.stop(Obstacle::Computed, expr.span());
        };
        let bind = |key: Value, value: Value, origin| {
            let place =
                each.key_variable.as_ref().map_or(place.clone(), |name| place.bind(name, key, Origin::Key, false));
            place.bind(&each.value_variable, value, origin, false)
        };
        let outer = Rc::new(place.clone());
        let turns = collection.children().iter().enumerate().map(|(index, element)| {
            let step = collection.step(index);
            let origin =
                Origin::Element { collection: each.collection.clone(), place: outer.clone(), step: step.clone() };
            (bind(key_at(&step), element.clone(), origin), step)
        });
        let is_kept = |turn: &Place| {
            each.condition.as_ref().is_none_or(|it| turn.value(it).and_then(|it| it.as_bool()) == Some(true))
        };
        let turns: Vec<_> = turns.filter(|(turn, _)| is_kept(turn)).collect();
        let turn_at = |step: &Step| match (&each.key, step.name()) {
            (Some(key), Some(name)) => {
                turns.iter().position(|(turn, _)| turn.value(key).is_some_and(|it| is_alike(&it, &Value::string(name))))
            }
            _ => position(&result, step),
        };
        let (mut inside, mut on_collection) = (vec![Vec::new(); turns.len()], Vec::new());
        for operation in operations {
            let new_key =
                operation.path.first().filter(|_| operation.path.len() == 1 && collection.entries().is_some());
            match (operation.split().and_then(|(step, rest)| Some((turn_at(step)?, rest))), &operation.action, new_key)
            {
                (Some((turn, rest)), ..) if rest.is_removal() => {
                    on_collection.push(Operation::remove(turns[turn].1.clone()))
                }
                (Some((turn, rest)), ..) => inside[turn].push(rest),
                (None, Action::Append(value), None) | (None, Action::Set(value), Some(_)) => {
                    let turn = bind(new_key.map_or_else(Value::dynamic, key_at), Value::empty_object(), Origin::New);
                    let element = self
                        .new_element(|tracer| tracer.trace(&each.value, &turn, vec![Operation::set(value.clone())]));
                    on_collection.push(new_key.map_or(Operation::append(element.clone()), |key| {
                        Operation::set(element).under(std::slice::from_ref(key))
                    }));
                }
                _ => self.stop(Obstacle::Computed, expr.span()),
            }
        }
        turns.iter().zip(inside).for_each(|((turn, _), operations)| self.trace(&each.value, turn, operations));
        self.trace(&each.collection, place, on_collection);
    }

    /// The element that has all that `ask` asks of it.
    pub fn new_element(&mut self, ask: impl FnOnce(&mut Self)) -> Value {
        let outer = std::mem::take(&mut self.asked_of_new);
        ask(self);
        applied(&Value::null(Type::Dynamic), &std::mem::replace(&mut self.asked_of_new, outer))
    }
}
