//! Random values.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use terrane_value::{Bound, Marks, Number, Refinements, Type, Value};

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn numbers() -> impl Strategy<Value = Number> {
    prop_oneof![
        any::<i64>().prop_map(Number::from),
        any::<u64>().prop_map(Number::from),
        "-?[0-9]{1,30}\\.[0-9]{1,30}(e-?[0-9]{1,2})?".prop_map(|text| text.parse().unwrap()),
    ]
}

fn known_leaves() -> BoxedStrategy<Value> {
    prop_oneof![
        any::<bool>().prop_map(Value::bool),
        numbers().prop_map(Value::number),
        "\\PC{0,6}".prop_map(Value::string),
        Just(Value::null(Type::Dynamic)),
        Just(Value::null(Type::set(Type::Number))),
    ]
    .boxed()
}

fn nested(leaves: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    leaves.prop_recursive(4, 24, 4, |inner| {
        (prop::collection::vec(("[a-c]", inner), 0..4), 0..5).prop_map(|(entries, kind)| {
            let element = entries.first().map_or(Type::Bool, |(_, first)| first.ty().clone());
            let alike = entries.iter().filter(|(_, item)| *item.ty() == element).cloned();
            match kind {
                0 => Value::list(element.clone(), alike.map(|(_, item)| item)),
                1 => Value::set(element.clone(), alike.map(|(_, item)| item)),
                2 => Value::map(element.clone(), alike),
                3 => Value::tuple(entries.into_iter().map(|(_, item)| item)),
                _ => Value::object(entries),
            }
        })
    })
}

/// Wholly known, and with no marks.
pub fn plain_values() -> impl Strategy<Value = Value> {
    nested(known_leaves())
}

pub fn values() -> impl Strategy<Value = Value> {
    let bound = Some(Bound { number: Number::from(3_i64), inclusive: false });
    let refinements =
        Refinements { not_null: true, prefix: Some("a-".into()), lower: bound, min_length: 1, ..Default::default() };
    let types = || prop::sample::select(vec![Type::Dynamic, Type::String, Type::Number, Type::map(Type::Bool)]);
    let leaves = prop_oneof![
        4 => known_leaves(),
        1 => types().prop_map(Value::unknown),
        1 => types().prop_map(move |ty| Value::refined(ty, refinements.clone())),
    ];
    let marks = prop::sample::select(vec![Marks::NONE, Marks::NONE, Marks::SENSITIVE, Marks::EPHEMERAL]);
    nested((leaves, marks).prop_map(|(value, marks)| value.mark(marks)).boxed())
}
