//! Getting a token for a host: by OAuth, where it offers `login.v1`, or from its page of tokens, as on HCP Terraform.

mod redirect;

use serde_json::Value;
use terrane_syntax::Diagnostic;
use url::Url;

pub use self::redirect::Redirect;
use crate::Installer;
use crate::cli_config::Token;
use crate::error::{Failure, Outcome};
use crate::network::{Authorization, Page, below};

pub enum LoginMethod {
    Redirect(Box<Redirect>),
    Pasted(Box<TokenPage>),
}

pub struct TokenPage {
    page: Url,
    /// Answers only a valid token.
    account: Url,
}

impl LoginMethod {
    /// Where the user is to go.
    pub fn page(&self) -> &str {
        match self {
            Self::Redirect(redirect) => redirect.page.as_str(),
            Self::Pasted(tokens) => tokens.page.as_str(),
        }
    }
}

impl Installer<'_> {
    pub async fn login_method(&self, host: &str) -> Result<LoginMethod, Diagnostic> {
        self.find_login_method(host)
            .await
            .map_err(|failure| failure.into_diagnostic(format!("cannot log in to {host}")))
    }

    async fn find_login_method(&self, host: &str) -> Outcome<LoginMethod> {
        let absent = || {
            Failure::new("It offers no way to log in.")
                .help("put a token in a TF_TOKEN_ variable or a `credentials` block")
        };
        // The token that is there may have expired.
        let page = self.network.find(&crate::network::discovery_url(host)?, &Authorization::Token(None)).await?;
        let page = page.ok_or_else(absent)?;
        let services: Value = page.json()?;
        if services["login.v1"].is_object() && services["tfe.v2"].is_null() {
            return Ok(LoginMethod::Redirect(Box::new(Redirect::new(&services["login.v1"], &page).await?)));
        }
        let api = secure(&page, services["tfe.v2"].as_str().ok_or_else(absent)?)?;
        let page = api.join("/app/settings/tokens?source=terraform-login").map_err(Failure::new)?;
        Ok(LoginMethod::Pasted(Box::new(TokenPage { page, account: below(&api, &["account", "details"]) })))
    }

    pub async fn check_token(&self, page: &TokenPage, pasted: &str) -> Result<Token, Diagnostic> {
        let token = Token::new(pasted);
        let answer = self.network.get(&page.account, &Authorization::Token(Some(token.clone()))).await;
        answer.map(|_| token).map_err(|it| it.help("log in again").into_diagnostic("the host did not accept the token"))
    }
}

fn secure(page: &Page, link: &str) -> Outcome<Url> {
    let url = Some(page.resolve(link)?).filter(|url| url.scheme() == "https");
    url.ok_or_else(|| Failure::new("It would have the token sent over plain HTTP."))
}
