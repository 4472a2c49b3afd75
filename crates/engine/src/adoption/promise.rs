//! What a plan may promise of an object that it may yet adopt.

use terrane_provider::{Block, Ignore, Nesting};
use terrane_value::{Step, Value};

/// An object that is found during apply keeps its own computed and ignored values, so a plan cannot promise them.
pub fn unknown_until_found(block: &Block, planned: &Value, config: &Value, ignore: Ignore<'_>) -> Value {
    let unknown = |value: &Value| Value::unknown(value.ty().clone());
    let open = unknown_unless_configured(block, planned, config);
    match ignore {
        Ignore::All => open.map_children(|_, value| unknown(value)),
        Ignore::Paths(paths) => paths.iter().fold(open, |open, path| {
            // An ignored key may be one that only the found object has.
            let mut steps = &path.0[..];
            while steps.len() > 1 && (open.get_path(steps).is_none() || matches!(steps.last(), Some(Step::Key(_)))) {
                steps = &steps[..steps.len() - 1];
            }
            open.get_path(steps).and_then(|value| open.set_path(steps, unknown(value))).unwrap_or(open)
        }),
    }
}

fn unknown_unless_configured(block: &Block, planned: &Value, config: &Value) -> Value {
    let Some(entries) = planned.entries() else { return planned.clone() };
    planned.map_children(|index, value| {
        let name = &*entries.keys()[index];
        let Some(written) = config.attr(name) else { return value.clone() };
        if written.is_null() && block.attributes.get(name).is_some_and(|attribute| attribute.computed) {
            return Value::unknown(value.ty().clone());
        }
        match block.nested(name) {
            Some(nested) if matches!(nested.nesting, Nesting::Single | Nesting::Group) => {
                unknown_unless_configured(&nested.block, value, written)
            }
            // The elements of a set cannot be paired with their configuration.
            Some(nested) if nested.nesting != Nesting::Set => value.map_children(|index, element| {
                let written = written.children().get(index);
                written.map_or_else(
                    || element.clone(),
                    |written| unknown_unless_configured(&nested.block, element, written),
                )
            }),
            _ => value.clone(),
        }
    })
}
