//! Tests of the value layer through its public interface.

mod conversion;
mod encodings;
mod numbers;
mod strategies;
mod structure;

use terrane_value::{Number, Type, Value, json};

fn number(text: &str) -> Number {
    text.parse().unwrap()
}

/// The value that a JSON document implies: tuples and objects.
fn literal(document: &str) -> Value {
    json::decode_implied(document).unwrap()
}

fn ty(form: &str) -> Type {
    Type::from_json(form.as_bytes()).unwrap()
}
