//! Buffered stdout, kept in order with stderr and clear of the progress bar.

use std::io::{self, Write};

use indicatif::WeakProgressBar;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Sink {
    buffer: Vec<u8>,
    pub bar: Option<WeakProgressBar>,
    first_error: Option<io::Error>,
}

impl Sink {
    pub fn drain(&mut self) {
        if self.buffer.is_empty() {
            return;
        }
        let result = self.above_bar(|| io::stdout().write_all(&self.buffer).and_then(|()| io::stdout().flush()));
        self.buffer.clear();
        self.remember(result);
    }

    pub fn error(&mut self, text: &str) {
        self.drain();
        self.above_bar(|| super::say_at_once(text));
    }

    pub fn remember(&mut self, result: io::Result<()>) {
        self.first_error = self.first_error.take().or(result.err());
    }

    /// Why output was lost, unless it is only that its reader left.
    pub fn failure(&self) -> Option<&io::Error> {
        self.first_error.as_ref().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
    }

    fn above_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match self.bar.as_ref().and_then(WeakProgressBar::upgrade) {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        // The bar is drawn again after each drain, which must therefore end on a whole line.
        if self.buffer.len() >= BUFFER_BYTES && (self.bar.is_none() || bytes.ends_with(b"\n")) {
            self.drain();
        }
        Ok(bytes.len())
    }

    /// Does nothing: the `Ui` decides when to drain.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
