//! The steps that turn one value into another, as small as they can be: each may have an origin of its own.

use terrane_naming::includes;
use terrane_value::{Step, Type, Value, convert};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Operation {
    pub path: Vec<Step>,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Set(Value),
    /// Takes what the path leads to out of its collection.
    Remove,
    /// Adds to the end of the list or the set that the path leads to.
    Append(Value),
}

impl Operation {
    pub fn set(value: Value) -> Self {
        Self { path: Vec::new(), action: Action::Set(value) }
    }

    pub fn remove(step: Step) -> Self {
        Self { path: vec![step], action: Action::Remove }
    }

    pub fn append(value: Value) -> Self {
        Self { path: Vec::new(), action: Action::Append(value) }
    }

    pub fn under(mut self, steps: &[Step]) -> Self {
        self.path.splice(..0, steps.iter().cloned());
        self
    }

    /// The first step, and what is done there.
    pub fn split(&self) -> Option<(&Step, Self)> {
        let (step, rest) = self.path.split_first()?;
        Some((step, Self { path: rest.to_vec(), action: self.action.clone() }))
    }

    pub fn is_removal(&self) -> bool {
        self.path.is_empty() && self.action == Action::Remove
    }
}

/// The value that these operations put in place of the whole, if that is what they do.
pub(super) fn replacement(operations: &[Operation]) -> Option<&Value> {
    match operations {
        [Operation { path, action: Action::Set(value) }] if path.is_empty() => Some(value),
        _ => None,
    }
}

/// Equal but for the conversions that lie between an expression and an argument.
pub(super) fn is_alike(written: &Value, value: &Value) -> bool {
    let (written, value) = (&written.unmarked(), &value.unmarked());
    written == value
        || convert(written, value.ty()).is_ok_and(|converted| converted == *value)
        || (written.entries().is_some() && includes(value, written) && includes(written, value))
}

pub(super) fn position(collection: &Value, step: &Step) -> Option<usize> {
    match step {
        Step::Element(element) => collection.elements()?.iter().position(|it| is_alike(it, element)),
        Step::Index(index) => (*index < collection.elements()?.len()).then_some(*index),
        _ => step.position_in(collection),
    }
}

/// Neither value has marks.
pub(super) fn between(old: &Value, new: &Value) -> Vec<Operation> {
    if is_alike(old, new) {
        return Vec::new();
    }
    if let Some((old, new)) = old.entries().zip(new.entries()) {
        let gone = old
            .iter()
            .filter(|(key, _)| new.get(key).is_none())
            .map(|(key, _)| Operation::remove(Step::Key(key.clone())));
        let changed = new.iter().flat_map(|(key, value)| {
            let inner = match old.get(key) {
                Some(old) => between(old, value),
                None => Vec::from_iter((!value.is_null()).then(|| Operation::set(value.clone()))),
            };
            inner.into_iter().map(|operation| operation.under(&[Step::Key(key.clone())]))
        });
        return gone.chain(changed).collect();
    }
    let Some((old_items, new_items)) = old.elements().zip(new.elements()) else {
        return vec![Operation::set(new.clone())];
    };
    let is_set = old.ty().is_set() || new.ty().is_set();
    let step = |index| if old.ty().is_set() { old.step(index) } else { Step::Index(index) };
    if !is_set && old_items.len() == new_items.len() {
        let inner =
            |index| between(&old_items[index], &new_items[index]).into_iter().map(move |it| it.under(&[step(index)]));
        return (0..old_items.len()).flat_map(inner).collect();
    }
    let (mut added, mut operations) = (new_items.to_vec(), Vec::new());
    for (index, item) in old_items.iter().enumerate() {
        // In a list, what stays must come first, and in its old order.
        match added.iter().take(if is_set { usize::MAX } else { 1 }).position(|it| is_alike(item, it)) {
            Some(kept) => _ = added.remove(kept),
            // One statement of a policy may change while another is added.
            None if !is_set && item.entries().is_some() && added.len() >= old_items.len() - index => {
                operations.extend(between(item, &added.remove(0)).into_iter().map(|it| it.under(&[step(index)])));
            }
            None => operations.push(Operation::remove(step(index))),
        }
    }
    operations.extend(added.into_iter().map(Operation::append));
    operations
}

/// Collections become objects and tuples, as they are written.
pub(super) fn applied(base: &Value, operations: &[Operation]) -> Value {
    if let Some(value) = operations.chunks(1).find_map(replacement) {
        return value.clone();
    }
    let below = |is_here: &dyn Fn(&Step) -> bool| -> Vec<_> {
        operations.iter().filter_map(Operation::split).filter(|(step, _)| is_here(step)).map(|(_, rest)| rest).collect()
    };
    let result = |old: &Value, operations: Vec<Operation>| match &operations[..] {
        [] => Some(old.clone()),
        all if all.iter().any(Operation::is_removal) => None,
        all => Some(applied(old, all)),
    };
    let named: Vec<_> = operations.iter().filter_map(|it| it.path.first()?.name()).collect();
    if !named.is_empty() {
        let keys = base.entries().into_iter().flatten().map(|(key, _)| &**key).chain(named);
        let null = Value::null(Type::Dynamic);
        let entry =
            |key| Some((key, result(base.attr(key).unwrap_or(&null), below(&|step| step.name() == Some(key)))?));
        return Value::object(keys.collect::<std::collections::BTreeSet<_>>().into_iter().filter_map(entry));
    }
    let kept = base.children().iter().enumerate();
    let kept = kept.filter_map(|(index, old)| result(old, below(&|step| position(base, step) == Some(index))));
    let appended = operations.iter().filter_map(|operation| match &operation.action {
        Action::Append(value) if operation.path.is_empty() => Some(value.clone()),
        _ => None,
    });
    Value::tuple(kept.chain(appended).collect::<Vec<_>>())
}

/// A document as near to the old one as its meaning allows. Clouds reorder lists, and spell a list of one as its element.
pub(super) fn aligned(old: &Value, new: &Value) -> Value {
    if let Some(entries) = new.entries() {
        let entry = |(key, part): (&terrane_value::Name, &Value)| {
            (key.clone(), old.attr(key).map_or(part.clone(), |old| aligned(old, part)))
        };
        return Value::object(entries.iter().map(entry));
    }
    let Some(old_items) = old.elements() else {
        return new.elements().filter(|items| *items == std::slice::from_ref(old)).map_or(new, |_| old).clone();
    };
    let (mut rest, mut items) = (new.elements().unwrap_or(std::slice::from_ref(new)).to_vec(), Vec::new());
    let mut take = |is_it: &dyn Fn(&Value) -> bool| rest.iter().position(is_it).map(|found| rest.remove(found));
    let same: Vec<_> =
        old_items.iter().map(|old| take(&|new| aligned(old, new) == *old).map(|_| old.clone())).collect();
    for (old, same) in old_items.iter().zip(same) {
        // A statement that has changed is still the one with the same `Sid`, or else the next.
        let is_heir =
            |new: &Value| old.entries().is_some() && new.entries().is_some() && new.attr("Sid") == old.attr("Sid");
        items.extend(same.or_else(|| take(&is_heir).map(|new| aligned(old, &new))));
    }
    Value::tuple(items.into_iter().chain(rest).collect::<Vec<_>>())
}
