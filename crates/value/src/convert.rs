//! Converting a value to a type.

pub(crate) mod possible;

use possible::{Failure, check, element_for, mismatch, mixed_elements};

use crate::unify::unify_with;
use crate::{Number, NumberError, ObjectType, Refinements, Step, Type, Value, ValueError, View, unify};

/// Converts a value to a type or a constraint, and keeps its marks. An absent optional attribute becomes null.
pub fn convert(value: &Value, to: &Type) -> Result<Value, ValueError> {
    if value.ty() == to {
        return Ok(value.clone());
    }
    let converted = check(value.ty(), to, Failure::Allowed).and_then(|()| apply(value, to));
    converted.map_err(|error| hide_marked_keys(value, error))
}

/// The value as it is if its type conforms, and converted otherwise.
pub(crate) fn conforming(value: &Value, to: &Type) -> Result<Value, ValueError> {
    if value.ty().conforms_to(to) { Ok(value.clone()) } else { convert(value, to) }
}

/// The keys of a marked map are as secret as its elements, so an error's path stops at it.
fn hide_marked_keys(mut value: &Value, mut error: ValueError) -> ValueError {
    for depth in 0..error.path.len() {
        if value.is_marked() {
            error.path.0.truncate(depth);
            break;
        }
        let Some(child) = value.get_path(&error.path[depth..=depth]) else { break };
        value = child;
    }
    error
}

/// The types are known to allow the conversion.
fn apply(value: &Value, to: &Type) -> Result<Value, ValueError> {
    if to.is_dynamic() || value.ty() == to {
        return Ok(value.clone());
    }
    let converted = match (value.view(), to) {
        (View::Null, _) => Value::null(fill_dynamic(value.ty(), to)),
        (View::Unknown, _) => convert_unknown(value, fill_dynamic(value.ty(), to)),
        (View::Bool(flag), Type::String) => Value::string(flag.to_string()),
        (View::Number(number), Type::String) => Value::string(number.to_string()),
        (View::String(text), Type::Number) => Value::number(text.parse::<Number>().map_err(|error| match error {
            NumberError::Syntax => ValueError::new("a number is required, and this string is not a decimal number"),
            _ => ValueError::new(error.to_string()),
        })?),
        (View::String("true" | "1"), Type::Bool) => Value::bool(true),
        (View::String("false" | "0"), Type::Bool) => Value::bool(false),
        (View::String(_), Type::Bool) => {
            return Err(ValueError::new("a bool is required, and only the strings \"true\" and \"false\" convert"));
        }
        (View::Tuple(_), Type::Tuple(tuple)) => Value::tuple(convert_children(value, |index| &tuple.types()[index])?),
        (View::Map(_) | View::Object(_), Type::Object(object)) => to_object(value, object)?,
        (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => to_collection(value, to, element)?,
        _ => return Err(mismatch(value.ty(), to)),
    };
    Ok(converted.mark(value.marks()))
}

fn convert_children<'a>(value: &Value, to: impl Fn(usize) -> &'a Type) -> Result<Vec<Value>, ValueError> {
    let children = value.children().iter().enumerate();
    children.map(|(index, child)| apply(child, to(index)).map_err(|error| error.under(value.step(index)))).collect()
}

fn to_object(value: &Value, object: &ObjectType) -> Result<Value, ValueError> {
    let attributes = object.iter().map(|(name, ty)| {
        let converted = match value.attr(name) {
            // Nothing has checked a map's elements against an optional attribute yet.
            Some(element) if value.ty().is_collection() => convert(element, ty),
            Some(attribute) => apply(attribute, ty),
            None if object.is_optional(name) => Ok(Value::null(ty.clone())),
            None => return Err(ValueError::new(format!("attribute {name:?} is required"))),
        };
        converted.map_err(|error| error.under(Step::Attr(name.clone())))
    });
    Ok(Value::object_of(object, attributes.collect::<Result<Vec<_>, _>>()?))
}

fn to_collection(value: &Value, to: &Type, wanted: &Type) -> Result<Value, ValueError> {
    let from = value.ty();
    let element = match from.element() {
        Some(own) if wanted.is_dynamic() => own.clone(),
        Some(_) => wanted.clone(),
        None => element_for(from, wanted, Failure::Allowed)?,
    };
    let to = if element == *wanted { to.clone() } else { to.map_members(|_, _| element.clone()) };
    let (least, most) = value.length_range();
    if matches!(to, Type::List(_)) && most != Some(least) {
        return Ok(Value::unknown(fill_dynamic(from, &to)));
    }
    let unchanged = from.element().map_or(from.representative_members(), std::slice::from_ref);
    if let Some(shared) = (!to.is_set() && unchanged == [element.clone()]).then(|| value.retyped(to.clone())).flatten()
    {
        return Ok(shared);
    }
    let mut items = convert_children(value, |_| &element)?;
    if Value::common_type(&items).is_none() {
        let failure = match (from, &to) {
            (Type::Tuple(_), Type::List(_)) => Failure::Allowed,
            (Type::Object(_), _) if element.is_collection() || element.is_mapping() => Failure::Allowed,
            (Type::Map(_), _) if element.is_collection() || element.is_mapping() => Failure::Forbidden,
            _ => return Err(mixed_elements()),
        };
        let types: Vec<_> = items.iter().map(|item| item.ty().clone()).collect();
        let unified = unify_with(&types, failure).ok_or_else(mixed_elements)?;
        for (index, item) in items.iter_mut().enumerate() {
            *item = convert(item, &unified).map_err(|error| error.under(value.step(index)))?;
        }
        Value::common_type(&items).ok_or_else(mixed_elements)?;
    }
    Ok(Value::collection_of(&to, value.composite().and_then(|composite| composite.keys.clone()), items))
}

fn convert_unknown(value: &Value, to: Type) -> Value {
    let (least, max_length) = value.length_range();
    let min_length = if to.is_set() { least.min(1) } else { least };
    let not_null = value.is_certainly_not_null();
    Value::refined(to, Refinements { not_null, min_length, max_length, ..Refinements::default() })
}

/// `to`, with what `from` has in the places that it leaves open.
fn fill_dynamic(from: &Type, to: &Type) -> Type {
    if to.is_dynamic() {
        return from.clone();
    }
    if from.is_dynamic() || !to.has_dynamic() {
        return to.clone();
    }
    to.map_members(|index, member| {
        let source = match (from, to) {
            (Type::List(element) | Type::Set(element) | Type::Map(element), _) => Some((**element).clone()),
            (Type::Object(from), Type::Object(to)) => from.get(&to.names()[index]).cloned(),
            (Type::Tuple(from), Type::Tuple(_)) => from.types().get(index).cloned(),
            _ => unify(from.representative_members()),
        };
        source.map_or_else(|| member.clone(), |source| fill_dynamic(&source, member))
    })
}
