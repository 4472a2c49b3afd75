//! Reads that a provider gave up on because the cloud refused too many calls.
//!
//! Most providers try again by themselves. Where one is set not to, reading more at once than Terraform does must not
//! fail a plan that Terraform would make.

use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};

use crate::{Answer, Reports};

const PHRASES: [&str; 8] = [
    "ThrottlingException",
    "Throttling:",
    "Rate exceeded",
    "RequestLimitExceeded",
    "SlowDown:",
    "TooManyRequests",
    "Too Many Requests",
    "rateLimitExceeded",
];
const RETRIES: usize = 4;
/// A provider that took longer has been trying again all along.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn is_throttled(reports: &Reports) -> bool {
    let says_so = |text: &str| PHRASES.iter().any(|phrase| text.contains(phrase));
    reports.errors().all(|error| says_so(&error.summary) || says_so(&error.detail))
}

pub(super) async fn patiently<T, Reading: Future<Output = Answer<T>>>(read: impl FnMut() -> Reading) -> Answer<T> {
    let (began, pauses) = (Instant::now(), ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)));
    let is_worth_it = |reports: &Reports| is_throttled(reports) && began.elapsed() < PATIENCE;
    read.retry(pauses.with_max_times(RETRIES).with_jitter()).when(is_worth_it).await
}
