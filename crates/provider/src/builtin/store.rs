//! The `store` block of `terraform_data`, which keeps a value that may be ephemeral.

use terrane_value::{Path, Step, Type, Value};

use crate::rules::is_unchanged;
use crate::{Attribute, Block, Nested, Nesting, Planned};

pub(super) const NAME: &str = "store";
const OUTPUTS: [&str; 2] = ["output", "sensitive_output"];

pub(super) fn schema() -> Nested {
    let block = Block::default()
        .with_attribute("input", Attribute::new(Type::Dynamic).optional().write_only())
        .with_attribute("output", Attribute::new(Type::Dynamic).computed())
        .with_attribute("sensitive_output", Attribute::new(Type::Dynamic).computed().sensitive())
        .with_attribute("sensitive", Attribute::new(Type::Bool).optional())
        .with_attribute("replace", Attribute::new(Type::Bool).optional())
        .with_attribute("version", Attribute::new(Type::String).optional());
    Nested::new(Nesting::Single, block)
}

fn block_of(object: &Value) -> Option<&Value> {
    object.attr(NAME).filter(|block| block.entries().is_some())
}

fn setting(block: &Value, name: &str) -> Value {
    block.attr(name).cloned().unwrap_or_else(|| Value::null(Type::Dynamic))
}

/// The output that holds the value, and the one that stays null.
fn outputs(block: &Value) -> [&'static str; 2] {
    let [plain, sensitive] = OUTPUTS;
    if setting(block, "sensitive").as_bool() == Some(true) { [sensitive, plain] } else { [plain, sensitive] }
}

/// A new value is unknown until it is applied: an ephemeral one must not reach a saved plan, and may differ by then.
pub(super) fn plan(prior: &Value, config: &Value, planned: &mut Planned) {
    let (Some(block), Some(given)) = (block_of(&planned.object.value), block_of(config)) else { return };
    let (input, version) = (setting(given, "input"), setting(given, "version"));
    let kept = block_of(prior).map(|prior| (setting(prior, outputs(prior)[0]), setting(prior, "version")));
    let kept = kept.filter(|(value, kept_version)| match version.is_null() {
        true => is_unchanged(value, &input),
        false => is_unchanged(kept_version, &version),
    });
    if kept.is_none() && setting(given, "replace").as_bool() != Some(false) && !setting(given, "replace").is_null() {
        planned.requires_replace.extend(OUTPUTS.map(|name| Path::from(vec![Step::attr(NAME), Step::attr(name)])));
    }
    let value = match kept {
        Some((value, _)) => value,
        None if input.is_null() => input,
        None => Value::unknown(input.ty().clone()),
    };
    let [used, unused] = outputs(given);
    let block = match setting(given, "sensitive").is_known() {
        true => block.with_attr(used, value).with_attr(unused, Value::null(Type::Dynamic)),
        false => block.with_attr(used, Value::dynamic()).with_attr(unused, Value::dynamic()),
    };
    planned.object.value = planned.object.value.with_attr(NAME, block);
}

pub(super) fn apply(planned: &Value, config: &Value) -> Value {
    match block_of(planned).zip(block_of(config)) {
        Some((block, given)) if !setting(block, outputs(block)[0]).is_known() => {
            planned.with_attr(NAME, block.with_attr(outputs(block)[0], setting(given, "input")))
        }
        _ => planned.clone(),
    }
}
