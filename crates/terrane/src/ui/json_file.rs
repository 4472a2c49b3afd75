//! The file of `-json-into`.

use fs_err::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use terrane_render::EventStream;
use terrane_syntax::Diagnostic;

use super::Ui;
use crate::context::failed;

/// It may come to hold secrets, so a new file is for its owner only. It may also be a pipe.
pub(super) fn create(path: &Path) -> Result<BufWriter<File>, Diagnostic> {
    let file = terrane_system::file::create_private().write(true).truncate(true).open(path);
    Ok(BufWriter::new(file.map_err(failed(format!("cannot write {}", path.display())))?))
}

impl Ui {
    /// From now on, every event goes to this file, while people see what they always do.
    pub(super) fn copy_events_into(&self, path: &Path) -> Result<(), Diagnostic> {
        *self.0.json_file.lock() = Some(create(path)?);
        self.announce_version();
        Ok(())
    }

    pub(super) fn copy_events(&self, emit: impl FnOnce(&mut EventStream) -> io::Result<()>) {
        let written = match &mut *self.0.json_file.lock() {
            Some(file) => emit(&mut EventStream::new(file, jiff::Timestamp::now())).and_then(|()| file.flush()),
            None => return,
        };
        self.0.sink.lock().remember(written);
    }
}
