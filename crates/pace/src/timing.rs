//! How long reads of one kind take, and so which are late. The margin is that of RFC 6298.

/// Averages remember about this many reads.
pub const LONG_MEMORY: f64 = 32.0;
const SHORT_MEMORY: f64 = 16.0;
/// A read is not late within this share of the usual time, or within [`JITTER`] seconds.
const MARGIN: f64 = 0.3;
const JITTER: f64 = 0.3;
/// The seconds that a provider waits after a first refusal: at least, and at most.
const BACKOFF: (f64, f64) = (0.9, 2.0);

/// In seconds.
#[derive(Default)]
pub struct Timing {
    samples: f64,
    is_trusted: bool,
    pub usual: f64,
    deviation: f64,
    recent: f64,
    best: f64,
    /// The longest that was not for reading too much, with a margin.
    natural: f64,
}

impl Timing {
    pub fn is_late(&self, taken: f64) -> bool {
        let margin = (4.0 * self.deviation).min(BACKOFF.1).max(MARGIN * self.usual).max(JITTER);
        self.is_trusted && taken > self.natural.max(self.usual + margin)
    }

    pub fn may_be_refused_twice(&self, taken: f64) -> bool {
        taken > self.usual + BACKOFF.1 + JITTER
    }

    /// Whether a read this quick shows that the first ones were refused on their way.
    pub fn is_refuted_by(&self, taken: f64) -> bool {
        self.samples < LONG_MEMORY && self.usual - taken > BACKOFF.0.max(1.5 * taken)
    }

    pub fn begin_again(&mut self, taken: f64) {
        *self = Self { is_trusted: true, ..Self::default() };
        self.add(taken);
    }

    pub fn add(&mut self, taken: f64) {
        if self.samples > 0.0 {
            self.deviation += ((taken - self.usual).abs() - self.deviation) / self.samples.min(LONG_MEMORY);
        }
        self.samples += 1.0;
        self.is_trusted |= self.samples >= 3.0;
        self.usual += (taken - self.usual) / self.samples.min(LONG_MEMORY);
        self.recent += (taken - self.recent) / self.samples.min(SHORT_MEMORY);
        self.best = if self.samples <= SHORT_MEMORY { self.recent } else { self.best.min(self.recent) };
    }

    /// No read that takes this long is late any more.
    pub fn excuse(&mut self, taken: f64) {
        self.natural = self.natural.max((1.0 + MARGIN) * taken);
    }

    /// Whether recent reads take more than `times` as long as at their best.
    pub fn has_slowed(&self, times: f64) -> bool {
        self.recent > times * self.best
    }
}
