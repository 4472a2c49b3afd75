//! `count`, `for_each` and `enabled`.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use terrane_address::InstanceKey;
use terrane_config::Repetition;
use terrane_lang::{Scope, evaluate};
use terrane_syntax::{Diagnostic, Expr};
use terrane_value::{Type, Value, View};

use super::{ExpandedModule, Walk};
use crate::blocker::{Deferral, Outcome};
use crate::graph::NodeId;

/// The most instances of resources and modules, taken together, that one configuration may have.
const MAX_INSTANCES: usize = 1_000_000;

/// The instances of a block.
pub struct Expansion {
    shape: Shape,
    /// In order of key.
    pub instances: Vec<RepetitionData>,
}

#[derive(Clone, Copy)]
enum Shape {
    /// One instance, or none if it is not enabled.
    Single,
    Count,
    ForEach,
    /// While validating, one instance stands for all.
    Hypothetical,
}

#[derive(Clone)]
pub struct RepetitionData {
    pub key: InstanceKey,
    /// `count` or `each`.
    binding: Option<(&'static str, Value)>,
}

fn key_value(key: &InstanceKey) -> Option<Value> {
    match key {
        InstanceKey::None => None,
        InstanceKey::Int(index) => Some(Value::int(*index)),
        InstanceKey::String(name) => Some(Value::string(name.clone())),
    }
}

impl RepetitionData {
    pub fn single() -> Self {
        Self { key: InstanceKey::None, binding: None }
    }

    /// All that is known of an instance that the configuration may no longer have.
    pub fn of_key(key: &InstanceKey) -> Self {
        match (key, key_value(key)) {
            (InstanceKey::Int(_), Some(index)) => Self::counted(key.clone(), index),
            (_, Some(name)) => Self::each(key.clone(), name, Value::dynamic()),
            (_, None) => Self::single(),
        }
    }

    fn counted(key: InstanceKey, index: Value) -> Self {
        Self { key, binding: Some(("count", Value::object([("index", index)]))) }
    }

    pub fn each(key: InstanceKey, name: Value, value: Value) -> Self {
        Self { key, binding: Some(("each", Value::object([("key", name), ("value", value)]))) }
    }

    pub fn bind(&self, scope: &Scope) -> Scope {
        self.binding.as_ref().map_or_else(|| scope.clone(), |(name, value)| scope.with(*name, value.clone()))
    }
}

impl Expansion {
    pub(super) fn empty() -> Self {
        Self { shape: Shape::Hypothetical, instances: Vec::new() }
    }

    pub fn position(&self, key: &InstanceKey) -> Option<usize> {
        self.instances.binary_search_by(|repetition_data| repetition_data.key.cmp(key)).ok()
    }

    /// The value of the whole block, from one value for each instance.
    pub fn gather(&self, values: Vec<Value>) -> Value {
        let name = |repetition_data: &RepetitionData| match &repetition_data.key {
            InstanceKey::String(name) => Some(name.clone()),
            _ => None,
        };
        match self.shape {
            Shape::Single => values.into_iter().next().unwrap_or_else(|| Value::null(Type::Dynamic)),
            Shape::Count => Value::tuple(values),
            Shape::ForEach => Value::object(self.instances.iter().filter_map(name).zip(values)),
            Shape::Hypothetical => Value::dynamic(),
        }
    }
}

/// The value of a setting that is true or false; `None` while it is unknown. Like `count` it may be
/// sensitive, as `aws_db_instance.a != null` is.
pub(super) fn switch(name: &str, value: &Value, expr: &Expr) -> Result<Option<bool>, Diagnostic> {
    let invalid =
        |problem: &str, help: &'static str| Diagnostic::error(format!("`{name}` {problem}")).at(expr.span()).help(help);
    if value.marks().is_ephemeral() {
        return Err(invalid("comes from an ephemeral value", "use a value that is the same in plan and apply"));
    }
    match terrane_value::convert(value, &Type::Bool) {
        Ok(value) if value.is_null() => Err(invalid("is null", "give true or false")),
        Ok(value) => Ok(value.as_bool()),
        Err(_) => Err(invalid(&format!("is a {}", value.ty()), "give true or false")),
    }
}

impl Walk {
    pub(super) async fn expand(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        repetition: &Repetition,
        deferral: impl FnOnce() -> Deferral,
    ) -> Outcome<Expansion> {
        let Some(expr) = repetition.expr() else {
            return Ok(Expansion { shape: Shape::Single, instances: vec![RepetitionData::single()] });
        };
        let value = evaluate(expr, &self.scope(module_instance, &self.graph[id].reads.expansion).await?)?;
        let (shape, instances) = match repetition {
            Repetition::Count(_) => (Shape::Count, self.counted(&value, expr)?),
            Repetition::Enabled(_) => {
                let instances = |is_enabled| vec![RepetitionData::single(); usize::from(is_enabled)];
                (Shape::Single, switch("enabled", &value, expr)?.map(instances))
            }
            _ => (Shape::ForEach, self.keyed(&value, expr)?),
        };
        if self.is_validating() {
            let repetition_data = match shape {
                Shape::Single => RepetitionData::single(),
                Shape::Count => RepetitionData::counted(InstanceKey::None, Value::unknown(Type::Number)),
                _ => RepetitionData::each(InstanceKey::None, Value::unknown(Type::String), Value::dynamic()),
            };
            return Ok(Expansion { shape: Shape::Hypothetical, instances: vec![repetition_data] });
        }
        Ok(Expansion { shape, instances: instances.ok_or_else(deferral)? })
    }

    fn admit(&self, count: usize, expr: &Expr) -> Result<(), Diagnostic> {
        let add = |total: usize| total.checked_add(count).filter(|total| *total <= MAX_INSTANCES);
        let before = self.instance_count.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        before.map(|before| self.run.expect_objects(before + count)).map_err(|_| {
            Diagnostic::error(format!("this takes the configuration past the limit of {MAX_INSTANCES} instances"))
                .at(expr.span())
                .help("check the value, or split the configuration into several states")
        })
    }

    /// `None` while the count is unknown.
    fn counted(&self, value: &Value, expr: &Expr) -> Result<Option<Vec<RepetitionData>>, Diagnostic> {
        let invalid = |problem: &str| {
            let error = Diagnostic::error(format!("`count` {problem}")).at(expr.span());
            error.help("give a whole number that is zero or more")
        };
        if value.deep_marks().is_ephemeral() {
            return Err(invalid("comes from an ephemeral value, which may differ between plan and apply"));
        }
        let number = terrane_value::convert(&value.unmarked(), &Type::Number)
            .map_err(|_| invalid(&format!("is a {}, not a number", value.ty())))?;
        let count = match number.view() {
            View::Unknown => return Ok(None),
            View::Number(number) if !number.is_whole() => return Err(invalid("is not a whole number")),
            View::Number(number) if number.is_sign_negative() && !number.is_zero() => {
                return Err(invalid("is negative"));
            }
            View::Number(number) => number.as_usize().unwrap_or(usize::MAX),
            _ => return Err(invalid("is null")),
        };
        self.admit(count, expr)?;
        let repetition_data = |index| RepetitionData::counted(InstanceKey::Int(index), Value::int(index));
        Ok(Some((0..).take(if self.is_validating() { 0 } else { count }).map(repetition_data).collect()))
    }

    /// `None` while the keys are unknown.
    fn keyed(&self, value: &Value, expr: &Expr) -> Result<Option<Vec<RepetitionData>>, Diagnostic> {
        let invalid = |problem: &str, help: &str| {
            Diagnostic::error(format!("`for_each` {problem}")).at(expr.span()).help(help.to_owned())
        };
        let wanted = "give a map, or a set of strings; `toset` makes one from a list";
        if value.is_sensitive() {
            let help =
                "instance keys are shown everywhere: use keys that are no secret, with `nonsensitive` if need be";
            return Err(invalid("is sensitive", help));
        }
        if value.deep_marks().is_ephemeral() {
            return Err(invalid("comes from an ephemeral value", "use a value that is the same in plan and apply"));
        }
        if value.is_null() {
            return Err(invalid("is null", wanted));
        }
        let ty = value.ty();
        if !(ty.is_dynamic() || ty.is_mapping() || ty.is_set()) {
            return Err(invalid(&format!("is a {ty}"), wanted));
        }
        if !value.is_known() || (ty.is_set() && !value.is_wholly_known()) {
            return Ok(None);
        }
        self.admit(value.children().len(), expr)?;
        let repetition_data = |name: &Arc<str>, value: &Value| {
            RepetitionData::each(InstanceKey::String(name.clone()), Value::string(name.clone()), value.clone())
        };
        let of_element = |element: &Value| match element.as_name() {
            Some(name) => Ok(repetition_data(name, element)),
            None if element.is_null() => {
                Err(invalid("holds a null", "leave it out with `compact` or a `for` expression"))
            }
            None => Err(invalid(&format!("is a {ty}"), wanted)),
        };
        let mut instances: Vec<RepetitionData> = match value.entries() {
            Some(entries) => entries.iter().map(|(name, value)| repetition_data(name, value)).collect(),
            None => value.children().iter().map(of_element).collect::<Result<_, _>>()?,
        };
        instances.sort_by(|one, other| one.key.cmp(&other.key));
        Ok(Some(instances))
    }
}
