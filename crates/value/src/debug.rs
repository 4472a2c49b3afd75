//! Values and types in logs and failed tests. Marked content is left out.

use std::fmt::{self, Debug, Formatter};

use crate::{Refinements, Type, Value, View};

impl Debug for Value {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if self.is_marked() {
            return write!(formatter, "({:?} {})", self.marks(), self.ty());
        }
        if self.ty().is_collection() && self.composite().is_some() {
            write!(formatter, "{:?}", self.ty())?;
        }
        match self.view() {
            View::Null => write!(formatter, "null({:?})", self.ty()),
            View::Unknown => match self.refinements().filter(|known| **known != Refinements::default()) {
                Some(refinements) => write!(formatter, "unknown({:?}, {refinements:?})", self.ty()),
                None => write!(formatter, "unknown({:?})", self.ty()),
            },
            View::Bool(flag) => flag.fmt(formatter),
            View::Number(number) => number.fmt(formatter),
            View::String(text) => text.fmt(formatter),
            View::List(items) | View::Set(items) | View::Tuple(items) => items.fmt(formatter),
            View::Map(entries) | View::Object(entries) => formatter.debug_map().entries(entries).finish(),
        }
    }
}

impl Debug for Type {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dynamic => formatter.write_str("any"),
            Self::String | Self::Number | Self::Bool => write!(formatter, "{self}"),
            Self::List(element) => write!(formatter, "list({element:?})"),
            Self::Set(element) => write!(formatter, "set({element:?})"),
            Self::Map(element) => write!(formatter, "map({element:?})"),
            Self::Tuple(tuple) => write!(formatter, "tuple({:?})", tuple.types()),
            Self::Object(object) => write!(formatter, "object({object:?})"),
        }
    }
}

impl Debug for crate::ObjectType {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}
