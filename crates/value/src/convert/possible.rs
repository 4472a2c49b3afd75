//! Whether the types alone allow a conversion.

use crate::unify::unify_with;
use crate::{Step, Type, ValueError};

/// Whether a conversion may be one that fails for some values, such as from a string to a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    Allowed,
    Forbidden,
}

pub(crate) fn check(from: &Type, to: &Type, failure: Failure) -> Result<(), ValueError> {
    let may_fail = failure == Failure::Allowed;
    match (from, to) {
        _ if from == to => Ok(()),
        (_, Type::Dynamic) | (Type::Number | Type::Bool, Type::String) => Ok(()),
        (Type::Dynamic, _) | (Type::String, Type::Number | Type::Bool) if may_fail => Ok(()),
        (Type::List(_), Type::Set(_)) if !may_fail => Err(mismatch(from, to)),
        (Type::List(a) | Type::Set(a), Type::List(b) | Type::Set(b)) | (Type::Map(a), Type::Map(b)) => {
            check(a, b, failure).map_err(|mut error| {
                // A key may be a secret, which only the value could tell.
                error.path = error.path.iter().take_while(|step| !matches!(step, Step::Key(_))).cloned().collect();
                ValueError::new(format!("in each element, {error}"))
            })
        }
        (Type::Tuple(_), Type::List(element) | Type::Set(element)) | (Type::Object(_), Type::Map(element)) => {
            let element = element_for(from, element, failure)?;
            let mut members = from.representative_members().iter().enumerate();
            members.try_for_each(|(index, member)| {
                check(member, &element, failure).map_err(|error| match from {
                    Type::Object(object) => error.under(Step::Key(object.names()[index].clone())),
                    _ => error.under(Step::Index(index)),
                })
            })
        }
        (Type::Tuple(a), Type::Tuple(b)) => {
            let (a, b) = (a.types(), b.types());
            if a.len() != b.len() {
                return Err(ValueError::new(format!("a tuple of length {} is required, not {}", b.len(), a.len())));
            }
            (0..a.len()).try_for_each(|i| check(&a[i], &b[i], failure).map_err(|error| error.under(Step::Index(i))))
        }
        (Type::Object(a), Type::Object(b)) => {
            let missing = b.names().iter().filter(|name| a.get(name).is_none() && !b.is_optional(name));
            match &missing.take(8).map(|name| format!("{name:?}")).collect::<Vec<_>>()[..] {
                [] => {}
                [name] => return Err(ValueError::new(format!("attribute {name} is required"))),
                names => return Err(ValueError::new(format!("attributes {} are required", names.join(", ")))),
            }
            b.iter().filter_map(|(name, to)| Some((name, a.get(name)?, to))).try_for_each(|(name, from, to)| {
                check(from, to, failure).map_err(|error| error.under(Step::Attr(name.clone())))
            })
        }
        (Type::Map(element), Type::Object(object)) if may_fail => {
            object.iter().filter(|(name, _)| !object.is_optional(name)).try_for_each(|(name, to)| {
                check(element, to, failure).map_err(|error| error.under(Step::Attr(name.clone())))
            })
        }
        _ => Err(mismatch(from, to)),
    }
}

/// The element type that the members of a tuple or an object convert to, when `wanted` may leave it open.
pub(super) fn element_for(structure: &Type, wanted: &Type, failure: Failure) -> Result<Type, ValueError> {
    let members = structure.representative_members();
    if !wanted.is_dynamic() || members.is_empty() {
        return Ok(wanted.clone());
    }
    let settled = |ty: &Type| structure.is_mapping() || !ty.is_dynamic() || members.iter().all(Type::is_dynamic);
    unify_with(members, failure).filter(settled).ok_or_else(mixed_elements)
}

pub(crate) fn mixed_elements() -> ValueError {
    ValueError::new("all elements must have the same type")
}

pub(crate) fn mismatch(from: &Type, to: &Type) -> ValueError {
    ValueError::new(format!("{to} is required, not {from}"))
}
