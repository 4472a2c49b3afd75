//! Naming each interrupted create, with what the plan does about it.

use std::sync::Arc;

use terrane_address::AbsResourceInstance;
use terrane_config::{ProvisionerTime, ResourceConfig};
use terrane_eval::walk::{Client, Walk};
use terrane_plan::{Action, Mode, Plan};
use terrane_state::{InterruptedCreate, PriorLookup};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{InterruptedCreates, Recovery};
use crate::adoption::find::Found;
use crate::adoption::owners::{Claimant, Owners};

const MAY_BE_DUPLICATE: &str = "an object may have been made that is in no state, so a duplicate may exist";

/// Whether applying the plan closes the record of a create.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closes {
    Never,
    IfWhole,
    Always,
}

/// Also notes in the plan those that applying it will settle. The plan is otherwise complete.
pub async fn account(creates: &InterruptedCreates, walk: &Arc<Walk>, plan: &mut Plan) -> Diagnostics {
    let (mut lines, mut settled, mut diagnostics) = (Vec::new(), Vec::new(), Diagnostics::new());
    let owners = Owners::new(plan.prior_state.clone(), []);
    let is_whole = plan.is_complete() && !plan.options.import_only && plan.options.mode != Mode::RefreshOnly;
    for (address, attempts) in &creates.by_address {
        let client = match plan.options.targets.selects(address) {
            true => creates.client(walk, address).await.and_then(Result::ok),
            false => None,
        };
        let mut closes = Closes::Always;
        for create in attempts {
            let (verdict, closing) = verdict(creates, client.as_ref(), address, create, plan, &owners).await;
            let line = format!("  {address}: {verdict}");
            lines.extend((lines.last() != Some(&line)).then_some(line));
            closes = closes.min(closing);
        }
        if closes == Closes::Always || (closes == Closes::IfWhole && is_whole) {
            settled.extend(attempts.iter().map(|create| create.address.clone()));
        }
        let is_adopted = plan.change(address).is_some_and(|it| it.importing.is_some() && !it.action.creates());
        if let Some(config) = walk.run.config.resource(&address.config()).filter(|_| is_adopted) {
            diagnostics.extend(provisioners_not_run(address, config));
        }
    }
    settled.sort();
    plan.interrupted = settled;
    // Each is named, however many: this is the only record of them.
    diagnostics.extend((!lines.is_empty()).then(|| {
        Diagnostic::warning("an earlier run was interrupted while it was creating objects")
            .detail(lines.join("\n"))
            .help("import or delete any object that was made and has no owner")
    }));
    diagnostics
}

async fn verdict(
    creates: &InterruptedCreates,
    client: Option<&Client>,
    address: &AbsResourceInstance,
    create: &InterruptedCreate,
    plan: &Plan,
    owners: &Owners,
) -> (String, Closes) {
    let change = plan.change(address);
    let recovery = match (client, &create.lookup) {
        (_, PriorLookup::Existed) => Recovery::Existed,
        (Some(client), _) => match client.walk.run.permit().await {
            Ok(_permit) => creates.recovery(client, create).await,
            Err(_) => Recovery::Unknown,
        },
        (None, _) => Recovery::Unknown,
    };
    let holder = async |found: &Found| {
        let client = client?;
        owners.holder_of(&client.walk, &Claimant::of_object(client, &found.object, None)).await
    };
    if let Recovery::Ours(found) | Recovery::Contradicted(found, _) = &recovery
        && let Some(holder) = holder(found).await
    {
        let fate = match plan.change(&holder) {
            Some(change) if change.action == Action::Forget => "is in no state once it is forgotten".to_owned(),
            _ if plan.options.mode == Mode::Destroy => "is destroyed with the rest".to_owned(),
            Some(change) if holder == *address && change.importing.is_some() => "is adopted".to_owned(),
            _ => format!("is managed as {holder}"),
        };
        return (format!("its object exists, and {fate}"), Closes::Always);
    }
    let verdict = match recovery {
        Recovery::Ours(found)
            if change.is_some_and(|change| change.action.creates()) && plan.prior_state.current(address).is_some() =>
        {
            format!("{} was made, and is adopted if the replacement has its name", found.describe())
        }
        Recovery::Ours(found) => format!("{} was made, and is in no state", found.describe()),
        Recovery::NotMade => "its object was not made".to_owned(),
        Recovery::Contradicted(found, sign) => format!("{} {sign}, so it is left alone", found.describe()),
        Recovery::Elsewhere(place) => {
            let place = place.map_or("where the provider's earlier settings lead".to_owned(), |it| format!("in {it}"));
            let verdict = format!("an object may have been made {place}, which is not where the provider is now");
            // A destroy may be run again in the right place.
            return (verdict, if plan.options.mode == Mode::Destroy { Closes::Never } else { Closes::IfWhole });
        }
        Recovery::Existed => "an object of its name was there before, and is not ours to take; it is left alone, even if the create replaced it".to_owned(),
        Recovery::Unknown if change.is_some_and(|change| change.importing.is_some()) => {
            "it imports an object, and if that is not the one that was made, a duplicate may exist".to_owned()
        }
        Recovery::Unknown => match &create.lookup {
            PriorLookup::MissingSomewhere(_) => {
                format!("{MAY_BE_DUPLICATE}; the release that began it did not note where, so nothing is adopted")
            }
            _ => MAY_BE_DUPLICATE.to_owned(),
        },
        Recovery::Failed(cause) => {
            let closes = if change.is_some_and(|it| !it.after.is_null()) { Closes::IfWhole } else { Closes::Never };
            return (format!("{MAY_BE_DUPLICATE}; looking for it failed: {cause}"), closes);
        }
    };
    (verdict, Closes::IfWhole)
}

/// For an address that adopts an object after its create was interrupted.
pub fn provisioners_not_run(address: &AbsResourceInstance, config: &ResourceConfig) -> Option<Diagnostic> {
    let provisioner = config.provisioners.iter().find(|it| it.when == ProvisionerTime::Create)?;
    let warning = Diagnostic::warning(format!("the provisioners of {address} have not run"))
        .detail("Its create was interrupted before them, and they do not run for an object that is adopted.")
        .help(format!("run them by hand, or make the object anew with -replace='{address}'"));
    Some(warning.at(&provisioner.span).address(address))
}
