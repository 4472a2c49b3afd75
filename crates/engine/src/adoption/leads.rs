//! Telling a resource's object from what refers to it.
//!
//! Nothing in a route table says which of a module's tables it is, but a subnet has only one, and the configuration
//! says which resource that is to be. To learn who refers to an undecided resource, through whatever locals, modules and
//! functions, the configuration is evaluated once more with a token in place of its id. No provider is sent a token.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use terrane_address::{AbsResourceInstance, ResourceMode};
use terrane_eval::walk::{Conditions, Instance, Settings, Walk};
use terrane_naming::Referred;
use terrane_plan::{Change, Plan};
use terrane_value::Value;

use crate::objects::AsPlanned;

/// The objects that stand where the configuration puts a resource.
#[derive(Clone)]
pub struct Lead {
    pub ids: BTreeSet<String>,
    /// There is one, all that refers to it is configured to refer to this resource, and no other resource leads to it.
    pub is_proof: bool,
}

pub type Leads = BTreeMap<AbsResourceInstance, Lead>;

/// Each undecided resource, by the token that stands for its id.
type Tokens<'a> = BTreeMap<String, &'a AbsResourceInstance>;

pub(super) async fn follow<'a>(
    walk: &Arc<Walk>,
    plan: &Plan,
    undecided: impl Iterator<Item = &'a AbsResourceInstance>,
) -> Leads {
    let tokens: Tokens = undecided.map(|address| (format!("(the id of {address})"), address)).collect();
    let blocks: BTreeSet<_> = tokens.values().map(|address| address.config()).collect();
    let mut referring: Vec<_> = walk.graph.resources().collect();
    referring.retain(|(_, node)| {
        node.address.resource.mode == ResourceMode::Managed
            && node.dependencies.iter().any(|dependency| blocks.contains(dependency))
            && walk.run.naming_rules.tells_of_others(&node.address.resource.type_name)
    });
    if referring.is_empty() {
        return Leads::new();
    }
    let phase = Arc::new(AsPlanned::new(&Arc::new(with_tokens(walk, plan, &tokens))));
    let settings = Settings { conditions: Conditions::Skipped, ..walk.settings.clone() };
    let trial = Walk::new(&walk.run, &walk.graph, &walk.pool, phase, settings);
    let mut instances = Vec::new();
    for (id, node) in referring {
        for module_instance in trial.module_instances(&node.address.module).await {
            let block = trial.block(&module_instance, id);
            if let Ok(expansion) = block.expansion().await {
                instances.extend(expansion.instances.iter().map(|repetition_data| block.instance(repetition_data)));
            }
        }
    }
    let began = Instant::now();
    let answers = futures::future::join_all(instances.iter().map(|instance| ask(walk, instance, &tokens, began))).await;
    // Whatever is wrong with the configuration, the plan itself has said.
    trial.finish().await;
    weigh(answers.into_iter().flatten().collect())
}

/// The plan as `AsPlanned` reads it, with the undecided resources unknown but for their tokens.
fn with_tokens(walk: &Walk, plan: &Plan, tokens: &Tokens) -> Plan {
    let mut plan = plan.clone();
    let undecided: BTreeSet<_> = tokens.values().copied().collect();
    plan.changes.retain(|change| !undecided.contains(&change.address));
    for (token, &address) in tokens {
        let Some((_, node)) = walk.graph.resource(&address.config()) else { continue };
        let value = node.schema.block.empty_value().map_children(|_, part| Value::unknown(part.ty().clone()));
        let value = value.with_attr("id", Value::string(token.as_str()));
        plan.changes.push(Change::none(address.clone(), node.provider.clone(), value));
    }
    plan.changes.sort_by(|one, other| one.address.cmp(&other.address));
    plan
}

/// The undecided resource that an instance refers to, and the object that the cloud has in its place.
async fn ask(
    walk: &Arc<Walk>,
    instance: &Instance,
    tokens: &Tokens<'_>,
    began: Instant,
) -> Option<(AbsResourceInstance, Referred)> {
    let config = instance.decode(&instance.scope().await.ok()?).ok()?;
    let mut arguments =
        config.entries()?.iter().filter_map(|(name, value)| Some((name, *tokens.get(value.as_str()?)?)));
    let (Some((argument, address)), None) = (arguments.next(), arguments.next()) else { return None };
    let client = walk.client(&instance.address, &instance.provider().await.ok()?).await.ok()?;
    let _permit = walk.run.permit().await.ok()?;
    let (resource, listings) = ((client.type_name(), &config), &client.provider().listings);
    Some((
        address.clone(),
        walk.run.naming_rules.referred_to(client.reader(), resource, argument, listings, began).await?,
    ))
}

fn weigh(answers: Vec<(AbsResourceInstance, Referred)>) -> Leads {
    let mut by_address = BTreeMap::<_, Vec<_>>::new();
    let mut by_id = BTreeMap::<_, usize>::new();
    for (address, referred) in answers {
        *by_id.entry(referred.id.clone()).or_default() += 1;
        by_address.entry(address).or_default().push(referred);
    }
    let lead = |all: Vec<Referred>| {
        let ids: BTreeSet<_> = all.iter().map(|referred| referred.id.clone()).collect();
        let is_whole = |referred: &Referred| referred.referrers == Some(all.len()) && by_id[&referred.id] == all.len();
        Lead { is_proof: ids.len() == 1 && all.iter().all(is_whole), ids }
    };
    by_address.into_iter().map(|(address, all)| (address, lead(all))).collect()
}
