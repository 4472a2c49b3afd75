//! What the remote backends share of HTTP: the client, its time limits, its retries, and the wording of its errors.

use std::error::Error;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::{Bytes, BytesMut};
use http_body_util::BodyExt;
use hyper::Response;
use hyper::body::Body;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, ClientBuilder, Request, RequestBuilder, StatusCode};
use rustls::ClientConfig;
use serde_json::Value;
use tokio::time::timeout;

use crate::objects::Failure;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// How long a server may be silent.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// In bytes a second. Progress cannot be seen behind the system's buffers, so an upload gets time by its size.
const SLOWEST_UPLOAD: u64 = 10_000;

pub type Answer = Response<Bytes>;
pub type BoxError = Box<dyn Error + Send + Sync>;

/// A client that follows no redirect, and takes its proxies from the environment.
pub fn http_client(tls: ClientConfig) -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("terrane/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(tls)
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
}

/// Waits for the whole answer to a request of `length` bytes, for as long as it keeps coming.
pub async fn receive<B, E>(
    sending: impl Future<Output = Result<Response<B>, E>>,
    length: u64,
    patience: Duration,
) -> Result<Answer, BoxError>
where
    B: Body<Data = Bytes, Error: Into<BoxError>> + Unpin,
    E: Into<BoxError>,
{
    let allowance = patience.saturating_add(Duration::from_secs(length / SLOWEST_UPLOAD));
    let (head, mut body) = timeout(allowance, sending).await.map_err(silence)?.map_err(Into::into)?.into_parts();
    let mut bytes = BytesMut::new();
    while let Some(frame) = timeout(patience, body.frame()).await.map_err(silence)? {
        bytes.extend_from_slice(&frame.map_err(Into::into)?.into_data().unwrap_or_default());
    }
    Ok(Response::from_parts(head, bytes.freeze()))
}

fn silence(_: tokio::time::error::Elapsed) -> BoxError {
    "the server did not answer in time".into()
}

/// Sends requests, and sends them again after a failure that may pass.
#[derive(Clone)]
pub struct Sender {
    pub client: Client,
    pub retries: usize,
    pub shortest_pause: Duration,
    pub longest_pause: Duration,
    pub patience: Duration,
}

/// How one try failed.
enum Setback {
    Unprepared(String),
    Unanswered(String),
    Busy(Box<Answer>),
}

impl Sender {
    /// Keeps trying for half a minute, which outlasts a cloud's throttling.
    pub fn new(client: Client) -> Self {
        let (shortest_pause, longest_pause) = (Duration::from_millis(250), Duration::from_secs(16));
        Self { client, retries: 7, shortest_pause, longest_pause, patience: PATIENCE }
    }

    /// The request is prepared anew for each try, since tokens and signatures expire.
    pub async fn send<F>(&self, prepare: impl Fn() -> F) -> Result<Answer, String>
    where
        F: Future<Output = Result<Request, String>>,
    {
        let pauses = ExponentialBuilder::new()
            .with_min_delay(self.shortest_pause)
            .with_max_delay(self.longest_pause)
            .with_max_times(self.retries);
        let outcome = (|| async { self.send_once(prepare().await.map_err(Setback::Unprepared)?).await })
            .retry(pauses)
            .when(|setback| !matches!(setback, Setback::Unprepared(_)))
            .adjust(|setback, pause| pause.map(|pause| setback.asked_pause().unwrap_or(pause).min(self.longest_pause)));
        outcome.await.or_else(|setback| match setback {
            Setback::Busy(answer) => Ok(*answer),
            Setback::Unprepared(reason) | Setback::Unanswered(reason) => Err(reason),
        })
    }

    /// For the services that hand out tokens and addresses.
    pub async fn json(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, String> {
        let answer = self.send(|| async { request().build().map_err(|error| explain(error.without_url())) }).await?;
        let json: Value = serde_json::from_slice(answer.body()).unwrap_or_default();
        if answer.status().is_success() {
            return Ok(json);
        }
        let message =
            ["/error/message", "/error_description", "/message"].iter().find_map(|at| json.pointer(at)?.as_str());
        // OpenBao and Vault put a count on the first line, and the causes below it.
        let listed = json["errors"][0].as_str().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        Err(Failure::refusal(answer.status(), "", message.or(listed.as_deref())).reason)
    }

    async fn send_once(&self, request: Request) -> Result<Answer, Setback> {
        let length = request.body().and_then(|body| body.size_hint().exact()).unwrap_or_default();
        // A URL may hold a token.
        let sending = async { self.client.execute(request).await.map(Response::from).map_err(|e| e.without_url()) };
        let answer = receive(sending, length, self.patience).await;
        let answer = answer.map_err(|error| Setback::Unanswered(explain(&*error)))?;
        match answer.status() {
            StatusCode::NOT_IMPLEMENTED => Ok(answer),
            status if status.is_server_error() || status == 408 || status == 429 => Err(Setback::Busy(answer.into())),
            _ => Ok(answer),
        }
    }
}

impl Setback {
    fn asked_pause(&self) -> Option<Duration> {
        let Self::Busy(answer) = self else { return None };
        header(answer, RETRY_AFTER.as_str())?.parse().ok().map(Duration::from_secs)
    }
}

pub fn header<'a>(answer: &'a Answer, name: &str) -> Option<&'a str> {
    answer.headers().get(name)?.to_str().ok()
}

pub fn causes(error: &(impl Error + ?Sized)) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source())
}

/// An error with those of its causes that it does not quote already, on one line.
pub fn explain(error: impl Error) -> String {
    causes(&error).map(ToString::to_string).fold(error.to_string(), |text, cause| match text.contains(&cause) {
        true => text,
        false => format!("{text}: {cause}"),
    })
}
