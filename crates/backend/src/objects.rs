//! What the clouds' object stores have in common: listings, names in URLs, and the ways in which a request fails.

mod records;

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use reqwest::StatusCode;
use terrane_state::{RecordError, StateError};

pub use self::records::{Objects, Records};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A name as one segment of a URL's path, so that no slash or dot in it is taken for a folder.
pub fn segment(name: &str) -> PercentEncode<'_> {
    utf8_percent_encode(name, RESERVED)
}

/// Whatever else lies under the records' prefix is not ours, and is never read or deleted.
pub fn is_record_name(name: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-');
    !name.is_empty() && name.bytes().all(is_allowed) && !name.ends_with(".tfstate") && !name.ends_with(".tflock")
}

/// Stores and their imitations refuse with many statuses, so any refusal that will not pass counts as a denial.
pub fn record_error(status: Option<u16>, reason: String) -> RecordError {
    match status {
        Some(408 | 409 | 429) => RecordError::Failed(reason),
        Some(400..=499 | 501) => RecordError::Denied(reason),
        _ => RecordError::Failed(reason),
    }
}

/// One entry of a listing.
pub struct Listed {
    pub name: String,
    /// Changes whenever the content does.
    pub version: String,
    pub size: u64,
    /// If not, it is an earlier version that the store has kept.
    pub is_current: bool,
}

/// Why a request failed. It holds no secret.
#[derive(Debug)]
pub struct Failure {
    /// `None` if the server did not answer.
    pub status: Option<StatusCode>,
    /// The service's name for the error, if it gave one.
    pub code: String,
    pub reason: String,
}

impl Failure {
    pub fn refusal(status: StatusCode, code: &str, message: Option<&str>) -> Self {
        let words = [Some(code), message.and_then(|text| text.trim().lines().next())];
        let words = words.into_iter().flatten().filter(|words| !words.is_empty());
        let reason = words.fold(format!("the server answered {status}"), |text, words| format!("{text}: {words}"));
        Self { status: Some(status), code: code.to_owned(), reason }
    }

    pub fn is(&self, status: StatusCode) -> bool {
        self.status == Some(status)
    }

    /// For `map_err`.
    pub fn to(verb: &str, location: &str) -> impl FnOnce(Self) -> StateError + use<> {
        let action = format!("{verb} the state at {location}");
        |failure| StateError::failed(action, failure)
    }
}

impl From<Failure> for RecordError {
    fn from(failure: Failure) -> Self {
        record_error(failure.status.map(|status| status.as_u16()), failure.reason)
    }
}

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self { status: None, code: String::new(), reason }
    }
}

impl From<&str> for Failure {
    fn from(reason: &str) -> Self {
        reason.to_owned().into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}
