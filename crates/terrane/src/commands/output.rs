//! `terrane output`.

use std::path::PathBuf;
use std::process::ExitCode;

use terrane_lang::to_console;
use terrane_render::json;
use terrane_syntax::Diagnostic;
use terrane_value::{Type, Value, convert};

use crate::backend::{Selected, StateFileArguments};
use crate::context::{Context, Outcome};
use crate::ui::{DocumentArguments, SensitiveArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print only this output's value, even if it is sensitive
    name: Option<String>,
    #[command(flatten)]
    format: DocumentArguments,
    #[command(flatten)]
    sensitive: SensitiveArguments,
    /// Print a string, number or boolean as it is, with no quotes and no newline
    #[arg(long, requires = "name", conflicts_with = "json")]
    raw: bool,
    /// Read this state file instead
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let backend = Selected::current(context, None, &StateFileArguments::reading(arguments.state)).await?;
    let state = backend.read(context).await?.unwrap_or_default();
    let (ui, format) = (&context.ui, &arguments.format);
    arguments.sensitive.apply(ui);
    if arguments.name.is_none() {
        format.write(ui, |out| json::outputs(out, &state))?;
    }
    match &arguments.name {
        None if format.json => {}
        _ if state.outputs.is_empty() && !format.json => ui.diagnostics(
            Diagnostic::warning("no outputs found")
                .detail("The state holds none. An output is recorded by an apply, unless its value is null."),
        ),
        None => ui.print(|printer| printer.outputs(&state)),
        Some(name) => {
            let output = state.outputs.get(name).ok_or_else(|| {
                Diagnostic::error(format!("the state has no output `{name}`"))
                    .help("a new output is recorded by the next `terrane apply`")
                    .suggest(name, state.outputs.keys())
            })?;
            format.write(ui, |out| json::value(out, &output.value))?;
            if arguments.raw {
                let text = raw(name, &output.value)?;
                ui.write(|out| out.write_all(text.as_bytes()));
            } else if !format.json {
                ui.line(to_console(&output.value));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn raw(name: &str, value: &Value) -> Result<String, Diagnostic> {
    let text = convert(value, &Type::String).ok().and_then(|text| text.as_str().map(str::to_owned));
    text.ok_or_else(|| {
        Diagnostic::error(format!("the output `{name}` is no string, number or boolean, so -raw cannot print it"))
            .help("use -json")
    })
}
