//! Equality as the `==` operator sees it.

use crate::{Type, Value};

impl Value {
    /// A bool with the marks of both operands, unknown if the answer depends on an unknown.
    pub fn equals(&self, other: &Value) -> Value {
        let answer = self.known_equal(other).map_or_else(|| Value::unknown_not_null(Type::Bool), Value::bool);
        answer.mark(self.deep_marks() | other.deep_marks())
    }

    /// Whether the two are equal, marks aside, if that can be told yet. Nulls are equal whatever their types.
    pub fn known_equal(&self, other: &Value) -> Option<bool> {
        if let (Some(a), Some(b)) = (self.as_str(), other.as_str()) {
            return Some(a == b);
        }
        match (self.is_known(), other.is_known()) {
            (false, false) => return None,
            (true, false) => return (!other.may_become(self)).then_some(false),
            (false, true) => return (!self.may_become(other)).then_some(false),
            (true, true) if self.is_null() || other.is_null() => return Some(self.is_null() == other.is_null()),
            (true, true) => {}
        }
        let (a, b) = (self.ty(), other.ty());
        if !self.has_known_type() || !other.has_known_type() {
            return (!a.conforms_to(b) && !b.conforms_to(a)).then_some(false);
        }
        if a != b {
            return Some(false);
        }
        let (Some(own), Some(others)) = (self.composite(), other.composite()) else {
            return Some(self.unmark().0 == other.unmark().0);
        };
        if own.wholly_known && std::ptr::eq(own, others) {
            return Some(true);
        }
        if a.is_set() && !(own.wholly_known && others.wholly_known) {
            return None;
        }
        if own.items.len() != others.items.len() || own.keys != others.keys {
            return Some(false);
        }
        let mut answer = Some(true);
        for (own, others) in own.items.iter().zip(others.items.iter()) {
            match own.known_equal(others) {
                Some(true) => {}
                Some(false) => return Some(false),
                // Terraform stops at the first unknown of a sequence; it takes keys in no fixed order.
                None if a.is_sequence() => return None,
                None => answer = None,
            }
        }
        answer
    }

    /// Whether this unknown could turn out to be the known value.
    fn may_become(&self, known: &Value) -> bool {
        (known.is_null() || known.ty().conforms_to(self.ty()))
            && self.refinements().is_none_or(|refinements| refinements.allows(known))
    }

    /// Whether every unknown part has a known type.
    pub fn has_known_type(&self) -> bool {
        self.is_wholly_known()
            || !self.ty().has_dynamic()
            || self.is_known() && self.children().iter().all(Value::has_known_type)
    }
}
