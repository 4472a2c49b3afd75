//! Objects that are parts of others, such as the rules of a security group, or the versioning of a bucket.

use terrane_naming::{Inquiry, Rules};
use terrane_provider::{Object, ProviderSchema};
use terrane_value::Value;

use super::{Estate, Owner};

/// The types that an object may be a part of, each with whether its resource can set that part.
pub fn types_of_wholes<'a>(rules: &'a Rules, schema: &ProviderSchema, type_name: &'a str) -> Vec<(&'a str, bool)> {
    let inline =
        rules.inline_in(type_name).into_iter().filter_map(|argument| Some((argument.split_once('.')?.0, true)));
    let by_name = type_name.match_indices('_').skip(1).map(|(end, _)| (&type_name[..end], false));
    inline.chain(by_name).filter(|(whole, _)| schema.resources.contains(whole)).collect()
}

/// The values that may be the id of what an object is a part of.
pub fn ids_of_wholes<'a>(schema: &ProviderSchema, type_name: &str, object: &'a Value) -> Vec<&'a Value> {
    let attributes = schema.resources.get(type_name).into_iter().flat_map(|schema| &schema.block.attributes);
    attributes
        .filter(|(_, it)| it.required)
        .filter_map(|(name, _)| object.attr(name))
        .filter(|id| id.as_str().is_some())
        .collect()
}

impl Estate {
    /// A stack sets a bucket's versioning as a property of the bucket. Another state may write a group's rules inside
    /// the group; its code is not at hand, so it is taken to do so unless it holds such rules by themselves.
    pub(super) fn holders_of_the_whole(&self, rules: &Rules, inquiry: Inquiry<'_>, part: &Object) -> Vec<Owner> {
        let (schema, type_name, value) = (inquiry.provider.schema(), inquiry.type_name, part.value.unmarked());
        let holds_such = |owner: &Owner| self.types(Some(&owner.state)).any(|held| held == type_name);
        let of_type = |(whole, may_be_inline): (&str, bool)| {
            let ids = ids_of_wholes(schema, type_name, &value).into_iter();
            let holders = ids.flat_map(|id| self.holders(&rules.facts(whole), &beside(part, id)));
            let holders = holders.filter(|owner| !owner.is_state || (may_be_inline && !holds_such(owner)));
            holders.map(|owner| Owner { has_the_whole: true, ..owner }).collect::<Vec<_>>()
        };
        types_of_wholes(rules, schema, type_name).into_iter().map(of_type).find(|it| !it.is_empty()).unwrap_or_default()
    }
}

/// An object of this id, in the region and the account of another.
fn beside(other: &Object, id: &Value) -> Object {
    let region = other.value.attr("region").map(|region| ("region", region.clone()));
    let account = other.identity.as_ref().and_then(|identity| identity.attr("account_id"));
    let identity = account.map(|account| Value::object([("account_id", account.clone())]));
    Object { identity, ..Object::new(Value::object([("id", id.clone())].into_iter().chain(region))) }
}
