//! The spellings of adoption, reduced to one type.

use std::sync::Arc;

use regex::Regex;
use terrane_address::{ConfigResource, ResourceMode};
use terrane_config::{ImportObject, ResourceConfig};
use terrane_eval::blocker::Outcome;
use terrane_eval::graph::{NodeId, ResourceNode};
use terrane_eval::walk::{ExpandedModule, Instance, RepetitionData, Walk};
use terrane_lang::{Scope, evaluate};
use terrane_plan::Options;
use terrane_provider::{ImportTarget, Schema};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Span};
use terrane_value::{Type, Value, convert};

use super::find::Found;
use super::interrupted::InterruptedCreates;

/// An instance that has no object yet, a way to name one, and what to do if that one is missing.
pub struct Claim {
    pub name: Name,
    pub may_create: bool,
    pub strictness: Strictness,
    /// A failed lookup whose every error matches one of these regular expressions counts as missing.
    pub not_found_errors: Vec<String>,
    pub span: Span,
}

pub enum Name {
    Given {
        target: ImportTarget,
        is_secret: bool,
    },
    /// It is known only during apply.
    Unknown,
    /// The naming rules work it out from the resource's arguments. Where none applies, that is an error if the resource
    /// itself asked for ownership.
    Arguments {
        is_required: bool,
    },
    /// An interrupted create of this address made it.
    Recovered(Box<Found>),
}

/// What Terraform accepts is accepted, with a warning where it is dangerous. The new forms refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Warn,
    Refuse,
}

/// What the user has consented to beyond the configuration.
pub struct Consent {
    create_when_missing: bool,
    take_ownership: bool,
    pub interrupted: InterruptedCreates,
}

impl Consent {
    pub fn new(options: &Options, interrupted: InterruptedCreates) -> Self {
        let Options { create_when_missing, take_ownership, .. } = *options;
        Self { create_when_missing, take_ownership, interrupted }
    }

    /// Whether any instance of a resource can have a claim.
    pub fn may_claim(&self, node: &ResourceNode) -> bool {
        !node.imports.is_empty() || self.reaches(&node.address, &node.config, node.call_may_take_ownership)
    }

    /// Whether a resource can have a claim with no import block.
    pub fn reaches(&self, address: &ConfigResource, config: &ResourceConfig, call_may_take_ownership: bool) -> bool {
        address.resource.mode == ResourceMode::Managed
            && (self.take_ownership
                || call_may_take_ownership
                || config.lifecycle.take_ownership.is_some()
                || self.interrupted.in_block(address))
    }

    /// The claim of an instance that is about to get a new object. An import block that neither may create nor has a
    /// late id is finished once the instance has had an object.
    pub async fn claim(&self, instance: &Instance, had_object: bool) -> Outcome<Option<Claim>> {
        let (walk, node) = (&instance.block.walk, instance.block.node());
        for group in &node.imports {
            let Some(module_instance) = instance.block.module_instance.enclosing(&walk.graph[group[0]].module) else {
                continue;
            };
            let Some(id) = walk.import_index(&module_instance, group).await?.block_for(&instance.address)? else {
                continue;
            };
            let repetition_data = &walk.import_targets(&module_instance, id).await?.0[&instance.address];
            match Claim::of_block(
                walk,
                &module_instance,
                id,
                repetition_data,
                Some(&node.schema),
                self.create_when_missing,
            )
            .await
            {
                Ok(claim) if had_object && !claim.may_create && !matches!(claim.name, Name::Unknown) => break,
                // A finished block may well refer to what is gone by now.
                Err(terrane_eval::blocker::Blocker::Failed(_))
                    if had_object && !self.may_create(walk.import_block(id)) =>
                {
                    break;
                }
                claim => return claim.map(Some),
            }
        }
        // A test destroys all that it holds, so it must not take a namesake that is in use.
        if walk.run.test.is_some() {
            return Ok(None);
        }
        let written = take_ownership(instance).await?;
        let inherited = if written.is_none() { call_take_ownership(instance).await? } else { None };
        Ok(written
            .or(inherited)
            .unwrap_or(self.take_ownership)
            .then(|| Claim::of_resource(Name::Arguments { is_required: written.is_some() }, node)))
    }

    fn may_create(&self, import: &terrane_config::Import) -> bool {
        self.create_when_missing || import.create_when_missing.is_some()
    }
}

async fn take_ownership(instance: &Instance) -> Outcome<Option<bool>> {
    let block = &instance.block;
    let Some(expr) = &block.config().lifecycle.take_ownership else { return Ok(None) };
    let scope = block.walk.scope(&block.module_instance, &block.walk.graph[block.id].reads.consent).await?;
    Ok(Some(flag(&block.walk, "take_ownership", expr, &instance.repetition_data.bind(&scope))?))
}

/// Like the flag, it speaks for resources that their user cannot edit, so one that cannot be named is no error.
async fn call_take_ownership(instance: &Instance) -> Outcome<Option<bool>> {
    let block = &instance.block;
    if !block.node().call_may_take_ownership {
        return Ok(None);
    }
    let Some((expr, scope)) = block.walk.call_take_ownership(&block.module_instance).await? else { return Ok(None) };
    Ok(Some(flag(&block.walk, "take_ownership", expr, &scope)?))
}

pub async fn validate_take_ownership(instance: &Instance) -> Outcome<()> {
    call_take_ownership(instance).await?;
    take_ownership(instance).await.map(drop)
}

/// A setting that must be the same in plan and apply. While validating it may be unknown, and is then `None`.
fn setting(walk: &Walk, name: &str, ty: &Type, expr: &Expr, scope: &Scope) -> Result<Option<Value>, Diagnostics> {
    let value = evaluate(expr, scope)?;
    let invalid = |problem: &str| {
        let error = Diagnostic::error(format!("`{name}` {problem}")).at(expr.span());
        Err(error.help(format!("give a {ty} that is known at plan time")).into())
    };
    match convert(&value, ty) {
        _ if value.deep_marks().is_ephemeral() => invalid("is ephemeral"),
        Err(_) => invalid(&format!("is a {}", value.ty())),
        Ok(value) if value.is_null() || value.children().iter().any(Value::is_null) => invalid("is null"),
        Ok(value) if value.is_wholly_known() => Ok(Some(value)),
        Ok(_) if walk.is_validating() => Ok(None),
        Ok(_) => invalid("is not known until apply"),
    }
}

fn flag(walk: &Walk, name: &str, expr: &Expr, scope: &Scope) -> Result<bool, Diagnostics> {
    Ok(setting(walk, name, &Type::Bool, expr, scope)?.and_then(|value| value.as_bool()).unwrap_or(false))
}

fn patterns(walk: &Walk, expr: &Expr, scope: &Scope) -> Result<Vec<String>, Diagnostics> {
    let list = setting(walk, "not_found_errors", &Type::list(Type::String), expr, scope)?;
    let patterns: Vec<String> =
        list.iter().flat_map(Value::children).filter_map(Value::as_str).map(str::to_owned).collect();
    // Patterns that come from variables are compiled when a lookup fails, which is rare beside claims.
    if walk.is_validating() {
        compile(&patterns, expr.span())?;
    }
    Ok(patterns)
}

pub(super) fn compile(patterns: &[String], span: &Span) -> Result<Vec<Regex>, Diagnostic> {
    patterns.iter().map(|pattern| Regex::new(pattern)).collect::<Result<_, _>>().map_err(|cause| {
        let error = Diagnostic::error("`not_found_errors` holds an invalid regular expression").at(span);
        error.detail(cause.to_string()).help("put a backslash, doubled, before each character that stands for itself")
    })
}

impl Claim {
    /// Whether it is an error if no naming rule applies.
    pub fn is_required(&self) -> bool {
        matches!(self.name, Name::Arguments { is_required: true })
    }

    pub(super) fn of_resource(name: Name, node: &ResourceNode) -> Self {
        let span = node.config.span.clone();
        Self { name, may_create: true, strictness: Strictness::Refuse, not_found_errors: Vec::new(), span }
    }

    pub fn recovered(found: Found, node: &ResourceNode) -> Self {
        Self::of_resource(Name::Recovered(Box::new(found)), node)
    }

    /// The claim of `terrane import`.
    pub fn by_id(id: String, span: &Span) -> Self {
        let name = Name::Given { target: ImportTarget::Id(id), is_secret: false };
        Self { name, may_create: false, strictness: Strictness::Warn, not_found_errors: Vec::new(), span: span.clone() }
    }

    /// The claim that an import block makes for one of its targets. `schema` is that of the target, if it is known.
    pub async fn of_block(
        walk: &Arc<Walk>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        repetition_data: &RepetitionData,
        schema: Option<&Schema>,
        create_by_default: bool,
    ) -> Outcome<Self> {
        let import = walk.import_block(id);
        let (mut may_create, mut not_found_errors) = (create_by_default, Vec::new());
        if import.create_when_missing.is_some() || import.not_found_errors.is_some() {
            let scope = repetition_data.bind(&walk.scope(module_instance, &walk.graph[id].reads.consent).await?);
            if let Some(expr) = &import.create_when_missing {
                may_create = flag(walk, "create_when_missing", expr, &scope)?;
            }
            if let Some(expr) = &import.not_found_errors {
                not_found_errors = patterns(walk, expr, &scope)?;
            }
        }
        let name = name(&import.object, &repetition_data.bind(&walk.import_scope(module_instance, id).await?), schema)?;
        let is_plain =
            !may_create && module_instance.path.is_root() && matches!(name, Name::Given { is_secret: false, .. });
        let strictness = if is_plain { Strictness::Warn } else { Strictness::Refuse };
        Ok(Self { name, may_create, strictness, not_found_errors, span: import.object.expr().span().clone() })
    }
}

fn name(object: &ImportObject, scope: &Scope, schema: Option<&Schema>) -> Result<Name, Diagnostics> {
    let value = evaluate(object.expr(), scope)?;
    let invalid = |summary: &str, help: String| Diagnostic::error(summary).at(object.expr().span()).help(help);
    if value.deep_marks().is_ephemeral() {
        return Err(invalid("an import cannot use an ephemeral value", "use one that may be stored".into()).into());
    }
    let unmarked = value.unmarked();
    let target = match (object, schema) {
        (ImportObject::Id(_), _) => {
            let id = convert(&unmarked, &Type::String).ok().filter(|id| !id.is_null() && id.as_str() != Some(""));
            let id = id.ok_or_else(|| invalid("this is no import id", "give a string that is not empty".into()))?;
            id.as_str().map(|id| ImportTarget::Id(id.to_owned()))
        }
        (ImportObject::Identity(_), None) => None,
        (ImportObject::Identity(_), Some(schema)) => {
            let identity =
                identity(&unmarked, schema).map_err(|help| invalid("this is no identity of the type", help))?;
            identity.is_wholly_known().then_some(ImportTarget::Identity(identity))
        }
    };
    Ok(target.map_or(Name::Unknown, |target| Name::Given { target, is_secret: value.contains_marks() }))
}

/// Fits a value to a type's identity schema, or says what to do.
fn identity(value: &Value, schema: &Schema) -> Result<Value, String> {
    let schema = schema.identity.as_ref().ok_or("this type has no identity: import it by `id`")?;
    let wanted =
        || format!("give an object with these attributes: {}", schema.block.names().collect::<Vec<_>>().join(", "));
    if !value.is_known() {
        return Ok(Value::dynamic());
    }
    let given = value.entries().ok_or_else(wanted)?;
    if let Some(stranger) = given.keys().iter().find(|name| !schema.block.attributes.contains_key(&***name)) {
        return Err(format!("leave out `{stranger}`, and {}", wanted()));
    }
    let attribute = |(name, attribute): (&String, &terrane_provider::Attribute)| {
        let value = match given.get(name).filter(|value| !value.is_null()) {
            Some(value) => convert(value, &attribute.ty).map_err(|_| format!("make `{name}` a {}", attribute.ty))?,
            None if attribute.required => return Err(format!("set `{name}`, which is required")),
            None => Value::null(attribute.ty.clone()),
        };
        Ok((name.clone(), value))
    };
    schema.block.attributes.iter().map(attribute).collect::<Result<Vec<_>, _>>().map(Value::object)
}
