//! What the state holds.

use std::collections::{HashMap, HashSet};

use terrane_address::{AbsProviderConfig, AbsResourceInstance, ResourceMode};
use terrane_naming::{Fact, Rules};
use terrane_ownership::{Fingerprint, Likeness, Register, recall};
use terrane_syntax::{Body, Diagnostics};
use terrane_value::Value;

use crate::{Found, Site};

/// The attributes of the objects of one provider, by type.
pub(super) type Objects = HashMap<String, Vec<Value>>;

#[derive(Default)]
pub(super) struct Managed {
    pub objects: HashMap<AbsProviderConfig, Objects>,
    /// These objects with their addresses, and those that have been listed, each with the provider that reaches it.
    known: Register<(AbsProviderConfig, Option<AbsResourceInstance>)>,
    /// For each `TYPE.ARGUMENT`, the objects whose configuration sets it, by id.
    setting: HashMap<String, HashMap<Value, AbsResourceInstance>>,
}

impl Managed {
    pub async fn read(site: &Site<'_>) -> Result<Self, Diagnostics> {
        let mut managed = Self::default();
        for (address, instance) in
            site.state.instances().iter().filter(|(address, _)| address.resource.mode == ResourceMode::Managed)
        {
            let provider = site.config.resolve_provider(&instance.provider);
            let schemas = site.engine.schema(&provider.provider).await?;
            let type_name = &*address.resource.type_name;
            let Some(schema) = schemas.resources.get(type_name) else { continue };
            let arguments =
                site.config.resource(&address.config()).map(|block| names_in(&block.body)).unwrap_or_default();
            for (_, stored) in instance.objects() {
                let object = recall(stored, Some(schema));
                let print = Fingerprint::of(&site.rules.facts(type_name), &object, Some(schema));
                managed.known.insert(print, (provider.clone(), Some(address.clone())));
                for argument in &arguments {
                    let setting = managed.setting.entry(format!("{type_name}.{argument}")).or_default();
                    setting.extend(object.value.attr("id").map(|id| (id.clone(), address.clone())));
                }
                let of_provider = managed.objects.entry(provider.clone()).or_default();
                of_provider.entry(type_name.to_owned()).or_default().push(object.value);
            }
        }
        Ok(managed)
    }

    /// The addresses that manage a listed object. `None` if it was asked about before, perhaps as another type.
    pub fn addresses(&mut self, rules: &Rules, found: &Found) -> Result<Option<Vec<AbsResourceInstance>>, Diagnostics> {
        let Found { type_name, connection, .. } = found;
        let Some(schema) = connection.reader.schema().resources.get(type_name) else { return Ok(None) };
        let (facts, object) = (rules.facts(type_name), found.object());
        found.listed.resource.as_ref().map(|value| facts.say(Fact::SameAs, value)).transpose()?;
        let print = Fingerprint::of(&facts, &object, Some(schema));
        let mut holders = self.known.holders(&print);
        holders.retain(|((provider, _), likeness)| *likeness == Likeness::Same || *provider == connection.address);
        let Some(mut addresses) = holders.iter().map(|((_, address), _)| address.clone()).collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        for holders in rules.inline_in(type_name).into_iter().filter_map(|argument| self.setting.get(argument)) {
            addresses.extend(parent_ids(found).filter_map(|parent| holders.get(parent)).cloned());
        }
        addresses.dedup();
        self.known.insert(print, (connection.address.clone(), None));
        Ok(Some(addresses))
    }
}

/// The values that may be the id of what an object is a part of.
pub(super) fn parent_ids(found: &Found) -> impl Iterator<Item = &Value> {
    let schema = found.connection.reader.schema();
    found
        .listed
        .resource
        .iter()
        .flat_map(|object| terrane_ownership::estate::ids_of_wholes(schema, &found.type_name, object))
}

/// The arguments and kinds of block that a body in native syntax sets.
fn names_in(body: &Body) -> HashSet<&str> {
    let Some(content) = body.as_native() else { return HashSet::new() };
    let blocks = content
        .blocks
        .iter()
        .map(|block| block.labels.first().filter(|_| &*block.kind == "dynamic").unwrap_or(&block.kind));
    content.attributes.iter().map(|attribute| &attribute.name).chain(blocks).map(|name| &**name).collect()
}
