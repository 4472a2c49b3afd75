//! How a value is laid out in memory.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::memo::Memo;
use crate::{Marks, Number, Refinements, Type};

/// An attribute name or a map key.
pub type Name = Arc<str>;

/// An immutable value. `==` and `Hash` are raw equality: types, marks and refinements count, and an unknown equals
/// the same unknown.
///
/// Accessors see through marks, and a part of a value does not inherit the marks of the whole: whoever derives one
/// value from another carries the marks over.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) Repr);

/// The marks are in each variant because there they take no room.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Repr {
    Null(Marks, Type),
    Unknown(Marks, Arc<(Type, Refinements)>),
    Bool(Marks, bool),
    Number(Marks, Number),
    String(Marks, Arc<str>),
    Composite(Marks, Arc<Composite>),
}

/// A known list, set, map, tuple or object.
#[derive(PartialEq, Eq)]
pub(crate) struct Composite {
    pub(crate) wholly_known: bool,
    pub(crate) inner_marks: Marks,
    pub(crate) weight: u32,
    pub(crate) ty: Type,
    /// The sorted keys of a map or an object.
    pub(crate) keys: Option<Arc<[Name]>>,
    pub(crate) items: Arc<[Value]>,
    pub(crate) memo: Memo,
}

impl Hash for Composite {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.keys.as_ref().filter(|_| self.ty.is_collection()).hash(state);
        self.ty.hash(state);
        self.items.hash(state);
    }
}

/// A value without its marks, to match on.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Null,
    Unknown,
    Bool(bool),
    Number(&'a Number),
    String(&'a str),
    List(&'a [Value]),
    /// In Terraform's order.
    Set(&'a [Value]),
    Tuple(&'a [Value]),
    Map(Entries<'a>),
    Object(Entries<'a>),
}

/// The entries of a map or an object, ordered by key.
#[derive(Clone, Copy, Default)]
pub struct Entries<'a> {
    pub(crate) keys: &'a [Name],
    pub(crate) values: &'a [Value],
}

impl<'a> Entries<'a> {
    pub fn len(self) -> usize {
        self.values.len()
    }

    pub fn is_empty(self) -> bool {
        self.values.is_empty()
    }

    pub fn keys(self) -> &'a [Name] {
        self.keys
    }

    pub fn values(self) -> &'a [Value] {
        self.values
    }

    pub fn index_of(self, key: &str) -> Option<usize> {
        self.keys.binary_search_by(|candidate| (**candidate).cmp(key)).ok()
    }

    pub fn get(self, key: &str) -> Option<&'a Value> {
        self.index_of(key).map(|index| &self.values[index])
    }

    pub fn iter(self) -> <Self as IntoIterator>::IntoIter {
        self.into_iter()
    }
}

impl<'a> IntoIterator for Entries<'a> {
    type Item = (&'a Name, &'a Value);
    type IntoIter = std::iter::Zip<std::slice::Iter<'a, Name>, std::slice::Iter<'a, Value>>;

    fn into_iter(self) -> Self::IntoIter {
        self.keys.iter().zip(self.values)
    }
}

/// Text in Unicode's normal form C, as every string and key is kept.
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) }
}

pub(crate) fn normalize_shared(text: Arc<str>) -> Arc<str> {
    match normalize(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(normal) => normal.into(),
    }
}

/// Orders entries by their normalised keys. Of two with one key, the later stays.
pub(crate) fn sorted_entries<N: Into<Name>, T>(entries: impl IntoIterator<Item = (N, T)>) -> (Arc<[Name]>, Vec<T>) {
    let mut entries: Vec<_> = entries.into_iter().map(|(key, item)| (normalize_shared(key.into()), item)).collect();
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
    }
    let (keys, items): (Vec<_>, _) = entries.into_iter().unzip();
    (keys.into(), items)
}
