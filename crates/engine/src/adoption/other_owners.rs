//! One object, one owner, beyond this state: the estate's other states and stacks, and whoever an object's marks name.

use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use terrane_address::AbsResourceInstance;
use terrane_eval::blocker::Outcome;
use terrane_eval::walk::Client;
use terrane_ownership::estate::Owner;
use terrane_provider::Object;
use terrane_syntax::{Diagnostic, Diagnostics, Severity};
use terrane_value::Value;

use super::accounts::inquiry;
use super::claim::{Claim, Strictness};
use super::find::{Arguments, Finding, Found};
use super::refusals::listed;

/// All that can be learnt of an object's other owners.
pub struct OtherOwners {
    known: Vec<Owner>,
    /// The states that may hold it, and cannot be read.
    unreadable: Diagnostics,
    /// Why its marks could not be read.
    unchecked: Diagnostics,
}

impl OtherOwners {
    pub async fn of(client: &Client, object: &Object) -> Outcome<Self> {
        let run = &client.walk.run;
        let (estate, settings) = (run.estate.get().await, client.walk.settings_of(&client.provider().address).await?);
        let mut unchecked = Diagnostics::new();
        let known = unchecked.collect(estate.owners(&run.naming_rules, inquiry(client, &settings), object).await);
        Ok(Self { known: known.unwrap_or_default(), unreadable: estate.unreadable.clone(), unchecked })
    }

    /// Without its marks, which may come from our own configuration.
    pub async fn holding(client: &Client, object: &Object) -> Outcome<Self> {
        let run = &client.walk.run;
        let (estate, settings) = (run.estate.get().await, client.walk.settings_of(&client.provider().address).await?);
        let known = estate.holders_here(&run.naming_rules, inquiry(client, &settings), object).await;
        Ok(Self { known, unreadable: estate.unreadable.clone(), unchecked: Diagnostics::new() })
    }

    /// Empty only if no state that cannot be read may hold it.
    pub fn surely(self) -> Outcome<Vec<Owner>> {
        if self.known.is_empty() && !self.unreadable.is_empty() { Err(self.unreadable.into()) } else { Ok(self.known) }
    }

    /// What to say in place of advice to adopt the object.
    pub fn objection(&self, found: &Found) -> Option<String> {
        let exists = format!("{} exists already", found.describe());
        match (self.known.first(), self.unreadable.first()) {
            (Some(owner), _) => {
                Some(format!("{exists}, and is managed by {owner}. Choose another name, or read it with a data source"))
            }
            (None, Some(error)) => Some(format!("{exists}, and may be managed elsewhere: {}", error.summary)),
            (None, None) => None,
        }
    }
}

/// The owners for whose sake a claim is refused. A plain form is only warned.
pub(super) async fn check(client: &Client, claim: &Claim, found: &Found) -> Outcome<Vec<Owner>> {
    let others = OtherOwners::of(client, &found.object).await?;
    if claim.strictness == Strictness::Refuse {
        client.walk.warn(others.unchecked.first().map(|cause| {
            Diagnostic::warning("an object's marks of another owner could not be read")
                .detail(format!("A stack or a controller may manage what is adopted: {}.", cause.summary))
                .help("make sure that none does, or allow the provider to ask")
        }));
        return others.surely();
    }
    client.walk.warn(others.unreadable.map(|mut error| {
        error.severity = Severity::Warning;
        error
    }));
    if !others.known.is_empty() {
        client.walk.warn([client.locate(shared(&client.address, &others.known, Severity::Warning).at(&claim.span))]);
    }
    Ok(Vec::new())
}

/// For an object that a plan found free.
pub async fn refuse_if_held(client: &Client, object: &Object) -> Outcome<()> {
    match &OtherOwners::holding(client, object).await?.surely()?[..] {
        [] => Ok(()),
        owners => Err(client.fail(shared(&client.address, owners, Severity::Error))),
    }
}

/// A search in which the candidates that have another owner drop out. The estate is read only if there is a candidate.
pub(super) async fn search(
    client: &Client,
    arguments: Arguments<'_>,
    since: Instant,
    is_owned: &(dyn Fn(&Object) -> bool + Sync),
) -> Outcome<Finding> {
    let mut is_taken = FxHashMap::<Value, bool>::default();
    loop {
        let new = Mutex::new(Vec::new());
        let drops_out = |object: &Object| {
            is_owned(object)
                || is_taken.get(&object.value).copied().unwrap_or_else(|| {
                    new.lock().push(object.clone());
                    false
                })
        };
        let finding = arguments.search(client, since, &drops_out).await?;
        if matches!(finding, Finding::Missing) {
            return Ok(finding);
        }
        let mut is_narrowed = false;
        for object in new.into_inner() {
            let has_owner = !OtherOwners::of(client, &object).await?.surely()?.is_empty();
            is_taken.insert(object.value, has_owner);
            is_narrowed |= has_owner;
        }
        if !is_narrowed {
            return Ok(finding);
        }
    }
}

pub(super) fn shared(ours: &AbsResourceInstance, owners: &[Owner], severity: Severity) -> Diagnostic {
    let mut detail = format!(
        "It is managed by:\n{}\nEach would undo the other's changes, and destroying one would destroy both.",
        listed(owners)
    );
    let consent = if owners.iter().all(|owner| owner.has_the_whole) {
        "if its owner does not set this part"
    } else if owners.iter().any(|owner| owner.is_certain) {
        "if its owner is giving it up"
    } else {
        detail += "\nThe type and the id agree, and the objects do not say where they lie.";
        "if these are two objects, or its owner is giving it up"
    };
    let handover = match owners.iter().any(|owner| owner.is_state && !owner.has_the_whole) {
        true => ", or move it with `terrane refactor -from=ROOT`",
        false => "",
    };
    let help = match severity {
        Severity::Error => format!(
            "choose another name, or read the object with a data source; {consent}, consent with a plain import \
             block in the root module{handover}"
        ),
        Severity::Warning => "make its other owner forget it, without deleting it".to_owned(),
    };
    Diagnostic::new(severity, format!("the object for {ours} has another owner")).detail(detail).help(help)
}
