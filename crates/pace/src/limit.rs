//! How many reads an API is given at once: a congestion window, as in TCP.
//!
//! A provider retries a refused call by itself, so a refusal shows only as a read that is late. Each late read costs a
//! place (Relentless TCP), growth is fast only while few were late (after DCTCP), and answers that all slow down together
//! show a queue in the server (Vegas).
//!
//! From the first late read on, reads begin evenly spaced, so that a window may be a fraction of one. It stays near what
//! the API has been seen to serve since then (Westwood). Reads that are late even so are slow by nature, and undo the cuts.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::timing::{LONG_MEMORY, Timing};

/// Each place must have this many of the reads asked for, and this many seconds of them. More places would save little
/// time, and each costs a refusal when the API's limit is reached.
pub const READS_PER_PLACE: usize = 6;
const SECONDS_PER_PLACE: f64 = 2.0;
const FEWEST_FIRST_PLACES: f64 = 3.0;
/// For each quick read, while the share of late ones is below [`FEW_LATE`], and else.
const FAST_GROWTH: Change = Change { share: 0.05, most: 0.5 };
const SLOW_GROWTH: Change = Change { share: 0.015, most: 0.03 };
const FEW_LATE: f64 = 0.02;
/// A window below one has few reads to grow by. So after these seconds with no late read it grows ever faster (CUBIC),
/// and each time that this ends in a late read, it waits so many times as long.
const FIRST_CALM: f64 = 2.0;
const LONGER_CALM: f64 = 4.0;
const MOST_HASTY_SHARE: f64 = 0.5;
/// For each late read.
const CUT: Change = Change { share: 0.3, most: 1.0 };
/// A cut leaves at least these shares of the window in which the read began, and of what the API has served.
const KEPT_OF_WINDOW: f64 = 0.25;
const KEPT_OF_SERVED: f64 = 0.6;
/// Seconds between two reads, at the slowest.
const LONGEST_SPACING: f64 = 1.0;
/// How many reads must be late in the smallest window to count as slow by nature.
const LATE_BY_NATURE: usize = 2;
/// Times the best pace so far: from which the window stays, and from which it shrinks.
const QUEUEING: f64 = 1.5;
const OVERLOADED: f64 = 2.0;

pub type ReadId = usize;
/// Equal for reads that should take equally long.
pub type Kind = u64;

/// A share of the window, up to a number of places.
struct Change {
    share: f64,
    most: f64,
}

impl Change {
    fn of(&self, window: f64) -> f64 {
        (self.share * window).min(self.most)
    }
}

pub struct Limit {
    window: f64,
    first: f64,
    most: f64,
    share_late: f64,
    congestion: Option<Congestion>,
    timings: FxHashMap<Kind, Timing>,
    /// When the last read was let go, and how long it usually takes.
    last_turn: Option<(Instant, f64)>,
    begun: usize,
    under_way: FxHashMap<ReadId, Read>,
}

/// What has happened since the first late read. The API had then no calls left to spare.
struct Congestion {
    since: Instant,
    /// The usual seconds of the reads that have begun and ended.
    work: f64,
    /// The most places that this work would have kept busy.
    served: f64,
    late_in_smallest_window: usize,
    last_late: Instant,
    calm: f64,
}

struct Read {
    kind: Kind,
    began: Instant,
    window: f64,
    in_smallest_window: bool,
    is_late: bool,
}

impl Congestion {
    fn new(since: Instant) -> Self {
        Self { since, work: 0.0, served: 0.0, late_in_smallest_window: 0, last_late: since, calm: FIRST_CALM }
    }

    /// By how much growth is hastened.
    fn haste(&self, now: Instant) -> f64 {
        ((now - self.last_late).as_secs_f64() / self.calm).powi(2).max(1.0)
    }

    fn note_late_read(&mut self, now: Instant) {
        if self.haste(now) > 1.0 {
            self.calm *= LONGER_CALM;
        }
        self.last_late = now;
    }

    fn smallest_window(&self, timing: &Timing) -> f64 {
        (KEPT_OF_SERVED * self.served).max((timing.usual / LONGEST_SPACING).min(1.0))
    }

    fn add(&mut self, read: &Read, timing: &Timing, now: Instant) {
        let seconds = (now - self.since).as_secs_f64();
        if read.began >= self.since {
            self.work += timing.usual;
            self.served = self.served.max(self.work / seconds.max(1.0));
        }
    }
}

impl Limit {
    pub fn new(first: usize, most: usize) -> Self {
        let (first, most) = (first as f64, most as f64);
        let (share_late, congestion, timings, last_turn, begun, under_way) = Default::default();
        Self { window: first, first, most, share_late, congestion, timings, last_turn, begun, under_way }
    }

    /// Begins with a share of its first window.
    pub fn one_of(self, sharers: usize) -> Self {
        Self { window: (self.first / sharers as f64).max(FEWEST_FIRST_PLACES).min(self.first), ..self }
    }

    /// Where reads are spaced, the late ones do not hold up the rest.
    pub fn places(&self) -> usize {
        (if self.congestion.is_some() { self.window.max(self.first) } else { self.window }) as usize
    }

    /// Lets a read that has a place go, or says how long it must wait before it asks again.
    pub fn take_turn(&mut self, kind: Kind, now: Instant) -> Result<(), Duration> {
        self.cut_for_late_reads(now);
        if let (Some(_), Some((last, usual))) = (&self.congestion, self.last_turn) {
            let due = last + Duration::from_secs_f64((usual / self.window).min(usual.max(LONGEST_SPACING)));
            if due > now {
                return Err(due - now);
            }
        }
        self.last_turn = Some((now, self.timings.entry(kind).or_default().usual));
        Ok(())
    }

    pub fn begin(&mut self, kind: Kind, now: Instant) -> ReadId {
        // The retries of reads from a wider window add to the load.
        let is_left_over = |read: &Read| {
            !read.in_smallest_window && self.timings[&read.kind].may_be_refused_twice((now - read.began).as_secs_f64())
        };
        let is_alone = !self.under_way.values().any(|read| read.is_late && is_left_over(read));
        let (timing, window) = (self.timings.entry(kind).or_default(), self.window);
        let in_smallest_window =
            is_alone && self.congestion.as_ref().is_some_and(|it| window <= 1.1 * it.smallest_window(timing));
        self.begun += 1;
        self.under_way.insert(self.begun, Read { kind, began: now, window, in_smallest_window, is_late: false });
        self.begun
    }

    /// A read counts as soon as it is overdue: its provider may wait for many seconds before it tries again.
    fn cut_for_late_reads(&mut self, now: Instant) {
        for read in self.under_way.values_mut().filter(|read| !read.is_late) {
            let timing = &self.timings[&read.kind];
            if timing.is_late((now - read.began).as_secs_f64()) {
                read.is_late = true;
                self.share_late += (1.0 - self.share_late) / LONG_MEMORY;
                let congestion = self.congestion.get_or_insert_with(|| Congestion::new(now));
                congestion.note_late_read(now);
                let smallest = congestion.smallest_window(timing);
                let cut = (self.window - CUT.of(self.window)).max(smallest).max(KEPT_OF_WINDOW * read.window);
                self.window = self.window.min(cut);
            }
        }
    }

    /// `wanted` is how many reads have been asked for so far, if any is waiting: a window that is not full proves
    /// nothing about a larger one.
    pub fn end(&mut self, id: ReadId, now: Instant, wanted: Option<usize>) {
        let Some(&Read { kind, began, .. }) = self.under_way.get(&id) else { return };
        let (taken, timing) = ((now - began).as_secs_f64(), self.timings.entry(kind).or_default());
        if timing.is_refuted_by(taken) {
            timing.begin_again(taken);
            self.congestion.iter_mut().for_each(|it| (it.work, it.served) = (0.0, 0.0));
        }
        self.cut_for_late_reads(now);
        let Some(read) = self.under_way.remove(&id) else { return };
        let timing = self.timings.entry(kind).or_default();
        self.congestion.iter_mut().for_each(|congestion| congestion.add(&read, timing, now));
        if !read.is_late {
            timing.add(taken);
            return self.grow(kind, now, wanted);
        }
        if let Some(congestion) = self.congestion.as_mut().filter(|_| read.in_smallest_window) {
            congestion.late_in_smallest_window += 1;
            if congestion.late_in_smallest_window == LATE_BY_NATURE {
                timing.excuse(taken);
                (self.window, self.share_late, self.congestion) = (self.window.max(self.first), 0.0, None);
            }
        }
    }

    fn grow(&mut self, kind: Kind, now: Instant, wanted: Option<usize>) {
        let timing = &self.timings[&kind];
        self.share_late -= self.share_late / LONG_MEMORY;
        if timing.has_slowed(OVERLOADED) && self.window > self.first {
            self.window = (self.window - FAST_GROWTH.most).max(self.first);
        } else if let Some(wanted) = wanted {
            let per_read = (1.0 / READS_PER_PLACE as f64).min(timing.usual / SECONDS_PER_PLACE);
            let useful = if timing.has_slowed(QUEUEING) { 0.0 } else { wanted as f64 * per_read };
            let most = useful.clamp(self.first, self.most).max(self.window);
            let growth = if self.share_late < FEW_LATE { FAST_GROWTH } else { SLOW_GROWTH };
            let haste = self.congestion.as_ref().filter(|_| self.window < 1.0).map_or(1.0, |it| it.haste(now));
            let growth = (haste * growth.of(self.window)).min(MOST_HASTY_SHARE * self.window);
            self.window = (self.window + growth).min(most);
        }
    }
}
