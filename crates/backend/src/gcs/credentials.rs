//! Whom the backend acts as: a token, else the given credentials, else the application's default; then impersonation.

use std::time::Duration;

use backon::Retryable;
use google_cloud_auth::credentials::{
    self, CacheableResource, Credentials, CredentialsProvider, EntityTag, anonymous, external_account,
    external_account_authorized_user, impersonated, service_account, user_account,
};
use google_cloud_auth::errors::CredentialsError;
use hyper::http::Extensions;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::Value;

use crate::sources::text_or_file;
use crate::transport::{PATIENCE, causes, explain};
use crate::{Settings, tls};

const IMPERSONATION_VARIABLES: &[&str] =
    &["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"];

const NO_CREDENTIALS: &str = "no credentials were found, and no metadata server answers; run `gcloud auth \
    application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

/// After a failure that may pass, the library asks again in ten seconds, and repeats the error until then.
const RENEWAL_PAUSE: Duration = Duration::from_secs(12);

pub struct SignIn(Credentials);

impl SignIn {
    pub fn anonymous() -> Self {
        Self(anonymous::Builder::new().build())
    }

    /// An impersonated account gets no more than the `scope`.
    pub fn new(settings: &Settings, universe: Option<String>, scope: &str) -> Result<Self, String> {
        // Google's library takes the process's default. It is no error that there is one already.
        let _ = tls::provider().install_default();
        let token = settings.text_or("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]);
        let given = settings.text_or("credentials", &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"]);
        let source = match (token, given) {
            (Some(token), _) => AccessToken::new(&token)?.into(),
            (None, Some(given)) => from_json(&text_or_file(&given)?)?,
            (None, None) => credentials::Builder::default().build().map_err(explain)?,
        };
        let delegates = settings.texts("impersonate_service_account_delegates");
        let Some(account) = settings.text_or("impersonate_service_account", IMPERSONATION_VARIABLES) else {
            return match delegates.is_empty() {
                true => Ok(Self(source)),
                false => Err("`impersonate_service_account_delegates` needs `impersonate_service_account`".to_owned()),
            };
        };
        let delegates = delegates.iter().map(|delegate| format!("projects/-/serviceAccounts/{delegate}"));
        let builder = impersonated::Builder::from_source_credentials(source)
            .with_target_principal(account)
            .with_scopes([format!("https://www.googleapis.com/auth/{scope}")])
            .with_delegates(delegates);
        let builder = universe.into_iter().fold(builder, impersonated::Builder::with_universe_domain);
        builder.build().map(Self).map_err(explain)
    }

    /// The library keeps the token, and renews it in time.
    pub async fn headers(&self) -> Result<HeaderMap, String> {
        let ask = || self.0.headers(Extensions::new());
        let asking =
            ask.retry([RENEWAL_PAUSE].into_iter()).when(|error| error.is_transient() && !is_without_source(error));
        let reason = match tokio::time::timeout(PATIENCE, asking).await {
            Ok(Ok(CacheableResource::New { data, .. })) => return Ok(data),
            Ok(Err(error)) if is_without_source(&error) => NO_CREDENTIALS.to_owned(),
            Ok(Err(error)) => reason(&error),
            _ => "no token came in time".to_owned(),
        };
        Err(format!("cannot sign in to Google Cloud: {reason}"))
    }
}

/// Whether the search for credentials has come down to the machine's own service, and there is none.
fn is_without_source(error: &CredentialsError) -> bool {
    let mut requests = causes(error).filter_map(|cause| cause.downcast_ref::<reqwest::Error>());
    requests.any(|failed| {
        failed.is_connect() && failed.url().is_some_and(|url| url.path().starts_with("/computeMetadata/"))
    })
}

/// The library's outer layers say only whether to try again.
fn reason(error: &CredentialsError) -> String {
    let innermost = causes(error).filter_map(|cause| cause.downcast_ref::<CredentialsError>()).last().unwrap_or(error);
    explain(innermost)
        .replace(" but future attempts may succeed", "")
        .replace(" and future attempts will not succeed", "")
}

/// No message quotes the text, which is a secret unless it is a mistyped path.
fn from_json(text: &str) -> Result<Credentials, String> {
    let json: Value =
        serde_json::from_str(text).map_err(|_| "`credentials` must be JSON, or the path of a JSON file")?;
    let built = match json["type"].as_str().unwrap_or_default() {
        "service_account" => service_account::Builder::new(json).build(),
        "authorized_user" => user_account::Builder::new(json).build(),
        "external_account" => external_account::Builder::new(json).build(),
        "external_account_authorized_user" => external_account_authorized_user::Builder::new(json).build(),
        "impersonated_service_account" => impersonated::Builder::new(json).build(),
        other => return Err(format!("`credentials` of the type {other:?} are not supported")),
    };
    built.map_err(|error| format!("`credentials` cannot be used: {}", explain(error)))
}

#[derive(Debug)]
struct AccessToken(HeaderValue);

impl AccessToken {
    fn new(token: &str) -> Result<Self, String> {
        let header = HeaderValue::try_from(format!("Bearer {}", token.trim()));
        let mut header = header.map_err(|_| "`access_token` has a character that no token has")?;
        header.set_sensitive(true);
        Ok(Self(header))
    }
}

impl CredentialsProvider for AccessToken {
    async fn headers(&self, _: Extensions) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        let data = HeaderMap::from_iter([(AUTHORIZATION, self.0.clone())]);
        Ok(CacheableResource::New { entity_tag: EntityTag::new(), data })
    }
}
