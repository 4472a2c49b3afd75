//! The old SDK does not tell an absent block from a null one.

use terrane_value::Value;

use crate::{Block, Nesting};

/// Gives absent blocks the value that a configuration would give them.
pub fn normalize_legacy(block: &Block, object: &Value) -> Value {
    let Some(entries) = object.entries().filter(|_| !block.blocks.is_empty()) else { return object.clone() };
    object.map_children(|index, value| match block.blocks.get(&*entries.keys()[index]) {
        // That SDK has neither maps of blocks nor dynamic types.
        Some(nested) if nested.nesting == Nesting::Map || nested.block.ty().has_dynamic() => value.clone(),
        Some(nested) if value.is_null() => nested.empty_value(),
        Some(nested) => nested.map_objects(value, |object| normalize_legacy(&nested.block, object)),
        None => value.clone(),
    })
}
