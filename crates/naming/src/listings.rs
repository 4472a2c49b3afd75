//! The questions that claims put to one provider, each asked once for all who can use the answer.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use futures::StreamExt;
use parking_lot::Mutex;
use terrane_lang::evaluate;
use terrane_provider::{
    ImportTarget, ListRequest, Listed, Lookup, Object, ProviderReader, Reports, decode, lookup, refresh,
};
use terrane_syntax::{Block, Diagnostic, Diagnostics};
use terrane_value::Value;
use tokio::sync::OnceCell;

use crate::Rules;
use crate::index::Index;
use crate::phantom::Probe;
use crate::rule::{self, Rule};
use crate::subject::{inherited, text_of};
use crate::way::{Clause, Stop};

/// The answers of one configured provider.
#[derive(Default)]
pub struct Listings {
    listings: Answers<(String, Source), Arc<Listing>>,
    identities: Answers<(String, Value), Arc<HashSet<Value>>>,
    data: Answers<(String, Value), Value>,
    pub(crate) probes: ByType<Option<Arc<Probe>>>,
    pub(crate) importers: ByType<bool>,
    /// By the rule and the place that were asked about, and not by type.
    pub(crate) managed_objects: ByType<Result<Value, Diagnostics>>,
}

/// What is asked once for each type, and does not go stale.
pub(crate) struct ByType<V>(Mutex<HashMap<String, Arc<OnceCell<V>>>>);

impl<V> Default for ByType<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V: Clone> ByType<V> {
    pub async fn get(&self, type_name: &str, ask: impl Future<Output = V>) -> V {
        let cell = self.0.lock().entry(type_name.to_owned()).or_default().clone();
        cell.get_or_init(|| ask).await.clone()
    }
}

/// An answer, with the time before which it was not asked for.
type Dated<V> = (Instant, Arc<OnceCell<Result<V, Failure>>>);

struct Answers<K, V>(Mutex<HashMap<K, Dated<V>>>);

impl<K, V> Default for Answers<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + std::hash::Hash, V: Clone> Answers<K, V> {
    async fn get(
        &self,
        key: K,
        not_before: Instant,
        ask: impl Future<Output = Result<V, Failure>>,
    ) -> Result<V, Failure> {
        let cell = {
            let mut answers = self.0.lock();
            let fresh = || (Instant::now(), Arc::default());
            let entry = answers.entry(key).or_insert_with(fresh);
            if entry.0 < not_before {
                *entry = fresh();
            }
            entry.1.clone()
        };
        cell.get_or_init(|| ask).await.clone()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The provider's list operation, with its configuration.
    Listed(Value),
    Targets(Vec<ImportTarget>),
}

#[derive(Default)]
pub(crate) struct Listing {
    pub entries: Vec<Entry>,
    pub index: Index,
}

pub(crate) struct Entry {
    pub target: ImportTarget,
    display_name: String,
    /// As the listing describes it.
    listed: Option<Object>,
    object: OnceCell<Result<Option<Object>, Failure>>,
    /// Kept for all the claims that rank it as a near miss.
    pub words: OnceLock<HashSet<String>>,
}

/// What the provider refused to answer.
#[derive(Clone)]
pub(crate) struct Failure {
    pub question: String,
    pub reports: Reports,
}

impl Failure {
    pub fn all_errors_match(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.reports.has_errors()
            && self.reports.errors().all(|error| matches(&error.summary) || matches(&error.detail))
    }

    /// A failure is one, unless a rule knows it as this provider's way to say that there is no such object.
    pub fn into_stop(self, rules: &[&Rule]) -> Stop {
        let patterns = || rules.iter().flat_map(|rule| &rule.not_found_errors);
        if self.all_errors_match(|text| patterns().any(|pattern| pattern.is_match(text))) {
            return Stop::Missing;
        }
        let errors = self.reports.errors();
        let said: Vec<_> =
            errors.map(|error| format!("{}\n{}", error.summary, error.detail).trim().to_owned()).collect();
        Diagnostic::error(format!("could not {}", self.question)).detail(said.join("\n\n")).into()
    }
}

/// A provider, and how fresh its answers must be.
pub(crate) struct Asker<'a> {
    pub provider: &'a dyn ProviderReader,
    pub listings: &'a Listings,
    pub not_before: Instant,
    pub type_name: &'a str,
    pub meta: Option<&'a Value>,
    inherited: &'a [String],
}

impl Rules {
    pub(crate) fn asker<'a>(
        &'a self,
        provider: &'a dyn ProviderReader,
        type_name: &'a str,
        meta: Option<&'a Value>,
        listings: &'a Listings,
        not_before: Instant,
    ) -> Asker<'a> {
        Asker { provider, listings, not_before, type_name, meta, inherited: inherited(&self.of(type_name)) }
    }
}

impl Asker<'_> {
    pub async fn look_up(&self, target: &ImportTarget) -> Result<Option<Object>, Failure> {
        match lookup(self.provider, self.type_name, target, self.meta).await.0 {
            Lookup::Found(object) => Ok(Some(object)),
            Lookup::Missing => Ok(None),
            Lookup::Failed(reports) => {
                Err(Failure { question: format!("look up the {} \"{}\"", self.type_name, describe(target)), reports })
            }
        }
    }

    /// A listed object as an import would give it, unless it has gone since.
    pub async fn object(&self, entry: &Entry) -> Result<Option<Object>, Failure> {
        let look_up = async || match (self.look_up(&entry.target).await, &entry.listed) {
            // Some imports refuse what their own listing gave, such as the URL of a queue at a custom endpoint.
            (Err(failure), Some(listed)) => match refresh(self.provider, self.type_name, listed, self.meta).await {
                Ok((Some(object), _)) => Ok(Some(object)),
                _ => Err(failure),
            },
            (answer, _) => answer,
        };
        entry.object.get_or_init(look_up).await.clone()
    }

    pub async fn listing(&self, source: Source) -> Result<Arc<Listing>, Failure> {
        let ask = async {
            match &source {
                Source::Listed(config) => self.list(config, true).await.map(Arc::new),
                Source::Targets(targets) => self.look_up_all(targets).await.map(Arc::new),
            }
        };
        self.listings.listings.get((self.type_name.to_owned(), source.clone()), self.not_before, ask).await
    }

    /// A listing without the objects, each of which may take the provider many calls to read.
    pub async fn identities(&self, config: &Value) -> Result<Arc<HashSet<Value>>, Failure> {
        let identity = |entry: Entry| match entry.target {
            ImportTarget::Identity(identity) => Some(identity),
            ImportTarget::Id(_) => None,
        };
        let ask =
            async { Ok(Arc::new(self.list(config, false).await?.entries.into_iter().filter_map(identity).collect())) };
        self.listings.identities.get((self.type_name.to_owned(), config.clone()), self.not_before, ask).await
    }

    async fn list(&self, config: &Value, include_resource: bool) -> Result<Listing, Failure> {
        let request = ListRequest { type_name: self.type_name, config, include_resource, limit: None };
        let mut stream = self.provider.list(request).await;
        let mut listing = Listing::default();
        while let Some(answer) = stream.next().await {
            let failure = |mut reports: Reports| {
                // Whatever its words, an error after the first object does not say that there is none.
                if !listing.entries.is_empty() {
                    reports.extend(Reports::error("The listing broke off.", ""));
                }
                Failure { question: format!("list the objects of type {}", self.type_name), reports }
            };
            let Some(listed) = answer.map_err(failure)?.0 else { continue };
            listing.index.push(listed.resource.as_ref());
            let Listed { identity, display_name, resource } = listed;
            let listed = resource.map(|value| Object { identity: Some(identity.clone()), ..Object::new(value) });
            let target = ImportTarget::Identity(identity);
            listing.entries.push(Entry {
                target,
                display_name,
                listed,
                object: OnceCell::new(),
                words: OnceLock::new(),
            });
        }
        Ok(listing)
    }

    async fn look_up_all(&self, targets: &[ImportTarget]) -> Result<Listing, Failure> {
        let objects = futures::future::try_join_all(targets.iter().map(|target| self.look_up(target))).await?;
        let mut listing = Listing::default();
        for (target, object) in
            targets.iter().zip(objects).filter_map(|(target, object)| Some((target.clone(), object?)))
        {
            listing.index.push(Some(&object.value));
            listing.entries.push(Entry {
                target,
                display_name: String::new(),
                listed: None,
                object: Ok(Some(object)).into(),
                words: OnceLock::new(),
            });
        }
        Ok(listing)
    }

    /// Evaluates an expression of a rule, reading the rule's data sources if it needs them.
    pub async fn evaluate(&self, clause: Clause<'_>, arguments: &Value) -> Result<Value, Stop> {
        let mut by_type = BTreeMap::<_, Vec<_>>::new();
        for block in clause.rule.data.iter().filter(|_| rule::reads_data(clause.expr)) {
            let value = self.read(block, arguments).await?.map_err(|failure| failure.into_stop(&[clause.rule]))?;
            by_type.entry(block.labels[0].clone()).or_default().push((block.labels[1].clone(), value));
        }
        let data = Value::object(by_type.into_iter().map(|(type_name, read)| (type_name, Value::object(read))));
        Ok(evaluate(clause.expr, &rule::scope(arguments, data))?)
    }

    async fn read(&self, block: &Block, arguments: &Value) -> Result<Result<Value, Failure>, Stop> {
        let type_name = &*block.labels[0];
        let sources = &self.provider.schema().data_sources;
        let schema = sources.get(type_name).ok_or_else(|| {
            let error = Diagnostic::error(format!(
                "a naming rule needs the data source `{type_name}`, which the provider lacks"
            ));
            error.at(&block.header).suggest(type_name, sources.names())
        })?;
        let scope = rule::scope(arguments, Value::dynamic()).with("type", Value::string(self.type_name));
        let mut config = decode(&block.body, &schema.block, &scope)?.unmarked();
        for name in self.inherited {
            let is_open = schema.block.attributes.get(name).is_some_and(|attribute| attribute.optional)
                && config.attr(name).is_some_and(Value::is_null);
            if let Some(value) = arguments.attr(name).filter(|_| is_open) {
                config = config.with_attr(name, value.clone());
            }
        }
        if !config.is_wholly_known() {
            return Err(Stop::NotYet);
        }
        Ok(self.read_data(type_name, &config).await)
    }

    pub async fn read_data(&self, type_name: &str, config: &Value) -> Result<Value, Failure> {
        let ask = async {
            let answer = self.provider.read_data(type_name, config, self.meta).await;
            let failure = |reports| Failure { question: format!("read the data source {type_name}"), reports };
            answer.map(|(value, _)| value).map_err(failure)
        };
        self.listings.data.get((type_name.to_owned(), config.clone()), self.not_before, ask).await
    }
}

impl Entry {
    /// The object, as far as it is known without another call.
    pub fn at_hand(&self) -> Option<&Object> {
        self.listed.as_ref().or_else(|| self.object.get()?.as_ref().ok()?.as_ref())
    }

    /// What people know the object by, with the id to import it by.
    pub fn describe(&self, object: &Object) -> String {
        let id = object.value.attr("id").and_then(text_of).unwrap_or_else(|| describe(&self.target));
        match &self.display_name {
            name if name.contains(&id) => name.clone(),
            name if name.is_empty() => id,
            name => format!("{name} ({id})"),
        }
    }
}

/// An id, or an identity as `name=value,...`.
pub fn describe(target: &ImportTarget) -> String {
    match target {
        ImportTarget::Id(id) => id.clone(),
        ImportTarget::Identity(identity) => {
            let parts = identity.entries().into_iter().flatten();
            let parts: Vec<_> = parts.filter_map(|(name, value)| Some(format!("{name}={}", text_of(value)?))).collect();
            parts.join(",")
        }
    }
}
