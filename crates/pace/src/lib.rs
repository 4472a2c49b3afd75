//! How many calls to providers run at once, and which goes next.
//!
//! Reads of a cloud's API have a limit of their own, which follows how quickly they are answered. All other calls share
//! a fixed one. This crate knows nothing of providers or resources.

mod gate;
mod limit;
#[cfg(test)]
mod tests;

use std::hash::Hash;
use std::sync::Arc;

use futures::future::join_all;
use futures::{FutureExt, StreamExt, stream};
use gate::{Gate, Place};
use indexmap::IndexMap;
use limit::{Limit, READS_PER_PLACE};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// Terraform's.
const DEFAULT_PARALLELISM: usize = 10;
const MOST_READS_OF_ONE_API: usize = 64;
/// Each read holds a connection in its provider.
const MOST_READS: usize = 200;

pub struct Pace {
    /// The user's `-parallelism`.
    ceiling: Option<usize>,
    shared: Arc<Gate>,
    all_reads: Arc<Gate>,
    /// By API, and then by provider configuration.
    apis: Mutex<FxHashMap<String, FxHashMap<String, Arc<Gate>>>>,
}

/// Where the reads of one type wait.
#[derive(Clone)]
pub struct Lane {
    api: Option<Arc<Gate>>,
    all: Arc<Gate>,
}

/// Leave to call a provider, until it is dropped. Its holder must not wait for another.
#[must_use]
pub struct Permit {
    // The API hears that the read is over before another can start.
    _api: Option<Place>,
    _all: Place,
}

impl Pace {
    pub fn new(parallelism: Option<usize>) -> Self {
        let ceiling = parallelism.map(|given| given.max(1));
        let shared = Gate::fixed(ceiling.unwrap_or(DEFAULT_PARALLELISM));
        let all_reads = if ceiling.is_some() { shared.clone() } else { Gate::fixed(MOST_READS) };
        Self { ceiling, shared, all_reads, apis: Mutex::default() }
    }

    /// How many calls may share the fixed limit.
    pub fn parallelism(&self) -> usize {
        self.ceiling.unwrap_or(DEFAULT_PARALLELISM)
    }

    /// A permit under the fixed limit. The most urgent goes first, and among equals the earliest.
    pub async fn permit(&self, urgency: u32) -> Permit {
        Permit { _api: None, _all: self.shared.enter(urgency).await }
    }

    /// `api` is equal for all reads that one server limits together. Without one, reads share the fixed limit.
    pub fn lane(&self, api: Option<&str>, configuration: impl ToString) -> Lane {
        let Some(api) = api else { return Lane { api: None, all: self.shared.clone() } };
        let mut apis = self.apis.lock();
        let gates = apis.entry(api.to_owned()).or_default();
        // Several configurations may be one account, which must not be met by ten reads from each.
        let sharers = gates.len() + 1;
        let limit = || Limit::new(self.parallelism(), self.ceiling.unwrap_or(MOST_READS_OF_ONE_API)).one_of(sharers);
        let gate = gates.entry(configuration.to_string()).or_insert_with(|| Gate::adaptive(limit()));
        Lane { api: Some(gate.clone()), all: self.all_reads.clone() }
    }

    /// How many jobs of one type to have under way, so that their limit sees what is waiting.
    pub fn width(&self, has_api: bool) -> usize {
        self.ceiling.unwrap_or(if has_api { MOST_READS_OF_ONE_API * READS_PER_PLACE } else { DEFAULT_PARALLELISM })
    }
}

impl Lane {
    /// A permit for one read. How long it is held is compared with other reads of the same `kind`.
    pub async fn read(&self, kind: &str, urgency: u32) -> Permit {
        let mut api = match &self.api {
            Some(api) => Some(api.enter(urgency).await),
            None => None,
        };
        let all = self.all.enter(urgency).await;
        api.iter_mut().for_each(|place| place.time(kind));
        Permit { _api: api, _all: all }
    }
}

/// Does a job for each of `groups`, by its position, and gives the results in that order. Up to `width` of each group
/// are under way at once, so that a slow group holds up no other.
pub fn side_by_side<Group: Hash + Eq, Job: Future>(
    groups: impl IntoIterator<Item = Group>,
    width: impl Fn(&Group) -> usize,
    job: impl Fn(usize) -> Job,
) -> impl Future<Output = Vec<Job::Output>> {
    let mut members: IndexMap<Group, Vec<usize>> = IndexMap::new();
    groups.into_iter().enumerate().for_each(|(position, group)| members.entry(group).or_default().push(position));
    let members: Vec<_> = members.into_iter().map(|(group, positions)| (width(&group), positions)).collect();
    async move {
        let start = |position: usize| Box::pin(job(position)).map(move |result| (position, result));
        let running = members.into_iter().map(|(width, positions): (usize, Vec<usize>)| {
            stream::iter(positions).map(&start).buffer_unordered(width).collect::<Vec<_>>()
        });
        let mut results: Vec<_> = join_all(running).await.into_iter().flatten().collect();
        results.sort_unstable_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
