//! A backend's settings as the user writes them: in the `backend` block, and with `-backend-config`.

use terrane_backend::{Kind, Settings};
use terrane_lang::evaluate_constant;
use terrane_syntax::{Attribute, Body, BodySchema, Diagnostic, Diagnostics, SourceFile, parse_expression, parse_file};
use terrane_value::Value;

use crate::context::failed;

pub fn read(block: &terrane_config::Backend) -> Result<Settings, Diagnostics> {
    let kind: Kind = block.kind.parse().map_err(|refusal: String| {
        let help = "move the state to one of those, with `terraform init -migrate-state`";
        Diagnostic::error(refusal).at(block.body.anchor()).help(help)
    })?;
    let mut settings = Settings::new(kind);
    add_body(&mut settings, &block.body)?;
    Ok(settings)
}

/// Applies one `-backend-config`: `NAME=VALUE`, or else the name of a file, which `evaluate` works out.
pub fn add_option(
    settings: &mut Settings,
    option: &str,
    evaluate: impl FnOnce(&Body) -> Result<Body, Diagnostics>,
) -> Result<(), Diagnostics> {
    let Some((name, text)) = option.split_once('=') else {
        let bytes = std::fs::read(option).map_err(failed(format!("cannot read the -backend-config file {option}")))?;
        let (body, diagnostics) = parse_file(&SourceFile::from_bytes(option, bytes)?);
        return diagnostics
            .into_result(())
            .and_then(|()| add_body(settings, &evaluate(&body)?))
            .map_err(without_source);
    };
    let name = name.trim();
    let value = if settings.takes_plain_text(name) {
        Value::string(text)
    } else {
        let source = SourceFile::new(format!("<-backend-config {name}>"), text);
        parse_expression(&source).and_then(|expression| evaluate_constant(&expression)).map_err(without_source)?
    };
    Ok(settings.set(name, &value).map_err(|reason| {
        let names = settings.kind.arguments().iter().map(|argument| argument.name).filter(|other| *other != name);
        Diagnostic::error(format!("invalid -backend-config: {reason}")).suggest(name, names)
    })?)
}

/// These options are where credentials go, so their lines are not quoted.
fn without_source(diagnostics: Diagnostics) -> Diagnostics {
    diagnostics.map(Diagnostic::hide_source)
}

pub fn add_body(settings: &mut Settings, body: &Body) -> Result<(), Diagnostics> {
    let names: Vec<_> = settings.kind.arguments().iter().map(|argument| argument.name).collect();
    let (content, mut diagnostics) = body.content(&BodySchema { optional: &names, ..BodySchema::default() });
    for attribute in &content.attributes {
        diagnostics.collect(add_attribute(settings, attribute));
    }
    diagnostics.into_result(())
}

fn add_attribute(settings: &mut Settings, attribute: &Attribute) -> Result<(), Diagnostics> {
    let expression = attribute.expr.without_json_templates();
    if !expression.traversals().is_empty() {
        return Err(Diagnostic::error("this setting of a backend cannot refer to variables or locals here")
            .at(expression.span())
            .help("write the value itself; for another root module, run `terrane init` in its folder")
            .into());
    }
    let set = settings.set(&attribute.name, &evaluate_constant(&expression)?);
    Ok(set.map_err(|reason| Diagnostic::error(reason).at(expression.span()))?)
}
