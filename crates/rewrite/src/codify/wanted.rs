//! The configuration that would describe an object: the one that is written, changed only where the plan differs.

use terrane_discover::generate::as_people_write_it;
use terrane_naming::{includes, stays};
use terrane_provider::{Attribute, Block, Member, Nested, Nesting};
use terrane_value::Value;

/// What a provider takes for unset, and which of its lists have an order, only a plan can tell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// As people write: with references, without zeros, and with a changed block edited in place.
    Tidy,
    /// Just what the cloud has.
    Literal,
}

/// One part of an object. None of the three has marks.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub written: &'a Value,
    pub planned: &'a Value,
    pub found: &'a Value,
}

impl<'a> Sides<'a> {
    /// `None` if the plan leaves it as it is.
    pub fn differing(&self, name: &str) -> Option<Self> {
        let sides = Self {
            written: self.written.attr(name)?,
            planned: self.planned.attr(name)?,
            found: self.found.attr(name)?,
        };
        (!stays(&sides.found.unmarked(), &sides.planned.unmarked())).then_some(sides)
    }
}

pub(super) fn argument(block: &Block, name: &str, attribute: &Attribute, sides: Sides, manner: Manner) -> Value {
    let as_block = block.written_as_block(name);
    let Some(nested) = attribute.nested.as_ref().or(as_block.as_deref()).filter(|_| !sides.found.is_null()) else {
        let is_unset = manner == Manner::Tidy && sides.found.as_str() == Some("") && !attribute.required;
        return match sides.written.is_null() {
            _ if is_unset && !sides.written.is_null() => Value::null(attribute.ty.clone()),
            true if manner == Manner::Tidy => as_people_write_it(sides.found),
            // Entries are taken out one by one, since they may have several origins.
            false if sides.found.is_null() && sides.written.entries().is_some() => Value::empty_object(),
            _ => sides.found.clone(),
        };
    };
    // The elements of such an attribute must have every member.
    let new =
        |found| if attribute.nested.is_some() { new_block(&nested.block, found, manner, false) } else { found.clone() };
    if nested.is_single() {
        return if sides.written.is_null() { new(sides.found) } else { object(&nested.block, sides, manner) };
    }
    let (written, found) = (sides.written.children(), sides.found.children());
    let pairs = pair_up(nested, written, sides.planned.children(), found, manner);
    let element = |index: usize| match pairs.iter().find(|pair| pair.found == Some(index)) {
        Some(pair) => object(
            &nested.block,
            Sides { written: &written[pair.written], planned: &pair.planned, found: &found[index] },
            manner,
        ),
        None => new(&found[index]),
    };
    match sides.found.entries() {
        Some(entries) => Value::object(entries.keys().iter().cloned().zip((0..found.len()).map(element))),
        None => Value::tuple((0..found.len()).map(element).collect::<Vec<_>>()),
    }
}

fn object(block: &Block, sides: Sides, manner: Manner) -> Value {
    Value::object(sides.written.entries().into_iter().flatten().map(|(name, written)| {
        let attribute = block.attributes.get(&**name).filter(|attribute| !attribute.is_computed_only());
        let changed = attribute
            .zip(sides.differing(name))
            .map(|(attribute, sides)| argument(block, name, attribute, sides, manner));
        (name.clone(), changed.unwrap_or_else(|| written.clone()))
    }))
}

/// The configuration of a block that only the cloud has. Where the schema does not say which members are required, a
/// zero may be a port.
pub(super) fn new_block(block: &Block, found: &Value, manner: Manner, keeps_numbers: bool) -> Value {
    Value::object(block.members().filter_map(|(name, member)| {
        let value = found.attr(name)?;
        if let Member::Attribute(attribute) = member {
            let is_kept_zero = (keeps_numbers && value.as_number().is_some())
                || (manner == Manner::Literal && value.as_bool().is_some());
            let is_optional = attribute.optional && !attribute.deprecated && (!value.is_blank() || is_kept_zero);
            if !attribute.required && !is_optional {
                return None;
            }
        }
        let inner = |nested: &Nested| match nested.is_single() {
            true if !value.is_null() => new_block(&nested.block, value, manner, false),
            _ if nested.nesting == Nesting::Map || value.is_null() => value.clone(),
            _ => Value::tuple(
                value.children().iter().map(|it| new_block(&nested.block, it, manner, false)).collect::<Vec<_>>(),
            ),
        };
        Some((name, block.nested(name).map_or_else(|| as_people_write_it(value), inner)))
    }))
}

/// A block that is written, and the one of the object that it stands for.
pub(super) struct Pair {
    pub written: usize,
    pub planned: Value,
    pub found: Option<usize>,
}

pub(super) fn pair_up(
    nested: &Nested,
    written: &[Value],
    planned: &[Value],
    found: &[Value],
    manner: Manner,
) -> Vec<Pair> {
    let is_set = nested.nesting == Nesting::Set;
    let plan_of = |index: usize| match is_set {
        true => planned.iter().filter(|it| includes(it, &written[index])).min_by_key(|it| it.weight()),
        false => planned.get(index),
    };
    let pair =
        |index: usize| Pair { written: index, planned: plan_of(index).unwrap_or(&written[index]).clone(), found: None };
    let mut pairs: Vec<_> = (0..written.len()).map(pair).collect();
    if !is_set && written.len() == found.len() {
        pairs.iter_mut().for_each(|pair| pair.found = Some(pair.written));
        return pairs;
    }
    let mut free: Vec<_> = (0..found.len()).collect();
    for pair in &mut pairs {
        pair.found = free.iter().position(|&index| stays(&found[index], &pair.planned)).map(|at| free.remove(at));
    }
    for pair in pairs.iter_mut().filter(|pair| pair.found.is_none() && manner == Manner::Tidy) {
        let set: Vec<_> =
            written[pair.written].entries().into_iter().flatten().filter(|(_, value)| !value.is_blank()).collect();
        let shared = |index: usize| {
            set.iter().filter(|(name, value)| found[index].attr(name).is_some_and(|it| stays(it, value))).count()
        };
        let nearest =
            (0..free.len()).max_by_key(|&at| shared(free[at])).filter(|&at| 2 * shared(free[at]) >= set.len());
        pair.found = nearest.map(|at| free.remove(at));
    }
    pairs
}
