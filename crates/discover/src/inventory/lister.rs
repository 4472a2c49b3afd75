//! Listing the objects of one provider configuration, parents before their children.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;

use futures::future::join_all;
use futures::{FutureExt, StreamExt};
use indexmap::IndexSet;
use terrane_provider::{ListRequest, Listed, ProviderSchema, Reports};
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::Value;

use super::managed::Objects;
use super::schedule::{self, Family, Needs};
use super::{Options, parents, plural};
use crate::coverage::Gap;
use crate::{Connection, Found, Site};

pub(super) struct Lister<'a> {
    pub connection: &'a Connection,
    pub options: &'a Options<'a>,
    pub site: &'a Site<'a>,
}

/// What came of listing some types.
#[derive(Default)]
pub(super) struct Harvest {
    pub found: Vec<Found>,
    pub gaps: Vec<(String, Gap)>,
    pub warnings: Diagnostics,
}

impl Lister<'_> {
    /// `managed` are parents too, whether or not a listing gives them.
    pub async fn list_all(&self, wanted: &BTreeSet<&str>, managed: &Objects) -> Vec<Harvest> {
        let families = schedule::families(self.connection.reader.schema(), wanted, self.site.rules);
        join_all(families.into_iter().map(|family| self.list_family(family, wanted, managed))).await
    }

    async fn list_family(&self, family: Family<'_>, wanted: &BTreeSet<&str>, managed: &Objects) -> Harvest {
        let schema = self.connection.reader.schema();
        let (mut found, mut gaps, mut warnings) = (Vec::new(), BTreeMap::new(), Diagnostics::new());
        let (mut parents, mut failures) = (Objects::default(), BTreeMap::<_, Vec<_>>::new());
        for stage in family {
            let mut calls = Vec::new();
            for (type_name, needs) in stage {
                let Some(list) = schedule::list_block(schema, type_name) else { continue };
                // Many data sources are for looking within one object, and nobody misses them who did not ask.
                let is_expected = schema.list_resources.contains(type_name) || !self.options.types.is_all();
                let configs: IndexSet<_> = match needs {
                    Needs::Nothing => [list.empty_value()].into(),
                    Needs::Parent(parent) => {
                        if schedule::list_block(schema, parent).is_none() {
                            warnings.extend(is_expected.then(|| only_below_managed(type_name, parent)));
                            gaps.insert(type_name, Gap::Needs(format!("a listing of {parent}")));
                        } else if let Some(gap) = gaps.get(parent).cloned() {
                            gaps.insert(type_name, gap);
                        }
                        managed
                            .get(parent)
                            .into_iter()
                            .chain(parents.get(parent))
                            .flatten()
                            .filter_map(|object| parents::list_config(list, parent, object))
                            .collect()
                    }
                    Needs::Arguments(names) => {
                        warnings.extend(is_expected.then(|| needs_arguments(schema, type_name, &names)));
                        gaps.insert(type_name, Gap::Needs(format!("`{}`", names.join("`, `"))));
                        continue;
                    }
                };
                calls.extend(configs.into_iter().map(|config| (type_name, config)));
            }
            let types = calls.iter().map(|(type_name, _)| (*type_name).into());
            let list = |position: usize| self.list(calls[position].0, calls[position].1.clone());
            for (type_name, objects, failure) in self.site.inspector.run().side_by_side(types, list).await {
                parents
                    .entry(type_name.to_owned())
                    .or_default()
                    .extend(objects.iter().filter_map(|(listed, _)| listed.resource.clone()));
                let objects = objects.into_iter().filter(|_| wanted.contains(type_name));
                found.extend(objects.map(|(listed, import_id)| Found {
                    type_name: type_name.to_owned(),
                    connection: self.connection.clone(),
                    listed,
                    import_id,
                }));
                if let Some(failure) = failure {
                    gaps.insert(type_name, Gap::Failed(failure.clone()));
                    failures.entry(type_name).or_default().push(failure);
                }
            }
        }
        let gaps = gaps
            .into_iter()
            .filter(|(name, _)| wanted.contains(name))
            .map(|(name, gap)| (name.to_owned(), gap))
            .collect();
        warnings.extend(failures.into_iter().map(|(type_name, failures)| {
            let times =
                if failures.len() > 1 { format!(" for {} of its parents", failures.len()) } else { String::new() };
            Diagnostic::warning(format!("could not list {type_name}{times}")).detail(failures[0].clone())
        }));
        Harvest { found, gaps, warnings }
    }

    /// The objects that came before a failure are kept. Those of a data source come with the ids to import them by.
    async fn list<'t>(
        &self,
        type_name: &'t str,
        config: Value,
    ) -> (&'t str, Vec<(Listed, Option<String>)>, Option<String>) {
        let permit = self.site.permit(self.connection, "list", type_name).await;
        (self.options.progress)(type_name);
        if !self.connection.reader.schema().list_resources.contains(type_name) {
            let (objects, failure) = self.list_by_data(type_name, &config, permit).await;
            return (type_name, objects, failure);
        }
        let request = ListRequest { type_name, config: &config, include_resource: true, limit: None };
        let mut listing = pin!(self.connection.reader.list(request).flatten_stream());
        let (mut objects, mut next) = (Vec::new(), self.first_answer(type_name, &config, listing.next()).await);
        let failure = loop {
            match next {
                Ok(Some(Ok((listed, _)))) => objects.extend(listed.map(|listed| (listed, None))),
                Ok(Some(Err(reports))) => break Some(said(&reports)),
                Ok(None) => break None,
                Err(failure) => break Some(failure),
            }
            next = self.answer(listing.next()).await;
        };
        (type_name, objects, failure)
    }
}

fn only_below_managed(type_name: &str, parent: &str) -> Diagnostic {
    Diagnostic::warning(format!("{type_name} is listed only below the {parent} that are in the state"))
        .detail(format!("The provider cannot list {parent}."))
}

fn needs_arguments(schema: &ProviderSchema, type_name: &str, names: &[&str]) -> Diagnostic {
    let help = match plural::data_source(schema, type_name).filter(|_| !schema.list_resources.contains(type_name)) {
        Some((source, _)) => {
            format!("give the arguments to the data source {source}, and import its results with `for_each`")
        }
        None => "give the arguments in a `list` block, and run `terrane query`".to_owned(),
    };
    Diagnostic::warning(format!("{type_name} cannot be listed without `{}`", names.join("`, `"))).help(help)
}

pub(super) fn said(reports: &Reports) -> String {
    let errors = reports.errors().map(|error| format!("{}\n{}", error.summary, error.detail).trim().to_owned());
    errors.collect::<Vec<_>>().join("\n")
}
