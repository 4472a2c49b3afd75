//! Calling a provider's function with arguments as an expression gives them.

use terrane_value::{Marks, Value, convert};

use crate::{FunctionError, ProviderReader};

/// Converts the arguments, and gives the result their marks. The provider is not asked about unknowns unless it
/// wants to be.
pub async fn call_function(
    provider: &dyn ProviderReader,
    name: &str,
    arguments: &[Value],
) -> Result<Value, FunctionError> {
    let error = |argument, message| FunctionError { message, argument };
    let functions = &provider.schema().functions;
    let function = functions.get(name).ok_or_else(|| {
        let hint = terrane_syntax::suggest(name, functions.keys()).map(|other| format!("; did you mean `{other}`?"));
        error(None, format!("provider {} has no function `{name}`{}", provider.name(), hint.unwrap_or_default()))
    })?;
    let miscounted = |position| {
        let least = if function.variadic.is_some() { "at least " } else { "" };
        error(position, format!("it takes {least}{} argument(s), not {}", function.parameters.len(), arguments.len()))
    };
    if arguments.len() < function.parameters.len() {
        return Err(miscounted(None));
    }
    let mut converted = Vec::new();
    let mut can_call = true;
    for (position, argument) in arguments.iter().enumerate() {
        let parameter = function.parameter(position).ok_or_else(|| miscounted(Some(position)))?;
        if argument.is_null() && !parameter.allow_null {
            return Err(error(Some(position), format!("`{}` must not be null", parameter.name)));
        }
        let argument = convert(argument, &parameter.ty).map_err(|cause| error(Some(position), cause.to_string()))?;
        can_call &= parameter.allow_unknown || argument.is_wholly_known();
        converted.push(argument.unmarked());
    }
    let marks: Marks = arguments.iter().map(Value::deep_marks).collect();
    if !can_call {
        return Ok(Value::unknown(function.returns.clone()).mark(marks));
    }
    match provider.call_function(name, &converted).await {
        Ok(result) => Ok(result.mark(marks)),
        Err(failure) if marks.is_empty() => Err(failure),
        Err(failure) => {
            Err(error(failure.argument, "it failed; its message is withheld, as it may quote a secret".into()))
        }
    }
}
