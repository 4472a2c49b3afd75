//! `terrane login` and `terrane logout`.

use std::process::{ExitCode, Stdio};

use terrane_install::{Installer, LoginMethod, TokenStore};
use terrane_syntax::Diagnostic;

use crate::context::{Context, Outcome, setting};

#[derive(clap::Args)]
pub struct Arguments {
    /// The host of a registry
    #[arg(default_value = "app.terraform.io")]
    host: String,
}

pub async fn login(context: &Context, Arguments { host }: Arguments) -> Outcome {
    let (ui, project, config) = (&context.ui, context.project(), context.cli_config()?);
    let (store, installer) = (TokenStore::new(config, &host)?, Installer::new(&project, config, &|_| {})?);
    let method = installer.login_method(store.host()).await?;
    let question = format!("Get a token for {} with your browser, and keep it in {}?", store.host(), store.place());
    if !ui.confirm(&question).await? {
        return Err(Diagnostic::error("login cancelled").detail("Nothing was stored.").into());
    }
    ui.line(format!("If no browser opens, go to:\n\n    {}\n", method.page()));
    open_browser(method.page());
    let token = match method {
        LoginMethod::Redirect(redirect) => installer.await_token(*redirect).await?,
        LoginMethod::Pasted(page) => {
            installer.check_token(&page, &ui.ask("Make a token there, and paste it here.", true).await?).await?
        }
    };
    ui.diagnostics(store.keep(&token).await?);
    ui.success(format!("Success! The token for {} is in {}.", store.host(), store.place()));
    Ok(ExitCode::SUCCESS)
}

pub async fn logout(context: &Context, Arguments { host }: Arguments) -> Outcome {
    let store = TokenStore::new(context.cli_config()?, &host)?;
    let (was_there, warnings) = store.forget().await?;
    context.ui.diagnostics(warnings);
    context.ui.line(match was_there {
        true => format!("Removed the token for {}. It stays valid until you revoke it there.", store.host()),
        false => format!("No credentials for {} are stored.", store.host()),
    });
    Ok(ExitCode::SUCCESS)
}

fn open_browser(url: &str) {
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let mut browser = tokio::process::Command::new(setting("BROWSER").unwrap_or(usual.to_owned()));
    // The address has been printed, for a machine that has no browser.
    let _ = browser.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}
