//! YAML.

mod decode;
mod encode;
mod events;
mod scalars;

use terrane_value::{Type, Value};

use super::definition::{ANY, Function, STRING, function};
use crate::limits::check_string;

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("yamldecode", [STRING], Type::Dynamic, |arguments| decode::decode(arguments.string(0))).nullable(),
        function("yamlencode", [ANY.null().untyped()], Type::String, |arguments| {
            check_string(arguments[0].weight())?;
            Ok(if arguments.wholly_known() {
                encode::encode(&arguments[0]).into()
            } else {
                Value::unknown(Type::String)
            })
        })
        .nullable(),
    ]
}
