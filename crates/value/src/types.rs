//! Types, and type constraints: types that hold `Dynamic` or optional attributes.

mod structural;

use std::fmt;
use std::sync::Arc;

use structural::Members;
pub use structural::{ObjectType, TupleType};

use crate::Name;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// Any type in a constraint; in a value, the type of a null or an unknown of which nothing more is known.
    Dynamic,
    String,
    Number,
    Bool,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(TupleType),
    Object(ObjectType),
}

impl Type {
    pub fn list(element: Type) -> Self {
        Self::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Self {
        Self::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Self {
        Self::Map(Arc::new(element))
    }

    pub fn tuple(types: impl IntoIterator<Item = Type>) -> Self {
        Self::Tuple(TupleType::new(types))
    }

    pub fn object<N: Into<Name>>(attributes: impl IntoIterator<Item = (N, Type)>) -> Self {
        Self::Object(ObjectType::new(attributes))
    }

    pub fn empty_object() -> Self {
        Self::object::<Name>([])
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Self::Dynamic)
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// A list, a set or a map.
    pub fn is_collection(&self) -> bool {
        self.element().is_some()
    }

    /// A list, a set or a tuple.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }

    /// A map or an object.
    pub fn is_mapping(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Object(_))
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Self::Set(_))
    }

    /// The element type of a list, a set or a map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&ObjectType> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The type of an object's attribute.
    pub fn attr(&self, name: &str) -> Option<&Type> {
        self.as_object()?.get(name)
    }

    /// The types of a tuple's elements or of an object's attributes.
    pub fn members(&self) -> Option<&[Type]> {
        self.structure().map(|members| &*members.types)
    }

    /// As [`Type::members`], but just one of them if they are all the same.
    pub(crate) fn representative_members(&self) -> &[Type] {
        self.structure().map_or(&[], |members| members.uniform_type().map_or(&members.types, std::slice::from_ref))
    }

    /// The types of the children of a value of this type, in their order.
    pub(crate) fn child_types(&self) -> impl Iterator<Item = &Type> {
        self.members().unwrap_or_default().iter().chain(self.element().into_iter().cycle())
    }

    fn structure(&self) -> Option<&Members> {
        match self {
            Self::Tuple(TupleType(members)) | Self::Object(ObjectType(members)) => Some(members),
            _ => None,
        }
    }

    pub fn has_dynamic(&self) -> bool {
        match self.element() {
            Some(element) => element.has_dynamic(),
            None => self.is_dynamic() || self.structure().is_some_and(|members| members.has_dynamic),
        }
    }

    pub fn has_optional(&self) -> bool {
        match self.element() {
            Some(element) => element.has_optional(),
            None => self.structure().is_some_and(|members| members.has_optional),
        }
    }

    /// How many collections nest in this type: 0 for a primitive.
    pub fn depth(&self) -> usize {
        match self.element() {
            Some(element) => 1 + element.depth(),
            None => self.structure().map_or(0, |members| members.depth),
        }
    }

    /// The type that values of this constraint have.
    #[must_use]
    pub fn without_optional(&self) -> Type {
        if self.has_optional() { self.map_members(|_, member| member.without_optional()) } else { self.clone() }
    }

    /// The same kind of type, with each element or attribute type replaced and no attribute optional.
    #[must_use]
    pub fn map_members(&self, mut replace: impl FnMut(usize, &Type) -> Type) -> Type {
        let replaced = self.members().unwrap_or_default().iter().enumerate();
        match self {
            Self::List(element) => Self::list(replace(0, element)),
            Self::Set(element) => Self::set(replace(0, element)),
            Self::Map(element) => Self::map(replace(0, element)),
            Self::Tuple(_) => Self::tuple(replaced.map(|(index, ty)| replace(index, ty))),
            Self::Object(object) => Self::Object(ObjectType::from_sorted(
                object.shared_names().clone(),
                replaced.map(|(index, ty)| replace(index, ty)),
            )),
            primitive => primitive.clone(),
        }
    }

    /// Whether this type is `constraint`, with anything in the places where that has `Dynamic`.
    pub fn conforms_to(&self, constraint: &Type) -> bool {
        let all = |a: &[Type], b: &[Type]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.conforms_to(b));
        match (self, constraint) {
            (_, Self::Dynamic) => true,
            _ if self == constraint => true,
            (Self::List(a), Self::List(b)) | (Self::Set(a), Self::Set(b)) | (Self::Map(a), Self::Map(b)) => {
                a.conforms_to(b)
            }
            (Self::Tuple(a), Self::Tuple(b)) => all(a.types(), b.types()),
            (Self::Object(a), Self::Object(b)) => a.names() == b.names() && all(a.types(), b.types()),
            _ => false,
        }
    }
}

impl From<ObjectType> for Type {
    fn from(object: ObjectType) -> Self {
        Self::Object(object)
    }
}

/// A short name for messages, such as `list of string` or `object`.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dynamic => formatter.write_str("any type"),
            Self::String => formatter.write_str("string"),
            Self::Number => formatter.write_str("number"),
            Self::Bool => formatter.write_str("bool"),
            Self::List(element) => write!(formatter, "list of {element}"),
            Self::Set(element) => write!(formatter, "set of {element}"),
            Self::Map(element) => write!(formatter, "map of {element}"),
            Self::Tuple(_) => formatter.write_str("tuple"),
            Self::Object(_) => formatter.write_str("object"),
        }
    }
}
