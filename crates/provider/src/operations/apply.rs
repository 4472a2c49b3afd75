//! Writing one object, and holding the result against the plan.

use terrane_value::Value;

use super::{blame, blame_unless_legacy, resource_schema};
use crate::rules::{check_compatible, check_known, null_write_only};
use crate::{Applied, ApplyRequest, Object, ProviderWriter};

const UNPLANNED: &str = "a result that differs from its plan";

/// Whatever the provider got wrong, an object in the outcome is fit to be stored. Marks in the request make no
/// difference.
pub async fn apply_change(provider: &dyn ProviderWriter, request: ApplyRequest<'_>) -> Applied {
    let block = match resource_schema(provider, request.type_name) {
        Ok(schema) => &schema.block,
        Err(reports) => return Applied::Answered { object: None, legacy: false, reports },
    };
    let planned = &Object { value: request.planned.value.unmarked(), ..request.planned.clone() };
    let (prior, config) = (&request.prior.unmarked(), &request.config.unmarked());
    let (object, legacy, mut reports) = match provider.apply(ApplyRequest { prior, planned, config, ..request }).await {
        Applied::Answered { object, legacy, reports } => (object, legacy, reports),
        lost @ Applied::Lost(_) => return lost,
    };
    let failed = reports.has_errors();
    let object = object.map(|Object { value, identity, private }| {
        // A write that failed halfway leaves unknowns behind; its own error says why.
        if !failed {
            reports.extend(blame(provider, "an invalid object", check_known(&value)));
            reports.extend(blame(provider, "an invalid identity", identity.iter().flat_map(check_known)));
        }
        let identity = identity.filter(Value::is_wholly_known);
        Object { value: null_write_only(block, &value.unknown_as_null()), identity, private }
    });
    if !reports.has_errors() {
        let actual = object.as_ref().map_or_else(|| Value::null(block.ty().clone()), |object| object.value.clone());
        // Not even the old SDK may be wrong about whether there is an object.
        let lenient = legacy && actual.is_null() == planned.value.is_null();
        reports.extend(blame_unless_legacy(
            provider,
            UNPLANNED,
            lenient,
            check_compatible(block, &planned.value, &actual),
        ));
    }
    Applied::Answered { object, legacy, reports }
}
