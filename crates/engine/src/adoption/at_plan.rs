//! What a plan decides about claims.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use terrane_address::{AbsProviderConfig, AbsResourceInstance};
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::graph::Graph;
use terrane_eval::walk::{Client, Instance, Walk};
use terrane_plan::{Adoption, AdoptionOutcome, Change, Importing, LateClaim, Plan, Reason};
use terrane_provider::Object;
use terrane_provider::rules::carry_marks;
use terrane_state::{Edit, State};
use terrane_syntax::{Diagnostics, Severity};
use terrane_value::Value;

use super::claim::{Claim, Consent, Name, Strictness};
use super::find::{Arguments, Finding, Found, find};
use super::near_misses::NearMisses;
use super::owners::{Claimant, Owners};
use super::promise::unknown_until_found;
use super::{interrupted, refusals, undecided};
use crate::objects::{InstanceObject, Proposal, propose};

/// The claims of one plan. Ownership is judged at the end, when the fate of every object is known.
pub struct Claims {
    pub consent: Consent,
    pub near_misses: NearMisses,
    /// As the state has them before it is refreshed.
    owners: Owners,
    began: Instant,
    has_any: bool,
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
struct Gathered {
    adoptions: Vec<Adoption>,
    claimants: Vec<Claimant>,
    found: Vec<Edit>,
    sole_owners: Vec<AbsResourceInstance>,
    /// The names of the objects found, which an ordinary create of another address might overwrite.
    found_by_name: Vec<Claimant>,
    passed_over: Vec<(AbsResourceInstance, &'static str)>,
    not_found: Vec<NotFound>,
}

/// A claim whose arguments led to no free object.
struct NotFound {
    address: AbsResourceInstance,
    provider: AbsProviderConfig,
    config: Value,
    planned: Value,
}

/// An instance that is about to get a new object.
pub struct PendingCreate<'a> {
    pub instance: &'a Instance,
    pub client: &'a Client,
    pub config: &'a Value,
    /// The plan to replace its object, if it has one.
    pub replacement: Option<Proposal>,
    /// Whether it has ever had one.
    pub had_object: bool,
    pub replace_requested: bool,
}

impl Claims {
    pub fn new(consent: Consent, state: &State, graph: &Graph) -> Self {
        let has_any = graph.resources().any(|(_, node)| consent.may_claim(node));
        let owners = Owners::new(state.clone(), []);
        Self {
            consent,
            near_misses: NearMisses::default(),
            owners,
            began: Instant::now(),
            has_any,
            gathered: Mutex::default(),
        }
    }

    /// What the user has written or passed comes before what an interrupted create has left.
    pub(super) async fn claim(&self, instance: &Instance, had_object: bool) -> Outcome<Option<Claim>> {
        let claim = self.consent.claim(instance, had_object).await?;
        if claim.is_some() || had_object || self.consent.interrupted.at(&instance.address).is_empty() {
            return Ok(claim);
        }
        let client = instance.client().await?;
        let _permit = client.walk.run.permit().await?;
        let found = self.consent.interrupted.objects(&client.walk, &client, &self.owners).await.pop();
        Ok(found.map(|found| Claim::recovered(found, instance.block.node())))
    }

    /// For a plan to destroy: the objects that interrupted creates of an address made. The caller holds a permit.
    pub async fn recover(&self, client: &Client) -> Vec<Object> {
        let found = self.consent.interrupted.objects(&client.walk, client, &self.owners).await;
        found.iter().for_each(|found| self.owners.insert(&Claimant::of_object(client, &found.object, None)));
        found.iter().map(|found| found.marked(client.schema(), None)).collect()
    }

    pub(super) async fn find(
        &self,
        client: &Client,
        claim: &Claim,
        config: Option<&Value>,
        arguments: Option<Arguments<'_>>,
    ) -> Outcome<Finding> {
        let is_owned = |object: &_| self.near_misses.rules_out(client, object) || self.owners.is_owned(client, object);
        let finding = find(client, claim, config, arguments, self.began, &is_owned, &self.near_misses).await?;
        if let (true, Name::Arguments { .. }, Some(arguments)) = (finding.is_nothing(), &claim.name, arguments) {
            let (address, provider) = (client.address.clone(), client.provider().address.clone());
            let (config, planned) = (arguments.config.clone(), arguments.planned.clone());
            self.gathered.lock().not_found.push(NotFound { address, provider, config, planned });
        }
        Ok(finding)
    }

    /// Plans an import, a create, or a create that looks first.
    pub async fn plan_create(&self, pending: PendingCreate<'_>) -> Outcome<Change> {
        let PendingCreate { instance, client, config, replacement, had_object, replace_requested } = pending;
        let node = instance.block.node();
        let claim = if self.has_any { self.claim(instance, had_object).await? } else { None };
        let is_replacement = replacement.is_some();
        let looks = claim.as_ref().is_some_and(|claim| !is_replacement && !matches!(claim.name, Name::Unknown));
        let _permit = client.permit(looks.then_some(terrane_plan::Step::Lookup)).await?;
        let mut creation = replacement;
        if creation.is_none() && !claim.as_ref().is_some_and(|claim| matches!(claim.name, Name::Given { .. })) {
            creation = Some(propose(client, node, None, config, None).await?);
        }
        let arguments = creation.as_ref().map(|creation| Arguments { config, planned: &creation.planned.object.value });
        let finding = match &claim {
            None => None,
            // What there is now says nothing of what there will be once the old object is gone.
            Some(claim) if is_replacement => Some(claim.forecast(client, arguments)),
            Some(claim) => Some(self.find(client, claim, Some(config), arguments).await?),
        };
        let outcome = match claim.as_ref().zip(finding) {
            None => None,
            Some((claim, Finding::Found(found))) => {
                return self.import(instance, client, claim, found, config, replace_requested).await;
            }
            Some((claim, Finding::Owned(owners))) => return Err(claim.refuse_owned(client, &owners)),
            Some((claim, Finding::Missing)) if !claim.may_create => {
                return Err(client.fail(refusals::missing(client, claim)));
            }
            Some((_, Finding::Missing | Finding::NearMisses(_))) => Some(AdoptionOutcome::Missing),
            Some((_, Finding::NotYet)) => Some(AdoptionOutcome::AtApply),
            Some((_, Finding::Ambiguous(candidates))) => {
                return Err(client.fail(refusals::ambiguous(client, &candidates)));
            }
            Some((claim, Finding::Unnameable(hint))) if claim.is_required() => {
                return Err(client.fail(refusals::unnameable(client, &hint)));
            }
            Some((_, Finding::Unnameable(_))) => {
                self.gathered.lock().passed_over.push((client.address.clone(), undecided::NO_RULE));
                client
                    .walk
                    .run
                    .naming_rules
                    .learns_id_from_create(client.type_name())
                    .then_some(AdoptionOutcome::Guessed)
            }
            Some((claim, Finding::Undecided(why))) => {
                let listed = undecided::before_create(client, claim, arguments, &why)?;
                self.gathered.lock().passed_over.extend(listed.map(|reason| (client.address.clone(), reason)));
                undecided::outcome(&why)
            }
        };
        let creation = match creation {
            Some(creation) => creation,
            None => propose(client, node, None, config, None).await?,
        };
        let mut change = creation.change(client, node);
        let claim = claim.zip(outcome);
        if self.has_any {
            let arguments = Arguments { config, planned: &creation.planned.object.value };
            let claimant = Claimant::of_names(client, arguments, claim.as_ref().map(|(claim, _)| claim));
            self.gathered.lock().claimants.push(claimant);
        }
        if let Some((claim, outcome)) = claim {
            let open =
                unknown_until_found(&client.schema().block, &creation.planned.object.value, config, client.ignore());
            change.after = carry_marks(client.schema(), &open, config);
            change.after_identity = None;
            change.late_claim = Some(LateClaim { may_create: claim.may_create });
            change.importing = (outcome == AdoptionOutcome::AtApply).then_some(Importing::Unknown);
            self.note(Adoption { address: client.address.clone(), outcome, preview: None, left: None });
        }
        Ok(change)
    }

    async fn import(
        &self,
        instance: &Instance,
        client: &Client,
        claim: &Claim,
        found: Found,
        config: &Value,
        replace_requested: bool,
    ) -> Outcome<Change> {
        let node = instance.block.node();
        let instance_object = found.instance_object(node, Some(config));
        client.hide_secrets(instance_object.value());
        let forced = replace_requested.then_some(Reason::ReplaceByRequest);
        let proposal = propose(client, node, Some(instance_object.clone()), config, forced).await?;
        let preview = proposal.preview(client, config);
        if proposal.action.replaces() && !replace_requested {
            if claim.strictness == Strictness::Refuse && !client.walk.run.is_trial {
                return Err(client.fail(refusals::would_destroy(client, &found, &preview, Severity::Error)));
            }
            client.walk.warn([refusals::would_destroy(client, &found, &preview, Severity::Warning)]);
        }
        self.add_import(client, claim, &instance_object)?;
        let names =
            Claimant::of_names(client, Arguments { config, planned: &proposal.planned.object.value }, Some(claim));
        self.gathered.lock().found_by_name.push(names);
        let (address, outcome) = (client.address.clone(), AdoptionOutcome::Found);
        self.note(Adoption { address, outcome, preview: Some(preview), left: None });
        Ok(found.recorded_by(proposal.change(client, node)))
    }

    pub(super) fn note(&self, adoption: Adoption) {
        self.gathered.lock().adoptions.push(adoption);
    }

    /// Takes a found object into the plan, subject to the ruling on its ownership.
    pub(super) fn add_import(&self, client: &Client, claim: &Claim, instance_object: &InstanceObject) -> Outcome<()> {
        let claimant = Claimant::of_object(client, &instance_object.object, Some(claim));
        let put = instance_object.put(client, None)?;
        let mut gathered = self.gathered.lock();
        gathered.claimants.push(claimant);
        gathered.found.push(put);
        gathered.sole_owners.extend((claim.strictness == Strictness::Refuse).then(|| client.address.clone()));
        Ok(())
    }

    /// Rules on ownership, and adds the adoptions and the found objects to a plan that is otherwise complete.
    pub async fn conclude(&self, walk: &Arc<Walk>, plan: &mut Plan) -> Diagnostics {
        let Gathered {
            mut adoptions,
            mut claimants,
            found,
            mut sole_owners,
            found_by_name,
            mut passed_over,
            not_found,
        } = std::mem::take(&mut *self.gathered.lock());
        let mut diagnostics = Diagnostics::new();
        if !not_found.is_empty() || claimants.iter().any(|claimant| claimant.claim.is_some()) {
            let owners = Owners::new(plan.prior_state.clone(), &plan.changes);
            for NotFound { address, provider, config, planned } in &not_found {
                let checked = async {
                    let client = walk.client(address, provider).await?;
                    client.hide_secrets(config);
                    owners.refuse_if_renamed(walk, &client, Arguments { config, planned }, self.began).await
                };
                diagnostics.extend(checked.await.err().into_iter().flat_map(Blocker::into_diagnostics));
            }
            // Whoever cannot be refused goes first, so that those who can are judged against them.
            let rank =
                |claimant: &Claimant| claimant.claim.as_ref().map(|(strictness, _)| *strictness == Strictness::Refuse);
            claimants.sort_by(|one, other| (rank(one), &one.address).cmp(&(rank(other), &other.address)));
            for claimant in &claimants {
                diagnostics.extend(owners.judge(walk, claimant).await.diagnostic(claimant));
                owners.insert(claimant);
            }
            for claimant in &found_by_name {
                diagnostics.extend(owners.judge(walk, claimant).await.diagnostic(claimant));
            }
        }
        passed_over.sort();
        diagnostics.extend((!passed_over.is_empty()).then(|| undecided::passed_over(&passed_over)));
        adoptions.sort_by(|one, other| one.address.cmp(&other.address));
        sole_owners.sort();
        (plan.adoptions, plan.sole_owners) = (adoptions, sole_owners);
        found.into_iter().for_each(|edit| plan.prior_state.apply(edit));
        diagnostics.extend(interrupted::account(&self.consent.interrupted, walk, plan).await);
        diagnostics
    }
}
