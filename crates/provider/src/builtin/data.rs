//! `terraform_data`: a value that lives in the state and nowhere else.

use terrane_value::{Path, Step, Type, Value, json};

use super::store;
use crate::rules::is_unchanged;
use crate::{Attribute, Block, ImportTarget, MoveRequest, Object, Planned, Reports, Schema, Stored};

pub(super) const TYPE: &str = "terraform_data";

pub(super) fn schema(has_store: bool) -> Schema {
    let block = Block::default()
        .with_attribute("id", Attribute::new(Type::String).computed())
        .with_attribute("input", Attribute::new(Type::Dynamic).optional())
        .with_attribute("output", Attribute::new(Type::Dynamic).computed())
        .with_attribute("triggers_replace", Attribute::new(Type::Dynamic).optional());
    Schema::new(if has_store { block.with_block(store::NAME, store::schema()) } else { block })
}

/// Terraform 1.16 writes a `store` into every object, though its schema has the same version.
pub(super) fn upgrade(schema: &Schema, stored: Stored<'_>) -> Result<Value, Reports> {
    let whole = || json::decode(stored.json, self::schema(true).ty());
    let value = json::decode(stored.json, schema.ty()).or_else(|_| whole()).map_err(Reports::unreadable_state)?;
    Ok(Value::object(schema.block.names().filter_map(|name| Some((name, value.attr(name)?.clone())))))
}

pub(super) fn plan(prior: &Value, proposed: &Value, config: &Value) -> Planned {
    let changes = |name| prior.attr(name).zip(proposed.attr(name)).is_none_or(|(old, new)| !is_unchanged(old, new));
    let mut planned = Planned { object: Object::new(proposed.clone()), requires_replace: Vec::new(), legacy: false };
    let Some(input) = proposed.attr("input") else { return planned };
    let value = &mut planned.object.value;
    if changes("triggers_replace") {
        planned.requires_replace.push(Path::from(vec![Step::attr("triggers_replace")]));
        let output = if input.is_null() { input.clone() } else { Value::unknown(input.ty().clone()) };
        *value = value.with_attr("id", Value::unknown_not_null(Type::String)).with_attr("output", output);
    } else if changes("input") {
        *value = value.with_attr("output", Value::unknown(input.ty().clone()));
    }
    store::plan(prior, config, &mut planned);
    planned
}

pub(super) fn apply(planned: &Value, config: &Value) -> Option<Object> {
    let mut value = store::apply(planned, config);
    if !planned.attr("output")?.is_known() {
        value = value.with_attr("output", planned.attr("input")?.clone());
    }
    if !planned.attr("id")?.is_known() {
        value = value.with_attr("id", uuid::Uuid::new_v4().to_string().into());
    }
    Some(Object::new(value))
}

pub(super) fn import(schema: &Schema, target: &ImportTarget) -> Result<Object, Reports> {
    let ImportTarget::Id(id) = target else { return Err(Reports::error(format!("{TYPE} is imported by id"), "")) };
    Ok(Object::new(schema.block.empty_value().with_attr("id", id.as_str().into())))
}

pub(super) fn move_from(schema: &Schema, request: MoveRequest<'_>) -> Result<Object, Reports> {
    if request.source_type != "null_resource" || !request.source_provider.ends_with("/hashicorp/null") {
        let summary = format!("a {} cannot be moved to {TYPE}", request.source_type);
        return Err(Reports::error(summary, "Only a null_resource of the provider hashicorp/null can."));
    }
    let ty = Type::object([("id", Type::String), ("triggers", Type::map(Type::String))]);
    let source = request.state.decode(&ty)?;
    let mut value = schema.block.empty_value();
    if let Some(id) = source.attr("id") {
        value = value.with_attr("id", id.clone());
    }
    // An object, since that is the type of the `{ ... }` that the configuration will hold.
    if let Some(triggers) = source.attr("triggers").and_then(Value::entries) {
        let triggers = Value::object(triggers.iter().map(|(key, trigger)| (key.clone(), trigger.clone())));
        value = value.with_attr("triggers_replace", triggers);
    }
    Ok(Object::new(value))
}
