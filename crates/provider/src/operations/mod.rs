//! The calls that the engine makes, each with the preparation and the checks that belong to it.

mod apply;
mod function;
mod plan;
mod read;
mod throttling;

use std::sync::Arc;

pub use apply::apply_change;
pub use function::call_function;
pub use plan::{ChangeKind, ChangeRequest, PlannedChange, plan_change, plan_change_again, plan_delete};
pub use read::{Lookup, lookup, read_data, refresh, upgrade};
pub use throttling::is_throttled;

use crate::rules::Violation;
use crate::{ProviderReader, Reports, Schema};

fn resource_schema<'a>(provider: &'a dyn ProviderReader, type_name: &str) -> Result<&'a Arc<Schema>, Reports> {
    provider.schema().resources.get(type_name).ok_or_else(|| Reports::no_such_type(type_name))
}

/// An error for each violation.
fn blame(provider: &dyn ProviderReader, what: &str, violations: impl IntoIterator<Item = Violation>) -> Reports {
    let report = |violation: Violation| {
        Reports::fault(provider.name(), what, format!("In it, {violation}.")).about(&violation.path)
    };
    violations.into_iter().flat_map(report).collect()
}

/// As [`blame`], but the old SDK cannot keep these rules, so what it breaks is only logged.
fn blame_unless_legacy(provider: &dyn ProviderReader, what: &str, legacy: bool, violations: Vec<Violation>) -> Reports {
    if !legacy {
        return blame(provider, what, violations);
    }
    for violation in violations {
        tracing::debug!("tolerating {what} from {}: {violation}", provider.name());
    }
    Reports::new()
}
