//! Telling whether a listed object is one that the state holds, or that was listed before.

use std::collections::HashSet;

use terrane_address::AbsProviderConfig;
use terrane_provider::Schema;
use terrane_value::Value;

/// Objects that share any one of these are the same.
#[derive(PartialEq, Eq, Hash)]
enum Fingerprint {
    /// Of any type: some have two names, as `aws_lb` and `aws_alb`.
    Arn(Value),
    Ruled(Value),
    Attributes {
        type_name: String,
        provider: Option<AbsProviderConfig>,
        values: Vec<(String, Value)>,
    },
}

#[derive(Default)]
pub(super) struct Known(HashSet<Fingerprint>);

pub(super) struct Sighting<'a> {
    pub type_name: &'a str,
    pub schema: &'a Schema,
    pub provider: &'a AbsProviderConfig,
    /// A state written by an older program has none.
    pub identity: Option<&'a Value>,
    pub value: Option<&'a Value>,
    /// What the rules' `same_as` gives.
    pub same_as: Option<Value>,
}

impl Known {
    /// Whether the object is new.
    pub fn insert(&mut self, sighting: &Sighting, is_listed: bool) -> bool {
        let mut prints =
            sighting.identity.map(|identity| sighting.by_identity(identity)).into_iter().collect::<Vec<_>>();
        prints.extend(sighting.by_arn().into_iter().chain(sighting.same_as.clone().map(Fingerprint::Ruled)));
        // Attributes are the weaker evidence, so they count only for a stored object that has nothing better.
        let weak = sighting.by_attributes();
        let is_new = !prints.iter().chain(weak.as_ref().filter(|_| is_listed)).any(|print| self.0.contains(print));
        self.0.extend(prints.into_iter().chain(weak.filter(|_| sighting.identity.is_none())));
        is_new
    }
}

impl Sighting<'_> {
    fn by_identity(&self, identity: &Value) -> Fingerprint {
        let values = identity.entries().into_iter().flatten().filter(|(_, value)| is_set(value));
        let values: Vec<_> = values.map(|(name, value)| (name.to_string(), value.clone())).collect();
        let names_account =
            values.iter().any(|(name, _)| ["account_id", "project", "subscription_id", "arn"].contains(&&**name));
        Fingerprint::Attributes {
            type_name: self.type_name.to_owned(),
            provider: (!names_account).then(|| self.provider.clone()),
            values,
        }
    }

    fn by_arn(&self) -> Option<Fingerprint> {
        let is_own = self.schema.block.attributes.get("arn")?.is_computed_only();
        let arn = self.value?.attr("arn").filter(|arn| is_own && is_set(arn))?;
        // A part, such as a secret's version, may give the ARN of the whole.
        let mut others = self.schema.block.attributes.iter().filter(|(_, attribute)| attribute.required);
        (!others.any(|(name, _)| self.value.and_then(|value| value.attr(name)) == Some(arn)))
            .then(|| Fingerprint::Arn(arn.clone()))
    }

    fn by_attributes(&self) -> Option<Fingerprint> {
        let object = self.value?;
        let identity = self.schema.identity.iter().flat_map(|identity| &identity.block.attributes);
        let is_spelled_out = self.schema.identity.is_some()
            && identity.clone().all(|(name, attribute)| !attribute.required || object.attr(name).is_some());
        let names: Vec<_> = if is_spelled_out { identity.map(|(name, _)| name.as_str()).collect() } else { vec!["id"] };
        let values = names
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), object.attr(name).filter(|value| is_set(value))?.clone())));
        Some(Fingerprint::Attributes {
            type_name: self.type_name.to_owned(),
            provider: Some(self.provider.clone()),
            values: values.collect(),
        })
    }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_str() != Some("")
}
