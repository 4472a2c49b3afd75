//! The claims of a run that records existing objects and does nothing else.
//!
//! No code here, and none that it calls, can get a provider that writes: that takes a [`terrane_eval::pool::Writers`], which
//! only a full apply has.

use std::sync::Arc;

use terrane_address::AbsResourceInstance;
use terrane_eval::blocker::{Blocker, Outcome};
use terrane_eval::walk::{Instance, Walk};
use terrane_plan::{Adoption, AdoptionOutcome, Change, LeftBecause};
use terrane_syntax::{Severity, Suggestions};
use terrane_value::Value;

use super::at_plan::Claims;
use super::claim::{Claim, Name};
use super::find::{Arguments, Finding};
use super::{Forecast, imports, refusals, undecided};
use crate::objects::{no_change, propose};

/// What became of a claim: the change that records its object, and the value that its dependants see.
pub struct Taken {
    pub change: Option<Change>,
    pub value: Value,
}

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Plan,
    /// With a walk that gives the arguments as far as they need no prompt and no provider.
    Command(&'a Arc<Walk>),
    DryRun,
}

impl Claims {
    /// Carries out the claim of an instance that has no object, if it has a claim.
    pub async fn take_as_it_is(&self, instance: &Instance, forecast: &Forecast) -> Outcome<Taken> {
        let taken = async {
            match self.claim(instance, false).await? {
                Some(claim) => self.take(instance, &claim, Purpose::Plan, forecast).await,
                None => Ok(nothing(instance)),
            }
        };
        match taken.await {
            Err(Blocker::Deferred(_)) => Ok(self.leave(instance, AdoptionOutcome::AtApply, LeftBecause::NotNamedYet)),
            taken => taken,
        }
    }

    /// `terrane import`. A missing object is no error in a dry run, which alone evaluates the resource's arguments in
    /// full. Otherwise they come from the `offline` walk.
    pub async fn take_by_id(
        &self,
        walk: &Arc<Walk>,
        offline: &Arc<Walk>,
        address: &AbsResourceInstance,
        id: String,
        dry_run: bool,
    ) -> Outcome<Taken> {
        let Some(instance) = walk.instance(address).await? else {
            return Err(imports::undeclared_target(walk, address, &mut Suggestions::default()).await.into());
        };
        let purpose = if dry_run { Purpose::DryRun } else { Purpose::Command(offline) };
        self.take(&instance, &Claim::by_id(id, &instance.block.config().span), purpose, &Forecast::default()).await
    }

    async fn take(
        &self,
        instance: &Instance,
        claim: &Claim,
        purpose: Purpose<'_>,
        forecast: &Forecast,
    ) -> Outcome<Taken> {
        if matches!(claim.name, Name::Unknown) {
            return Ok(self.leave(instance, AdoptionOutcome::AtApply, LeftBecause::NotNamedYet));
        }
        let (client, node) = (&instance.client().await?, instance.block.node());
        let by_arguments = matches!(claim.name, Name::Arguments { .. });
        let evaluate = async |instance: &Instance| instance.decode(&instance.scope().await?);
        // Unless they name the object, whatever is wrong with the arguments is for a normal plan to report.
        let config = match purpose {
            _ if by_arguments => Some(evaluate(instance).await?),
            Purpose::Command(offline) => match offline.instance(&instance.address).await {
                Ok(Some(instance)) => evaluate(&instance).await.ok(),
                _ => None,
            },
            Purpose::Plan | Purpose::DryRun => evaluate(instance).await.ok(),
        };
        let next_config = match &config {
            Some(config) => forecast.arguments(instance, config).await,
            None => None,
        };
        config.iter().chain(&next_config).for_each(|config| client.hide_secrets(config));
        let _permit = client.permit(Some(terrane_plan::Step::Lookup)).await?;
        let mut creation = None;
        if let Some(config) = config.as_ref().filter(|_| by_arguments) {
            client.validate(config).await?;
            creation = Some(propose(client, node, None, config, None).await?);
        }
        let arguments = config.as_ref().zip(creation.as_ref());
        let arguments =
            arguments.map(|(config, creation)| Arguments { config, planned: &creation.planned.object.value });
        let leave = |outcome, why| {
            let taken = self.leave(instance, outcome, why);
            Ok(Taken { value: creation.as_ref().map_or(taken.value, |creation| creation.after.clone()), change: None })
        };
        let found = match self.find(client, claim, config.as_ref(), arguments).await? {
            Finding::Found(found) => found,
            Finding::Owned(owners) if by_arguments => {
                // What depends on it must not be adopted in its stead.
                let owners = owners.iter().map(ToString::to_string).collect();
                return Ok(self.leave(instance, AdoptionOutcome::Found, LeftBecause::Owned(owners)));
            }
            Finding::Owned(owners) => return Err(claim.refuse_owned(client, &owners)),
            Finding::Missing if claim.may_create || matches!(purpose, Purpose::DryRun) => {
                return leave(AdoptionOutcome::Missing, LeftBecause::Missing);
            }
            Finding::Missing => return Err(client.fail(refusals::missing(client, claim))),
            Finding::NearMisses(_) => return leave(AdoptionOutcome::Missing, LeftBecause::Missing),
            Finding::NotYet => return leave(AdoptionOutcome::AtApply, LeftBecause::NotNamedYet),
            Finding::Ambiguous(candidates) => {
                return leave(AdoptionOutcome::Missing, LeftBecause::Ambiguous(candidates));
            }
            Finding::Undecided(why) => {
                let outcome = undecided::outcome(&why).unwrap_or(AdoptionOutcome::Missing);
                return leave(outcome, undecided::left(client, arguments, why));
            }
            Finding::Unnameable(hint) => {
                return leave(
                    AdoptionOutcome::Missing,
                    LeftBecause::Unnameable(refusals::import_block(&client.address, &hint)),
                );
            }
        };
        let instance_object = found.instance_object(node, config.as_ref());
        client.hide_secrets(instance_object.value());
        let mut preview = None;
        if let Some((config, next_config)) = config.as_ref().zip(next_config)
            && (by_arguments || client.validate(&next_config).await.is_ok())
        {
            preview =
                forecast.preview(instance, client, &instance_object, &next_config, config.is_wholly_known()).await;
        }
        let replacement = preview.as_ref().filter(|preview| !preview.replaced_by.is_empty());
        let left = replacement.filter(|_| by_arguments).map(|_| LeftBecause::WouldBeReplaced);
        let change = match left {
            Some(_) => None,
            None => {
                client.walk.warn(
                    replacement.map(|preview| refusals::would_destroy(client, &found, preview, Severity::Warning)),
                );
                self.add_import(client, claim, &instance_object)?;
                Some(found.recorded_by(no_change(client, Some(node), Some(&instance_object.object))))
            }
        };
        self.note(Adoption { address: client.address.clone(), outcome: AdoptionOutcome::Found, preview, left });
        // What depends on an object that is left must not be adopted in its stead.
        let value = if change.is_some() { instance_object.object.value } else { nothing(instance).value };
        Ok(Taken { change, value })
    }

    fn leave(&self, instance: &Instance, outcome: AdoptionOutcome, why: LeftBecause) -> Taken {
        self.note(Adoption { address: instance.address.clone(), outcome, preview: None, left: Some(why) });
        nothing(instance)
    }
}

fn nothing(instance: &Instance) -> Taken {
    Taken { change: None, value: Value::unknown(instance.block.node().schema.ty().clone()) }
}
