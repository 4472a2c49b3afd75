//! Creates whose outcome an earlier run never learnt.
//!
//! An object that was missing just before such a create, and exists now, is ours: the user consented to making it.

use terrane_address::AbsResourceInstance;
use terrane_plan::{AdoptionOutcome, Plan};
use terrane_provider::{ImportTarget, Schema};
use terrane_state::{IntentId, InterruptedCreate, Look, RawJson, Sought, State};
use terrane_syntax::Diagnostic;
use terrane_value::json;

use super::claim::Consent;

pub(super) fn missing(target: &ImportTarget) -> Look {
    let sought = match target {
        ImportTarget::Id(id) => Some(Sought::Id(id.clone())),
        ImportTarget::Identity(identity) => {
            json::encode_plain(identity).ok().and_then(|text| RawJson::new(text).ok()).map(Sought::Identity)
        }
    };
    sought.map_or(Look::NotLooked, Look::Missing)
}

pub(super) fn target(sought: &Sought, schema: &Schema) -> Option<ImportTarget> {
    match sought {
        Sought::Id(id) => Some(ImportTarget::Id(id.clone())),
        Sought::Identity(text) => {
            json::decode(text.as_str(), schema.identity.as_ref()?.ty()).ok().map(ImportTarget::Identity)
        }
    }
}

/// Names each interrupted create with what the plan does about it, and notes those that applying it will settle.
pub fn account(consent: &Consent, plan: &mut Plan) -> Option<Diagnostic> {
    let mut creates: Vec<_> = consent.interrupted.iter().collect();
    creates.sort_by_key(|(address, _)| *address);
    let mut lines = Vec::new();
    for (address, attempts) in creates {
        let adoption = plan.adoptions.binary_search_by(|it| it.address.cmp(address)).ok().map(|at| &plan.adoptions[at]);
        let verdict = match adoption.map(|adoption| adoption.outcome) {
            Some(AdoptionOutcome::Found) => "its object exists, and is adopted",
            Some(AdoptionOutcome::Missing) => "its object was not made",
            Some(AdoptionOutcome::AtApply) => "its object will be looked for",
            None if attempts.iter().all(|create| matches!(create.look, Look::Existed)) => {
                "an object of its name was there before, and is not ours to take"
            }
            None => "an object may have been made that is in no state, so a duplicate may exist",
        };
        lines.push(format!("  {address}: {verdict}"));
        let is_whole =
            plan.is_complete() && !plan.options.import_only && plan.options.mode != terrane_plan::Mode::RefreshOnly;
        if is_whole || adoption.is_some() {
            plan.interrupted.push(address.clone());
        }
    }
    let warning = Diagnostic::warning("an earlier run was interrupted while it was creating objects");
    // Each is named, however many: this is the only record of them.
    let detail = lines.join("\n");
    (!lines.is_empty())
        .then(|| warning.detail(detail).help("import or delete any object that was made and is not adopted"))
}

/// The interrupted creates that an apply has settled: the address has an object now, or was to get none.
pub fn settled(plan: &Plan, interrupted: &[InterruptedCreate], state: &State, succeeded: bool) -> Vec<IntentId> {
    let is_new =
        |address: &AbsResourceInstance| state.current(address).is_some() && plan.prior_state.current(address).is_none();
    let accounted = interrupted.iter().filter(|create| plan.interrupted.binary_search(&create.address).is_ok());
    accounted.filter(|create| succeeded || is_new(&create.address)).map(|create| create.id).collect()
}
