//! What is noted before a create, and what is made of that note if the create is never answered.

use std::time::Instant;

use jiff::Timestamp;
use terrane_eval::blocker::Outcome;
use terrane_eval::walk::Client;
use terrane_ownership::account::Verdict;
use terrane_ownership::{created_out_of_time, has_other_than, is_same_place};
use terrane_provider::rules::null_write_only;
use terrane_provider::{ChangeRequest, Ignore, Object, PlannedChange, plan_change};
use terrane_state::{CreateRequest, PriorLookup, RawJson};
use terrane_value::{Value, json};

use crate::adoption::accounts;
use crate::adoption::claim::Strictness;
use crate::adoption::find::{Arguments, Finding, Found};
use crate::adoption::other_owners::OtherOwners;
use crate::objects::{mark_at, marked_at};

#[derive(Clone)]
pub enum Recovery {
    Ours(Found),
    NotMade,
    /// The object of that name shows, in this way, that somebody else made it.
    Contradicted(Found, String),
    /// The provider is no longer where it was then, which may have this name.
    Elsewhere(Option<String>),
    Existed,
    /// Nothing tells where to look, or what for.
    Unknown,
    /// With the summary of the error.
    Failed(String),
}

/// The note for a create whose object has just been found missing.
pub async fn request(client: &Client, arguments: Arguments<'_>) -> PriorLookup {
    let config = null_write_only(&client.schema().block, arguments.config);
    let text = json::encode(&config.unmarked(), client.schema().ty()).ok().and_then(|text| RawJson::new(text).ok());
    let (Some(text), Ok(place)) = (text, accounts::place(client, arguments.planned).await) else {
        return PriorLookup::NotLooked;
    };
    PriorLookup::Missing(Box::new(CreateRequest {
        provider: client.provider().address.clone(),
        place,
        time: Timestamp::now().as_second(),
        arguments: text,
        sensitive_paths: marked_at(&config),
    }))
}

pub async fn recover(client: &Client, lookup: &PriorLookup) -> Recovery {
    match lookup {
        PriorLookup::Missing(request) => look_again(client, request).await.unwrap_or_else(|blocker| {
            let errors = blocker.into_diagnostics();
            Recovery::Failed(errors.first().map_or("the run was cut short".to_owned(), |error| error.summary.clone()))
        }),
        PriorLookup::Existed => Recovery::Existed,
        PriorLookup::MissingSomewhere(_) | PriorLookup::NotLooked => Recovery::Unknown,
    }
}

/// The lookup of that time once more, with the arguments of that time.
async fn look_again(client: &Client, request: &CreateRequest) -> Outcome<Recovery> {
    let Ok(config) = json::decode(request.arguments.as_str(), client.schema().ty()) else {
        return Ok(Recovery::Unknown);
    };
    let config = &mark_at(&config, &request.sensitive_paths);
    client.hide_secrets(config);
    let planned = &plan(client, None, config).await?.object.value;
    match is_same_place(&request.place, &accounts::place(client, planned).await?) {
        Some(true) => {}
        Some(false) => return Ok(Recovery::Elsewhere(request.place.name.clone())),
        None => return Ok(Recovery::Failed("the provider does not say which account it is in".to_owned())),
    }
    let found = match (Arguments { config, planned }).search(client, Instant::now(), &|_| false).await? {
        Finding::Found(found) => found,
        finding if finding.is_nothing() => return Ok(Recovery::NotMade),
        _ => return Ok(Recovery::Unknown),
    };
    Ok(match contradiction(client, request, &found, config).await? {
        Some(sign) => Recovery::Contradicted(found, sign),
        // The block may be gone by now, and with it all that says which of the object's values are secret.
        None => Recovery::Ours(Found { object: found.marked(client.schema(), Some(config)), ..found }),
    })
}

/// The present `ignore_changes` has no say: what is ignored may still show whose the object is.
async fn plan(client: &Client, prior: Option<&Object>, config: &Value) -> Outcome<PlannedChange> {
    let (type_name, ignore, meta) = (client.type_name(), Ignore::Paths(&[]), client.meta());
    let request = ChangeRequest { type_name, prior, config, ignore, force_replace: false, meta };
    Ok(plan_change(client.reader(), request).await.map_err(|reports| client.place(reports))?.0)
}

async fn contradiction(
    client: &Client,
    request: &CreateRequest,
    found: &Found,
    config: &Value,
) -> Outcome<Option<String>> {
    match accounts::verdict(client, found, Some(config), Strictness::Refuse).await? {
        Verdict::Foreign(_) => return Ok(Some("lies in another account".to_owned())),
        Verdict::Failed(errors) => return Err(errors.into()),
        Verdict::Ours | Verdict::Unchecked => {}
    }
    if let Some(owner) = OtherOwners::holding(client, &found.object).await?.surely()?.first() {
        return Ok(Some(format!("is managed by {owner}")));
    }
    let (facts, value) = (client.walk.run.naming_rules.facts(client.type_name()), &found.object.value);
    let asked_at = Timestamp::from_second(request.time).unwrap_or_default();
    if let Some(name) = created_out_of_time(&facts, value, asked_at) {
        return Ok(Some(format!("has a `{name}` far from the time of the create")));
    }
    let (block, update) = (&client.schema().block, plan(client, Some(&found.object), config).await?);
    let differs_from = |planned: &Value, name: &str| {
        value.attr(name).zip(planned.attr(name)).is_some_and(|(found, asked)| has_other_than(found, asked))
    };
    // What the cloud may choose, a create that was cut short may not have come to set. No cloud chooses our secret.
    let is_decided = |name: &&str| {
        let is_set = config.attr(name).is_some_and(|it| !it.is_null());
        block.attributes.get(*name).is_none_or(|attribute| !attribute.computed || (attribute.sensitive && is_set))
            || update.replace_paths.iter().any(|path| path.first().and_then(|step| step.name()) == Some(name))
    };
    let mut names: Vec<_> =
        block.names().filter(is_decided).filter(|it| differs_from(&update.object.value, it)).collect();
    // So may it have left a default.
    let is_optional = |name: &&&str| block.attributes.get(**name).is_some_and(|it| !it.required && !it.computed);
    let unset = |config: Value, name: &&str| {
        let ty = block.attributes[*name].ty.clone();
        config.with_attr(name, Value::null(ty))
    };
    let plain = names.iter().filter(is_optional).fold(config.clone(), unset);
    if plain != *config
        && let Ok(defaults) = plan(client, None, &plain).await
    {
        let defaults = defaults.object.value.unknown_as_null();
        names.retain(|name| !is_optional(&name) || differs_from(&defaults, name));
    }
    let is_unasked = |name: &&str| config.attr(name).is_some_and(Value::is_blank) && differs_from(config, name);
    names.extend(facts.empty_when_new.iter().map(String::as_str).filter(is_unasked));
    Ok((!names.is_empty()).then(|| format!("has `{}` that the create did not ask for", names.join("`, `"))))
}
