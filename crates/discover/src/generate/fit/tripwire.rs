//! Conditions that fail a plan which would send a placeholder to the cloud, under Terraform too.
//!
//! `ignore_changes` keeps the object's own value in an update, but not in a create or a replacement. A postcondition is
//! checked while planning, as soon as the value that it reads is known.

use terrane_lang::{quote, to_hcl};
use terrane_value::Value;

use crate::generate::secrets::{BASE64_PLACEHOLDER, PLACEHOLDER, holds_a_placeholder};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::generate) struct Tripwire {
    pub field: String,
    /// `None` if no plan shows what would be sent, so that every plan must fail.
    pub condition: Option<String>,
}

impl Tripwire {
    /// `created` is what the provider plans for a new object with this configuration, if it does.
    pub(super) fn new(field: &str, config: &Value, created: Option<&Value>, object: &Value) -> Self {
        let (written, planned) = (leaves(config, field), leaves(created.unwrap_or(config), field));
        let expression = format!("self.{}", field.replace('.', "[*]."));
        let is_visible =
            planned.iter().all(|it| it.is_wholly_known()) && planned.iter().copied().any(holds_a_placeholder);
        let condition = match &planned[..] {
            // Some providers plan a digest of what they are given.
            [only] if !field.contains('.') && only.is_known() && !only.is_null() && only.ty().is_primitive() => {
                let is_whole = only.as_str() == Some(PLACEHOLDER) || !is_visible;
                let exact = (object.attr(field) != Some(only)).then(|| format!("{expression} != {}", to_hcl(only)));
                if is_whole { exact } else { Some(lacks(&expression, &written)) }
            }
            _ => is_visible.then(|| lacks(&expression, &written)),
        };
        Self { field: field.to_owned(), condition }
    }
}

fn lacks(expression: &str, written: &[&Value]) -> String {
    let is_encoded = written.iter().any(|value| to_hcl(value).contains(BASE64_PLACEHOLDER));
    format!(
        "!strcontains(jsonencode({expression}), {})",
        quote(if is_encoded { BASE64_PLACEHOLDER } else { PLACEHOLDER })
    )
}

/// The values of a field, in all the blocks that hold it.
fn leaves<'a>(object: &'a Value, field: &str) -> Vec<&'a Value> {
    field.split('.').fold(vec![object], |outer, name| {
        let blocks = outer.into_iter().flat_map(|value| value.elements().unwrap_or(std::slice::from_ref(value)));
        blocks.filter_map(|block| if block.is_known() { block.attr(name) } else { Some(block) }).collect()
    })
}
