//! The `-json` output of `plan` and `apply`: one object a line.

use std::io::{self, Write};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value as Json, json};
use terrane_address::AbsResourceInstance;
use terrane_plan::{Action, Change, Deferred, Event, Mode, Plan, Reason, ShownId, Step, Tally};
use terrane_state::State;
use terrane_syntax::Diagnostic;
use terrane_value::json::Plain;

use super::changes::{self, Import};
use super::values::instance_key;
use super::write_line;
use crate::words::{self, deed, doing, duration, id_suffix};

/// The version of Terraform's machine-readable output that this follows.
const UI_VERSION: &str = "1.3";

pub struct EventStream<'a> {
    out: &'a mut dyn Write,
    now: Timestamp,
    /// What every line says besides.
    tags: Vec<(&'static str, String)>,
}

impl<'a> EventStream<'a> {
    /// Every line is stamped with `now`.
    pub fn new(out: &'a mut dyn Write, now: Timestamp) -> Self {
        Self { out, now, tags: Vec::new() }
    }

    /// Adds a key such as `@testfile` to all further lines.
    pub fn tag(&mut self, key: &'static str, value: &str) {
        self.tags.push((key, value.to_owned()));
    }

    pub fn version(&mut self, terrane_version: &str, terraform_version: &str) -> io::Result<()> {
        let fields = json!({"terrane": terrane_version, "terraform": terraform_version, "ui": UI_VERSION});
        self.info("version", format!("terrane {terrane_version}"), fields)
    }

    pub fn log(&mut self, message: &str) -> io::Result<()> {
        self.info("log", message.to_owned(), json!({}))
    }

    /// A step of `init`, with the code that names it.
    pub fn init_output(&mut self, code: &str, message: &str) -> io::Result<()> {
        self.info("init_output", message.to_owned(), json!({"message_code": code}))
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) -> io::Result<()> {
        let (level, word) = if diagnostic.is_error() { ("error", "Error") } else { ("warn", "Warning") };
        let message = format!("{word}: {}", diagnostic.summary);
        self.line(level, "diagnostic", message, json!({"diagnostic": diagnostic.to_json()}))
    }

    pub fn event(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Started { address, step, id, .. } => {
                let news = match step {
                    Step::Provision(_) => format!("{}...", doing(*step)),
                    Step::Read => "Refreshing...".to_owned(),
                    _ => format!("{}...{}", doing(*step), id_suffix(id.as_ref())),
                };
                self.hook(address, *step, "start", news, id_fields(id.as_ref()))
            }
            Event::Finished { address, step, id, elapsed, .. } => {
                self.ended(address, *step, "complete", id.as_ref(), *elapsed)
            }
            Event::Failed { step: Step::Refresh, .. } | Event::Expected(_) | Event::Progress => Ok(()),
            Event::Failed { address, step, elapsed, .. } => self.ended(address, *step, "errored", None, *elapsed),
            Event::AdoptedDiffers(change) => self.planned_change(change),
            Event::ProvisionerOutput { address, provisioner, line } => self.hook(
                address,
                Step::Provision(*provisioner),
                "progress",
                format!("({provisioner}): {line}"),
                json!({"output": line}),
            ),
        }
    }

    pub fn still_running(&mut self, address: &AbsResourceInstance, step: Step, elapsed: Duration) -> io::Result<()> {
        if matches!(step, Step::Refresh | Step::Provision(_)) {
            return Ok(());
        }
        let news = format!("Still {}... [{} elapsed]", words::step_in_progress(step), duration(elapsed));
        self.hook(address, step, "progress", news, json!({"elapsed_seconds": elapsed.as_secs()}))
    }

    /// All of a plan that has just been made.
    pub fn plan(&mut self, plan: &Plan) -> io::Result<()> {
        for change in &plan.drift {
            let message = format!("{}: Drift detected ({})", change.address, action(change));
            self.info("resource_drift", message, json!({"change": change_fields(change)}))?;
        }
        self.planned_changes(plan)?;
        self.deferred(&plan.deferred)?;
        if plan.errored {
            return Ok(());
        }
        let tally = plan.tally();
        self.summary(tally, "plan", format!("Plan: {}", words::planned(tally)))?;
        let outputs = plan.outputs.iter().map(|output| {
            let sensitive = output.before_sensitive || output.after_sensitive;
            (output.name.clone(), json!({"sensitive": sensitive, "action": action_word(output.action)}))
        });
        if plan.outputs.is_empty() { Ok(()) } else { self.output_map(outputs.collect()) }
    }

    /// What a saved plan is about to do.
    pub fn planned_changes(&mut self, plan: &Plan) -> io::Result<()> {
        plan.changes.iter().filter(|change| change.does_something()).try_for_each(|change| self.planned_change(change))
    }

    pub fn deferred(&mut self, deferred: &[Deferred]) -> io::Result<()> {
        deferred.iter().try_for_each(|block| {
            let message = format!("{}: Deferred, since {}", block.address, words::why_deferred(block));
            self.info("deferred_change", message, json!({"deferred": changes::deferred(block)}))
        })
    }

    pub fn applied(&mut self, tally: Tally, mode: Mode) -> io::Result<()> {
        self.summary(tally, if mode == Mode::Destroy { "destroy" } else { "apply" }, words::applied(tally, mode))
    }

    /// The outputs after an apply, without the values of sensitive ones.
    pub fn outputs(&mut self, state: &State) -> io::Result<()> {
        let mut outputs = Map::new();
        for (name, output) in &state.outputs {
            let mut fields = json!({"sensitive": output.sensitive, "type": output.value.ty()});
            if !output.sensitive {
                fields["value"] = serde_json::to_value(Plain(&output.value))?;
            }
            outputs.insert(name.clone(), fields);
        }
        self.output_map(outputs)
    }

    fn output_map(&mut self, outputs: Map<String, Json>) -> io::Result<()> {
        self.info("outputs", format!("Outputs: {}", outputs.len()), json!({"outputs": outputs}))
    }

    fn planned_change(&mut self, change: &Change) -> io::Result<()> {
        let message = format!("{}: Plan to {}", change.address, action(change));
        self.info("planned_change", message, json!({"change": change_fields(change)}))
    }

    fn summary(&mut self, tally: Tally, operation: &str, message: String) -> io::Result<()> {
        let changes = json!({
            "add": tally.added,
            "change": tally.changed,
            "import": tally.imported,
            "remove": tally.destroyed,
            "action_invocation": 0,
            "operation": operation,
        });
        self.info("change_summary", message, json!({"changes": changes}))
    }

    fn ended(
        &mut self,
        address: &AbsResourceInstance,
        step: Step,
        how: &str,
        id: Option<&ShownId>,
        elapsed: Duration,
    ) -> io::Result<()> {
        let mut fields = id_fields(id);
        let news = match step {
            Step::Provision(provisioner) => format!("({provisioner}) Provisioning {how}"),
            Step::Refresh => format!("Refresh {how}{}", id_suffix(id)),
            _ => {
                fields["elapsed_seconds"] = json!(elapsed.as_secs());
                let deed = deed(if step == Step::Read { Step::Refresh } else { step });
                format!("{deed} {how} after {}{}", duration(elapsed), id_suffix(id))
            }
        };
        self.hook(address, step, how, news, fields)
    }

    fn hook(
        &mut self,
        address: &AbsResourceInstance,
        step: Step,
        phase: &str,
        news: String,
        mut hook: Json,
    ) -> io::Result<()> {
        let (family, action) = match step {
            Step::Lookup | Step::Import | Step::Forget => return Ok(()),
            Step::Refresh => ("refresh", None),
            Step::Provision(_) => ("provision", None),
            Step::Read => ("apply", Some("read")),
            Step::Create => ("apply", Some("create")),
            Step::Update => ("apply", Some("update")),
            Step::Delete => ("apply", Some("delete")),
            Step::Open => ("ephemeral_op", Some("open")),
            Step::Renew => ("ephemeral_op", Some("renew")),
            Step::Close => ("ephemeral_op", Some("close")),
        };
        hook["resource"] = resource(address);
        if let Some(action) = action {
            hook["action"] = json!(action);
        } else if let Step::Provision(provisioner) = step {
            hook["provisioner"] = json!(provisioner.name());
        }
        self.info(&format!("{family}_{phase}"), format!("{address}: {news}"), json!({"hook": hook}))
    }

    /// An event of any type. `fields` must be an object.
    pub fn info(&mut self, kind: &str, message: String, fields: Json) -> io::Result<()> {
        self.line("info", kind, message, fields)
    }

    /// The same at the level of an error.
    pub fn error(&mut self, kind: &str, message: String, fields: Json) -> io::Result<()> {
        self.line("error", kind, message, fields)
    }

    fn line(&mut self, level: &str, kind: &str, message: String, mut fields: Json) -> io::Result<()> {
        self.tags.iter().for_each(|(key, value)| fields[key] = json!(value));
        fields["@level"] = json!(level);
        fields["@message"] = json!(message);
        fields["@module"] = json!("terraform.ui");
        fields["@timestamp"] = json!(format!("{:.6}", self.now));
        fields["type"] = json!(kind);
        write_line(self.out, &fields)
    }
}

fn id_fields(id: Option<&ShownId>) -> Json {
    id.map_or_else(|| json!({}), |id| json!({"id_key": id.key, "id_value": id.value}))
}

fn resource(address: &AbsResourceInstance) -> Json {
    json!({
        "addr": address,
        "module": address.module,
        "resource": format!("{}{}", address.resource, address.key),
        "implied_provider": address.resource.implied_provider(),
        "resource_type": address.resource.type_name,
        "resource_name": address.resource.name,
        "resource_key": instance_key(&address.key),
    })
}

fn action_word(action: Action) -> &'static str {
    match action {
        Action::NoOp => "noop",
        Action::Create => "create",
        Action::Read => "read",
        Action::Update => "update",
        Action::DeleteThenCreate | Action::CreateThenDelete | Action::CreateThenForget => "replace",
        Action::Delete => "delete",
        Action::Forget => "remove",
    }
}

fn action(change: &Change) -> &'static str {
    match change.action {
        Action::NoOp if change.importing.is_some() => "import",
        Action::NoOp if change.previous_address.is_some() => "move",
        action => action_word(action),
    }
}

fn change_fields(change: &Change) -> Json {
    let mut fields = json!({"resource": resource(&change.address), "action": action(change)});
    if let Some(previous) = &change.previous_address {
        fields["previous_resource"] = resource(previous);
    }
    if let Some(reason) = change.reason {
        fields["reason"] = match reason {
            Reason::ReplaceBecauseTainted => json!("tainted"),
            Reason::ReplaceBecauseCannotUpdate => json!("cannot_update"),
            Reason::ReplaceByRequest => json!("requested"),
            Reason::ReplaceByTriggers => json!("replace_triggered_by"),
            other => json!(other),
        };
    }
    if let Some(importing) = &change.importing {
        fields["importing"] = json!(Import(importing, change));
    }
    fields
}
