//! One object, one owner: the holders in a state and in a run, and what becomes of each.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ProviderSource, ResourceMode};
use terrane_eval::blocker::Outcome;
use terrane_eval::run::Run;
use terrane_eval::walk::{Client, Walk};
use terrane_ownership::{Fingerprint, Likeness, Register};
use terrane_plan::{Action, Change};
use terrane_provider::{Object, ProviderSchema, Schema};
use terrane_state::{DeposedKey, State};
use terrane_syntax::{Diagnostic, Severity, Span};

use super::claim::{self, Claim, Strictness};
use super::find::{Arguments, Finding};
use super::{accounts, refusals};

type Slot = (AbsResourceInstance, Option<DeposedKey>);

#[derive(Clone)]
struct Holder {
    address: AbsResourceInstance,
    deposed: Option<DeposedKey>,
    provider: AbsProviderConfig,
    /// It has the object from before this run, and so may be about to lose it.
    is_earlier: bool,
}

/// An address that wants an object.
#[derive(Clone)]
pub struct Claimant {
    pub address: AbsResourceInstance,
    pub provider: AbsProviderConfig,
    pub fingerprint: Fingerprint,
    /// `None` for an ordinary create, which is never refused.
    pub claim: Option<(Strictness, Span)>,
    /// What it saw is no older than this.
    pub since: Instant,
}

pub enum Ruling {
    /// With the warning for a plain form that shares the object.
    Granted(Option<Diagnostic>),
    /// The claimant is replacing this very object.
    Own,
    Refused(Diagnostic),
}

impl Ruling {
    pub fn diagnostic(self, claimant: &Claimant) -> Option<Diagnostic> {
        match self {
            Self::Granted(warning) => warning,
            Self::Refused(error) => Some(error),
            Self::Own => claimant.claim.as_ref().map(|(_, span)| refusals::is_own(&claimant.address, span)),
        }
    }
}

#[derive(PartialEq)]
enum Fate {
    Stays,
    Destroyed,
    Forgotten,
}

pub struct Owners {
    state: State,
    actions: FxHashMap<Slot, Action>,
    /// The whole state, indexed when it is first asked about.
    earlier: OnceLock<Register<Holder>>,
    new: Mutex<Register<Holder>>,
    deleted_at: Mutex<FxHashMap<Slot, Instant>>,
    /// For each kind, the addresses that lose their object and get no other.
    dropped: Mutex<FxHashMap<String, Arc<FxHashSet<AbsResourceInstance>>>>,
}

pub fn fingerprint(client: &Client, object: &Object) -> Fingerprint {
    Fingerprint::of(&client.walk.run.naming_rules.facts(client.type_name()), object, Some(client.schema()))
}

/// From its own provider, or else from any: a run that only imports loads few, and `google-beta` has the types of `google`.
pub fn schema_in<'a>(
    loaded: &'a BTreeMap<ProviderSource, Arc<ProviderSchema>>,
    own: Option<&ProviderSource>,
    type_name: &str,
) -> Option<&'a Arc<Schema>> {
    let mut providers = own.and_then(|own| loaded.get(own)).into_iter().chain(loaded.values());
    providers.find_map(|provider| provider.resources.get(type_name))
}

impl Claimant {
    pub fn of_object(client: &Client, object: &Object, claim: Option<&Claim>) -> Self {
        Self::new(client, fingerprint(client, object), claim)
    }

    /// By the names that its object has, or will have once it is created.
    pub fn of_names(client: &Client, arguments: Arguments<'_>, claim: Option<&Claim>) -> Self {
        let given = claim.and_then(|claim| match &claim.name {
            claim::Name::Given { target, .. } => Some(target),
            _ => None,
        });
        let (facts, direct) = (client.walk.run.naming_rules.facts(client.type_name()), arguments.direct_name(client));
        let name_key = direct.is_none().then(|| arguments.name_key(client)).flatten();
        Self::new(client, Fingerprint::of_names(&facts, arguments.planned, direct.iter().chain(given), name_key), claim)
    }

    fn new(client: &Client, fingerprint: Fingerprint, claim: Option<&Claim>) -> Self {
        let claim = claim.map(|claim| (claim.strictness, claim.span.clone()));
        let (address, provider) = (client.address.clone(), client.provider().address.clone());
        Self { address, provider, fingerprint, claim, since: Instant::now() }
    }
}

impl Holder {
    fn slot(&self) -> Slot {
        (self.address.clone(), self.deposed.clone())
    }
}

impl Owners {
    /// `changes` tell what becomes of the objects in `state`; for the others, the configuration does.
    pub fn new<'a>(state: State, changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let changes = changes.into_iter().filter(|change| change.action.deletes() || change.action.forgets());
        let actions = changes.map(|change| ((change.address.clone(), change.deposed.clone()), change.action)).collect();
        let (earlier, new, deleted_at, dropped) = Default::default();
        Self { state, actions, earlier, new, deleted_at, dropped }
    }

    fn index(&self, run: &Run) -> Register<Holder> {
        let (mut register, schemas) = (Register::default(), run.loaded_schemas());
        for (address, instance) in self.state.instances() {
            if address.resource.mode != ResourceMode::Managed {
                continue;
            }
            let (type_name, provider) = (&address.resource.type_name, &instance.provider);
            let (facts, schema) =
                (run.naming_rules.facts(type_name), schema_in(&schemas, Some(&provider.provider), type_name));
            for (deposed, object) in instance.objects() {
                let holder = Holder {
                    address: address.clone(),
                    deposed: deposed.cloned(),
                    provider: provider.clone(),
                    is_earlier: true,
                };
                register.insert(Fingerprint::of_stored(&facts, object, schema.map(|it| &**it)), holder);
            }
        }
        register
    }

    /// The earlier holders come first.
    fn holders(&self, run: &Run, fingerprint: &Fingerprint) -> Vec<(Holder, Likeness)> {
        let (earlier, new) = (self.earlier.get_or_init(|| self.index(run)), self.new.lock());
        let all = earlier.holders(fingerprint).into_iter().chain(new.holders(fingerprint));
        all.map(|(holder, likeness)| (holder.clone(), likeness)).collect()
    }

    pub fn is_held(&self, run: &Run, fingerprint: &Fingerprint) -> bool {
        !self.holders(run, fingerprint).is_empty()
    }

    /// Whether an object is held by an address that is not letting go of it.
    pub fn is_owned(&self, client: &Client, object: &Object) -> bool {
        let holders = self.holders(&client.walk.run, &fingerprint(client, object));
        holders.iter().any(|(holder, _)| holder.address == client.address || !self.is_forgotten(&client.walk, holder))
    }

    /// Whoever has the object, whatever is to become of it.
    pub async fn holder_of(&self, walk: &Arc<Walk>, claimant: &Claimant) -> Option<AbsResourceInstance> {
        for (holder, likeness) in self.holders(&walk.run, &claimant.fingerprint) {
            if likeness == Likeness::Same || in_one_place(walk, claimant, &holder).await {
                return Some(holder.address);
            }
        }
        None
    }

    pub fn insert(&self, claimant: &Claimant) {
        let (address, provider) = (claimant.address.clone(), claimant.provider.clone());
        let holder = Holder { address, deposed: None, provider, is_earlier: false };
        self.new.lock().insert(claimant.fingerprint.clone(), holder);
    }

    /// Notes that an object of the state has been deleted. A claim that saw it before now is still refused.
    pub fn release(&self, address: &AbsResourceInstance, deposed: Option<&DeposedKey>) {
        self.deleted_at.lock().insert((address.clone(), deposed.cloned()), Instant::now());
    }

    /// A claim that is granted must be inserted before the next is judged.
    pub async fn judge(&self, walk: &Arc<Walk>, claimant: &Claimant) -> Ruling {
        let Some((strictness, span)) = &claimant.claim else { return Ruling::Granted(None) };
        let mut warning = None;
        for (holder, likeness) in self.holders(&walk.run, &claimant.fingerprint) {
            if holder.is_earlier && self.deleted_at.lock().get(&holder.slot()).is_some_and(|at| *at <= claimant.since) {
                continue;
            }
            if holder.address == claimant.address && holder.is_earlier {
                return Ruling::Own;
            }
            if holder.address == claimant.address
                || (likeness == Likeness::SameInOnePlace && !in_one_place(walk, claimant, &holder).await)
            {
                continue;
            }
            let (ours, theirs) = (&claimant.address, &holder.address);
            match (self.fate(walk, &holder).await, strictness) {
                (Fate::Forgotten, _) => {}
                (Fate::Destroyed, _) => {
                    return Ruling::Refused(refusals::doomed(ours, std::slice::from_ref(theirs)).at(span));
                }
                (Fate::Stays, Strictness::Refuse) => {
                    return Ruling::Refused(refusals::shared(ours, theirs, Severity::Error).at(span));
                }
                (Fate::Stays, Strictness::Warn) => {
                    warning.get_or_insert_with(|| refusals::shared(ours, theirs, Severity::Warning).at(span));
                }
            }
        }
        Ruling::Granted(warning)
    }

    /// An object without a name is passed over while it has an owner. If that owner is about to destroy it, this is
    /// a rename, and creating another would be the worst answer. For a claim that has found nothing.
    pub async fn refuse_if_renamed(
        &self,
        walk: &Arc<Walk>,
        client: &Client,
        arguments: Arguments<'_>,
        since: Instant,
    ) -> Outcome<()> {
        let dropped = self.dropped(walk, &walk.run.naming_rules.facts(client.type_name()).kind).await;
        if dropped.is_empty() || arguments.is_named(client) {
            return Ok(());
        }
        let dropping = |object: &Object| {
            let mut holders = self.holders(&walk.run, &fingerprint(client, object)).into_iter().map(|(it, _)| it);
            let is_pending = |holder: &Holder| !self.deleted_at.lock().contains_key(&holder.slot());
            holders.find(|it| dropped.contains(&it.address) && is_pending(it)).map(|holder| holder.address)
        };
        let seen = Mutex::new(Vec::new());
        let is_passed_over = |object: &Object| dropping(object).map(|holder| seen.lock().push(holder)).is_none();
        let mut holders = match arguments.search(client, since, &is_passed_over).await? {
            Finding::Found(found) => dropping(&found.object).into_iter().collect(),
            Finding::Ambiguous(_) => seen.into_inner(),
            Finding::NearMisses(near_misses) => {
                let nearest = near_misses.iter().find_map(|near_miss| dropping(&near_miss.object));
                walk.warn(nearest.map(|holder| client.locate(refusals::may_be_renamed(&client.address, &holder))));
                Vec::new()
            }
            _ => Vec::new(),
        };
        holders.sort();
        holders.dedup();
        if holders.is_empty() { Ok(()) } else { Err(client.fail(refusals::doomed(&client.address, &holders))) }
    }

    async fn dropped(&self, walk: &Arc<Walk>, kind: &str) -> Arc<FxHashSet<AbsResourceInstance>> {
        if let Some(dropped) = self.dropped.lock().get(kind) {
            return dropped.clone();
        }
        let mut dropped = FxHashSet::default();
        for (address, instance) in self.state.instances() {
            let is_replaced = || self.actions.get(&(address.clone(), None)).is_some_and(|action| action.replaces());
            if address.resource.mode == ResourceMode::Managed
                && walk.run.naming_rules.facts(&address.resource.type_name).kind == kind
                && !is_replaced()
            {
                let provider = instance.provider.clone();
                let holder = Holder { address: address.clone(), deposed: None, provider, is_earlier: true };
                if self.fate(walk, &holder).await == Fate::Destroyed {
                    dropped.insert(holder.address);
                }
            }
        }
        self.dropped.lock().entry(kind.to_owned()).or_insert(Arc::new(dropped)).clone()
    }

    fn is_forgotten(&self, walk: &Walk, holder: &Holder) -> bool {
        let block = holder.address.config();
        holder.is_earlier
            && match self.actions.get(&holder.slot()) {
                Some(action) => action.forgets(),
                None => walk.run.config.resource(&block).is_none() && walk.run.forgets(&block),
            }
    }

    async fn fate(&self, walk: &Arc<Walk>, holder: &Holder) -> Fate {
        if !holder.is_earlier {
            return Fate::Stays;
        }
        if self.is_forgotten(walk, holder) {
            return Fate::Forgotten;
        }
        if holder.deposed.is_some() || self.actions.contains_key(&holder.slot()) {
            return Fate::Destroyed;
        }
        let block = holder.address.config();
        let config = walk.run.config.resource(&block);
        // A run that only imports has not compiled the blocks of other kinds.
        if config.is_some() && walk.graph.resource(&block).is_none() {
            return Fate::Stays;
        }
        match walk.declares(&holder.address).await {
            Ok(false) if config.is_some_and(|it| it.lifecycle.keep_on_destroy) => Fate::Forgotten,
            Ok(false) => Fate::Destroyed,
            Ok(true) | Err(_) => Fate::Stays,
        }
    }
}

/// Providers with equal settings reach one place, and so do those that say so. Unknown settings may be equal.
async fn in_one_place(walk: &Arc<Walk>, claimant: &Claimant, holder: &Holder) -> bool {
    let (ours, theirs) = (&claimant.provider, &walk.run.config.resolve_provider(&holder.provider));
    if ours == theirs {
        return true;
    }
    match (walk.settings_of(ours).await, walk.settings_of(theirs).await) {
        (Ok(ours), Ok(theirs)) if ours.unmarked() != theirs.unmarked() && theirs.is_wholly_known() => {}
        _ => return true,
    }
    match place_name(walk, &claimant.address, ours).await {
        Some(name) => place_name(walk, &claimant.address, theirs).await == Some(name),
        None => false,
    }
}

async fn place_name(walk: &Arc<Walk>, address: &AbsResourceInstance, provider: &AbsProviderConfig) -> Option<String> {
    let client = walk.client(address, provider).await.ok()?;
    accounts::place(&client, &client.schema().block.empty_value()).await.ok()?.name
}
