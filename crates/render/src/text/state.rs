//! A state, one of its objects, and its outputs.

use std::io;

use terrane_address::AbsResourceInstance;
use terrane_lang::to_console;
use terrane_state::State;

use super::Printer;
use super::layout::Layout;
use crate::Schemas;
use crate::diff::Diff;
use crate::objects::Stored;

impl Printer<'_> {
    pub fn state(&mut self, state: &State, schemas: &Schemas) -> io::Result<()> {
        if state.instances().is_empty() && state.outputs.is_empty() {
            self.page.line("The state is empty.");
        }
        for (index, stored) in Stored::all(state).enumerate() {
            if index > 0 {
                self.page.end_line();
            }
            self.stored(stored, schemas)?;
        }
        if !state.outputs.is_empty() {
            self.page.line("\n\nOutputs:\n");
        }
        for (name, output) in &state.outputs {
            let value = self.page.presentable(&output.value, output.sensitive);
            Layout::VALUES.entry(&mut self.page, name, 0, &Diff::of_value(&value));
        }
        self.flush()
    }

    /// The objects at one address.
    pub fn object(&mut self, state: &State, address: &AbsResourceInstance, schemas: &Schemas) -> io::Result<()> {
        let mut objects = state.instance(address).into_iter().flat_map(|instance| Stored::of(address, instance));
        objects.try_for_each(|stored| self.stored(stored, schemas))
    }

    /// A line or more for each output, without the values of sensitive ones.
    pub fn outputs(&mut self, state: &State) -> io::Result<()> {
        for (name, output) in &state.outputs {
            let is_hidden = output.sensitive && !self.page.shows_sensitive;
            let text = if is_hidden { "<sensitive>".to_owned() } else { to_console(&output.value) };
            self.page.line(format_args!("{name} = {text}"));
        }
        self.flush()
    }

    fn stored(&mut self, stored: Stored, schemas: &Schemas) -> io::Result<()> {
        let schema = stored.schema(schemas)?;
        let value = stored.value(schema)?;
        self.page.put(format_args!("# {}:", stored.address));
        match stored.deposed {
            Some(key) => self.page.line(format_args!(" (deposed object {key})")),
            None => self.page.line(if stored.object.tainted { " (tainted)" } else { "" }),
        };
        self.page.block_header(&stored.address.resource);
        let diff = self.page.compare(&schema.block, &value, &value, &[]);
        Layout::VALUES.block(&mut self.page, &diff);
        self.flush()
    }
}
