//! What is known of an unknown value.

use std::sync::Arc;

use crate::value::Repr;
use crate::{Name, Number, Type, Value, View};

/// One end of a range of numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub number: Number,
    pub inclusive: bool,
}

/// Promises about the value that an unknown will become. All but `not_null` hold only if it is not null.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Refinements {
    pub not_null: bool,
    /// How a string starts.
    pub prefix: Option<Name>,
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    pub min_length: usize,
    pub max_length: Option<usize>,
}

/// The longest collection that is built for no other reason than that its length is known.
const MAX_IMPLIED_LENGTH: usize = 1 << 20;

impl Refinements {
    /// Whether a value keeps these promises, as far as it is known.
    pub fn allows(&self, value: &Value) -> bool {
        match value.view() {
            View::Unknown | View::Bool(_) | View::Tuple(_) | View::Object(_) => true,
            View::Null => !self.not_null,
            View::String(text) => self.prefix.as_ref().is_none_or(|prefix| text.starts_with(&**prefix)),
            View::Number(number) => {
                let within = |bound: &Bound, inside: bool| inside || bound.inclusive && *number == bound.number;
                self.lower.as_ref().is_none_or(|bound| within(bound, *number > bound.number))
                    && self.upper.as_ref().is_none_or(|bound| within(bound, *number < bound.number))
            }
            View::List(_) | View::Set(_) | View::Map(_) => {
                let (least, most) = value.length_range();
                self.max_length.is_none_or(|max| least <= max) && most.is_none_or(|most| most >= self.min_length)
            }
        }
    }

    /// Only the promises that mean something for this type.
    fn for_type(self, ty: &Type) -> Self {
        let base = Self { not_null: self.not_null && !ty.is_dynamic(), ..Self::default() };
        let finite = |bound: Option<Bound>| bound.filter(|bound| !bound.number.is_infinite());
        match ty {
            Type::String => Self { prefix: self.prefix.filter(|prefix| !prefix.is_empty()), ..base },
            Type::Number => Self { lower: finite(self.lower), upper: finite(self.upper), ..base },
            _ if ty.is_collection() => Self { min_length: self.min_length, max_length: self.max_length, ..base },
            _ => base,
        }
    }

    /// The one known value that keeps these promises, if they leave no other.
    fn only_value(&self, ty: &Type) -> Option<Value> {
        if !self.not_null {
            return None;
        }
        if let (Some(lower), Some(upper)) = (&self.lower, &self.upper) {
            return (lower.inclusive && lower == upper).then(|| Value::number(lower.number.clone()));
        }
        let length = self.max_length.filter(|&max| max == self.min_length)?;
        let items = |element: &Type| vec![Value::unknown(element.clone()); length];
        match (ty, length) {
            (Type::Map(_), 0) => Some(Value::collection_of(ty, Some(Arc::default()), Vec::new())),
            (Type::Set(element), 0 | 1) | (Type::List(element), 0..=MAX_IMPLIED_LENGTH) => {
                Some(Value::collection_of(ty, None, items(element)))
            }
            _ => None,
        }
    }
}

impl Value {
    /// An unknown with refinements, or the known value if they allow only one.
    pub fn refined(ty: Type, refinements: Refinements) -> Self {
        let (refinements, ty) = (refinements.for_type(&ty), ty.without_optional());
        refinements
            .only_value(&ty)
            .unwrap_or_else(|| Self(Repr::Unknown(Default::default(), Arc::new((ty, refinements)))))
    }

    pub fn unknown_not_null(ty: Type) -> Self {
        Self::refined(ty, Refinements { not_null: true, ..Refinements::default() })
    }

    /// What is known of an unknown; nothing for any other value.
    pub fn refinements(&self) -> Option<&Refinements> {
        match &self.0 {
            Repr::Unknown(_, unknown) => Some(&unknown.1),
            _ => None,
        }
    }

    /// An unknown with the promise that it will not be null; any other value as it is.
    #[must_use]
    pub fn refine_not_null(self) -> Self {
        match self.refinements() {
            Some(known) if !known.not_null => {
                Self::refined(self.ty().clone(), Refinements { not_null: true, ..known.clone() }).mark(self.marks())
            }
            _ => self,
        }
    }

    pub fn is_certainly_not_null(&self) -> bool {
        self.refinements().map_or(!self.is_null(), |refinements| refinements.not_null)
    }

    /// The least and the most elements that the value may turn out to have.
    pub fn length_range(&self) -> (usize, Option<usize>) {
        let length = self.children().len();
        match (self.ty().members(), self.refinements()) {
            (Some(members), _) => (members.len(), Some(members.len())),
            (None, Some(refinements)) => (refinements.min_length, refinements.max_length),
            // Unknown elements of a set may turn out to be equal.
            _ if self.ty().is_set() && !self.is_wholly_known() => (1, Some(length)),
            _ => (length, Some(length)),
        }
    }
}
