//! How many calls to providers run at once, and which goes next.
//!
//! Reads of a cloud's API have a limit of their own, which follows how quickly they are answered. All other calls share
//! a fixed one. This crate knows nothing of providers or resources.

mod gate;
mod limit;
#[cfg(test)]
mod tests;
mod timing;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use futures::future::{OptionFuture, join_all};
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
    /// By API, and then by the hash of an account.
    apis: Mutex<FxHashMap<String, FxHashMap<u64, Arc<Gate>>>>,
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

    /// `api` and `account` are equal for all reads that one server limits together. Without an API, reads share the fixed limit.
    pub fn lane(&self, api: Option<&str>, account: impl Hash) -> Lane {
        let Some(api) = api else { return Lane { api: None, all: self.shared.clone() } };
        let mut apis = self.apis.lock();
        let gates = apis.entry(api.to_owned()).or_default();
        // Accounts that seem to differ may be one, which must not be met by ten reads from each.
        let sharers = gates.len() + 1;
        let limit = || Limit::new(self.parallelism(), self.ceiling.unwrap_or(MOST_READS_OF_ONE_API)).one_of(sharers);
        let gate = gates.entry(hash(account)).or_insert_with(|| Gate::adaptive(limit()));
        Lane { api: Some(gate.clone()), all: self.all_reads.clone() }
    }

    /// How many jobs of one type to have under way, so that their limit sees what is waiting.
    pub fn width(&self, has_api: bool) -> usize {
        self.ceiling.unwrap_or(if has_api { MOST_READS_OF_ONE_API * READS_PER_PLACE } else { DEFAULT_PARALLELISM })
    }
}

impl Lane {
    /// A permit for one read. How long it is held is compared with other reads of the same `kind`.
    pub async fn read(&self, kind: impl Hash, urgency: u32) -> Permit {
        let Some(api) = &self.api else { return self.untimed(urgency).await };
        let (mut api, kind) = (api.enter(urgency).await, hash(kind));
        api.take_turn(kind).await;
        let all = self.all.enter(urgency).await;
        api.time(kind);
        Permit { _api: Some(api), _all: all }
    }

    /// A permit for work that may or may not read.
    pub async fn untimed(&self, urgency: u32) -> Permit {
        let api = OptionFuture::from(self.api.as_ref().map(|api| api.enter(urgency))).await;
        Permit { _api: api, _all: self.all.enter(urgency).await }
    }
}

fn hash(thing: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(thing)
}

/// Does `count` jobs, up to `width` at once, and gives their results in order. A slow one holds up no other.
pub async fn each<Job: Future>(count: usize, width: usize, job: impl Fn(usize) -> Job) -> Vec<Job::Output> {
    let start = |position: usize| Box::pin(job(position)).map(move |result| (position, result));
    in_order(stream::iter(0..count).map(start).buffer_unordered(width).collect().await)
}

fn in_order<T>(mut results: Vec<(usize, T)>) -> Vec<T> {
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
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
        let running = members.iter().map(|(width, positions)| each(positions.len(), *width, |at| job(positions[at])));
        let results = join_all(running.collect::<Vec<_>>()).await.into_iter().flatten();
        in_order(members.into_iter().flat_map(|(_, positions)| positions).zip(results).collect())
    }
}
