//! Filling in what a provider would compute: with the values that the test gives, or else with made-up ones.

use std::hash::{DefaultHasher, Hash, Hasher};

use terrane_provider::{Block, Member, Nested, Nesting};
use terrane_value::{Path, Step, Type, Value, ValueError, convert};

const TEXT_LENGTH: usize = 8;

/// What is to be filled in, and with what.
#[derive(Clone, Copy, PartialEq)]
pub enum Filling {
    /// What the configuration leaves to the provider becomes unknown.
    Later,
    /// It gets its value at once.
    Now,
    /// What a plan has left unknown gets its value.
    AfterPlan,
}

pub struct Filler {
    filling: Filling,
    seed: u64,
    path: Path,
    /// Every value that does not fit.
    pub errors: Vec<ValueError>,
}

impl Filler {
    pub fn new(filling: Filling, seed: u64) -> Self {
        Self { filling, seed, path: Path::new(), errors: Vec::new() }
    }

    pub fn object(&mut self, block: &Block, object: &Value, given: Option<&Value>) -> Value {
        let Some(entries) = object.entries() else { return object.clone() };
        let given = self.as_object(given);
        object.map_children(|index, value| {
            let name = &entries.keys()[index];
            let given = given.and_then(|given| given.attr(name));
            let is_open = if self.filling == Filling::AfterPlan { !value.is_known() } else { value.is_null() };
            self.under(Step::attr(name.clone()), |filler| match (block.member(name), block.nested(name)) {
                (Some(Member::Attribute(attribute)), _) if attribute.computed && is_open => match filler.filling {
                    Filling::Later => Value::unknown(attribute.ty.clone()),
                    _ => filler.value(&attribute.ty, given),
                },
                (_, Some(nested)) => filler.nested(nested, value, given),
                _ => value.clone(),
            })
        })
    }

    /// One object speaks for all the blocks of a type. How many there are is up to the configuration.
    fn nested(&mut self, nested: &Nested, value: &Value, given: Option<&Value>) -> Value {
        if nested.is_single() {
            return self.object(&nested.block, value, given);
        }
        // The order of a set can change between plan and apply, which must make up the same values.
        let has_order = nested.nesting != Nesting::Set || self.filling == Filling::AfterPlan;
        value.map_children(|index, object| {
            let step = Step::Index(if has_order { index } else { 0 });
            self.under(step, |filler| filler.object(&nested.block, object, given))
        })
    }

    fn value(&mut self, ty: &Type, given: Option<&Value>) -> Value {
        match (ty, given) {
            (_, Some(given)) if given.is_null() => Value::null(ty.clone()),
            (Type::Object(object), _) => {
                let given = self.as_object(given);
                let attribute = |(name, ty): (&terrane_value::Name, &Type)| {
                    self.under(Step::attr(name.clone()), |filler| filler.value(ty, given.and_then(|it| it.attr(name))))
                };
                Value::object_of(object, object.iter().map(attribute).collect::<Vec<_>>())
            }
            (_, Some(given)) => {
                let whole = match ty.element() {
                    Some(element) if ty.is_sequence() == given.ty().is_sequence() => {
                        given.map_children(|index, part| {
                            self.under(Step::Index(index), |filler| filler.value(element, Some(part)))
                        })
                    }
                    _ => given.clone(),
                };
                convert(&whole, ty).unwrap_or_else(|error| {
                    self.refuse(error.message);
                    Value::null(ty.clone())
                })
            }
            (Type::String, None) => Value::string(self.text()),
            (Type::Number, None) => Value::int(0),
            (Type::Bool, None) => Value::bool(false),
            (Type::List(element), None) => Value::list((**element).clone(), []),
            (Type::Set(element), None) => Value::set((**element).clone(), []),
            (Type::Map(element), None) => Value::map::<&str>((**element).clone(), []),
            (Type::Dynamic | Type::Tuple(_), None) => Value::null(ty.clone()),
        }
    }

    fn as_object<'a>(&mut self, given: Option<&'a Value>) -> Option<&'a Value> {
        let given = given.filter(|given| !given.is_null() && self.filling != Filling::Later)?;
        if !given.ty().is_mapping() {
            self.refuse(format!("an object is required, not a {}", given.ty()));
        }
        Some(given)
    }

    fn refuse(&mut self, message: String) {
        self.errors.push(ValueError { path: self.path.clone(), message });
    }

    fn under(&mut self, step: Step, fill: impl FnOnce(&mut Self) -> Value) -> Value {
        self.path.push(step);
        let value = fill(self);
        self.path.pop();
        value
    }

    fn text(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (self.seed, self.path.to_string()).hash(&mut hasher);
        let digits = std::iter::successors(Some(hasher.finish()), |rest| Some(rest / 36));
        digits.take(TEXT_LENGTH).filter_map(|rest| char::from_digit((rest % 36) as u32, 36)).collect()
    }
}
