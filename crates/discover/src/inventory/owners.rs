//! Who manages each listed object: this state, another, a stack, or whoever its marks name.

use std::collections::HashMap;
use std::sync::Arc;

use terrane_naming::Inquiry;
use terrane_ownership::estate::{Estate, Owner, types_of_wholes};
use terrane_syntax::{Diagnostic, Diagnostics};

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
        let objects: Vec<_> = all.iter().map(|(found, _)| found).collect();
        let ask = |position: usize| self.others(objects[position], all[position].1.is_empty());
        let answers = self.site.ask_each(&objects, None, ask).await;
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

    /// The owners that the marks name on a listed object of which this one is a part.
    fn of_the_whole(&self, part: &Found, marked: &HashMap<(String, String), Vec<Owner>>) -> Vec<Owner> {
        let wholes = types_of_wholes(self.site.rules, part.connection.reader.schema(), &part.type_name);
        let of_type = |(whole, _): (&str, _)| {
            parent_ids(part).find_map(|id| marked.get(&(whole.to_owned(), id.as_str()?.to_owned())))
        };
        wholes.into_iter().find_map(of_type).into_iter().flatten().filter(|owner| !owner.is_state).cloned().collect()
    }
}
