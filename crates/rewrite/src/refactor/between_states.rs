//! Which objects of another state belong in this one.

use std::collections::{BTreeMap, BTreeSet};

use terrane_address::{AbsResourceInstance, ResourceMode};
use terrane_engine::{Orphan, Pair, Unpaired};
use terrane_naming::Rules;
use terrane_ownership::{Fingerprint, Register};
use terrane_state::{Edit, Handover, State};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{Refactored, conclude};
use crate::Trials;

/// The root that the code was cut from.
pub struct Other<'a> {
    pub state: &'a State,
    /// For each managed object, whether the configuration still makes its instance, if that is known.
    pub declared: &'a BTreeMap<AbsResourceInstance, Option<bool>>,
    /// An earlier move to this state that was cut short.
    pub unfinished: Option<&'a Handover>,
}

pub struct Taken {
    pub refactored: Refactored,
    /// This root's, with the objects.
    pub state: State,
}

pub async fn from_other(trials: &Trials, other: Other<'_>) -> Result<Taken, Diagnostics> {
    let (mut pairs, mut left, mut orphans) = sort_out(trials, &other)?;
    let mut state = trials.state.clone();
    loop {
        let trial = trials.plan_state(&state).await;
        let mut pairing = trial.engine.pair(&trial.plan, orphans.clone()).await;
        let deposed =
            |pair: &Pair| other.state.instance(&pair.from).map(|instance| instance.deposed.clone()).unwrap_or_default();
        let is_stuck =
            |pair: &mut Pair| pair.from.resource.type_name != pair.to.resource.type_name && !deposed(pair).is_empty();
        let reason = "it has a deposed object, which cannot change its type: apply in the other root first";
        pairing.left.extend(pairing.pairs.extract_if(.., is_stuck).map(|it| Unpaired {
            address: it.from,
            reason: reason.to_owned(),
            candidates: vec![it.to],
        }));
        if pairing.pairs.is_empty() {
            left.extend(pairing.left);
            let mut refactored = conclude(trials, trial, pairs, left)?;
            refactored.warnings.extend(stranded(other.state, &refactored.pairs));
            return Ok(Taken { refactored, state });
        }
        for pair in &pairing.pairs {
            for (deposed, object) in
                deposed(pair).into_iter().map(|(key, object)| (Some(key), object)).chain([(None, pair.object.clone())])
            {
                state.apply(Edit::Put { address: pair.to.clone(), provider: pair.provider.clone(), deposed, object });
            }
        }
        let taken: BTreeSet<_> = pairing.pairs.iter().map(|pair| &pair.from).collect();
        orphans.retain(|orphan| !taken.contains(&orphan.address));
        pairs.extend(pairing.pairs);
    }
}

/// The objects that have arrived already, those that cannot be taken, and those that are to be paired.
type SortedOut = (Vec<Pair>, Vec<Unpaired>, Vec<Orphan>);

fn sort_out(trials: &Trials, other: &Other) -> Result<SortedOut, Diagnostic> {
    let (rules, here) = (&*trials.inputs.naming_rules, holders(&trials.inputs.naming_rules, &trials.state));
    let begun: BTreeMap<_, _> =
        other.unfinished.into_iter().flat_map(|it| &it.moves).map(|(from, to)| (from, to)).collect();
    let (mut arrived, mut left, mut orphans) = (Vec::new(), Vec::new(), Vec::new());
    for (address, declared) in other.declared {
        let Some((instance, object)) = other.state.instance(address).zip(other.state.current(address)) else {
            continue;
        };
        let (provider, object, facts) =
            (instance.provider.clone(), object.clone(), rules.facts(&address.resource.type_name));
        // Since the crash it may have been changed or renamed here, or another may have been made in its place.
        let holder = match facts.has_object {
            true => here
                .holders(&Fingerprint::of_stored(&facts, &object, None))
                .into_iter()
                .map(|(it, _)| *it)
                .max_by_key(|it| begun.get(address) == Some(it)),
            false => begun.get(address).copied().filter(|to| trials.state.current(to).is_some()),
        };
        let mut leave = |reason: &str| {
            left.push(Unpaired {
                address: address.clone(),
                reason: reason.to_owned(),
                candidates: holder.into_iter().cloned().collect(),
            })
        };
        match (declared, holder.filter(|_| begun.contains_key(address))) {
            (Some(false), Some(to)) => {
                arrived.push(Pair { from: address.clone(), to: to.clone(), provider, object, import_id: None })
            }
            (_, Some(to)) => {
                return Err(Diagnostic::error(format!(
                    "{address} has arrived here as {to}, but the other root may still configure it"
                ))
                .help(
                    "take it out of that root's code, or forget it here with `terrane state rm`; then run this again",
                ));
            }
            (Some(true), _) => {}
            (None, _) => leave(
                "the other root may still configure it: its `count` or `for_each` is not known; try -from-var-file",
            ),
            _ if holder.is_some() => {
                leave("this state seems to hold it already; if so, forget it there before the next apply destroys it")
            }
            _ => orphans.push(Orphan { address: address.clone(), provider, object, is_foreign: true }),
        }
    }
    Ok((arrived, left, orphans))
}

fn holders<'a>(rules: &Rules, state: &'a State) -> Register<&'a AbsResourceInstance> {
    let mut register = Register::default();
    for (address, instance) in state.instances().iter().filter(|(it, _)| it.resource.mode == ResourceMode::Managed) {
        let facts = rules.facts(&address.resource.type_name);
        instance
            .objects()
            .for_each(|(_, object)| register.insert(Fingerprint::of_stored(&facts, object, None), address));
    }
    register
}

/// Names the objects that stay in a state although they depend on a block of which some have left it.
fn stranded(state: &State, pairs: &[Pair]) -> Option<Diagnostic> {
    let moved: BTreeSet<_> = pairs.iter().map(|pair| &pair.from).collect();
    let blocks: BTreeSet<_> = moved.iter().map(|address| address.config()).collect();
    let staying = state
        .instances()
        .iter()
        .filter(|(address, _)| address.resource.mode == ResourceMode::Managed && !moved.contains(address));
    let lines: Vec<_> = staying
        .filter_map(|(address, instance)| {
            let needed = instance.current.as_ref()?.dependencies.iter().find(|it| blocks.contains(it))?;
            Some(format!("{address} depended on {needed}"))
        })
        .collect();
    let warning = Diagnostic::warning("objects that stay behind depended on some that move").detail(lines.join("\n"));
    (!lines.is_empty()).then(|| {
        warning.help("nothing orders the two states: destroy these first, and read what moved with a data source")
    })
}
