//! The objects that exist, found through the providers' list operations and plural data sources, and who manages them.

mod filters;
mod lister;
mod managed;
mod owners;
mod parents;
mod plural;
mod schedule;
mod silence;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use terrane_address::LocalProviderConfig;
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::json;

use crate::coverage::{Coverage, Gap, Status};
use crate::{Found, Site};
pub use filters::{Condition, Ignore};
use lister::{Harvest, Lister};
use owners::Owners;
pub use schedule::Types;

pub struct Options<'a> {
    pub types: Types,
    pub condition: Option<Condition>,
    pub ignores: Vec<Ignore>,
    /// Also list what the cloud made itself.
    pub built_in: bool,
    /// How long a list may stay silent before it is given up.
    pub patience: Duration,
    /// Told of each type as it is listed.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

#[derive(Default)]
pub struct Inventory {
    /// The unmanaged objects, in the order of their types and names.
    pub found: Vec<Found>,
    /// How many were left out because the cloud made them.
    pub built_in: usize,
    pub coverage: Coverage,
    pub warnings: Diagnostics,
}

pub async fn take(site: &Site<'_>, options: &Options<'_>) -> Result<Inventory, Diagnostics> {
    let mut inventory = Inventory::default();
    let mut schemas = Vec::new();
    for local in providers(site) {
        if let Some(for_each) = site.config.root().module.providers.get(&local).and_then(|it| it.for_each.as_ref()) {
            let error = Diagnostic::error("terrane does not support listing through the instances of a provider");
            return Err(error
                .at(for_each.span())
                .help("discover from a root with a plain provider block for each")
                .into());
        }
        schemas.push((site.engine.schema(&site.config.root().module.provider_source(&local.name)).await?, local));
    }
    inventory
        .warnings
        .extend(options.types.unmatched(&schemas.iter().map(|(schema, _)| &**schema).collect::<Vec<_>>()));
    if inventory.warnings.is_empty() && schemas.iter().all(|(schema, _)| schedule::listable(schema).next().is_none()) {
        let warning = Diagnostic::warning("no provider of this configuration can list objects");
        inventory
            .warnings
            .push(warning.help("declare one that can, such as a recent hashicorp/aws, and run `terrane init`"));
    }
    let (mut owners, mut listed, mut listings) = (Owners::read(site).await?, Vec::new(), Vec::new());
    let coverage = &mut inventory.coverage;
    coverage.types_in_use.extend(owners.estate.types(None).cloned());
    coverage.types_in_use.extend(owners.managed.objects.values().flat_map(|objects| objects.keys().cloned()));
    for (schema, local) in &schemas {
        inventory.warnings.extend(options.ignores.iter().filter_map(|ignore| ignore.mistake(schema)));
        let listable: BTreeSet<_> = schedule::listable(schema).collect();
        let wanted: BTreeSet<_> =
            listable.iter().copied().filter(|name| options.types.include(name, site.rules)).collect();
        for name in schema.resources.names().filter(|name| options.types.matches(name) && !wanted.contains(name)) {
            if site.rules.facts(name).has_object {
                coverage.add_gap(name, if listable.contains(name) { Gap::OnRequest } else { Gap::NoListing });
            }
        }
        if wanted.is_empty() {
            continue;
        }
        coverage.listed.extend(wanted.iter().copied().map(str::to_owned));
        let managed = &owners.managed.objects;
        listings.push(async move {
            let (connection, none) = (&site.connect(local).await?, Default::default());
            let managed = managed.get(&connection.address).unwrap_or(&none);
            Ok::<_, Diagnostics>(Lister { connection, options, site }.list_all(&wanted, managed).await)
        });
    }
    for Harvest { found, gaps, warnings } in try_join_all(listings).await?.into_iter().flatten() {
        listed.extend(found);
        gaps.into_iter().for_each(|(name, gap)| coverage.add_gap(&name, gap));
        inventory.warnings.extend(warnings);
    }
    if let Some(condition) = &options.condition {
        inventory.warnings.extend(keep_matching(condition, &mut listed));
    }
    let identity =
        |found: &Found| (json::encode_plain(&found.listed.identity).unwrap_or_default(), found.import_id.clone());
    listed.sort_by_cached_key(|found| (found.type_name.clone(), found.listed.display_name.clone(), identity(found)));
    let mut unowned = Vec::new();
    for (found, owners) in owners.of(listed, &mut inventory.warnings).await? {
        match options.ignores.iter().find(|ignore| ignore.matches(&found)) {
            _ if !owners.is_empty() => inventory.coverage.add(&found, Status::Managed(owners)),
            Some(ignore) => inventory.coverage.add(&found, Status::Ignored(ignore.reason.clone())),
            None => unowned.push(found),
        }
    }
    inventory.add_unless_built_in(site, options, unowned).await;
    Ok(inventory)
}

/// Each of these objects that nobody manages, once.
pub async fn unowned(site: &Site<'_>, found: Vec<Found>) -> Result<(Vec<Found>, Diagnostics), Diagnostics> {
    let mut warnings = Diagnostics::new();
    let all = Owners::read(site).await?.of(found, &mut warnings).await?;
    Ok((all.into_iter().filter(|(_, owners)| owners.is_empty()).map(|(found, _)| found).collect(), warnings))
}

/// A condition that fails for every object is more likely a typing mistake than an answer.
fn keep_matching(condition: &Condition, listed: &mut Vec<Found>) -> Option<Diagnostic> {
    let (mut is_ever_decided, mut cause) = (false, None);
    listed.retain(|found| {
        let holds = condition.holds(found).inspect(|_| is_ever_decided = true);
        holds.unwrap_or_else(|errors| {
            cause.get_or_insert(errors);
            false
        })
    });
    let cause = cause.filter(|_| !is_ever_decided)?.first()?.summary.clone();
    Some(
        Diagnostic::warning("-where matches no object, since none has what it reads")
            .detail(format!("For the first: {cause}.")),
    )
}

/// The root module's provider blocks, and the providers that it needs and has no block for.
fn providers(site: &Site) -> Vec<LocalProviderConfig> {
    let module = &site.config.root().module;
    let mut all: BTreeSet<_> = module.providers.keys().cloned().collect();
    for source in site.config.provider_requirements().keys() {
        let name = module.local_provider_name(source);
        if module.provider_source(name) == *source && !all.iter().any(|local| &*local.name == name) {
            all.insert(LocalProviderConfig { name: name.into(), alias: None });
        }
    }
    all.into_iter().collect()
}

impl Inventory {
    async fn add_unless_built_in(&mut self, site: &Site<'_>, options: &Options<'_>, unowned: Vec<Found>) {
        let began = Instant::now();
        let judge = async |Found { type_name, connection, listed, .. }: &Found| match &listed.resource {
            Some(object) if !options.built_in => {
                site.rules.is_built_in(&*connection.reader, type_name, object, &connection.listings, began).await
            }
            _ => Ok(false),
        };
        let all: Vec<_> = unowned.iter().collect();
        let verdicts = site.ask_each(&all, None, |position| judge(all[position])).await;
        let mut doubtful = BTreeMap::new();
        for (found, verdict) in unowned.into_iter().zip(verdicts) {
            if verdict == Ok(true) {
                self.coverage
                    .add(&found, Status::Ignored("the cloud made it, or it is a part of another object".to_owned()));
                self.built_in += 1;
                continue;
            }
            doubtful.extend(verdict.err().map(|errors| (found.type_name.clone(), errors)));
            self.coverage.add(&found, Status::Unmanaged);
            self.found.push(found);
        }
        self.warnings.extend(doubtful.into_iter().map(|(type_name, errors)| {
            Diagnostic::warning(format!("some {type_name} that are shown may be the cloud's own"))
                .detail(errors.to_string())
        }));
    }
}
