//! Functions of sets.

use rustc_hash::FxHashSet;
use terrane_value::{Refinements, Type, Value, convert, unify};

use super::CallError;
use super::definition::{ANY, Arguments, Function, Outcome, Parameter, generic};
use crate::limits::check_elements;

pub(super) fn functions() -> Vec<Function> {
    let set = || Parameter::of(Type::set(Type::Dynamic));
    let operand = || ANY.unknown().marked();
    vec![
        generic("setunion", [set()], set_type, |arguments| {
            let (ty, sets) = converted(arguments)?;
            check_elements(sets.iter().map(|set| set.children().len()).sum())?;
            let items: Vec<_> = sets.iter().flat_map(Value::children).cloned().collect();
            Ok(if Value::common_type(&items).is_some() { sets[0].with_children(items) } else { Value::unknown(ty) })
        })
        .rest(set()),
        generic("setintersection", [set()], set_type, |arguments| filter_first(arguments, true)).rest(set()),
        generic("setsubtract", [set(), set()], set_type, |arguments| filter_first(arguments, false)),
        generic("setproduct", [operand(), operand()], |_| Ok(Type::Dynamic), product).rest(operand()),
    ]
}

fn set_type(arguments: &Arguments) -> Outcome<Type> {
    // An empty set of no particular type fits any.
    let typed = arguments.iter().filter(|set| set.length_range().1 != Some(0) || *set.ty() != Type::set(Type::Dynamic));
    let elements: Vec<_> = typed.filter_map(|set| set.ty().element()).cloned().collect();
    let element = if elements.is_empty() { Some(Type::Dynamic) } else { unify(&elements) };
    element.map(Type::set).ok_or_else(|| CallError::new("the elements of the sets have no common type"))
}

fn converted(arguments: &Arguments) -> Outcome<(Type, Vec<Value>)> {
    let ty = set_type(arguments)?;
    let sets = arguments.iter().enumerate();
    let sets =
        sets.map(|(position, set)| convert(set, &ty).map_err(|error| CallError::argument(position, error.to_string())));
    let sets = sets.collect::<Outcome<_>>()?;
    Ok((ty, sets))
}

/// The elements of the first set that are in all of the others, or in none.
fn filter_first(arguments: &Arguments, in_others: bool) -> Outcome {
    let (ty, sets) = converted(arguments)?;
    if !arguments.wholly_known() {
        return Ok(Value::unknown(ty));
    }
    let others: Vec<FxHashSet<_>> = sets[1..].iter().map(|set| set.children().iter().collect()).collect();
    let kept = sets[0].children().iter().filter(|item| others.iter().all(|other| other.contains(item) == in_others));
    Ok(sets[0].with_children(kept.cloned().collect()))
}

fn product(arguments: &Arguments) -> Outcome {
    let element_types = arguments.iter().enumerate().map(|(position, value)| match value.ty() {
        Type::List(element) | Type::Set(element) => Ok((**element).clone()),
        Type::Tuple(tuple) if tuple.types().is_empty() => Ok(Type::Dynamic),
        Type::Tuple(tuple) => {
            unify(tuple.types()).ok_or_else(|| CallError::argument(position, "its elements must have the same type"))
        }
        _ => Err(arguments.wrong_type(position, "a list, a set or a tuple")),
    });
    let element_types = element_types.collect::<Outcome<Vec<_>>>()?;
    let row_type = Type::tuple(element_types.iter().cloned());
    let is_set = arguments.iter().any(|value| value.ty().is_set());
    let ranges = || arguments.iter().map(Value::length_range);
    if arguments.iter().any(|value| !value.is_known()) || ranges().any(|(least, most)| most != Some(least)) {
        let ty = if is_set { Type::set(row_type) } else { Type::list(row_type) };
        let max_length = ranges().try_fold(1_usize, |product, (_, most)| product.checked_mul(most?));
        let min_length = usize::from(max_length.is_some() && ranges().all(|(least, _)| least > 0));
        let lengths = Refinements { min_length, max_length, ..Refinements::default() };
        return Ok(Value::refined(ty, lengths).mark(arguments.marks()));
    }
    let count = ranges().fold(1_usize, |product, (length, _)| product.saturating_mul(length));
    check_elements(count.saturating_mul(arguments.len()) / 2)?;
    let columns = arguments.iter().zip(&element_types).enumerate().map(|(position, (value, ty))| {
        let items = value.children().iter().map(|item| convert(item, ty)).collect::<Result<Vec<_>, _>>();
        items.map_err(|error| CallError::argument(position, error.to_string()))
    });
    let columns = columns.collect::<Outcome<Vec<_>>>()?;
    let model = Value::tuple(element_types.into_iter().map(Value::null));
    let rows = (0..count).map(|row| {
        let mut stride = count;
        let pick = |column: &Vec<Value>| {
            stride /= column.len();
            column[row / stride % column.len()].clone()
        };
        model.with_children(columns.iter().map(pick).collect())
    });
    let rows: Vec<_> = rows.collect();
    Value::common_type(&rows).ok_or_else(|| CallError::new("the elements of each argument must have the same type"))?;
    Ok(if is_set { Value::set(row_type, rows) } else { Value::list(row_type, rows) }.mark(arguments.marks()))
}
