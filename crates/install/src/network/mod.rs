//! HTTP with retries and limits, and the discovery of a host's services.

mod authorization;
mod discovery;

use std::collections::HashMap;
use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode, redirect};
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use url::Url;

pub(crate) use self::authorization::Authorization;
pub(crate) use self::discovery::discovery_url;
use crate::CliConfig;
use crate::cli_config::Token;
use crate::error::{Failure, Outcome};
use crate::events::Transfer;

const MAX_DOCUMENT_BYTES: u64 = 32 << 20;
const MAX_DOWNLOAD_BYTES: u64 = 4 << 30;
const MAX_REDIRECTS: usize = 10;
const DEFAULT_RETRIES: u32 = 2;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a download may go without a byte.
const STALL: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Computes each key's value once, however many tasks ask for it at a time.
pub(crate) struct Memo<T>(Mutex<HashMap<String, Arc<OnceCell<T>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    pub async fn get(&self, key: &str, compute: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.into()).or_default().clone();
        cell.get_or_try_init(|| compute).await.cloned()
    }
}

/// An answer, read whole.
pub(crate) struct Page {
    /// After redirects: relative URLs in the page start here.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Page {
    /// `authorization` is what the request showed.
    pub fn successful(self, authorization: &Authorization) -> Outcome<Self> {
        if self.status.is_success() { Ok(self) } else { Err(refusal(&self.url, self.status, authorization)) }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Outcome<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            Failure::new(format!("the answer from {} is not as the protocol says: {error}", shown(&self.url)))
        })
    }

    pub fn resolve(&self, link: &str) -> Outcome<Url> {
        let url = self.url.join(link).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
        url.ok_or_else(|| Failure::new(format!("the answer from {} has a link that is no HTTP URL", shown(&self.url))))
    }
}

/// How one attempt failed.
enum Setback {
    Passing(Failure, Option<Duration>),
    Lasting(Failure),
}

pub(crate) struct Network<'a> {
    config: &'a CliConfig,
    /// Made on first use: reading the system's certificates takes longer than a whole `init` from a mirror.
    client: OnceLock<Result<Client, String>>,
    hosts: Memo<Arc<discovery::Services>>,
    tokens: Memo<Option<Token>>,
}

impl<'a> Network<'a> {
    pub fn new(config: &'a CliConfig) -> Self {
        Self { config, client: OnceLock::new(), hosts: Memo::default(), tokens: Memo::default() }
    }

    /// A small document; `None` if the server says that there is none.
    pub async fn find(&self, url: &Url, authorization: &Authorization) -> Outcome<Option<Page>> {
        let page = self.exchange(url, |client| authorization.add_to(client.get(url.clone()))).await?;
        match page.status {
            StatusCode::NOT_FOUND => Ok(None),
            status if status.is_success() => Ok(Some(page)),
            status => Err(refusal(url, status, authorization)),
        }
    }

    /// A small answer of any status, unless it is one that may pass.
    pub async fn exchange(&self, url: &Url, request: impl Fn(&Client) -> RequestBuilder) -> Outcome<Page> {
        let timeout = self.config.registry_timeout.unwrap_or(DEFAULT_TIMEOUT);
        retrying(self.config.registry_retries, async || {
            let response = self.send(url, &request, timeout).await?;
            let (url, status, headers) = (response.url().clone(), response.status(), response.headers().clone());
            let mut page = Page { url, status, headers, body: Vec::new() };
            copy(response, &mut page.body, MAX_DOCUMENT_BYTES, None).await?;
            Ok(page)
        })
        .await
    }

    pub async fn get(&self, url: &Url, authorization: &Authorization) -> Outcome<Page> {
        self.find(url, authorization).await?.ok_or_else(|| refusal(url, StatusCode::NOT_FOUND, authorization))
    }

    /// Saves an archive.
    pub async fn download(
        &self,
        url: &Url,
        authorization: &Authorization,
        path: &Path,
        retries: Option<u32>,
        transfer: &Transfer<'_>,
    ) -> Outcome<()> {
        retrying(retries.or(self.config.download_retries), async || {
            let response = self.send(url, |client| authorization.add_to(client.get(url.clone())), STALL).await?;
            if !response.status().is_success() {
                return Err(Setback::Lasting(refusal(url, response.status(), authorization)));
            }
            let mut file = fs_err::File::create(path).map_err(|error| Setback::Lasting(error.into()))?;
            copy(response, &mut file, MAX_DOWNLOAD_BYTES, Some(transfer)).await
        })
        .await
    }

    async fn send(
        &self,
        url: &Url,
        request: impl Fn(&Client) -> RequestBuilder,
        timeout: Duration,
    ) -> Result<Response, Setback> {
        let client = self.client.get_or_init(client).as_ref().map_err(|why| Setback::Lasting(Failure::new(why)))?;
        let silent = |_| Setback::Passing(Failure::new(format!("{} gave no answer in {timeout:?}", shown(url))), None);
        let response = tokio::time::timeout(timeout, request(client).send()).await.map_err(silent)?;
        let response = response.map_err(|error| broken(url, error))?;
        let status = response.status();
        if status == StatusCode::TOO_MANY_REQUESTS
            || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
        {
            let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            return Err(Setback::Passing(refusal(url, status, &Authorization::None), seconds.map(Duration::from_secs)));
        }
        Ok(response)
    }
}

pub(crate) fn with_form(request: RequestBuilder, fields: &[(&str, &str)]) -> RequestBuilder {
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(body)
}

/// The client follows `HTTPS_PROXY`, `NO_PROXY` and `SSL_CERT_FILE`, and drops credentials at a redirect to another host.
fn client() -> Result<Client, String> {
    // An error means that another part of the program has installed the same provider.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far quicker than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let redirects = redirect::Policy::custom(|attempt| {
        if attempt.previous().len() > MAX_REDIRECTS {
            attempt.error("too many redirects")
        } else if attempt.url().scheme() != "https" && attempt.previous().iter().any(|url| url.scheme() == "https") {
            attempt.error("a redirect from HTTPS to plain HTTP")
        } else {
            attempt.follow()
        }
    });
    let builder = Client::builder().user_agent(concat!("terrane/", env!("CARGO_PKG_VERSION")));
    builder.redirect(redirects).referer(false).read_timeout(STALL).build().map_err(|error| causes(&error))
}

async fn retrying<T, Attempt>(retries: Option<u32>, attempt: impl Fn() -> Attempt) -> Outcome<T>
where
    Attempt: Future<Output = Result<T, Setback>>,
{
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(250))
        .with_factor(4.0)
        .with_max_delay(LONGEST_PAUSE)
        .with_max_times(retries.unwrap_or(DEFAULT_RETRIES) as usize);
    let pause_for = |setback: &Setback, pause: Option<Duration>| match setback {
        Setback::Passing(_, asked) => pause.map(|pause| asked.unwrap_or(pause).min(LONGEST_PAUSE)),
        Setback::Lasting(_) => None,
    };
    attempt
        .retry(pauses)
        .adjust(pause_for)
        .await
        .map_err(|(Setback::Passing(failure, _) | Setback::Lasting(failure))| failure)
}

async fn copy(
    mut response: Response,
    sink: &mut (dyn Write + Send),
    limit: u64,
    transfer: Option<&Transfer<'_>>,
) -> Result<(), Setback> {
    let (url, total) = (response.url().clone(), response.content_length());
    let mut received = 0;
    while let Some(chunk) = response.chunk().await.map_err(|error| broken(&url, error))? {
        received += chunk.len() as u64;
        if received.max(total.unwrap_or(0)) > limit {
            let reason = format!("{} is larger than the limit of {} MiB", shown(&url), limit >> 20);
            return Err(Setback::Lasting(Failure::new(reason)));
        }
        sink.write_all(&chunk).map_err(|error| Setback::Lasting(error.into()))?;
        transfer.inspect(|transfer| transfer.advance(received, total));
    }
    Ok(())
}

fn broken(url: &Url, error: reqwest::Error) -> Setback {
    let lasting = error.is_builder() || error.is_redirect();
    let failure = Failure::new(format!("the request to {} failed: {}", shown(url), causes(&error.without_url())))
        .help("check the network, and HTTPS_PROXY or SSL_CERT_FILE if you need them");
    if lasting { Setback::Lasting(failure) } else { Setback::Passing(failure, None) }
}

fn refusal(url: &Url, status: StatusCode, authorization: &Authorization) -> Failure {
    let failure = Failure::new(format!("{} answered {status}", shown(url)));
    let is_denial = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
    if is_denial { failure.help(authorization.help()) } else { failure }
}

fn causes(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// A URL without its user and its query, either of which may be a secret.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
}

/// The URL below `base`, with each segment escaped.
pub(crate) fn below(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
