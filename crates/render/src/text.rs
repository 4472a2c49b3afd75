//! What people read.

mod change;
mod claims;
mod drift;
mod events;
mod layout;
mod page;
mod plan;
mod state;

pub use page::counted;
use std::io::{self, Write};

use page::Page;

/// Writes plans, states and events for people. It holds the text of one object at a time.
pub struct Printer<'a> {
    out: &'a mut dyn Write,
    page: Page,
    is_brief: bool,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut dyn Write, colour: bool) -> Self {
        Self { out, page: Page { text: String::new(), colour, shows_sensitive: false }, is_brief: false }
    }

    /// For `-show-sensitive`.
    pub fn showing_sensitive(mut self, shows_sensitive: bool) -> Self {
        self.page.shows_sensitive = shows_sensitive;
        self
    }

    /// A brief one gives an object that is imported as it is a single line.
    pub fn brief(self, is_brief: bool) -> Self {
        Self { is_brief, ..self }
    }

    /// Passes on what is on the page.
    fn flush(&mut self) -> io::Result<()> {
        let written = self.out.write_all(self.page.text.as_bytes());
        self.page.text.clear();
        written
    }
}
