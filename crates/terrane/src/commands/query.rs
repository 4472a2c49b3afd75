//! `terrane query`.

use std::collections::HashMap;
use std::process::ExitCode;

use serde_json::json;
use terrane_discover::generate::Generated;
use terrane_discover::query::{self, Results};
use terrane_discover::{Found, Site, inventory};
use terrane_syntax::Diagnostic;
use terrane_value::{Value, json::Plain};

use super::discover::{CommonArguments, generate_for_found, identity_text, visiting};
use crate::context::{Context, Outcome};
use crate::session::Loading;
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
}

/// The code for each listed object, by its type and identity.
type Code<'a> = HashMap<(&'a str, &'a Value), &'a Generated>;

pub async fn run(context: &Context, Arguments { common }: Arguments) -> Outcome {
    let ui = &context.ui;
    if common.json {
        ui.start_json();
    }
    let destination = common.destination()?;
    let (session, state) = common.open(context, &Loading { queries: true, ..Loading::default() }).await?;
    let run_lists = async |site: &Site<'_>| {
        let (results, warnings) = query::run(site).await?;
        let (mut unowned, mut generated) = (Vec::new(), Vec::new());
        if destination.is_some() {
            let doubts;
            (unowned, doubts) =
                inventory::unowned(site, results.iter().flat_map(|one| one.found.clone()).collect()).await?;
            ui.diagnostics(doubts);
            generated = generate_for_found(ui, site, &unowned).await?;
        }
        let code = generated.iter().flat_map(|one| one.objects.iter().map(move |&object| (object, one)));
        let code =
            code.map(|(object, one)| ((&*unowned[object].type_name, &unowned[object].listed.identity), one)).collect();
        for one in &results {
            if common.json { emit(ui, one, &code) } else { print(ui, one) }
        }
        ui.diagnostics(warnings);
        ui.diagnostics(results.iter().filter_map(remark).collect::<Vec<_>>());
        if let Some(destination) = &destination {
            ui.line(destination.write(&generated, site.rules)?);
        }
        Ok(ExitCode::SUCCESS)
    };
    visiting(ui, &session, &state, run_lists).await
}

fn address(results: &Results) -> String {
    format!("{}{}", results.resource, results.key)
}

fn print(ui: &Ui, results: &Results) {
    let row =
        |found: &Found| [address(results), identity_text(&found.listed.identity), found.listed.display_name.clone()];
    ui.table([""; 3], results.found.iter().map(row));
}

fn remark(results: &Results) -> Option<Diagnostic> {
    let (address, count) = (address(results), results.found.len());
    let full = || {
        Diagnostic::warning(format!("{address} stopped at its limit of {count}"))
            .help("raise `limit` to see if there are more")
    };
    if count == 0 {
        Some(Diagnostic::warning(format!("{address} returned 0 results")))
    } else {
        results.is_full.then(full)
    }
}

fn emit(ui: &Ui, results: &Results, code: &Code) {
    let (address, type_name) = (address(results), &*results.resource.type_name);
    ui.events(|stream| {
        let mut event = |kind: &str, message: &str, mut fields: serde_json::Value| {
            fields["address"] = json!(address);
            fields["resource_type"] = json!(type_name);
            stream.info(kind, format!("{address}: {message}"), json!({ kind: fields }))
        };
        event("list_start", "Starting query...", json!({"input_config": Plain(&without_secrets(&results.config))}))?;
        for found in &results.found {
            let listed = &found.listed;
            let schema = found.connection.reader.schema().resources.get(type_name);
            let version = schema.and_then(|schema| schema.identity.as_ref()).map(|identity| identity.version);
            let mut fields = json!({"display_name": listed.display_name, "identity": Plain(&listed.identity), "identity_version": version});
            if let Some(resource) = found.marked_resource() {
                fields["resource_object"] = json!(Plain(&without_secrets(&resource)));
            }
            if let Some(generated) = code.get(&(type_name, &listed.identity)) {
                fields["config"] = json!(generated.resource);
                fields["import_config"] = json!(generated.import);
            }
            event("list_resource_found", "Result found", fields)?;
        }
        event("list_complete", "List complete", json!({"total": results.found.len()}))
    });
}

fn without_secrets(value: &Value) -> Value {
    value.transform(&mut |_, part| {
        if part.is_marked() || !part.is_known() { Value::null(part.ty().clone()) } else { part }
    })
}
