//! The functions under `provider::terraform::`.

use std::collections::BTreeMap;

use terrane_lang::tfvars::{decode_tfvars, encode_expr, encode_tfvars};
use terrane_value::{Type, Value};

use crate::{Description, Function, FunctionError, Parameter};

pub(super) fn signatures() -> BTreeMap<String, Function> {
    let functions = [
        ("decode_tfvars", "src", Type::String, Type::Dynamic, "Reads the text of a variables file as an object"),
        ("encode_expr", "value", Type::Dynamic, Type::String, "Writes a value as an expression"),
        ("encode_tfvars", "value", Type::Dynamic, Type::String, "Writes an object as the text of a variables file"),
    ];
    let signatures = functions.map(|(name, parameter, ty, returns, summary)| {
        let description = Description::default;
        let parameter = Parameter {
            name: parameter.into(),
            ty,
            allow_null: false,
            allow_unknown: false,
            description: description(),
        };
        let function = Function {
            parameters: vec![parameter],
            variadic: None,
            returns,
            summary: summary.into(),
            description: description(),
            deprecation_message: String::new(),
        };
        (name.to_owned(), function)
    });
    signatures.into()
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
    let result = match (name, arguments) {
        ("decode_tfvars", [source]) => decode_tfvars(source),
        ("encode_expr", [value]) => encode_expr(value),
        ("encode_tfvars", [value]) => encode_tfvars(value),
        _ => {
            return Err(FunctionError {
                message: format!("no function `{name}` takes these arguments"),
                argument: None,
            });
        }
    };
    result.map_err(|error| FunctionError { message: error.message, argument: Some(0) })
}
