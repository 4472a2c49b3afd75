//! Attributes and indexes.

use terrane_syntax::{Diagnostic, Expr, Step, StepKind};
use terrane_value::{Name, Type, Value, convert};

use super::Evaluator;
use crate::Scope;
use crate::print::quote_briefly;

/// Looking for a near miss among more keys would make `try(large[key], ...)` slow.
const MAX_SUGGESTED_FROM: usize = 500;

impl Evaluator {
    pub(super) fn steps(&mut self, source: &Value, steps: &[Step], expr: &Expr, scope: &Scope) -> Value {
        let access = Access { explain: !self.quiet && !scope.holds_secret };
        let mut value = source.clone();
        for step in steps {
            match access.step(&value, step) {
                Ok(next) => value = next,
                Err(error) => return self.fail(error.at(&step.span), expr, scope),
            }
        }
        value
    }

    pub(super) fn index(&mut self, collection: &Expr, key: &Expr, expr: &Expr, scope: &Scope) -> Value {
        let (collection_value, key_value) = (self.value(collection, scope), self.value(key, scope));
        let access = Access { explain: !self.quiet && !scope.holds_secret };
        access.index(&collection_value, &key_value).unwrap_or_else(|error| self.fail(error.at(key.span()), expr, scope))
    }
}

pub(super) struct Access {
    /// Whether an error may name keys that were computed.
    pub(super) explain: bool,
}

impl Access {
    pub(super) fn step(&self, source: &Value, step: &Step) -> Result<Value, Diagnostic> {
        match &step.kind {
            StepKind::Attribute(name) => self.attribute(source, name),
            StepKind::Index(key) => self.index(source, key),
        }
    }

    fn attribute(&self, source: &Value, name: &str) -> Result<Value, Diagnostic> {
        let error = |what: &str| Diagnostic::error(format!("cannot read the attribute `{name}` of {what}"));
        match source.ty() {
            _ if source.is_null() => Err(error("null").help("check for null first, or wrap this in `try`")),
            Type::Dynamic => Ok(Value::dynamic().mark(source.marks())),
            Type::Object(_) | Type::Map(_) => self.entry(source, name, true),
            Type::List(_) | Type::Tuple(_) => Err(error(&format!("a {}", source.ty()))
                .help(format!("pick one element, as in `[0].{name}`, or read it from all with `[*].{name}`"))),
            Type::Set(_) => Err(error("a set").help(format!("read it from all the elements with `[*].{name}`"))),
            primitive => Err(error(&format!("a {primitive}")).label("only objects and maps have attributes")),
        }
    }

    fn entry(&self, source: &Value, name: &str, name_is_public: bool) -> Result<Value, Diagnostic> {
        let found = match source.entries() {
            Some(entries) => entries.get(name).cloned(),
            None => source.ty().element().or(source.ty().attr(name)).cloned().map(Value::unknown),
        };
        found.map(|value| value.mark(source.marks())).ok_or_else(|| {
            let what = if source.ty().is_collection() { "map has no key" } else { "object has no attribute" };
            if !name_is_public {
                return Diagnostic::error(format!("this {what} of that name"));
            }
            let error = Diagnostic::error(format!("this {what} {}", quote_briefly(name)));
            let names: &[Name] = match (source.entries(), source.ty().as_object()) {
                (Some(entries), _) => entries.keys(),
                (None, object) => object.map_or(&[], |object| object.names()),
            };
            let suggests = self.explain && !source.is_marked() && names.len() <= MAX_SUGGESTED_FROM;
            if suggests { error.suggest(name, names) } else { error }
        })
    }

    fn index(&self, source: &Value, key: &Value) -> Result<Value, Diagnostic> {
        let ty = source.ty();
        let invalid = |label: String| Diagnostic::error("this index is not valid").label(label);
        let wanted = match ty {
            _ if source.is_null() => {
                return Err(Diagnostic::error("cannot index null").help("check for null first, or wrap this in `try`"));
            }
            _ if key.is_null() => return Err(invalid("it is null".into())),
            _ if ty.is_dynamic() || key.ty().is_dynamic() => return Ok(Value::dynamic().mark(source.marks())),
            Type::List(_) | Type::Tuple(_) => Type::Number,
            Type::Map(_) | Type::Object(_) => Type::String,
            Type::Set(_) => {
                return Err(Diagnostic::error("the elements of a set have no index")
                    .help("go through them with `for`, or give them an order with `tolist` or `sort`"));
            }
            _ => return Err(Diagnostic::error(format!("cannot index a {ty}"))),
        };
        let key = convert(key, &wanted).map_err(|error| invalid(error.to_string()))?;
        if !key.is_known() || !source.is_known() && ty.is_collection() {
            return Ok(Value::unknown(ty.element().cloned().unwrap_or(Type::Dynamic)).mark(source.marks()));
        }
        if let Some(name) = key.as_str() {
            let found = self.entry(source, name, self.explain && !key.is_marked())?;
            // Terraform passes the key's marks on from a map, but not from an object.
            return Ok(if ty.is_collection() { found.mark(key.marks()) } else { found });
        }
        let found = key.as_number().and_then(|number| number.as_usize()).and_then(|index| match source.elements() {
            Some(elements) => elements.get(index).cloned(),
            None => ty.members()?.get(index).cloned().map(Value::unknown),
        });
        found.map(|value| value.mark(source.marks() | key.marks())).ok_or_else(|| {
            invalid(match (key.as_number(), source.length_range().0) {
                _ if key.is_marked() || source.is_marked() => "there is no such element".into(),
                (Some(number), _) if !number.is_whole() => "it is not a whole number".into(),
                (Some(number), _) if number.is_sign_negative() && !number.is_zero() => "it is negative".into(),
                (_, 0) => "there are no elements".into(),
                (_, length) => format!("the last element has the index {}", length - 1),
            })
        })
    }
}
