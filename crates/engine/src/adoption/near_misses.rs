//! Objects that are there, and differ from a claim's configuration only in what can change in place.
//!
//! They are told of when a run ends, since only then is it known which of them other addresses have taken.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use terrane_address::{AbsResourceInstance, InstanceKey};
use terrane_eval::run::Run;
use terrane_eval::walk::{Client, Walk};
use terrane_lang::{quote, to_hcl};
use terrane_naming::NearMiss;
use terrane_ownership::Fingerprint;
use terrane_plan::{LeftBecause, Plan};
use terrane_provider::{ImportTarget, Object};
use terrane_state::State;
use terrane_syntax::Diagnostic;

use super::find::{Finding, Found};
use super::leads::{self, Leads};
use super::owners::{Owners, schema_in};
use super::refusals;

/// How many objects are shown for one resource.
const SHOWN: usize = 3;

type Told = Vec<(AbsResourceInstance, Vec<terrane_plan::NearMiss>)>;

#[derive(Default)]
pub struct NearMisses {
    leads: OnceLock<Leads>,
    /// The claims that had candidates and took none. Those of an ambiguous one are not kept.
    undecided: Mutex<BTreeMap<AbsResourceInstance, Vec<NearMiss>>>,
}

fn id_of(object: &Object) -> Option<&str> {
    object.value.attr("id")?.as_str()
}

impl NearMisses {
    pub fn go_by(&self, leads: Leads) {
        self.leads.get_or_init(|| leads);
    }

    /// Whether the leads of a claim all point to other objects.
    pub(super) fn rules_out(&self, client: &Client, object: &Object) -> bool {
        let lead = self.leads.get().and_then(|leads| leads.get(&client.address));
        lead.is_some_and(|lead| id_of(object).is_none_or(|id| !lead.ids.contains(id)))
    }

    /// Keeps a claim's near misses, unless a lead proves that one of them is its object.
    pub(super) fn note(&self, client: &Client, finding: Finding) -> Finding {
        let is_proven = || self.leads.get().and_then(|leads| leads.get(&client.address)).is_some_and(|it| it.is_proof);
        let mut undecided = self.undecided.lock();
        match finding {
            Finding::NearMisses(mut near_misses) if near_misses.len() == 1 && is_proven() => {
                let NearMiss { object, target, sensitive, .. } = near_misses.remove(0);
                return Finding::Found(Found { object, target, is_secret: sensitive });
            }
            Finding::NearMisses(ref near_misses) => undecided.insert(client.address.clone(), near_misses.clone()),
            Finding::Ambiguous(_) => undecided.insert(client.address.clone(), Vec::new()),
            _ => undecided.remove(&client.address),
        };
        finding
    }

    /// The leads to plan again with, if this plan has brought any new ones.
    pub async fn more_leads(&self, walk: &Arc<Walk>, plan: &Plan) -> Option<Leads> {
        let mut leads = self.leads.get().cloned().unwrap_or_default();
        let mut undecided =
            self.undecided.lock().iter().map(|(it, near)| (it.clone(), near.is_empty())).collect::<BTreeMap<_, _>>();
        undecided.retain(|address, _| !leads.contains_key(address));
        let mut more = leads::follow(walk, plan, undecided.keys()).await;
        // Narrowed by less than a proof, an ambiguous claim would take what is left.
        more.retain(|address, lead| lead.is_proof || !undecided[address]);
        (!more.is_empty() && !walk.run.stop.is_cancelled()).then(|| {
            leads.append(&mut more);
            leads
        })
    }

    /// An import-only plan lists them among what it leaves. Any other warns.
    pub fn after_plan(&self, run: &Run, plan: &mut Plan) -> Option<Diagnostic> {
        let told = self.told(run, &plan.prior_state, |_| true);
        if !plan.options.import_only {
            let warning = Diagnostic::warning("some resources will be created although objects like them exist");
            return listing(&told).map(|detail| {
                warning.detail(detail).help("to adopt an object instead of making a second one, paste its import block")
            });
        }
        for (address, near_misses) in told {
            if let Ok(position) = plan.adoptions.binary_search_by(|adoption| adoption.address.cmp(&address)) {
                plan.adoptions[position].left = Some(LeftBecause::NearMisses(near_misses));
            }
        }
        None
    }

    pub fn after_apply(&self, run: &Run, plan: &Plan, state: &State) -> Option<Diagnostic> {
        let is_new = |it: &_| state.current(it).is_some_and(|now| plan.prior_state.current(it) != Some(now));
        let help = "if one of those objects was meant, destroy the new one with `terrane destroy -target=ADDRESS`, \
                    and paste the import block";
        let warning = Diagnostic::warning("some resources were created although objects like them exist");
        listing(&self.told(run, state, is_new)).map(|detail| warning.detail(detail).help(help))
    }

    /// For each address, the nearest of those that `state` does not hold.
    fn told(&self, run: &Run, state: &State, wanted: impl Fn(&AbsResourceInstance) -> bool) -> Told {
        let mut undecided = std::mem::take(&mut *self.undecided.lock());
        // Most runs have no near miss, and are spared the copy of the state.
        let owners = LazyCell::new(|| Owners::new(state.clone(), []));
        undecided.retain(|address, near_misses| {
            let facts = run.naming_rules.facts(&address.resource.type_name);
            let schema = schema_in(&run.loaded_schemas(), None, &address.resource.type_name).cloned();
            near_misses.retain(|it| !owners.is_held(run, &Fingerprint::of(&facts, &it.object, schema.as_deref())));
            near_misses.truncate(SHOWN);
            !near_misses.is_empty() && wanted(address)
        });
        let undecided: Vec<_> = undecided.into_iter().collect();
        let resources =
            undecided.chunk_by(|(one, _), (next, _)| one.module == next.module && one.resource == next.resource);
        resources.flat_map(tell).collect()
    }
}

/// The near misses of one resource's instances.
fn tell(instances: &[(AbsResourceInstance, Vec<NearMiss>)]) -> Told {
    let shared = block_for_all(instances);
    let tell_of = |(position, (address, near_misses)): (usize, &(AbsResourceInstance, Vec<NearMiss>))| {
        let told = near_misses.iter().map(|near_miss| terrane_plan::NearMiss {
            object: near_miss.name.clone(),
            differences: near_miss.differences.clone(),
            import_block: match &shared {
                Some(block) => (position + 1 == instances.len()).then(|| block.clone()),
                None => Some(import_block(address, near_miss)),
            },
        });
        (address.clone(), told.collect())
    };
    instances.iter().enumerate().map(tell_of).collect()
}

fn import_block(address: &AbsResourceInstance, near_miss: &NearMiss) -> String {
    match &near_miss.target {
        _ if near_miss.sensitive => refusals::import_block(address, "(sensitive value)"),
        ImportTarget::Id(id) => refusals::import_block(address, id),
        ImportTarget::Identity(identity) => {
            let parts = identity.entries().into_iter().flatten().filter(|(_, value)| !value.is_null());
            let parts: Vec<_> = parts.map(|(name, value)| format!("{name} = {}", to_hcl(value))).collect();
            format!("import {{\n  to       = {address}\n  identity = {{ {} }}\n}}", parts.join(", "))
        }
    }
}

/// One block with `for_each`, if there are several instances and each has a single candidate of its own.
fn block_for_all(instances: &[(AbsResourceInstance, Vec<NearMiss>)]) -> Option<String> {
    let (mut ids, mut entries) = (FxHashSet::default(), String::new());
    for (address, near_misses) in instances {
        let [NearMiss { target: ImportTarget::Id(id), sensitive: false, .. }] = &near_misses[..] else { return None };
        let key = match &address.key {
            InstanceKey::Int(index) => index.to_string(),
            InstanceKey::String(key) => quote(key),
            InstanceKey::None => return None,
        };
        ids.insert(id).then_some(())?;
        entries += &format!("    {key} = {}\n", quote(id));
    }
    let [(first, _), _, ..] = instances else { return None };
    let key = if matches!(first.key, InstanceKey::Int(_)) { "tonumber(each.key)" } else { "each.key" };
    let resource = first.resource.absolute(&first.module);
    Some(format!("import {{\n  for_each = {{\n{entries}  }}\n  to = {resource}[{key}]\n  id = each.value\n}}"))
}

fn listing(told: &Told) -> Option<String> {
    let entry = |(address, near_misses): &(_, Vec<terrane_plan::NearMiss>)| {
        let lines = near_misses.iter().flat_map(terrane_plan::NearMiss::lines).map(|line| format!("\n    {line}"));
        format!("{address}{}", lines.collect::<String>())
    };
    let entries: Vec<_> = told.iter().map(entry).collect();
    let heading = "These objects have no owner here, and differ only in what can change in place:";
    (!entries.is_empty()).then(|| format!("{heading}\n{}", refusals::listed(&entries)))
}
