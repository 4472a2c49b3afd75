//! What an apply does about claims: look, and only then create.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::AbsResourceInstance;
use terrane_eval::blocker::Outcome;
use terrane_eval::graph::ResourceNode;
use terrane_eval::walk::{Client, Instance, Walk};
use terrane_ownership::account::Verdict;
use terrane_ownership::{Fingerprint, Register};
use terrane_plan::{Change, Plan};
use terrane_provider::{ImportTarget, Object, Reports};
use terrane_state::{IntentId, PriorLookup};
use terrane_syntax::Severity;
use terrane_value::Value;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::claim::{self, Claim, Consent, Strictness};
use super::find::{Arguments, Finding, Found, find, look_up};
use super::interrupted::InterruptedCreates;
use super::near_misses::NearMisses;
use super::other_owners::OtherOwners;
use super::owners::{Claimant, Owners, Ruling, fingerprint};
use super::{accounts, interrupted, refusals, undecided};
use crate::objects::{Proposal, propose};

pub struct LateClaims {
    consent: Consent,
    pub near_misses: NearMisses,
    owners: Owners,
    /// Only these kinds need their objects followed.
    kinds: FxHashSet<String>,
    in_flight: Mutex<FxHashMap<String, Vec<CancellationToken>>>,
    /// The objects that have been deleted in this apply.
    deleted: Mutex<Register<Fingerprint>>,
    ruling: tokio::sync::Mutex<()>,
    /// A view of the configuration that waits for no operation.
    planned: Arc<Walk>,
}

/// What the last lookup before a create leads to.
pub enum BeforeCreate {
    /// An interrupted create has made the object.
    Adopt(Box<Proposal>),
    /// With the note for the journal, and the interrupted creates that turn out to have made nothing.
    Create(PriorLookup, Vec<IntentId>),
}

/// A create that is about to be made.
#[derive(Clone, Copy)]
pub struct Creating<'a> {
    pub client: &'a Client,
    pub node: &'a ResourceNode,
    pub config: &'a Value,
    pub planned: &'a Value,
}

pub enum Moment {
    /// A listing serves if it began after the claim's dependencies were over.
    BeforeCreate {
        ready_at: Instant,
    },
    AfterFailedCreate,
}

impl Creating<'_> {
    fn arguments(&self) -> Arguments<'_> {
        Arguments { config: self.config, planned: self.planned }
    }
}

impl LateClaims {
    pub fn new(plan: &Plan, interrupted: InterruptedCreates, planned: &Arc<Walk>) -> Self {
        let late = plan.changes.iter().filter(|change| change.late_claim.is_some()).map(|change| &change.address);
        let kind = |address: &AbsResourceInstance| planned.run.kind_of(&address.resource.type_name);
        Self {
            kinds: late.chain(interrupted.addresses()).map(kind).collect(),
            consent: Consent::new(&plan.options, interrupted),
            near_misses: NearMisses::default(),
            owners: Owners::new(plan.prior_state.clone(), &plan.changes),
            in_flight: Mutex::default(),
            deleted: Mutex::default(),
            ruling: tokio::sync::Mutex::default(),
            planned: planned.clone(),
        }
    }

    fn followed_kind(&self, client: &Client) -> Option<&String> {
        if self.kinds.is_empty() { None } else { self.kinds.get(&client.walk.run.kind_of(client.type_name())) }
    }

    /// The claim that the plan left to be decided now.
    pub async fn claim(&self, instance: &Instance, change: &Change) -> Outcome<Option<Claim>> {
        let Some(late) = change.late_claim else { return Ok(None) };
        // A block that may not create is the claim only if the plan says so; otherwise it is finished.
        let claim = self.consent.claim(instance, late.may_create).await?;
        // An id that is known by now was not when the plan was made, so this is a new form whatever it looks like.
        Ok(claim.map(|claim| Claim { strictness: Strictness::Refuse, ..claim }))
    }

    /// Looks for a claim's object. If there is one and the guards allow, the result is the plan to bring it in line.
    pub async fn look(&self, creating: Creating<'_>, claim: &Claim, moment: Moment) -> Outcome<Option<Proposal>> {
        let since = match moment {
            Moment::BeforeCreate { ready_at } => ready_at,
            Moment::AfterFailedCreate => Instant::now(),
        };
        let Creating { client, node, config, .. } = creating;
        let is_owned = |object: &Object| self.owners.is_owned(client, object);
        let find =
            || find(client, claim, Some(config), Some(creating.arguments()), since, &is_owned, &self.near_misses);
        let mut finding = find().await?;
        let is_chosen = matches!(finding, Finding::Found(_) | Finding::Ambiguous(_))
            && matches!(claim.name, claim::Name::Arguments { .. })
            && creating.arguments().direct_name(client).is_none();
        // In a listing, a sibling's new object looks like one that nobody owns until its create has returned.
        if is_chosen && self.await_creates(client).await {
            finding = find().await?;
        }
        let found = match finding {
            Finding::Found(found) => found,
            Finding::Owned(owners) => return Err(claim.refuse_owned(client, &owners)),
            Finding::Ambiguous(candidates) => return Err(client.fail(refusals::ambiguous(client, &candidates))),
            Finding::Unnameable(hint) if claim.is_required() => {
                return Err(client.fail(refusals::unnameable(client, &hint)));
            }
            finding if finding.is_nothing() && matches!(claim.name, claim::Name::Arguments { .. }) => {
                return self
                    .owners
                    .refuse_if_renamed(&self.planned, client, creating.arguments(), since)
                    .await
                    .map(|()| None);
            }
            Finding::Undecided(why) => return undecided::refuse(client, claim, &why).map(|()| None),
            _ if claim.may_create => return Ok(None),
            _ => return Err(client.fail(refusals::missing(client, claim))),
        };
        // A cloud may go on showing a deleted object for a while. Only a create that fails proves that it is a new one.
        let print = fingerprint(client, &found.object);
        if claim.may_create
            && matches!(moment, Moment::BeforeCreate { .. })
            && self.deleted.lock().holders(&print).iter().any(|(deleted, _)| deleted.is_indistinguishable(&print))
        {
            return Ok(None);
        }
        let instance_object = found.instance_object(node, Some(config));
        client.hide_secrets(instance_object.value());
        let claimant = Claimant { since, ..Claimant::of_object(client, &instance_object.object, Some(claim)) };
        let proposal = propose(client, node, Some(instance_object), config, None).await?;
        self.await_creates(client).await;
        let _alone = self.ruling.lock().await;
        match self.owners.judge(&self.planned, &claimant).await {
            Ruling::Own if claim.may_create => Ok(None),
            Ruling::Own => Err(refusals::is_own(&client.address, &claim.span).into()),
            Ruling::Refused(error) => Err(error.into()),
            Ruling::Granted(_) if proposal.action.replaces() => {
                let preview = proposal.preview(client, config);
                Err(client.fail(refusals::would_destroy(client, &found, &preview, Severity::Error)))
            }
            Ruling::Granted(_) => {
                self.owners.insert(&claimant);
                if !self.consent.interrupted.at(&client.address).is_empty() {
                    client.walk.warn(interrupted::provisioners_not_run(&client.address, &node.config));
                }
                Ok(Some(proposal))
            }
        }
    }

    /// Waits for the creates of a kind that are under way, since their objects have no owner on record yet.
    async fn await_creates(&self, client: &Client) -> bool {
        let creates =
            self.followed_kind(client).and_then(|kind| self.in_flight.lock().get(kind).cloned()).unwrap_or_default();
        for create in &creates {
            create.cancelled().await;
        }
        !creates.is_empty()
    }

    /// Announces a create, until the guard is dropped. A claim is refused a name that another address is creating.
    pub async fn begin_create(&self, creating: Creating<'_>, claim: Option<&Claim>) -> Outcome<Option<DropGuard>> {
        let Some(kind) = self.followed_kind(creating.client) else { return Ok(None) };
        let claimant = Claimant::of_names(creating.client, creating.arguments(), claim);
        let _alone = self.ruling.lock().await;
        if let Ruling::Refused(error) = self.owners.judge(&self.planned, &claimant).await {
            return Err(error.into());
        }
        self.owners.insert(&claimant);
        let token = CancellationToken::new();
        let mut in_flight = self.in_flight.lock();
        let creates = in_flight.entry(kind.clone()).or_default();
        creates.retain(|create| !create.is_cancelled());
        creates.push(token.clone());
        Ok(Some(token.drop_guard()))
    }

    /// Some creates return the object of that name if there is one. A claim must not get another address's that way.
    pub async fn created(
        &self,
        client: &Client,
        claim: Option<&Claim>,
        object: &Object,
        began: Instant,
    ) -> Outcome<()> {
        if self.followed_kind(client).is_none() {
            return Ok(());
        }
        let claimant = Claimant { since: began, ..Claimant::of_object(client, object, claim) };
        let certain = Claimant { fingerprint: claimant.fingerprint.clone().certain(), ..claimant.clone() };
        let _alone = self.ruling.lock().await;
        if let Ruling::Refused(error) = self.owners.judge(&self.planned, &certain).await {
            return Err(error.into());
        }
        self.owners.insert(&claimant);
        Ok(())
    }

    pub fn deleted(&self, client: &Client, change: &Change, object: &Object) {
        if self.kinds.is_empty() {
            return;
        }
        self.owners.release(&change.address, change.deposed.as_ref());
        let print = fingerprint(client, object);
        self.deleted.lock().insert(print.clone(), print);
    }

    /// Finds what the journal is to know, should this create be interrupted. A claim has just looked. An ordinary create
    /// looks now, if that takes no listing or an earlier one of its address was interrupted.
    pub async fn before_create(&self, creating: Creating<'_>, claim: Option<&Claim>) -> Outcome<BeforeCreate> {
        let (client, arguments, interrupted) = (creating.client, creating.arguments(), &self.consent.interrupted);
        if client.mock.is_some() {
            return Ok(BeforeCreate::Create(PriorLookup::NotLooked, Vec::new()));
        }
        let has_looked = claim.is_some_and(|claim| matches!(claim.name, claim::Name::Arguments { .. }))
            && !self.may_find_own(creating);
        let was_missing = interrupted.found_it_missing(&client.address);
        let is_named = if has_looked || was_missing {
            arguments.is_named(client)
        } else {
            arguments.direct_name(client).is_some()
        };
        let finding = match (is_named, has_looked) {
            (false, _) => None,
            (true, true) => Some(Finding::Missing),
            (true, false) => arguments.search(client, Instant::now(), &|_| false).await.ok(),
        };
        let lookup = match finding {
            Some(finding) if finding.is_nothing() || finding.is_unanswered_guess() => {
                let lookup = interrupted::request(client, arguments).await;
                return Ok(BeforeCreate::Create(lookup, interrupted.without_object(client).await));
            }
            Some(Finding::Found(found)) if was_missing => match self.recover(creating, found).await? {
                Some(adoption) => return Ok(BeforeCreate::Adopt(Box::new(adoption))),
                None => PriorLookup::Existed,
            },
            Some(Finding::Found(_)) => PriorLookup::Existed,
            _ => PriorLookup::NotLooked,
        };
        Ok(BeforeCreate::Create(lookup, Vec::new()))
    }

    /// An object has the name that an interrupted create found free. `None` if the address is replacing that object.
    async fn recover(&self, creating: Creating<'_>, found: Found) -> Outcome<Option<Proposal>> {
        let (client, claimant) = (creating.client, Claimant::of_object(creating.client, &found.object, None));
        let made = self.consent.interrupted.objects(&self.planned, client, &self.owners).await;
        let is_found = |made: &Found| fingerprint(client, &made.object).likeness(&claimant.fingerprint).is_some();
        match made.into_iter().find(is_found) {
            Some(made) => self.look(creating, &Claim::recovered(made, creating.node), Moment::AfterFailedCreate).await,
            None if self.owners.holder_of(&self.planned, &claimant).await.as_ref() == Some(&client.address) => Ok(None),
            None => {
                let mut error = refusals::namesake(&client.address, &found);
                error.help = OtherOwners::of(client, &found.object).await?.objection(&found).or(error.help.take());
                Err(client.fail(error))
            }
        }
    }

    fn may_find_own(&self, creating: Creating<'_>) -> bool {
        creating.node.create_before_destroy || creating.node.config.lifecycle.keep_on_destroy
    }

    /// After a claim's create has failed: the second look, and then one for the id that the error gives.
    pub async fn look_again(
        &self,
        creating: Creating<'_>,
        claim: &Claim,
        errors: &Reports,
    ) -> Outcome<Option<Proposal>> {
        let adoption = self.look(creating, claim, Moment::AfterFailedCreate).await?;
        match (adoption, &claim.name, in_the_way(creating, errors)) {
            (None, claim::Name::Arguments { .. }, Some(by_id)) => {
                self.look(creating, &by_id, Moment::AfterFailedCreate).await
            }
            (adoption, ..) => Ok(adoption),
        }
    }

    /// After an ordinary create has failed: how to adopt the object that is in its way, if there is one.
    pub async fn advice(&self, creating: Creating<'_>, errors: &Reports) -> Option<String> {
        let (client, now) = (creating.client, Instant::now());
        let is_owned = |object: &Object| self.owners.is_owned(client, object);
        let (found, advice) = match creating.arguments().search(client, now, &is_owned).await {
            Ok(Finding::Found(found)) => (found.clone(), refusals::how_to_adopt(&found)),
            _ => {
                let by_id = in_the_way(creating, errors)?;
                let found = look_up(client, &by_id).await.ok()??;
                let Finding::Found(found) = undecided::unless_phantom(client, &by_id, found).await.ok()? else {
                    return None;
                };
                (found.clone(), refusals::how_to_import(&client.address, &found))
            }
        };
        let verdict = accounts::verdict(client, &found, Some(creating.config), Strictness::Refuse).await.ok()?;
        if is_owned(&found.object) || matches!(verdict, Verdict::Foreign(_)) {
            return None;
        }
        Some(OtherOwners::of(client, &found.object).await.ok()?.objection(&found).unwrap_or(advice))
    }
}

/// A claim on the object that the errors of a create say is in its way.
fn in_the_way(creating: Creating<'_>, errors: &Reports) -> Option<Claim> {
    let client = creating.client;
    let id = client.walk.run.naming_rules.id_in_the_way(client.type_name(), errors)?;
    let is_secret = client.walk.run.naming_rules.is_sensitive(&creating.arguments().subject(client), &id);
    Some(Claim::of_resource(claim::Name::Given { target: ImportTarget::Id(id), is_secret }, creating.node))
}
