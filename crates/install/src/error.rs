use std::{fmt, io};

/// Why a step of an installation failed. The caller knows what was being installed, and makes a diagnostic of it.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub reason: String,
    pub help: Option<String>,
}

pub(crate) type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub fn new(reason: impl fmt::Display) -> Self {
        Self { reason: reason.to_string(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn into_diagnostic(self, summary: impl Into<String>) -> terrane_syntax::Diagnostic {
        let diagnostic = terrane_syntax::Diagnostic::error(summary.into()).detail(self.reason);
        match self.help {
            Some(help) => diagnostic.help(help),
            None => diagnostic,
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}

impl From<walkdir::Error> for Failure {
    fn from(error: walkdir::Error) -> Self {
        Self::new(error)
    }
}

impl From<zip::result::ZipError> for Failure {
    fn from(error: zip::result::ZipError) -> Self {
        Self::new(format!("the zip archive cannot be read: {error}"))
    }
}

/// Runs work that hashes or unpacks on a thread of its own, so that other downloads go on.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Outcome<T> + Send + 'static) -> Outcome<T> {
    tokio::task::spawn_blocking(work).await.map_err(Failure::new)?
}
