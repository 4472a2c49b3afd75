//! The phrases that people's output and the event stream have in common.

use std::time::Duration;

use terrane_config::ProvisionerKind;
use terrane_plan::{DeferralReason, Deferred, Mode, ShownId, Step, Tally};

/// What a step is doing: "Creating".
pub(crate) fn doing(step: Step) -> &'static str {
    match step {
        Step::Refresh => "Refreshing state",
        Step::Lookup => "Preparing import",
        Step::Import => "Importing",
        Step::Read => "Reading",
        Step::Create => "Creating",
        Step::Update => "Modifying",
        Step::Delete => "Destroying",
        Step::Forget => "Forgetting",
        Step::Provision(ProvisionerKind::LocalExec) => "Provisioning with 'local-exec'",
        Step::Provision(ProvisionerKind::RemoteExec) => "Provisioning with 'remote-exec'",
        Step::Provision(ProvisionerKind::File) => "Provisioning with 'file'",
        Step::Open => "Opening",
        Step::Renew => "Renewing",
        Step::Close => "Closing",
    }
}

/// What a step is, once over: "Creation".
pub(crate) fn deed(step: Step) -> &'static str {
    match step {
        Step::Refresh => "Refresh",
        Step::Lookup => "Lookup",
        Step::Import => "Import",
        Step::Read => "Read",
        Step::Create => "Creation",
        Step::Update => "Modifications",
        Step::Delete => "Destruction",
        Step::Provision(_) => "Provisioning",
        Step::Forget | Step::Open | Step::Renew | Step::Close => doing(step),
    }
}

/// For a progress display: "creating".
pub fn step_in_progress(step: Step) -> String {
    doing(step).to_lowercase()
}

/// ` [id=x]`, or nothing.
pub(crate) fn id_suffix(id: Option<&ShownId>) -> String {
    id.map_or_else(String::new, |ShownId { key, value }| format!(" [{key}={value}]"))
}

/// `7s`, `1m7s` or `2h1m7s`.
pub(crate) fn duration(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{}m{}s", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}

/// What follows "Plan:".
pub fn planned(Tally { imported, added, changed, destroyed, .. }: Tally) -> String {
    let imports = if imported > 0 { format!("{imported} to import, ") } else { String::new() };
    format!("{imports}{added} to add, {changed} to change, {destroyed} to destroy.")
}

pub(crate) fn applied(Tally { imported, added, changed, destroyed, .. }: Tally, mode: Mode) -> String {
    if mode == Mode::Destroy {
        return format!("Destroy complete! Resources: {destroyed} destroyed.");
    }
    let imports = if imported > 0 { format!("{imported} imported, ") } else { String::new() };
    format!("Apply complete! Resources: {imports}{added} added, {changed} changed, {destroyed} destroyed.")
}

pub(crate) fn why_deferred(Deferred { address, reason, cause, .. }: &Deferred) -> String {
    match reason {
        DeferralReason::UnknownInstances if cause == address => "its count or for_each is not known yet".to_owned(),
        DeferralReason::UnknownInstances => format!("the count or for_each of {cause} is not known yet"),
        DeferralReason::UnknownProviderConfiguration => "the configuration of its provider is not known yet".to_owned(),
        DeferralReason::Dependency => format!("it depends on {cause}, which is deferred"),
        DeferralReason::ChangedByAdoption => "an adopted object has other values than the plan promised it".to_owned(),
    }
}
