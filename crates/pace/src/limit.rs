//! How many reads an API is given at once: a congestion window, as in TCP.
//!
//! A provider retries a refused call by itself, so a refusal shows only as a read that is late. What is late is judged
//! as in RFC 6298. Each late read costs one place (Relentless TCP), growth is fast only while few were late (after
//! DCTCP), and answers that all slow down together show a queue in the server (Vegas).
//! Some objects are slow by nature. A read that is late even in the smallest window is one of those, and undoes the cuts.

use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// The window stays below this share of the reads asked for. Past that it would save little time, and the first news
/// of a refusal would come when many more were on their way.
pub const READS_PER_PLACE: usize = 6;
const FEWEST_PLACES: f64 = 2.0;
/// For each quick read.
const FAST_GROWTH: f64 = 0.5;
const SLOW_GROWTH: f64 = 0.03;
/// The share of late reads below which growth is fast.
const FEW_LATE: f64 = 0.015;
/// Averages remember about this many reads.
const LONG_MEMORY: f64 = 32.0;
const SHORT_MEMORY: f64 = 16.0;
/// A read is not late within this share of the usual time, or within [`JITTER`].
const MARGIN: f64 = 0.3;
const JITTER: Duration = Duration::from_millis(100);
/// Times the best pace so far: from which the window stays, and from which it shrinks.
const QUEUEING: f64 = 1.5;
const OVERLOADED: f64 = 2.0;

pub type ReadId = usize;

pub struct Limit {
    window: f64,
    first: f64,
    most: f64,
    share_late: f64,
    timings: IndexMap<String, Timing>,
    begun: usize,
    under_way: FxHashMap<ReadId, Read>,
}

struct Read {
    timing: usize,
    began: Instant,
    in_smallest_window: bool,
    is_late: bool,
}

/// How many seconds reads of one kind take.
#[derive(Default)]
struct Timing {
    samples: f64,
    usual: f64,
    deviation: f64,
    recent: f64,
    best: f64,
    /// The longest that was not for reading too much at once, with a margin.
    natural: f64,
}

impl Timing {
    fn is_late(&self, taken: Duration) -> bool {
        let margin = (4.0 * self.deviation).max(MARGIN * self.usual).max(JITTER.as_secs_f64());
        self.samples >= 3.0 && taken.as_secs_f64() > self.natural.max(self.usual + margin)
    }

    fn add(&mut self, taken: Duration) {
        let seconds = taken.as_secs_f64();
        if self.samples > 0.0 {
            self.deviation += ((seconds - self.usual).abs() - self.deviation) / self.samples.min(LONG_MEMORY);
        }
        self.samples += 1.0;
        self.usual += (seconds - self.usual) / self.samples.min(LONG_MEMORY);
        self.recent += (seconds - self.recent) / self.samples.min(SHORT_MEMORY);
        self.best = if self.samples <= SHORT_MEMORY { self.recent } else { self.best.min(self.recent) };
    }
}

impl Limit {
    pub fn new(first: usize, most: usize) -> Self {
        let (timings, under_way) = Default::default();
        Self {
            window: first as f64,
            first: first as f64,
            most: most as f64,
            share_late: 0.0,
            timings,
            begun: 0,
            under_way,
        }
    }

    /// Begins with a share of its first window.
    pub fn one_of(self, sharers: usize) -> Self {
        Self { window: (self.first / sharers as f64).max(FEWEST_PLACES + 1.0).min(self.first), ..self }
    }

    pub fn places(&self) -> usize {
        self.window as usize
    }

    pub fn begin(&mut self, kind: &str, now: Instant) -> ReadId {
        let known = self.timings.get_index_of(kind);
        let timing = known.unwrap_or_else(|| self.timings.insert_full(kind.to_owned(), Timing::default()).0);
        self.begun += 1;
        let in_smallest_window = self.window < FEWEST_PLACES + 1.0;
        self.under_way.insert(self.begun, Read { timing, began: now, in_smallest_window, is_late: false });
        self.begun
    }

    /// `wanted` is how many reads have been asked for so far, if any is waiting: a window that is not full proves
    /// nothing about a larger one.
    pub fn end(&mut self, id: ReadId, now: Instant, wanted: Option<usize>) {
        // A read counts as soon as it is overdue: its provider may wait for many seconds before it tries again.
        for read in self.under_way.values_mut().filter(|read| !read.is_late) {
            if self.timings[read.timing].is_late(now - read.began) {
                read.is_late = true;
                self.share_late += (1.0 - self.share_late) / LONG_MEMORY;
                self.window = (self.window - 1.0).max(FEWEST_PLACES.min(self.first));
            }
        }
        let Some(read) = self.under_way.remove(&id) else { return };
        let timing = &mut self.timings[read.timing];
        if read.is_late {
            if read.in_smallest_window {
                timing.natural = timing.natural.max((1.0 + MARGIN) * (now - read.began).as_secs_f64());
                (self.window, self.share_late) = (self.window.max(self.first), 0.0);
            }
            return;
        }
        timing.add(now - read.began);
        self.share_late -= self.share_late / LONG_MEMORY;
        if timing.recent > OVERLOADED * timing.best && self.window > self.first {
            self.window = (self.window - FAST_GROWTH).max(self.first);
        } else if let Some(wanted) = wanted {
            let useful = if timing.recent > QUEUEING * timing.best { 0 } else { wanted / READS_PER_PLACE };
            let most = (useful as f64).clamp(self.first, self.most).max(self.window);
            let growth = if self.share_late < FEW_LATE { FAST_GROWTH } else { SLOW_GROWTH };
            self.window = (self.window + growth).min(most);
        }
    }
}
