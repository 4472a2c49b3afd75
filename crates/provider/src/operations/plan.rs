//! The provider's side of planning one object.

use terrane_value::{Path, Value};

use super::{blame, blame_unless_legacy, resource_schema};
use crate::rules::{
    Violation, changed_replace_paths, check_plan, ignore_changes, is_unchanged, null_write_only, proposed_new,
};
use crate::{Answer, Block, Ignore, Object, PlanRequest, Planned, ProviderReader, Reports};

const INVALID: &str = "an invalid plan";

#[derive(Clone, Copy, Debug)]
pub struct ChangeRequest<'a> {
    pub type_name: &'a str,
    /// `None` for a create. Marks make no difference, here or in `config`.
    pub prior: Option<&'a Object>,
    pub config: &'a Value,
    pub ignore: Ignore<'a>,
    pub force_replace: bool,
    pub meta: Option<&'a Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Create,
    NoOp,
    Update,
    Replace,
}

#[derive(Clone, Debug)]
pub struct PlannedChange {
    pub kind: ChangeKind,
    /// For a replacement, the new object. It has no marks, and its write-only attributes are null.
    pub object: Object,
    /// The configuration that was planned with, unmarked: the one to apply with.
    pub config: Value,
    /// The changes that cannot be made in place.
    pub replace_paths: Vec<Path>,
    pub legacy: bool,
}

/// Plans an object that has a configuration, and checks the plan. It does not validate the configuration.
pub async fn plan_change(provider: &dyn ProviderReader, request: ChangeRequest<'_>) -> Answer<PlannedChange> {
    plan_change_again(provider, request, &[]).await
}

/// The same during an apply. From the private data of its first plan, a provider can plan the same values again.
pub async fn plan_change_again(
    provider: &dyn ProviderReader,
    request: ChangeRequest<'_>,
    planned_private: &[u8],
) -> Answer<PlannedChange> {
    let ChangeRequest { type_name, ignore, meta, .. } = request;
    let block = &resource_schema(provider, type_name)?.block;
    let planner = Planner { provider, type_name, block, meta, planned_private };
    let written = request.config.unmarked();
    let prior = request.prior.map(|prior| Object { value: prior.value.unmarked(), ..prior.clone() });
    let prior = prior.unwrap_or_else(|| Object::absent(block.ty()));

    let config = ignore_changes(block, &prior.value, &written, ignore);
    let (Planned { mut object, requires_replace, legacy }, mut reports) = planner.plan(&prior, &config).await?;
    reports.extend(ignore.misses(&prior.value, &config));
    if legacy {
        // The old SDK may change a value that it was given.
        object.value = ignore.restore(&prior.value, &object.value);
    }
    let replace_paths = changed_replace_paths(block, &prior.value, &object.value, &requires_replace)
        .map_err(|violation| blame(provider, INVALID, [violation]))?;
    let kind = if prior.value.is_null() {
        ChangeKind::Create
    } else if request.force_replace || !replace_paths.is_empty() {
        ChangeKind::Replace
    } else if is_unchanged(&prior.value, &object.value) {
        ChangeKind::NoOp
    } else {
        ChangeKind::Update
    };
    if kind != ChangeKind::Replace {
        return Ok((PlannedChange { kind, object, config, replace_paths, legacy }, reports));
    }

    // The new object starts from nothing, and nothing of it is ignored. Its warnings would be repeats.
    let nothing = Object { private: object.private, ..Object::absent(block.ty()) };
    let again = planner.plan(&nothing, &written).await.map(|(planned, _)| (planned, Reports::new()));
    let object = reports.absorb(again)?.object;
    Ok((PlannedChange { kind, object, config: written, replace_paths, legacy }, reports))
}

/// Plans a delete, with the provider if it wants a say. The result is what to apply: null, with private data.
pub async fn plan_delete(
    provider: &dyn ProviderReader,
    type_name: &str,
    prior: &Object,
    meta: Option<&Value>,
) -> Answer<Object> {
    let nothing = Value::null(resource_schema(provider, type_name)?.ty().clone());
    let prior = Object { value: prior.value.unmarked(), ..prior.clone() };
    if !provider.schema().capabilities.plan_destroy {
        return Ok((Object { value: nothing, ..prior }, Reports::new()));
    }
    let request =
        PlanRequest { type_name, prior: &prior, proposed: &nothing, config: &nothing, planned_private: &[], meta };
    let (planned, mut reports) = provider.plan(request).await?;
    if !planned.object.value.is_null() {
        reports.extend(blame(provider, INVALID, [Violation { path: Path::new(), problem: "outlasts its deletion" }]));
    }
    reports.answer(Object { identity: prior.identity, ..planned.object })
}

struct Planner<'a> {
    provider: &'a dyn ProviderReader,
    type_name: &'a str,
    block: &'a Block,
    planned_private: &'a [u8],
    meta: Option<&'a Value>,
}

impl Planner<'_> {
    async fn plan(&self, prior: &Object, config: &Value) -> Answer<Planned> {
        let Self { provider, type_name, block, planned_private, meta } = *self;
        let proposed = &null_write_only(block, &proposed_new(block, &prior.value, config));
        let (mut planned, mut reports) =
            provider.plan(PlanRequest { type_name, prior, proposed, config, planned_private, meta }).await?;
        let value = &planned.object.value;
        // Not even the old SDK may plan no object at all.
        let lenient = planned.legacy && value.entries().is_some();
        reports.extend(blame_unless_legacy(provider, INVALID, lenient, check_plan(block, &prior.value, config, value)));
        planned.object.value = null_write_only(block, value);
        reports.answer(planned)
    }
}
