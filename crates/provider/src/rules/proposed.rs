//! The starting point of a plan: the configuration, with the prior values of what it leaves to the provider.

use std::collections::HashMap;

use terrane_value::Value;

use super::{map_attributes, part};
use crate::{Block, Member, Nested, Nesting};

/// `prior` is null for a create.
pub fn proposed_new(block: &Block, prior: &Value, config: &Value) -> Value {
    if config.entries().is_none() || prior.is_null() {
        return config.clone();
    }
    block.build(|name, member| {
        let (prior, config) = (part(prior, name), part(config, name));
        match member {
            Member::Attribute(attribute) => match &attribute.nested {
                // What only a configuration could have set was taken out of it.
                Some(nested) if config.is_null() && attribute.optional && was_configured(nested, &prior) => config,
                _ if attribute.computed && config.is_null() => prior,
                Some(nested) => proposed_nested(nested, &prior, &config),
                None => config,
            },
            Member::Block(nested) => proposed_nested(nested, &prior, &config),
        }
    })
}

/// What a data source that is read during apply looks like until then. The configuration may carry marks.
pub fn planned_data(block: &Block, config: &Value) -> Value {
    let (config, marks) = config.unmark_deep();
    proposed_new(block, &Value::unknown(block.ty().clone()), &config).mark_paths(&marks)
}

fn proposed_nested(nested: &Nested, prior: &Value, config: &Value) -> Value {
    let block = &nested.block;
    match nested.nesting {
        Nesting::Single | Nesting::Group => proposed_new(block, prior, config),
        Nesting::Set => proposed_set(block, prior, config),
        Nesting::List | Nesting::Map => config.map_children(|index, object| {
            if !prior.is_known() {
                return proposed_new(block, &Value::unknown(block.ty().clone()), object);
            }
            prior.get_path(&[config.step(index)]).map_or_else(|| object.clone(), |old| proposed_new(block, old, object))
        }),
    }
}

/// Elements have no key, so each takes the first unused prior one that could have come from it.
fn proposed_set(block: &Block, prior: &Value, config: &Value) -> Value {
    // Only elements that agree in their plain arguments need be compared.
    let arguments = |object: &Value| -> Vec<Value> {
        let plain = block.attributes.iter().filter(|(_, attribute)| !attribute.computed && attribute.nested.is_none());
        plain.map(|(name, _)| part(object, name)).collect()
    };
    let mut unused: HashMap<_, Vec<&Value>> = HashMap::new();
    for old in prior.children() {
        unused.entry(arguments(old)).or_default().push(old);
    }
    config.map_children(|_, object| {
        let old = unused.get_mut(&arguments(object)).and_then(|candidates| {
            let position = candidates.iter().position(|old| could_come_from(block, old, object))?;
            Some(candidates.remove(position))
        });
        old.map_or_else(|| object.clone(), |old| proposed_new(block, old, object))
    })
}

fn could_come_from(block: &Block, prior: &Value, config: &Value) -> bool {
    if prior.is_null() {
        return true;
    }
    config.entries().is_some()
        && block.members().all(|(name, member)| {
            let (prior, config) = (part(prior, name), part(config, name));
            if prior == config || config.ty().is_set() {
                return prior == config;
            }
            match (block.nested(name), member) {
                (Some(nested), _) if nested.is_single() => could_come_from(&nested.block, &prior, &config),
                (Some(nested), _) => prior.children().iter().enumerate().all(|(index, old)| {
                    config.get_path(&[prior.step(index)]).is_some_and(|new| could_come_from(&nested.block, old, new))
                }),
                (None, member) => matches!(member, Member::Attribute(a) if a.computed) && config.is_null(),
            }
        })
}

/// Whether a value holds anything that the provider cannot have computed.
fn was_configured(nested: &Nested, prior: &Value) -> bool {
    let cleared = nested.map_objects(prior, |object| {
        map_attributes(&nested.block, object, |_| true, &|attribute, value| {
            (!attribute.computed && !value.is_null()).then(|| Value::null(value.ty().clone()))
        })
    });
    cleared != *prior
}
