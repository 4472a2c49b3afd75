//! Rewriting a user's source file.

use std::path::Path;

use terrane_syntax::Diagnostic;
use terrane_system::{Access, replace_file};

use crate::context::failed;

/// Replaces a file's text in one step, so that a full disk or a crash loses nothing. Links and permissions stay.
pub fn replace(path: &Path, text: &str) -> Result<(), Diagnostic> {
    replace_file(path, text.as_bytes(), Access::Unchanged).map_err(failed(format!("cannot write {}", path.display())))
}

pub fn create(path: &Path, text: &str) -> Result<(), Diagnostic> {
    replace_file(path, text.as_bytes(), Access::Ordinary).map_err(failed(format!("cannot write {}", path.display())))
}
