//! Looking for the object of a claim. Nothing here changes anything, and a look that fails is never "missing".

use std::time::Instant;

use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::ResourceNode;
use terrane_eval::secrets;
use terrane_eval::walk::Client;
use terrane_naming::{Naming, Search, Subject, Undecided};
use terrane_ownership::estate::Owner;
use terrane_plan::{Change, Importing, Step};
use terrane_provider::rules::carry_marks;
use terrane_provider::{ImportTarget, Lookup, Object, Reports, Schema};
use terrane_syntax::{Diagnostic, Severity};
use terrane_value::{Marks, Value};

use super::claim::{self, Claim, Name};
use super::near_misses::NearMisses;
use super::other_owners;
use crate::objects::{InstanceObject, mark_at};

pub enum Finding {
    Found(Found),
    /// It is there, and others outside this state manage it.
    Owned(Vec<Owner>),
    Missing,
    /// As `Missing`, for all but the people who are told of these.
    NearMisses(Vec<terrane_naming::NearMiss>),
    /// The name depends on what does not exist yet.
    NotYet,
    Ambiguous(Vec<String>),
    /// No rule names this type. It holds a hint at the id to import by.
    Unnameable(String),
    /// Neither found nor missing: see [`super::undecided`].
    Undecided(Undecided),
}

impl Finding {
    /// Whether a lookup was made, and no object answered to it.
    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Missing | Self::NearMisses(_))
    }

    /// Whether a guess led to no object. That does not show that there is none, but one that it finds later is new.
    pub fn is_unanswered_guess(&self) -> bool {
        matches!(self, Self::Undecided(Undecided::FoundNothing | Undecided::Rejected | Undecided::Phantom))
    }
}

#[derive(Clone)]
pub struct Found {
    pub object: Object,
    pub target: ImportTarget,
    pub is_secret: bool,
}

/// What the naming rules go by: the evaluated configuration, and the provider's plan to create it.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub config: &'a Value,
    pub planned: &'a Value,
}

impl Arguments<'_> {
    pub(super) fn subject<'a>(&'a self, client: &'a Client) -> Subject<'a> {
        let (type_name, provider) = (client.type_name(), &**client.reader().schema());
        Subject {
            type_name,
            provider,
            settings: &client.provider().settings,
            config: self.config,
            planned: self.planned,
            ignore: client.ignore(),
            meta: client.meta(),
        }
    }

    /// The name that the object would have, where a rule gives it without listing.
    pub fn direct_name(&self, client: &Client) -> Option<ImportTarget> {
        match client.walk.run.naming_rules.name(&self.subject(client)) {
            Naming::Direct(target) => Some(target),
            Naming::Guess(target) => target,
            _ => None,
        }
    }

    /// What stands for the name where it takes a listing or a data source to find the object.
    pub fn name_key(&self, client: &Client) -> Option<Value> {
        client.walk.run.naming_rules.name_key(&self.subject(client))
    }

    /// Whether the object goes by a name, and not by its likeness to the configuration.
    pub fn is_named(&self, client: &Client) -> bool {
        self.direct_name(client).is_some() || self.name_key(client).is_some()
    }

    /// A listing serves only if it began after `since`. `is_owned` rules out objects that have no name to go by.
    pub async fn search(
        &self,
        client: &Client,
        since: Instant,
        is_owned: &(dyn Fn(&Object) -> bool + Sync),
    ) -> Outcome<Finding> {
        let (rules, listings) = (&client.walk.run.naming_rules, &client.provider().listings);
        Ok(match rules.search(client.reader(), &self.subject(client), listings, since, is_owned).await {
            Search::Found { object, target, sensitive } => {
                Finding::Found(Found { object, target, is_secret: sensitive })
            }
            Search::Missing => Finding::Missing,
            Search::NearMisses(near_misses) => Finding::NearMisses(near_misses),
            Search::NotYet => Finding::NotYet,
            Search::Ambiguous(candidates) => Finding::Ambiguous(candidates),
            Search::Unnameable(hint) => Finding::Unnameable(hint),
            Search::Undecided(why) => Finding::Undecided(why),
            Search::Failed(errors) => return Err(errors.map(|error| client.locate(error)).into()),
        })
    }
}

/// `arguments` is needed only by a claim that is named by them. `config` may put the object into another account.
pub async fn find(
    client: &Client,
    claim: &Claim,
    config: Option<&Value>,
    arguments: Option<Arguments<'_>>,
    since: Instant,
    is_owned: &(dyn Fn(&Object) -> bool + Sync),
    near_misses: &NearMisses,
) -> Outcome<Finding> {
    let finding = match (&claim.name, arguments) {
        (Name::Recovered(found), _) => return Ok(Finding::Found((**found).clone())),
        (Name::Given { .. }, _) => match look_up(client, claim).await? {
            Some(found) => super::undecided::unless_phantom(client, claim, found).await?,
            None => Finding::Missing,
        },
        (Name::Arguments { .. }, Some(arguments)) => {
            Box::pin(other_owners::search(client, arguments, since, is_owned)).await?
        }
        _ => Finding::NotYet,
    };
    let finding = near_misses.note(client, finding);
    if let Finding::Found(found) = &finding {
        Box::pin(super::accounts::check(client, claim, found, config)).await?;
        let owners = Box::pin(other_owners::check(client, claim, found)).await?;
        if !owners.is_empty() {
            return Ok(Finding::Owned(owners));
        }
    }
    Ok(finding)
}

/// Looks up the object of a claim that gives its name.
pub(super) async fn look_up(client: &Client, claim: &Claim) -> Outcome<Option<Found>> {
    let Name::Given { target, is_secret } = &claim.name else { return Ok(None) };
    match target {
        _ if !is_secret => {}
        ImportTarget::Id(id) => client.hide_id(id),
        ImportTarget::Identity(identity) => client.hide_secrets(&identity.clone().mark(Marks::SENSITIVE)),
    }
    let shown = match target {
        ImportTarget::Id(id) if !is_secret => Some(terrane_plan::ShownId { key: "id", value: id.clone() }),
        _ => None,
    };
    let running = client.walk.run.start(&client.address, Step::Lookup, shown);
    let (lookup, warnings) = terrane_provider::lookup(client.reader(), client.type_name(), target, client.meta()).await;
    client.judge(warnings)?;
    let object = match lookup {
        Lookup::Found(object) => Some(object),
        Lookup::Missing => None,
        Lookup::Failed(reports) if means_missing(claim, &reports)? => None,
        Lookup::Failed(reports) => return Err(client.fail(failed(client, claim, client.redact(reports)))),
    };
    running.finish(None);
    Ok(object.map(|object| Found { object, target: target.clone(), is_secret: *is_secret }))
}

/// For generating configuration, which has no later chance. Whatever repeats a sensitive name is marked.
pub async fn look_up_now(client: &Client, claim: &Claim) -> Outcome<Option<Object>> {
    if matches!(claim.name, Name::Unknown) {
        let error = Diagnostic::error("configuration cannot be generated for an id that is known only during apply");
        return Err(client.fail(error.at(&claim.span).help("write the resource block by hand")));
    }
    match find(client, claim, None, None, Instant::now(), &|_| false, &NearMisses::default()).await? {
        Finding::Found(found) => {
            Ok(Some(Object { value: found.conceal(found.object.value.clone(), None), ..found.object }))
        }
        Finding::Owned(owners) => Err(claim.refuse_owned(client, &owners)),
        _ if claim.may_create => Ok(None),
        _ => Err(client.fail(super::refusals::missing(client, claim))),
    }
}

fn means_missing(claim: &Claim, reports: &Reports) -> Result<bool, Diagnostic> {
    let patterns = claim::compile(&claim.not_found_errors, &claim.span)?;
    let matches = |text: &str| patterns.iter().any(|pattern| pattern.is_match(text));
    Ok(reports.has_errors() && reports.errors().all(|report| matches(&report.summary) || matches(&report.detail)))
}

fn failed(client: &Client, claim: &Claim, reports: Reports) -> Diagnostic {
    let help = match claim.may_create {
        true => {
            "if this error is the provider's way to say that the object does not exist, list it in the import \
                 block's `not_found_errors`; otherwise put its cause right, and try again"
        }
        false => "check the id and the provider's permissions, and try again",
    };
    Diagnostic::error(format!("could not look for {} for {}", claim.describe(), client.address))
        .at(&claim.span)
        .detail(format!("The provider said: {reports}\nThe object may well exist, so nothing is made in its place."))
        .help(help)
}

fn value_of(target: &ImportTarget) -> Value {
    match target {
        ImportTarget::Id(id) => Value::string(id.as_str()),
        ImportTarget::Identity(identity) => identity.clone(),
    }
}

/// A name as a message gives it.
pub fn describe(target: &ImportTarget, is_secret: bool) -> String {
    match target {
        _ if is_secret => "the object with a sensitive id".to_owned(),
        ImportTarget::Id(id) => format!("the object {}", terrane_lang::quote(id)),
        ImportTarget::Identity(identity) => {
            let parts = identity.entries().into_iter().flatten().filter(|(_, value)| !value.is_null());
            let parts: Vec<_> =
                parts.map(|(name, value)| format!("{name} = {}", terrane_lang::to_hcl(value))).collect();
            format!("the object {{ {} }}", parts.join(", "))
        }
    }
}

impl Claim {
    /// What can be said without looking.
    pub fn forecast(&self, client: &Client, arguments: Option<Arguments<'_>>) -> Finding {
        match (&self.name, arguments) {
            (Name::Given { .. }, _) => Finding::Missing,
            (Name::Arguments { .. }, Some(arguments)) => {
                match client.walk.run.naming_rules.name(&arguments.subject(client)) {
                    Naming::Direct(_) | Naming::ByListing => Finding::Missing,
                    Naming::NotYet => Finding::NotYet,
                    Naming::Guess(_) => Finding::Undecided(Undecided::FoundNothing),
                    Naming::NoImporter => Finding::Undecided(Undecided::NoImporter),
                    Naming::Unnameable(hint) => Finding::Unnameable(hint),
                }
            }
            _ => Finding::NotYet,
        }
    }

    pub(super) fn refuse_owned(&self, client: &Client, owners: &[Owner]) -> Blocker {
        client.fail(other_owners::shared(&client.address, owners, Severity::Error).at(&self.span))
    }

    pub fn describe(&self) -> String {
        match &self.name {
            Name::Given { target, is_secret } => describe(target, *is_secret),
            _ => "the object".to_owned(),
        }
    }
}

impl Found {
    pub fn describe(&self) -> String {
        describe(&self.target, self.is_secret)
    }

    /// Makes a change import this object first.
    pub fn recorded_by(&self, mut change: Change) -> Change {
        change.importing = Some(match &self.target {
            _ if self.is_secret => {
                (change.before_identity, change.after_identity) = (None, None);
                Importing::Sensitive
            }
            ImportTarget::Id(id) => Importing::Id(id.clone()),
            ImportTarget::Identity(identity) => Importing::Identity(identity.clone()),
        });
        change
    }

    /// The object as the state will hold it. What the configuration calls sensitive is so from the start, and so is
    /// whatever repeats a sensitive name.
    pub fn instance_object(&self, node: &ResourceNode, config: Option<&Value>) -> InstanceObject {
        InstanceObject::new(self.marked(&node.schema, config), node)
    }

    pub fn marked(&self, schema: &Schema, config: Option<&Value>) -> Object {
        let value = carry_marks(schema, &self.object.value, config.unwrap_or(&self.object.value));
        Object { value: self.conceal(value, config), ..self.object.clone() }
    }

    fn conceal(&self, value: Value, config: Option<&Value>) -> Value {
        if self.is_secret { mark_at(&value, &secrets::echoes(&value, &value_of(&self.target), config)) } else { value }
    }
}
