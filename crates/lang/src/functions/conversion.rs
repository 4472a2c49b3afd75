//! Functions that change a value's type or its marks, and those that catch errors.

use terrane_value::{Marks, Type, Value, convert};

use super::CallError;
use super::definition::{ANY, Arguments, Body, Function, Outcome, Special, function};

pub(super) fn functions() -> Vec<Function> {
    let any = |name, body| function(name, [ANY.null().unknown().untyped().marked()], Type::Dynamic, body).nullable();
    let special = |name, special| Function::new(name, [], Type::Dynamic, Body::Special(special));
    vec![
        any("tobool", |arguments| to(arguments, Type::Bool)),
        any("tonumber", |arguments| to(arguments, Type::Number)),
        any("tostring", |arguments| to(arguments, Type::String)),
        any("tolist", |arguments| to(arguments, Type::list(Type::Dynamic))),
        any("toset", |arguments| to(arguments, Type::set(Type::Dynamic))),
        any("tomap", |arguments| to(arguments, Type::map(Type::Dynamic))),
        any("sensitive", |arguments| Ok(arguments[0].clone().mark(Marks::SENSITIVE))),
        any("nonsensitive", |arguments| {
            Ok(arguments[0].clone().with_marks(arguments.marks().without(Marks::SENSITIVE)))
        }),
        any("issensitive", |arguments| {
            // An unknown may yet turn out to be sensitive.
            let decided = arguments[0].is_sensitive() || arguments[0].is_known();
            Ok(if decided { arguments[0].is_sensitive().into() } else { Value::unknown(Type::Bool) })
        }),
        any("ephemeralasnull", |arguments| Ok(ephemeral_as_null(&arguments[0]))),
        special("try", Special::Try),
        special("can", Special::Can),
        special("convert", Special::Convert),
    ]
}

fn to(arguments: &Arguments, ty: Type) -> Outcome {
    let converted = convert(&arguments[0], &ty).map_err(|error| CallError::argument(0, error.to_string()))?;
    // Terraform forgets what it knew of an unknown argument.
    Ok(if arguments[0].is_known() { converted } else { Value::unknown(ty).mark(arguments.marks()) })
}

fn ephemeral_as_null(value: &Value) -> Value {
    if value.marks().is_ephemeral() {
        let replacement = if value.is_known() { Value::null } else { Value::unknown };
        replacement(value.ty().clone()).mark(value.marks().without(Marks::EPHEMERAL))
    } else if value.deep_marks().is_ephemeral() {
        value.map_children(|_, child| ephemeral_as_null(child))
    } else {
        value.clone()
    }
}
