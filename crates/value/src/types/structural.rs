//! Tuple and object types, which can have very many members and so keep what is known of them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::value::sorted_entries;
use crate::{Name, Type};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TupleType(pub(super) Arc<Members>);

/// Attributes, ordered by name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ObjectType(pub(super) Arc<Members>);

/// The members of a tuple or an object, with the facts that would otherwise need a deep walk.
#[derive(Eq)]
pub(super) struct Members {
    digest: u64,
    pub(super) depth: usize,
    pub(super) has_dynamic: bool,
    pub(super) has_optional: bool,
    uniform: bool,
    names: Arc<[Name]>,
    pub(super) types: Box<[Type]>,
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

    pub(super) fn uniform_type(&self) -> Option<&Type> {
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
