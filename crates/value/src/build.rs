//! Making values.

use std::sync::Arc;

use crate::value::{Composite, Repr, normalize_shared, sorted_entries};
use crate::{Marks, Name, Number, ObjectType, Refinements, Type, Value, set_order};

impl Value {
    pub fn null(ty: Type) -> Self {
        Self(Repr::Null(Marks::NONE, if ty.has_optional() { ty.without_optional() } else { ty }))
    }

    pub fn unknown(ty: Type) -> Self {
        Self(Repr::Unknown(Marks::NONE, Arc::new((ty.without_optional(), Refinements::default()))))
    }

    /// The unknown of which not even the type is known.
    pub fn dynamic() -> Self {
        Self::unknown(Type::Dynamic)
    }

    pub fn bool(flag: bool) -> Self {
        Self(Repr::Bool(Marks::NONE, flag))
    }

    pub fn int(number: i64) -> Self {
        Self::number(Number::from(number))
    }

    pub fn number(number: Number) -> Self {
        Self(Repr::Number(Marks::NONE, number))
    }

    pub fn string(text: impl Into<Arc<str>>) -> Self {
        Self(Repr::String(Marks::NONE, normalize_shared(text.into())))
    }

    /// The items must all have one type, which stands in for `element` where that holds `Dynamic`.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        Self::collection_of(&Type::list(element), None, items.into_iter().collect())
    }

    /// As [`Value::list`]. Duplicates are dropped, and marks move from the items to the set.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        Self::collection_of(&Type::set(element), None, items.into_iter().collect())
    }

    /// As [`Value::list`]. Of two entries with one key, the later stays.
    pub fn map<N: Into<Name>>(element: Type, entries: impl IntoIterator<Item = (N, Value)>) -> Self {
        let (keys, items) = sorted_entries(entries);
        Self::collection_of(&Type::map(element), Some(keys), items)
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        Self::assemble(Type::tuple(items.iter().map(|item| item.ty().clone())), None, items)
    }

    /// Of two attributes with one name, the later stays.
    pub fn object<N: Into<Name>>(attributes: impl IntoIterator<Item = (N, Value)>) -> Self {
        let (names, items) = sorted_entries(attributes);
        Self::object_from_sorted(names, items)
    }

    pub fn empty_object() -> Self {
        Self::object::<Name>([])
    }

    /// An object with one value for each of `ty`'s names, in their order. It shares those names, and the whole type
    /// if the values have exactly its attribute types.
    pub fn object_of(ty: &ObjectType, values: impl IntoIterator<Item = Value>) -> Self {
        let items: Vec<_> = values.into_iter().collect();
        assert_eq!(items.len(), ty.len(), "an object needs one value for each attribute");
        let whole = Type::Object(ty.clone());
        let names = ty.shared_names().clone();
        if !whole.has_optional() && items.iter().zip(ty.types()).all(|(item, ty)| item.ty() == ty) {
            Self::assemble(whole, Some(names), items)
        } else {
            Self::object_from_sorted(names, items)
        }
    }

    /// The one type that all the items have, if they could form a list, a set or a map.
    pub fn common_type(items: &[Value]) -> Option<&Type> {
        let mut types = items.iter().map(Value::ty).filter(|ty| !ty.is_dynamic());
        let first = types.next().unwrap_or(&Type::Dynamic);
        types.all(|ty| ty == first).then_some(first)
    }

    /// The same kind of value, with the same keys and marks, and these in place of its `children()`. A collection
    /// whose new elements differ in type becomes a tuple or an object.
    #[must_use]
    pub fn with_children(&self, items: Vec<Value>) -> Self {
        let Some(Composite { ty, keys, .. }) = self.composite() else { return self.clone() };
        let rebuilt = match (ty, keys) {
            (Type::Object(object), _) => Self::object_of(object, items),
            (Type::Tuple(tuple), _) if items.iter().map(Value::ty).eq(tuple.types()) => {
                Self::assemble(ty.clone(), None, items)
            }
            _ if ty.is_collection() && Self::common_type(&items).is_some() => {
                Self::collection_of(ty, keys.clone(), items)
            }
            (_, Some(keys)) => Self::object_from_sorted(keys.clone(), items),
            (_, None) => Self::tuple(items),
        };
        rebuilt.mark(self.marks())
    }

    /// An object or a map with one entry added or replaced; any other value as it is.
    #[must_use]
    pub fn with_attr(&self, name: &str, value: Value) -> Self {
        let Some(entries) = self.entries() else { return self.clone() };
        if let Some(index) = entries.index_of(name) {
            let mut items = entries.values().to_vec();
            items[index] = value;
            return self.with_children(items);
        }
        let kept = entries.iter().map(|(key, item)| (key.clone(), item.clone()));
        let (keys, items) = sorted_entries(kept.chain([(name.into(), value)]));
        let rebuilt = if self.ty().is_collection() && Self::common_type(&items).is_some() {
            Self::collection_of(self.ty(), Some(keys), items)
        } else {
            Self::object_from_sorted(keys, items)
        };
        rebuilt.mark(self.marks())
    }

    fn object_from_sorted(names: Arc<[Name]>, items: Vec<Value>) -> Self {
        let ty = ObjectType::from_sorted(names.clone(), items.iter().map(|item| item.ty().clone()));
        Self::assemble(Type::Object(ty), Some(names), items)
    }

    /// A collection of the kind of `ty`, which it shares if the items have its element type.
    pub(crate) fn collection_of(ty: &Type, keys: Option<Arc<[Name]>>, mut items: Vec<Value>) -> Self {
        debug_assert!(Self::common_type(&items).is_some(), "the elements of a collection must have one type");
        let ty = match items.iter().map(Value::ty).find(|ty| !ty.is_dynamic()) {
            Some(found) if Some(found) != ty.element() => ty.map_members(|_, _| found.clone()),
            _ => ty.without_optional(),
        };
        if let Some(element) = ty.element().filter(|element| !element.is_dynamic()) {
            for item in items.iter_mut().filter(|item| item.ty().is_dynamic()) {
                let typed = if item.is_null() { Self::null(element.clone()) } else { Self::unknown(element.clone()) };
                *item = typed.mark(item.marks());
            }
        }
        if !ty.is_set() {
            return Self::assemble(ty, keys, items);
        }
        let marks = items.iter().map(Value::deep_marks).collect();
        for item in items.iter_mut().filter(|item| item.contains_marks()) {
            *item = item.unmarked();
        }
        Self::assemble(ty, None, set_order::arrange(items)).mark(marks)
    }

    /// A tuple as a list or an object as a map, sharing its elements, which must all have the element type.
    pub(crate) fn retyped(&self, ty: Type) -> Option<Self> {
        let composite = self.composite()?;
        let (keys, items) = (composite.keys.clone(), composite.items.clone());
        Some(Self(Repr::Composite(
            self.marks(),
            Arc::new(Composite { ty, keys, items, memo: Default::default(), ..*composite }),
        )))
    }

    fn assemble(ty: Type, keys: Option<Arc<[Name]>>, items: Vec<Value>) -> Self {
        let (mut wholly_known, mut inner_marks, mut weight) = (true, Marks::NONE, 1_usize);
        for item in &items {
            wholly_known &= item.is_wholly_known();
            inner_marks |= item.deep_marks();
            weight = weight.saturating_add(item.weight());
        }
        let weight = u32::try_from(weight).unwrap_or(u32::MAX);
        let composite =
            Composite { wholly_known, inner_marks, weight, ty, keys, items: items.into(), memo: Default::default() };
        Self(Repr::Composite(Marks::NONE, Arc::new(composite)))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::int(number)
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::number(Number::from(number as u64))
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::number(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::string(text)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::string(text)
    }
}
