//! `terrane metadata functions`, which editors read.

use std::process::ExitCode;

use serde_json::{Map, Value, json};
use terrane_lang::{NamedParameter, Signature, signatures};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the signatures of the built-in functions
    Functions {
        /// Print JSON, which is the only form
        #[arg(long, required = true)]
        json: bool,
    },
}

pub fn run(context: &Context, Arguments { command: Command::Functions { .. } }: Arguments) -> Outcome {
    let both_names =
        |it: Signature| [it.name.to_owned(), format!("core::{}", it.name)].map(|name| (name, described(&it)));
    let all: Map<_, _> = signatures().flat_map(both_names).collect();
    context.ui.line(json!({ "format_version": "1.0", "function_signatures": all }).to_string());
    Ok(ExitCode::SUCCESS)
}

fn described(signature: &Signature) -> Value {
    let mut json = json!({ "description": signature.description, "return_type": signature.returns });
    if !signature.parameters.is_empty() {
        json["parameters"] = signature.parameters.iter().map(parameter).collect();
    }
    if let Some(variadic) = &signature.variadic {
        json["variadic_parameter"] = parameter(variadic);
    }
    json
}

fn parameter(parameter: &NamedParameter) -> Value {
    let mut json = json!({ "name": parameter.name, "type": parameter.ty });
    if parameter.is_nullable {
        json["is_nullable"] = true.into();
    }
    json
}
