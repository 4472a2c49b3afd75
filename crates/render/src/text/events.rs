//! The lines that follow a run as it goes.

use std::io;
use std::time::Duration;

use terrane_address::AbsResourceInstance;
use terrane_plan::{Event, Mode, Step, Tally};
use terrane_state::DeposedKey;

use super::Printer;
use super::layout::Layout;
use super::page::{BOLD, GREEN};
use crate::Schemas;
use crate::words::{self, deed, doing, duration, id_suffix};

impl Printer<'_> {
    /// Writes nothing for an event that says nothing new to people.
    pub fn event(&mut self, event: &Event, schemas: &Schemas) -> io::Result<()> {
        match event {
            Event::Started { step: Step::Lookup | Step::Import, .. } | Event::Finished { step: Step::Import, .. }
                if self.is_brief => {}
            Event::Started { address, deposed, step, id } => {
                self.progress(address, deposed.as_ref(), &format!("{}...{}", doing(*step), id_suffix(id.as_ref())));
            }
            Event::Finished { step: Step::Refresh | Step::Lookup | Step::Provision(_), .. } => {}
            Event::Finished { address, step, id, elapsed, .. } => {
                let after =
                    if *step == Step::Import { String::new() } else { format!(" after {}", duration(*elapsed)) };
                self.progress(address, None, &format!("{} complete{after}{}", deed(*step), id_suffix(id.as_ref())));
            }
            Event::AdoptedDiffers(change) => {
                self.page.end_line().subject(&change.address).line("was adopted, and will be updated in-place");
                self.page.object_change(change, schemas, Layout::CHANGES);
                self.page.end_line();
            }
            // A command's own colours are left as they are.
            Event::ProvisionerOutput { address, provisioner, line } => {
                self.page.paint(BOLD, format_args!("{address} ({provisioner}):")).spaces(1).line(line);
            }
            Event::Expected(_) | Event::Progress | Event::Failed { .. } => {}
        }
        self.flush()
    }

    /// A sign of life from a step that takes long.
    pub fn still_running(&mut self, address: &AbsResourceInstance, step: Step, elapsed: Duration) -> io::Result<()> {
        let (doing, minutes, seconds) = (words::step_in_progress(step), elapsed.as_secs() / 60, elapsed.as_secs() % 60);
        self.progress(address, None, &format!("Still {doing}... [{minutes:02}m{seconds:02}s elapsed]"));
        self.flush()
    }

    /// The summary line of an apply.
    pub fn applied(&mut self, tally: Tally, mode: Mode) -> io::Result<()> {
        self.page.end_line().paint(GREEN.bold(), words::applied(tally, mode)).end_line();
        self.flush()
    }

    fn progress(&mut self, address: &AbsResourceInstance, deposed: Option<&DeposedKey>, news: &str) {
        match deposed {
            Some(key) => self.page.paint(BOLD, format_args!("{address} (deposed object {key}):")),
            None => self.page.paint(BOLD, format_args!("{address}:")),
        };
        self.page.spaces(1).foreign(news).end_line();
    }
}
