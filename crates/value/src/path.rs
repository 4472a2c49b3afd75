//! The way from a value to one of its parts.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::{Name, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    /// An attribute of an object.
    Attr(Name),
    /// An element of a map.
    Key(Name),
    /// An element of a list or a tuple.
    Index(usize),
    /// An element of a set, which is its own key.
    Element(Value),
}

impl Step {
    pub fn attr(name: impl Into<Name>) -> Self {
        Self::Attr(name.into())
    }

    pub fn key(name: impl Into<Name>) -> Self {
        Self::Key(name.into())
    }

    /// The name of an attribute or the key of a map's element.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Attr(name) | Self::Key(name) => Some(name),
            _ => None,
        }
    }

    /// Where in `parent.children()` the step leads. An attribute and a key of one name are the same step.
    pub fn position_in(&self, parent: &Value) -> Option<usize> {
        match self {
            Self::Attr(name) | Self::Key(name) => parent.entries()?.index_of(name),
            Self::Index(index) => (!parent.ty().is_set() && *index < parent.elements()?.len()).then_some(*index),
            Self::Element(element) => parent.set_position(element),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, step: Step) {
        self.0.push(step);
    }

    pub fn pop(&mut self) -> Option<Step> {
        self.0.pop()
    }

    #[must_use]
    pub fn join(&self, step: Step) -> Self {
        self.iter().cloned().chain([step]).collect()
    }
}

impl Deref for Path {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl From<Vec<Step>> for Path {
    fn from(steps: Vec<Step>) -> Self {
        Self(steps)
    }
}

impl From<&[Step]> for Path {
    fn from(steps: &[Step]) -> Self {
        Self(steps.to_vec())
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

/// As `tags["Name"]` or `rule[0].port`. An element of a set is `[...]`, since it may be secret.
impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Attr(name) if position == 0 => formatter.write_str(name),
            Step::Attr(name) => write!(formatter, ".{name}"),
            Step::Key(key) => write!(formatter, "[{key:?}]"),
            Step::Index(index) => write!(formatter, "[{index}]"),
            Step::Element(_) => formatter.write_str("[...]"),
        })
    }
}
