//! Commands on a [`Lab`], with all that they would print, for snapshots.

use std::io;
use std::time::Duration;

use regex::Regex;
use terrane_address::Targets;
use terrane_plan::{Event, Mode, Options, Plan};
use terrane_render::{Printer, Schemas, providers_of_plan};

use crate::harness::{Lab, Ran};

pub struct Transcript<'a> {
    lab: &'a Lab,
    text: String,
}

/// The options for flags such as `-destroy -target=mem_bucket.a`.
pub fn flags(flags: &str) -> Options {
    let (mut options, mut targets, mut excluded) = (Options::default(), Vec::new(), Vec::new());
    for flag in flags.split_whitespace() {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-destroy", _) => options.mode = Mode::Destroy,
            ("-refresh-only", _) => options.mode = Mode::RefreshOnly,
            ("-refresh", "false") => options.skip_refresh = true,
            ("-import-only", _) => options.import_only = true,
            ("-take-ownership", _) => options.take_ownership = true,
            ("-create-when-missing", _) => options.create_when_missing = true,
            ("-replace", address) => options.replace.push(address.parse().unwrap()),
            ("-target", address) => targets.push(address.parse().unwrap()),
            ("-exclude", address) => excluded.push(address.parse().unwrap()),
            _ => panic!("{flag} is not known here"),
        }
    }
    Options {
        targets: if excluded.is_empty() { Targets::only(targets) } else { Targets::all_but(excluded) },
        ..options
    }
}

impl Lab {
    /// Begins a transcript. The cloud forgets the calls that it has had so far.
    pub fn transcript(&self) -> Transcript<'_> {
        self.cloud.clear_calls();
        Transcript { lab: self, text: String::new() }
    }
}

impl Transcript<'_> {
    pub fn plan(mut self, options: &str) -> Self {
        self.begin(&format!("plan {options}"));
        self.make_plan(options);
        self
    }

    /// One round, with its plan.
    pub fn apply(mut self, options: &str) -> Self {
        self.begin(&format!("apply {options}"));
        let plan = self.make_plan(options);
        if !plan.errored {
            let (mode, schemas) = (plan.options.mode, self.schemas(&plan));
            let ran = self.lab.apply_saved(plan, false);
            self.text.push('\n');
            self.outcome(&ran, &schemas);
            if !ran.failed() {
                self.print(|printer| printer.applied(ran.tally, mode));
            }
        }
        self
    }

    pub fn import(mut self, address: &str, id: &str) -> Self {
        self.begin(&format!("import {address} {id}"));
        self.outcome(&self.lab.import(address, id), &Schemas::new());
        self
    }

    pub fn show(mut self) -> Self {
        self.begin("show");
        let plan = Plan { prior_state: self.lab.state(), ..Plan::default() };
        let schemas = self.schemas(&plan);
        self.print(|printer| printer.state(&plan.prior_state, &schemas));
        self
    }

    pub fn state_list(mut self) -> Self {
        self.begin("state list");
        self.text.extend(self.lab.state().instances().keys().map(|address| format!("{address}\n")));
        self
    }

    pub fn output(mut self) -> Self {
        self.begin("output");
        let state = self.lab.state();
        self.print(|printer| printer.outputs(&state));
        self
    }

    /// Without the folder's name, and the ARNs, which depend on the order in which objects were made.
    pub fn text(self) -> String {
        let text = self.text.trim().replace(self.lab.path("").to_str().unwrap(), "");
        Regex::new(r#""arn:[^"]*""#).unwrap().replace_all(&text, "\"arn:...\"").into_owned()
    }

    fn begin(&mut self, command: &str) {
        self.lab.events.lock().clear();
        self.text.push_str(&format!("\n$ terrane {}\n", command.trim_end()));
    }

    fn make_plan(&mut self, options: &str) -> Plan {
        let (plan, ran) = self.lab.plan_with(flags(options));
        let schemas = self.schemas(&plan);
        self.events(&schemas);
        if !ran.failed() {
            self.print(|printer| printer.plan(&plan, &schemas));
        }
        self.outcome(&ran, &schemas);
        plan
    }

    fn outcome(&mut self, ran: &Ran, schemas: &Schemas) {
        self.events(schemas);
        if !ran.diagnostics.is_empty() {
            self.text.push_str(&format!("\n{}\n", ran.text().trim_end()));
        }
    }

    /// By address, since instances proceed side by side.
    fn events(&mut self, schemas: &Schemas) {
        let mut events = std::mem::take(&mut *self.lab.events.lock());
        events.sort_by_key(|event| match event {
            Event::Started { address, .. }
            | Event::Finished { address, .. }
            | Event::ProvisionerOutput { address, .. } => Some(address.clone()),
            Event::AdoptedDiffers(change) => Some(change.address.clone()),
            _ => None,
        });
        for mut event in events {
            if let Event::Finished { elapsed, .. } = &mut event {
                *elapsed = Duration::ZERO;
            }
            self.print(|printer| printer.event(&event, schemas));
        }
    }

    fn schemas(&self, plan: &Plan) -> Schemas {
        let engine = self.lab.engine();
        let schema = |source| self.lab.runtime.block_on(engine.schema(&source)).map(|schema| (source, schema)).unwrap();
        providers_of_plan(plan).into_iter().map(schema).collect()
    }

    fn print(&mut self, write: impl FnOnce(&mut Printer) -> io::Result<()>) {
        let mut out = Vec::new();
        write(&mut Printer::new(&mut out, false)).unwrap();
        self.text.push_str(&String::from_utf8(out).unwrap());
    }
}

pub fn block(header: &str, lines: &[&str]) -> String {
    format!("{header} {{\n{}}}\n", lines.iter().map(|line| format!("  {line}\n")).collect::<String>())
}

/// A bucket that is named like its block.
pub fn bucket(name: &str, lines: &[&str]) -> String {
    block(&format!("resource \"mem_bucket\" \"{name}\""), &[&[&*format!("name = \"{name}\"")], lines].concat())
}

pub fn output(name: &str, value: &str) -> String {
    block(&format!("output \"{name}\""), &[&format!("value = {value}")])
}

/// The import block for [`bucket`].
pub fn import(name: &str) -> String {
    block("import", &[&format!("to = mem_bucket.{name}"), &format!("id = \"{name}\"")])
}

pub fn moved(from: &str, to: &str) -> String {
    block("moved", &[&format!("from = {from}"), &format!("to = {to}")])
}

/// A lab in which this configuration has been applied.
pub fn applied(configuration: &str) -> Lab {
    let lab = Lab::new(configuration);
    lab.apply().ok();
    lab
}
