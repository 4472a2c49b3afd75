//! OAuth's authorization code grant, with a proof key (RFC 7636) and a redirect to this machine.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use terrane_backend::random_bytes;
use terrane_syntax::Diagnostic;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

use super::secure;
use crate::Installer;
use crate::cli_config::Token;
use crate::error::{Failure, Outcome};
use crate::network::{Authorization, Page, with_form};

const LONGEST_REQUEST: u64 = 1 << 16;
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
struct Service {
    client: String,
    authz: String,
    token: String,
    ports: Option<(u16, u16)>,
    #[serde(default)]
    scopes: Vec<String>,
}

pub struct Redirect {
    pub(super) page: Url,
    token_url: Url,
    client: String,
    listener: TcpListener,
    own_url: String,
    state: String,
    verifier: String,
}

impl Redirect {
    pub(super) async fn new(description: &Value, source: &Page) -> Outcome<Self> {
        let service: Service = serde_json::from_str(&description.to_string())
            .map_err(|error| Failure::new(format!("Its login.v1 describes no authorization code grant: {error}")))?;
        let listener = listen(service.ports.unwrap_or((0, 0))).await?;
        let own_url = format!("http://localhost:{}/login", listener.local_addr()?.port());
        let random = || random_bytes(32).map(|bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes)).map_err(Failure::new);
        let (state, verifier, mut page) = (random()?, random()?, secure(source, &service.authz)?);
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
        page.query_pairs_mut()
            .extend_pairs([("response_type", "code"), ("client_id", &service.client), ("redirect_uri", &own_url)])
            .extend_pairs([("code_challenge_method", "S256"), ("code_challenge", &challenge), ("state", &state)])
            .extend_pairs((!service.scopes.is_empty()).then(|| ("scope", service.scopes.join(" "))));
        let token_url = secure(source, &service.token)?;
        Ok(Self { page, token_url, client: service.client, listener, own_url, state, verifier })
    }

    /// A browser opens connections that it never uses, and asks for icons.
    async fn await_code(&self) -> Outcome<String> {
        let mut visits = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => visits.push(self.answer(accepted?.0)),
                Some(Some(outcome)) = visits.next() => return outcome,
            }
        }
    }

    /// `None` for a request that is not the one awaited.
    async fn answer(&self, mut stream: TcpStream) -> Option<Outcome<String>> {
        let mut lines = BufReader::new((&mut stream).take(LONGEST_REQUEST)).lines();
        let request = lines.next_line().await.ok()??;
        while !lines.next_line().await.ok()??.is_empty() {}
        let url = Url::parse(&self.own_url).ok()?.join(request.split(' ').nth(1)?).ok()?;
        let given = |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let is_ours = given("state").is_some_and(|state| state == self.state);
        let (status, text) = match is_ours {
            true => ("200 OK", "You can close this page, and go back to the terminal."),
            false => ("400 Bad Request", "This is not the login that terrane is waiting for."),
        };
        let head = format!("HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}", text.len());
        stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n{text}").as_bytes()).await.ok();
        let refusal = || Failure::new(format!("The host answered {:?}.", given("error").unwrap_or_default()));
        is_ours.then(|| given("code").ok_or_else(refusal))
    }
}

async fn listen((first, last): (u16, u16)) -> Outcome<TcpListener> {
    for port in first..=last {
        if let Ok(listener) = TcpListener::bind(("127.0.0.1", port)).await {
            return Ok(listener);
        }
    }
    Err(Failure::new(format!("None of the ports {first} to {last}, on which it sends its answer, is free.")))
}

impl Installer<'_> {
    /// Waits until the user has agreed in the browser.
    pub async fn await_token(&self, redirect: Redirect) -> Result<Token, Diagnostic> {
        let waiting = async {
            let code = tokio::time::timeout(PATIENCE, redirect.await_code()).await;
            let code = code.map_err(|_| Failure::new("The browser did not come back within ten minutes."))??;
            let form = [
                ("grant_type", "authorization_code"),
                ("code", &code),
                ("redirect_uri", &redirect.own_url),
                ("client_id", &redirect.client),
                ("code_verifier", &redirect.verifier),
            ];
            let url = &redirect.token_url;
            let answer = self.network.exchange(url, |client| with_form(client.post(url.clone()), &form)).await?;
            let answer: Value = answer.successful(&Authorization::None)?.json()?;
            answer["access_token"].as_str().map(Token::new).ok_or_else(|| Failure::new("The answer has no token."))
        };
        waiting.await.map_err(|failure| failure.help("log in again").into_diagnostic("the login failed"))
    }
}
