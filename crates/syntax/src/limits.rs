//! The largest input that is read.

use std::sync::Arc;

use crate::{Diagnostic, SourceFile, Span};

/// How deeply blocks and expressions may nest. Each operator of a chain counts as a level.
pub const MAX_DEPTH: usize = 1000;

/// The size of one source.
pub const MAX_SOURCE_BYTES: usize = 128 << 20;

/// After this many syntax errors, a file is most likely not HCL at all.
pub(crate) const MAX_ERRORS: usize = 25;

pub(crate) fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error("this is nested too deeply")
        .at(span)
        .detail(format!("Blocks, brackets and chained operators may be nested {MAX_DEPTH} levels deep."))
        .help("move parts of it into local values")
}

pub(crate) fn check_size(file: &Arc<SourceFile>) -> Result<(), Diagnostic> {
    if file.text().len() <= MAX_SOURCE_BYTES {
        return Ok(());
    }
    Err(Diagnostic::error("this file is too large")
        .at(&file.span(0..0))
        .hide_source()
        .detail(format!("A file may hold {} MiB.", MAX_SOURCE_BYTES >> 20))
        .help("split it into several files"))
}
