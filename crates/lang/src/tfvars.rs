//! The functions of the built-in provider, as in `provider::terraform::encode_tfvars`.

use terrane_syntax::{Diagnostics, SourceFile, is_identifier, parse_file};
use terrane_value::{Type, Value, convert};

use crate::limits::check_string;
use crate::print::to_attributes;
use crate::{CallError, evaluate_constant, to_hcl};

/// An object as the text of a variables file.
pub fn encode_tfvars(value: &Value) -> Result<Value, CallError> {
    if !value.is_wholly_known() {
        return Ok(Value::unknown_not_null(Type::String));
    }
    let entries = value.entries().ok_or_else(|| CallError::argument(0, "an object or a map is required"))?;
    if let Some(name) = entries.keys().iter().find(|name| !is_identifier(name)) {
        let error = CallError::argument(0, "each key must be a valid variable name");
        return Err(error.particulars(format!("{name:?} is not.")));
    }
    check_string(value.weight())?;
    Ok(to_attributes(entries).into())
}

/// The text of a variables file as an object.
pub fn decode_tfvars(source: &Value) -> Result<Value, CallError> {
    let source = convert(source, &Type::String).map_err(|error| CallError::argument(0, error.to_string()))?;
    if !source.is_known() {
        return Ok(Value::dynamic());
    }
    let text = source.as_str().ok_or_else(|| CallError::argument(0, "string is required, not null"))?;
    read_variables(text)
        .map_err(|errors| CallError::argument(0, "it is not a valid variables file").particulars(errors))
}

fn read_variables(text: &str) -> Result<Value, Diagnostics> {
    let (body, mut errors) = parse_file(&SourceFile::new("<argument>", text));
    let attributes = errors.absorb(body.attributes());
    let values =
        attributes.iter().filter_map(|item| Some((item.name.clone(), errors.collect(evaluate_constant(&item.expr))?)));
    let object = Value::object(values);
    errors.into_result(object)
}

/// A value as the text of an expression.
pub fn encode_expr(value: &Value) -> Result<Value, CallError> {
    check_string(value.weight())?;
    Ok(if value.is_wholly_known() { Value::string(to_hcl(value)) } else { Value::unknown_not_null(Type::String) })
}
