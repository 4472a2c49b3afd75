//! Why a call failed.

use std::fmt;

use terrane_value::NumberError;

use crate::limits::Limit;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallError {
    /// The position of the argument at fault.
    pub argument: Option<usize>,
    /// A clause that a built-in function words without quoting any argument.
    pub message: String,
    /// What may quote the arguments, and so is shown only if none is marked.
    pub(crate) particulars: Option<String>,
    pub(crate) help: Option<&'static str>,
    pub(crate) limit: Option<Limit>,
}

impl CallError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { argument: None, message: message.into(), particulars: None, help: None, limit: None }
    }

    pub fn argument(position: usize, message: impl Into<String>) -> Self {
        Self { argument: Some(position), ..Self::new(message) }
    }

    pub(crate) fn particulars(self, particulars: impl fmt::Display) -> Self {
        const MAX_BYTES: usize = 2000;
        let mut text = particulars.to_string();
        if text.len() > MAX_BYTES {
            text.replace_range(text.floor_char_boundary(MAX_BYTES).., "...");
        }
        Self { particulars: Some(text), ..self }
    }

    pub(crate) fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

impl From<Limit> for CallError {
    fn from(limit: Limit) -> Self {
        Self { limit: Some(limit), ..Self::new(limit.statement()) }
    }
}

impl From<NumberError> for CallError {
    fn from(error: NumberError) -> Self {
        if error == NumberError::Range { Limit::NumberRange.into() } else { Self::new(error.to_string()) }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.particulars.iter().try_for_each(|particulars| write!(formatter, ": {particulars}"))
    }
}

impl std::error::Error for CallError {}
