//! `terrane version`.

use std::process::ExitCode;

use serde_json::json;
use terrane_config::LANGUAGE_VERSION;
use terrane_install::Platform;

use crate::context::{Context, Outcome};
use crate::session::Providers;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    // Wrappers ask for the version first, and a damaged lock file is better reported by the command that they came for.
    let selections = Providers::new(context).versions().unwrap_or_default();
    let platform = Platform::current();
    if arguments.json {
        context.ui.document(&json!({
            "terrane_version": VERSION,
            "terraform_version": LANGUAGE_VERSION.to_string(),
            "platform": platform.to_string(),
            "provider_selections": selections,
            "terraform_outdated": false,
        }));
        return Ok(ExitCode::SUCCESS);
    }
    // Wrappers take the first version that they see for Terraform's, and refuse one that is too low.
    context.ui.line(format!("Terraform v{LANGUAGE_VERSION} language, run by terrane v{VERSION}\non {platform}"));
    for (source, version) in selections {
        context.ui.line(format!("+ provider {source} v{version}"));
    }
    Ok(ExitCode::SUCCESS)
}
