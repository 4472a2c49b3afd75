//! What may be neither written nor shown, although nothing marks it where it stands.

use terrane_discover::generate::has_unmarked_secret;
use terrane_provider::Secrets;
use terrane_value::{Marks, Value};

use crate::trials::Trial;

/// All that is marked anywhere in a plan.
pub(super) fn known_to(Trial { plan, config, .. }: &Trial) -> Secrets {
    let mut secrets = Secrets::default();
    plan.changes.iter().flat_map(|change| [&change.before, &change.after]).for_each(|value| secrets.add_marked(value));
    for (name, value) in &plan.variables {
        if config.root().module.variables.get(name.as_str()).is_some_and(|variable| variable.sensitive) {
            secrets.add_marked(&value.clone().mark(Marks::SENSITIVE));
        }
    }
    secrets
}

/// Whether the value of an argument repeats a known secret, or has the form of one.
pub(super) fn holds_one(known: &Secrets, argument: &str, value: &Value) -> bool {
    fn repeats(known: &Secrets, value: &Value) -> bool {
        value.as_str().is_some_and(|text| known.occur_in(text))
            || value.children().iter().any(|part| repeats(known, part))
    }
    has_unmarked_secret(argument, value) || repeats(known, value)
}
