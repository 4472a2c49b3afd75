//! `replace_triggered_by`.

use terrane_address::InstanceKey;
use terrane_config::ReplaceTrigger;
use terrane_eval::walk::Instance;
use terrane_lang::{Scope, evaluate};
use terrane_syntax::{Diagnostic, Diagnostics, StepKind};
use terrane_value::Value;

use super::builder::{PlanBuilder, alters};

/// Whether anything that an instance watches is updated or replaced.
pub fn fire(builder: &PlanBuilder, instance: &Instance, scope: &Scope) -> Result<bool, Diagnostics> {
    let mut fired = false;
    for trigger in &instance.block.config().lifecycle.replace_triggered_by {
        fired |= fires(builder, instance, trigger, scope)?;
    }
    Ok(fired)
}

fn fires(
    builder: &PlanBuilder,
    instance: &Instance,
    trigger: &ReplaceTrigger,
    scope: &Scope,
) -> Result<bool, Diagnostics> {
    let resource = trigger.resource.absolute(&instance.address.module);
    let key = match trigger.key.as_ref().map(|key| evaluate(key, scope)).transpose()? {
        None if trigger.remaining.is_empty() => return Ok(builder.is_altered(&resource)),
        None => InstanceKey::None,
        Some(key) => {
            let name = key.as_name().cloned().map(InstanceKey::String);
            name.or(key.as_i64().map(InstanceKey::Int)).unwrap_or(InstanceKey::None)
        }
    };
    let watched = resource.instance(key);
    let Some(done) = builder.decided(&watched) else {
        let config = instance.block.walk.run.config.resource(&resource.config());
        let is_repeated = config.is_some_and(|config| config.repetition.has_keys());
        // An instance that -target leaves out does not change.
        if builder.prior.current(&watched).is_some() || (!is_repeated && watched.key.is_none()) {
            return Ok(false);
        }
        let error = Diagnostic::error(format!("there is no {watched} to watch")).at(&trigger.span);
        return Err(error.address(&instance.address).help("name an instance that the configuration makes").into());
    };
    let part = |value: &Value| {
        let step = |value: Value, step: &terrane_syntax::Step| match &step.kind {
            _ if !value.is_known() => Some(value),
            StepKind::Attribute(name) => value.attr(name).cloned(),
            StepKind::Index(key) => match key.as_str() {
                Some(name) => value.attr(name).cloned(),
                None => value.index(key.as_number()?.as_usize()?).cloned(),
            },
        };
        trigger.remaining.iter().try_fold(value.unmarked(), step)
    };
    Ok(alters(done.action) && (trigger.remaining.is_empty() || part(&done.before) != part(&done.after)))
}
