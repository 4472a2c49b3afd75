//! Getting an object: from a state, from the cloud, or by a name.

use bytes::Bytes;
use terrane_syntax::Severity;
use terrane_value::{Path, Value};

use super::throttling::patiently;
use super::{blame, resource_schema};
use crate::rules::{Violation, check_known, normalize_legacy, null_write_only};
use crate::{Answer, ImportTarget, Object, ProviderReader, Report, Reports, Stored};

/// What a provider said when asked for an existing object.
#[derive(Clone, Debug)]
pub enum Lookup {
    Found(Object),
    Missing,
    /// Never to be read as `Missing`: the object may well exist.
    Failed(Reports),
}

/// Imports an object and reads it, which changes nothing. The warnings come beside the outcome.
pub async fn lookup(
    provider: &dyn ProviderReader,
    type_name: &str,
    target: &ImportTarget,
    meta: Option<&Value>,
) -> (Lookup, Reports) {
    match import_and_read(provider, type_name, target, meta).await {
        Ok((object, warnings)) => (object.map_or(Lookup::Missing, Lookup::Found), warnings),
        Err(reports) => (Lookup::Failed(reports), Reports::new()),
    }
}

async fn import_and_read(
    provider: &dyn ProviderReader,
    type_name: &str,
    target: &ImportTarget,
    meta: Option<&Value>,
) -> Answer<Option<Object>> {
    let (stubs, mut reports) = patiently(|| provider.import(type_name, target)).await?;
    let (ours, others): (Vec<_>, Vec<_>) = stubs.into_iter().partition(|(name, _)| name == type_name);
    let stub = match ours.as_slice() {
        [] if others.is_empty() => return Ok((None, reports)),
        [(_, stub)] if stub.value.is_null() => return Ok((None, reports)),
        [(_, stub)] => Object { value: stub.value.unknown_as_null(), ..stub.clone() },
        _ => {
            let summary = format!("provider {} did not import one object", provider.name());
            return Err(Reports::error(summary, format!("It gave {} of type {type_name}.", ours.len())));
        }
    };
    reports.extend(others.iter().map(|(name, _)| {
        let detail = format!("The provider offered a {name} with it, which needs an import of its own.");
        Report::new(Severity::Warning, "a related object is not imported", detail)
    }));
    let object = reports.absorb(refresh(provider, type_name, &stub, meta).await)?;
    Ok((object, reports))
}

/// Reads an object again. `None` if it is gone.
pub async fn refresh(
    provider: &dyn ProviderReader,
    type_name: &str,
    current: &Object,
    meta: Option<&Value>,
) -> Answer<Option<Object>> {
    let block = &resource_schema(provider, type_name)?.block;
    let (object, mut reports) = patiently(|| provider.read(type_name, current, meta)).await?;
    let Some(object) = object else { return Ok((None, reports)) };
    let identity = object.identity.or_else(|| current.identity.clone());
    reports.extend(blame(provider, "an invalid object", check_known(&object.value)));
    reports.extend(blame(provider, "an invalid identity", identity.iter().flat_map(check_known)));
    let value = null_write_only(block, &normalize_legacy(block, &object.value));
    reports.answer(Some(Object { value, identity, private: object.private }))
}

/// Brings a stored object to the provider's present schema.
pub async fn upgrade(
    provider: &dyn ProviderReader,
    type_name: &str,
    state: Stored<'_>,
    identity: Option<Stored<'_>>,
    private: Bytes,
) -> Answer<Object> {
    let schema = resource_schema(provider, type_name)?;
    refuse_newer(provider, "state", state.version, schema.version)?;
    let (value, mut reports) = provider.upgrade_state(type_name, state).await?;
    let absent = value.is_null().then(|| Violation { path: Path::new(), problem: "is null" });
    reports.extend(blame(provider, "an invalid upgrade", check_known(&value).into_iter().chain(absent)));
    let identity = match identity.zip(schema.identity.as_ref()) {
        Some((stored, schema)) => {
            refuse_newer(provider, "identity", stored.version, schema.version)?;
            let current =
                (stored.version == schema.version).then(|| terrane_value::json::decode(stored.json, schema.ty()));
            match current {
                Some(Ok(identity)) => Some(identity).filter(|identity| !identity.is_null()),
                _ => reports.absorb(provider.upgrade_identity(type_name, stored).await)?,
            }
        }
        None => None,
    };
    reports.answer(Object { value: null_write_only(&schema.block, &value), identity, private })
}

fn refuse_newer(provider: &dyn ProviderReader, what: &str, stored: u64, known: u64) -> Result<(), Reports> {
    if stored <= known {
        return Ok(());
    }
    let summary = format!("this object was stored by a newer version of provider {}", provider.name());
    let detail = format!("Its {what} has schema version {stored}, and the installed provider knows up to {known}.");
    Err(Reports::error(summary, detail).help("allow a newer version of the provider, and run `terrane init -upgrade`"))
}

/// Reads a data source. The configuration may carry marks; the result has none.
pub async fn read_data(
    provider: &dyn ProviderReader,
    type_name: &str,
    config: &Value,
    meta: Option<&Value>,
) -> Answer<Value> {
    let config = config.unmarked();
    let (value, mut reports) = patiently(|| provider.read_data(type_name, &config, meta)).await?;
    let absent = value.is_null().then(|| Violation { path: Path::new(), problem: "is null" });
    reports.extend(blame(provider, "an invalid object", check_known(&value).into_iter().chain(absent)));
    reports.answer(value)
}
