//! Rewriting a user's source file.

use std::io::Write;
use std::path::Path;

use terrane_syntax::Diagnostic;

use crate::context::failed;

/// Replaces a file's text in one step, so that a full disk or a crash loses nothing. Links and permissions stay.
pub fn replace(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let write = || {
        let target = path.canonicalize()?;
        // Renaming would get past a file's own write protection.
        let permissions = std::fs::File::options().write(true).open(&target)?.metadata()?.permissions();
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(permissions)?;
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(std::io::Error::from)
    };
    write().map_err(failed(format!("cannot write {}", path.display())))
}
