//! Who manages each listed object: this state, another, a stack, or whoever its marks name.

use std::collections::HashMap;
use std::sync::Arc;

use futures::{StreamExt, stream};
use terrane_naming::Inquiry;
use terrane_ownership::estate::{Estate, Owner};
use terrane_provider::Object;
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::Value;

use super::managed::{Managed, parent_ids};
use crate::{Found, Site};

pub(super) struct Owners<'a> {
    site: &'a Site<'a>,
    pub managed: Managed,
    pub estate: Arc<Estate>,
}

impl<'a> Owners<'a> {
    /// Fails if a state cannot be read: its objects would be called unmanaged.
    pub async fn read(site: &'a Site<'a>) -> Result<Self, Diagnostics> {
        let estate = site.estate.get().await;
        estate.unreadable.clone().into_result(())?;
        Ok(Self { site, managed: Managed::read(site).await?, estate })
    }

    /// Each object once, with its owners.
    pub async fn of(
        &mut self,
        listed: Vec<Found>,
        warnings: &mut Diagnostics,
    ) -> Result<Vec<(Found, Vec<Owner>)>, Diagnostics> {
        let (rules, mut all) = (self.site.rules, Vec::new());
        let state = self.estate.own_name.clone().unwrap_or_else(|| "this state".to_owned());
        for found in listed {
            let Some(addresses) = self.managed.addresses(rules, &found)? else { continue };
            let own =
                |address: &terrane_address::AbsResourceInstance| Owner::in_state(state.clone(), address.to_string());
            all.push((found, addresses.iter().map(own).collect::<Vec<_>>()));
        }
        let asking: Vec<_> = all.iter().map(|(found, own)| self.others(found, own.is_empty())).collect();
        let answers: Vec<_> = stream::iter(asking).buffered(self.site.parallelism).collect().await;
        warnings.extend(answers.iter().find_map(|answer| answer.as_ref().err()?.first()).map(|cause| {
            Diagnostic::warning("some objects that are called unmanaged may belong to a stack or a controller")
                .detail(format!("Their marks could not be read: {cause}"))
        }));
        let mut marked = HashMap::new();
        for ((found, owners), others) in all.iter_mut().zip(answers) {
            owners.extend(others.unwrap_or_default());
            if owners.iter().any(|owner| !owner.is_state) {
                marked.insert((found.type_name.clone(), found.id()), owners.clone());
            }
        }
        for (found, owners) in all.iter_mut().filter(|(_, owners)| owners.is_empty()) {
            *owners = self.of_the_whole(found, &marked);
        }
        Ok(all)
    }

    async fn others(&self, found: &Found, reads_marks: bool) -> Result<Vec<Owner>, Diagnostics> {
        let Found { type_name, connection, .. } = found;
        if !reads_marks {
            return Ok(self.estate.holders(&self.site.rules.facts(type_name), &found.object()));
        }
        let (provider, settings, listings) = (&*connection.reader, &connection.settings, &*connection.listings);
        self.estate
            .owners(self.site.rules, Inquiry { provider, settings, listings, type_name, meta: None }, &found.object())
            .await
    }

    /// A stack sets a bucket's versioning as a property of the bucket. Another state may write a group's rules inside
    /// the group; its code is not at hand, so it is taken to do so unless it holds such rules by themselves.
    fn of_the_whole(&self, part: &Found, marked: &HashMap<(String, String), Vec<Owner>>) -> Vec<Owner> {
        let (rules, type_name) = (self.site.rules, &part.type_name);
        let inline =
            rules.inline_in(type_name).into_iter().filter_map(|argument| Some((argument.split_once('.')?.0, true)));
        let by_name = type_name.match_indices('_').skip(1).map(|(end, _)| (&type_name[..end], false));
        let schemas = &part.connection.reader.schema().resources;
        for (whole, may_be_inline) in inline.chain(by_name).filter(|(whole, _)| schemas.contains(whole)) {
            for id in parent_ids(part) {
                let key = (whole.to_owned(), id.as_str().unwrap_or_default().to_owned());
                let mut owners = marked
                    .get(&key)
                    .cloned()
                    .unwrap_or_else(|| self.estate.holders(&rules.facts(whole), &beside(part, id)));
                let holds_such = |owner: &Owner| self.estate.types(Some(&owner.state)).any(|held| held == type_name);
                owners.retain(|owner| !owner.is_state || (may_be_inline && !holds_such(owner)));
                if !owners.is_empty() {
                    return owners;
                }
            }
        }
        Vec::new()
    }
}

/// An object of this id, in the region and the account of another.
fn beside(other: &Found, id: &Value) -> Object {
    let region = other.text("region").map(|region| ("region", Value::string(region)));
    let account =
        other.listed.identity.attr("account_id").map(|account| Value::object([("account_id", account.clone())]));
    Object { identity: account, ..Object::new(Value::object([("id", id.clone())].into_iter().chain(region))) }
}
