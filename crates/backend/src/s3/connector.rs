//! Carries the AWS SDK's requests.
//!
//! The SDK's own client cannot skip the check of certificates, which `insecure` asks for, nor trust a self-signed one.
//! And reqwest resolves `./` and `../` in a path, which names another object than the one that was signed for.

mod route;

use std::sync::Arc;
use std::time::Duration;

use aws_sdk_s3::config::SharedHttpClient;
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use hyper::Uri;
use hyper::header::PROXY_AUTHORIZATION;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioTimer};

use self::route::Route;
use crate::Settings;
use crate::sources::read_text;
use crate::tls::{Tls, Verification};
use crate::transport::{Answer, BoxError, PATIENCE, receive};

pub fn transport(settings: &Settings) -> Result<SharedHttpClient, String> {
    let connector = Connector::new(settings)?;
    Ok(http_client_fn(move |limits, _| {
        let limit = limits.read_timeout().map(|read| read + limits.connect_timeout().unwrap_or_default());
        SharedHttpConnector::new(Connector { patience: limit.unwrap_or(PATIENCE), ..connector.clone() })
    }))
}

fn proxies(settings: &Settings) -> Result<Matcher, String> {
    let plain = settings.text_or("http_proxy", &["HTTP_PROXY", "http_proxy"]);
    let secure = settings.text_or("https_proxy", &["HTTPS_PROXY", "https_proxy"]).or(settings.text("http_proxy"));
    for address in plain.iter().chain(&secure) {
        // A matcher passes over an address that it cannot use.
        let proxy = Matcher::builder().all(address).build().intercept(&Uri::from_static("http://host"));
        if !proxy.is_some_and(|proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https"))) {
            return Err("`http_proxy` and `https_proxy` must be http:// or https:// URLs".to_owned());
        }
    }
    let exceptions = settings.text_or("no_proxy", &["NO_PROXY", "no_proxy"]).unwrap_or_default();
    // No proxy can reach this machine, or the addresses at which it gets its credentials.
    let exceptions = format!("{exceptions},localhost,127.0.0.0/8,::1,169.254.0.0/16");
    Ok(Matcher::builder().http(plain.unwrap_or_default()).https(secure.unwrap_or_default()).no(exceptions).build())
}

#[derive(Clone, Debug)]
pub struct Connector {
    client: Client<HttpsConnector<Route>, SdkBody>,
    proxies: Arc<Matcher>,
    /// Short for the metadata service, which most machines lack.
    patience: Duration,
}

impl Connector {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let authorities = settings.text_or("custom_ca_bundle", &["AWS_CA_BUNDLE"]);
        let tls = Tls {
            verification: if settings.flag("insecure") { Verification::Nothing } else { Verification::ChainAndName },
            authorities: authorities.as_deref().map(read_text).transpose()?,
            identity: None,
        };
        let (tls, proxies) = (tls.config()?, Arc::new(proxies(settings)?));
        let connector = HttpsConnector::from((Route::new(proxies.clone(), tls.clone()), tls));
        let client = Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector);
        Ok(Self { client, proxies, patience: PATIENCE })
    }

    pub async fn send(&self, mut request: hyper::Request<SdkBody>) -> Result<Answer, BoxError> {
        // Through a tunnel, the header would reach the server.
        let proxy = self.proxies.intercept(request.uri()).filter(|_| !route::is_tunnelled(request.uri()));
        if let Some(login) = proxy.as_ref().and_then(|proxy| proxy.basic_auth()) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, login.clone());
        }
        let length = request.body().content_length().unwrap_or_default();
        receive(self.client.request(request), length, self.patience).await
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let connector = self.clone();
        HttpConnectorFuture::new(async move {
            let invalid = |error| ConnectorError::user(Box::new(error));
            let request = request.try_into_http1x().map_err(invalid)?;
            let answer = connector.send(request).await.map_err(ConnectorError::io)?;
            HttpResponse::try_from(answer.map(SdkBody::from)).map_err(invalid)
        })
    }
}
