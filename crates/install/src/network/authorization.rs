//! What a request shows to be let in: a registry's token, or a login from `.netrc`.

use netrc::Netrc;
use reqwest::RequestBuilder;
use url::Url;

use super::Network;
use crate::cli_config::{OciLogin, Token};
use crate::error::{Failure, Outcome};

/// Each says which kind of credentials the request would take, also where the user has none.
pub(crate) enum Authorization {
    Token(Option<Token>),
    /// A user and a password.
    Login(Option<(String, String)>),
    Oci(Option<OciLogin>),
    /// The host's token does not go over plain HTTP.
    Withheld,
    /// The registry has said that its package needs none.
    None,
}

impl Authorization {
    pub fn add_to(&self, request: RequestBuilder) -> RequestBuilder {
        match self {
            Self::Token(Some(token)) => request.bearer_auth(token.reveal()),
            Self::Login(Some((user, password))) | Self::Oci(Some(OciLogin::Password(user, password))) => {
                request.basic_auth(user, Some(password))
            }
            Self::Oci(Some(OciLogin::AccessToken(token))) => request.bearer_auth(token),
            _ => request,
        }
    }

    /// What to do about a refusal.
    pub(super) fn help(&self) -> &'static str {
        match self {
            Self::Token(_) => {
                "check the host's credentials: a TF_TOKEN_ variable, or a `credentials` block in the CLI configuration"
            }
            Self::Login(_) => {
                "check the host's login in ~/.netrc, or in the file that NETRC names; no token goes with this request"
            }
            Self::Oci(_) => "run `docker login`, or add an `oci_credentials` block to the CLI configuration",
            Self::Withheld => "a token is sent only over HTTPS, unless a `host` block names the service",
            Self::None => "the registry said that this package needs no credentials, so none were sent",
        }
    }
}

impl Network<'_> {
    pub(super) async fn token(&self, host: &str) -> Outcome<Authorization> {
        let token = self.tokens.get(host, self.config.credentials.token(host, &self.config.environment)).await?;
        Ok(Authorization::Token(token))
    }

    /// For a file, which may be on any host. A user in the URL itself is sent by the client.
    pub fn login(&self, url: &Url) -> Outcome<Authorization> {
        let environment = &self.config.environment;
        let path =
            environment.get("NETRC").map(|path| environment.path(path)).or_else(|| environment.in_home(".netrc"));
        let Some(path) = path.filter(|path| path.is_file() && url.username().is_empty()) else {
            return Ok(Authorization::Login(None));
        };
        let text = String::from_utf8_lossy(&fs_err::read(&path)?).into_owned();
        // The library's message would quote the file.
        let mut netrc: Netrc = (text.trim_start_matches('\u{feff}').parse())
            .map_err(|_| Failure::new(format!("{} is not in the netrc format", path.display())))?;
        let hosts = [url.authority(), url.host_str().unwrap_or_default(), "default"];
        let entry = hosts.into_iter().find_map(|host| netrc.hosts.remove(host));
        Ok(Authorization::Login(entry.map(|entry| (entry.login, entry.password))))
    }
}
