//! Types, and type constraints: types that hold `Dynamic` or optional attributes.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::Name;
use crate::value::sorted_entries;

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

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TupleType(Arc<Members>);

/// Attributes, ordered by name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ObjectType(Arc<Members>);

/// The members of a tuple or an object, with the facts that would otherwise need a deep walk.
#[derive(Eq)]
struct Members {
    digest: u64,
    depth: usize,
    has_dynamic: bool,
    has_optional: bool,
    uniform: bool,
    names: Arc<[Name]>,
    types: Box<[Type]>,
    /// Sorted indices of the optional attributes.
    optional: Box<[usize]>,
}

impl Members {
    fn new(names: Arc<[Name]>, types: Box<[Type]>, optional: Box<[usize]>) -> Arc<Self> {
        Arc::new(Self {
            digest: FxBuildHasher.hash_one((&names, &types, &optional)),
            depth: 1 + types.iter().map(Type::depth).max().unwrap_or(0),
            has_dynamic: types.iter().any(Type::has_dynamic),
            has_optional: !optional.is_empty() || types.iter().any(Type::has_optional),
            uniform: types.windows(2).all(|pair| pair[0] == pair[1]),
            names,
            types,
            optional,
        })
    }

    fn uniform_type(&self) -> Option<&Type> {
        self.types.first().filter(|_| self.uniform)
    }
}

impl PartialEq for Members {
    fn eq(&self, other: &Self) -> bool {
        let compared = if self.uniform && other.uniform { self.types.len().min(1) } else { self.types.len() };
        (self.digest, self.types.len()) == (other.digest, other.types.len())
            && self.types[..compared] == other.types[..compared]
            && (Arc::ptr_eq(&self.names, &other.names) || self.names == other.names)
            && self.optional == other.optional
    }
}

impl Hash for Members {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest);
    }
}

impl TupleType {
    pub fn new(types: impl IntoIterator<Item = Type>) -> Self {
        Self(Members::new(Arc::default(), types.into_iter().collect(), Box::default()))
    }

    pub fn types(&self) -> &[Type] {
        &self.0.types
    }

    /// The type of every element, if there are some and they all have the same.
    pub fn uniform_type(&self) -> Option<&Type> {
        self.0.uniform_type()
    }
}

impl ObjectType {
    pub fn new<N: Into<Name>>(attributes: impl IntoIterator<Item = (N, Type)>) -> Self {
        let (names, types) = sorted_entries(attributes);
        Self::from_sorted(names, types)
    }

    /// A constraint, where `true` makes an attribute optional.
    pub fn with_optional<N: Into<Name>>(attributes: impl IntoIterator<Item = (N, Type, bool)>) -> Self {
        let (names, members) = sorted_entries(attributes.into_iter().map(|(name, ty, flag)| (name, (ty, flag))));
        let optional = (0..members.len()).filter(|&index| members[index].1).collect();
        Self(Members::new(names, members.into_iter().map(|(ty, _)| ty).collect(), optional))
    }

    pub(crate) fn from_sorted(names: Arc<[Name]>, types: impl IntoIterator<Item = Type>) -> Self {
        Self(Members::new(names, types.into_iter().collect(), Box::default()))
    }

    pub fn names(&self) -> &[Name] {
        &self.0.names
    }

    pub(crate) fn shared_names(&self) -> &Arc<[Name]> {
        &self.0.names
    }

    pub fn types(&self) -> &[Type] {
        &self.0.types
    }

    pub fn len(&self) -> usize {
        self.0.types.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.types.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &Type)> + Clone {
        self.names().iter().zip(self.types())
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.names().binary_search_by(|candidate| (**candidate).cmp(name)).ok()
    }

    pub fn get(&self, name: &str) -> Option<&Type> {
        self.index_of(name).map(|index| &self.0.types[index])
    }

    pub fn is_optional(&self, name: &str) -> bool {
        self.index_of(name).is_some_and(|index| self.0.optional.binary_search(&index).is_ok())
    }

    /// The type of every attribute, if there are some and they all have the same.
    pub fn uniform_type(&self) -> Option<&Type> {
        self.0.uniform_type()
    }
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
