//! Found means ours: asking an instance's provider where it is, and whose an object is.

use terrane_eval::blocker::Outcome;
use terrane_eval::walk::Client;
use terrane_naming::Inquiry;
use terrane_ownership::account::{self, Verdict};
use terrane_state::Place;
use terrane_syntax::{Diagnostic, Severity};
use terrane_value::Value;

use super::claim::{Claim, Strictness};
use super::find::Found;

pub(super) fn inquiry<'a>(client: &'a Client, settings: &'a Value) -> Inquiry<'a> {
    let (provider, listings) = (client.reader(), &client.provider().listings);
    Inquiry { provider, settings, listings, type_name: client.type_name(), meta: client.meta() }
}

/// Where an object with this plan would be created.
pub async fn place(client: &Client, planned: &Value) -> Outcome<Place> {
    let settings = client.walk.settings_of(&client.provider().address).await?;
    Ok(terrane_ownership::place(&client.walk.run.naming_rules, inquiry(client, &settings), planned).await)
}

/// Only the new forms pay for a listing.
pub async fn verdict(
    client: &Client,
    found: &Found,
    config: Option<&Value>,
    strictness: Strictness,
) -> Outcome<Verdict> {
    let settings = client.walk.settings_of(&client.provider().address).await?;
    let (rules, inquiry) = (&client.walk.run.naming_rules, inquiry(client, &settings));
    let arguments = config.cloned().unwrap_or_else(|| client.schema().block.empty_value());
    Ok(match account::as_stated(rules, inquiry, &found.object, &arguments).await? {
        Verdict::Ours if strictness == Strictness::Refuse => account::as_listed(rules, inquiry, &found.object).await,
        verdict => verdict,
    })
}

/// Refuses, or warns of, an object that lies outside the account in which the resource would be created.
pub async fn check(client: &Client, claim: &Claim, found: &Found, config: Option<&Value>) -> Outcome<()> {
    let (address, object) = (&client.address, found.describe());
    match (verdict(client, found, config, claim.strictness).await?, claim.strictness) {
        (Verdict::Ours, _) | (Verdict::Unchecked | Verdict::Failed(_), Strictness::Warn) => {}
        (Verdict::Failed(errors), Strictness::Refuse) => {
            let cause = errors.iter().map(|error| format!("{}\n{}", error.summary, error.detail)).collect::<Vec<_>>();
            let error = Diagnostic::error(format!("could not check whose the object for {address} is"))
                .at(&claim.span)
                .detail(cause.join("\n"))
                .help("run the command again; a plain import block does not need this check");
            return Err(client.fail(error));
        }
        (Verdict::Unchecked, Strictness::Refuse) => {
            let warning = Diagnostic::warning("the owner of an object could not be checked")
                .detail(format!(
                    "{address} adopts {object}, which can be read, and yet may lie in another account. The provider \
                     could not say which objects are this account's."
                ))
                .help("make sure that it is yours, or allow the provider to list such objects");
            client.walk.warn([client.locate(warning)]);
        }
        (Verdict::Foreign(owners), strictness) => {
            let whose = match owners.filter(|_| !found.is_secret && !config.is_some_and(Value::contains_marks)) {
                Some((theirs, ours)) => format!("It lies in {theirs}, and the resource would be created in {ours}."),
                None => "It can be read, but it does not lie where the resource would be created.".to_owned(),
            };
            let severity = if strictness == Strictness::Refuse { Severity::Error } else { Severity::Warning };
            let summary = format!("the object for {address} belongs to another account, project or subscription");
            let diagnostic = Diagnostic::new(severity, summary)
                .at(&claim.span)
                .detail(format!("{address} is to adopt {object}. {whose}"))
                .help("choose another name, or read the object with a data source, or use its owner's provider");
            if severity == Severity::Error {
                return Err(client.fail(diagnostic));
            }
            client.walk.warn([client.locate(diagnostic)]);
        }
    }
    Ok(())
}
