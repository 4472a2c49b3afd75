//! The error of converting, encoding or decoding a value.

use std::fmt;

use crate::{MAX_DEPTH, Path, Step};

/// What is wrong, and where in the value. It never holds the content of a marked value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError {
    pub path: Path,
    pub message: String,
}

impl ValueError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { path: Path::default(), message: message.into() }
    }

    pub fn too_deep() -> Self {
        Self::new(format!("the value is nested deeper than the limit of {MAX_DEPTH} levels"))
    }

    /// The same error, as seen from the value that holds the faulty one at `step`.
    #[must_use]
    pub fn under(mut self, step: Step) -> Self {
        self.path.0.insert(0, step);
        self
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_STEPS: usize = 16;
        match self.path.len() {
            0 => formatter.write_str(&self.message),
            1..=SHOWN_STEPS => write!(formatter, "at {}: {}", self.path, self.message),
            _ => write!(formatter, "at {}...: {}", Path::from(&self.path[..SHOWN_STEPS]), self.message),
        }
    }
}

impl std::error::Error for ValueError {}
