//! Finding one type that several convert to.

use std::cmp::Ordering;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::Type;
use crate::convert::possible::{Failure, check};

/// The type that the results of a conditional, or the elements of a list, are converted to.
pub fn unify(types: &[Type]) -> Option<Type> {
    unify_with(types, Failure::Allowed)
}

pub(crate) fn unify_with<'a>(types: impl IntoIterator<Item = &'a Type>, failure: Failure) -> Option<Type> {
    let mut seen = FxHashSet::default();
    let types: Vec<&Type> = types.into_iter().filter(|ty| seen.insert(*ty)).collect();
    Unifier { types: &types, failure }.unify()
}

struct Unifier<'a> {
    /// No two are equal.
    types: &'a [&'a Type],
    failure: Failure,
}

impl Unifier<'_> {
    fn unify(&self) -> Option<Type> {
        if let [only] = self.types {
            return Some((*only).clone());
        }
        let concrete = || self.types.iter().copied().filter(|ty| !ty.is_dynamic());
        let first = concrete().next()?;
        let same_kind = concrete().all(|ty| std::mem::discriminant(ty) == std::mem::discriminant(first));
        if same_kind && !first.is_primitive() {
            return if concrete().count() < self.types.len() { Some(Type::Dynamic) } else { self.same_kind(first) };
        }
        let mixed = if concrete().all(Type::is_mapping) {
            self.structures_with_collections(Type::map)
        } else if concrete().all(|ty| matches!(ty, Type::List(_) | Type::Tuple(_))) {
            self.structures_with_collections(Type::list)
        } else if concrete().any(|ty| matches!(ty, Type::Object(_)))
            && concrete().any(|ty| matches!(ty, Type::Tuple(_)))
        {
            return None;
        } else {
            None
        };
        mixed.or_else(|| self.by_preference().find(|candidate| self.all_convert_to(candidate)).cloned())
    }

    fn all_convert_to(&self, to: &Type) -> bool {
        self.types.iter().all(|from| check(from, to, self.failure).is_ok())
    }

    fn same_kind(&self, first: &Type) -> Option<Type> {
        let Some(members) = first.members() else {
            let element = unify_with(self.types.iter().filter_map(|ty| ty.element()), self.failure)?;
            return Some(first.map_members(|_, _| element.clone())).filter(|ty| self.all_convert_to(ty));
        };
        let same_shape = self.types.iter().all(|ty| {
            ty.members().map(<[Type]>::len) == Some(members.len())
                && ty.as_object().map(|object| object.names()) == first.as_object().map(|object| object.names())
        });
        if same_shape {
            let column = |index| self.types.iter().filter_map(move |ty| ty.members()?.get(index));
            let unified: Vec<Type> =
                (0..members.len()).map(|index| unify_with(column(index), self.failure)).collect::<Option<_>>()?;
            let unified = first.map_members(|index, _| unified[index].clone());
            if self.all_convert_to(&unified) {
                return Some(unified);
            }
        }
        self.as_collection(if first.is_mapping() { Type::map } else { Type::list })
    }

    /// Tuples as one list, or objects as one map.
    fn as_collection(&self, collection: fn(Type) -> Type) -> Option<Type> {
        let element = unify_with(self.types.iter().flat_map(|ty| ty.representative_members()), self.failure)?;
        Some(collection(element)).filter(|ty| self.all_convert_to(ty))
    }

    /// Lists with tuples, or maps with objects.
    fn structures_with_collections(&self, collection: fn(Type) -> Type) -> Option<Type> {
        let structures: Vec<&Type> = self.types.iter().copied().filter(|ty| ty.members().is_some()).collect();
        let merged = Unifier { types: &structures, failure: self.failure }.as_collection(collection)?;
        let replaced = self.types.iter().map(|&ty| if ty.members().is_some() { &merged } else { ty });
        unify_with(replaced, self.failure).filter(Type::is_collection)
    }

    /// The types, each before those that it is more general than.
    fn by_preference(&self) -> impl Iterator<Item = &Type> {
        let precedes = |a: usize, b: usize| generality(self.types[a], self.types[b]).is_gt();
        let all = 0..self.types.len();
        let mut waiting: Vec<_> = all.clone().map(|b| all.clone().filter(|&a| precedes(a, b)).count()).collect();
        let mut ready: VecDeque<_> = all.clone().filter(|&index| waiting[index] == 0).collect();
        std::iter::from_fn(move || {
            let next = ready.pop_front()?;
            for later in all.clone().filter(|&later| precedes(next, later)) {
                waiting[later] -= 1;
                if waiting[later] == 0 {
                    ready.push_back(later);
                }
            }
            Some(self.types[next])
        })
    }
}

/// `Greater` if `a` is the better common type of the two, and `Equal` if neither is.
fn generality(a: &Type, b: &Type) -> Ordering {
    let beats = |a: &Type, b: &Type| match (a, b) {
        (Type::Dynamic, _) => false,
        (_, Type::Dynamic) | (Type::String, Type::Number | Type::Bool) => true,
        (Type::List(_), Type::Tuple(_) | Type::Set(_)) | (Type::Tuple(_), Type::Set(_)) => true,
        _ => matches!((a, b), (Type::Map(_), Type::Object(_))),
    };
    let memberwise = |a: &[Type], b: &[Type]| {
        let orders: Vec<_> = a.iter().zip(b).map(|(a, b)| generality(a, b)).collect();
        orders.contains(&Ordering::Greater).cmp(&orders.contains(&Ordering::Less))
    };
    match (a, b) {
        (Type::List(a), Type::List(b)) | (Type::Set(a), Type::Set(b)) | (Type::Map(a), Type::Map(b)) => {
            generality(a, b)
        }
        (Type::Object(a), Type::Object(b)) if a.names() == b.names() => memberwise(a.types(), b.types()),
        (Type::Tuple(a), Type::Tuple(b)) if a.types().len() == b.types().len() => memberwise(a.types(), b.types()),
        _ => beats(a, b).cmp(&beats(b, a)),
    }
}
