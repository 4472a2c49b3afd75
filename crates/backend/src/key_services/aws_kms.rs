//! AWS KMS. Its two calls are signed here, since its SDK would be slow to build.

use std::time::SystemTime;

use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4;
use aws_smithy_types::body::SdkBody;
use backon::{ExponentialBuilder, Retryable};
use serde_json::{Value as Json, json};

use super::{DataKey, KeyService, argument, bytes_at, text_at};
use crate::Settings;
use crate::arguments::{Argument, Shape};
use crate::s3::clients::{Clients, endpoint};
use crate::s3::connector::Connector;
use crate::transport::{Answer, explain};

pub const ARGUMENTS: &[Argument] = &[
    argument("kms_key_id", Shape::Text),
    argument("key_spec", Shape::Text),
    argument("encryption_context", Shape::Map),
];

pub const SIGN_IN: &str = "access_key allowed_account_ids assume_role assume_role_with_web_identity custom_ca_bundle \
    ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode forbidden_account_ids http_proxy https_proxy \
    insecure max_retries no_proxy profile region retry_mode secret_key shared_config_files shared_credentials_files \
    skip_credentials_validation skip_metadata_api_check skip_requesting_account_id sts_region token \
    use_dualstack_endpoint use_fips_endpoint";

pub struct Key<'a> {
    settings: &'a Settings,
    id: String,
    spec: String,
    context: serde_json::Map<String, Json>,
}

impl<'a> Key<'a> {
    pub fn new(service: &'a KeyService) -> Result<Self, String> {
        let (id, spec) = (service.own.required("kms_key_id", &[])?, service.own.required("key_spec", &[])?);
        if !["AES_128", "AES_256"].contains(&&*spec) {
            return Err("`key_spec` must be AES_128 or AES_256".to_owned());
        }
        let context = service.own.pairs("encryption_context").into_iter().map(|(name, text)| (name, text.into()));
        Ok(Self { settings: &service.sign_in, id, spec, context: context.collect() })
    }

    pub async fn new_data_key(&self) -> Result<DataKey, String> {
        let (mut request, mut metadata) = (json!({ "KeyId": self.id, "KeySpec": self.spec }), json!({}));
        if !self.context.is_empty() {
            request["EncryptionContext"] = self.context.clone().into();
            metadata["encryption_context"] = self.context.clone().into();
        }
        let answer = self.call("GenerateDataKey", &request).await?;
        metadata["ciphertext_blob"] = text_at(&answer, "CiphertextBlob")?.into();
        Ok(DataKey { key: bytes_at(&answer, "Plaintext")?, metadata })
    }

    pub async fn decrypt(&self, metadata: &Json) -> Result<Vec<u8>, String> {
        let mut request = json!({ "KeyId": self.id, "CiphertextBlob": text_at(metadata, "ciphertext_blob")? });
        if let Some(context) = metadata.get("encryption_context") {
            request["EncryptionContext"] = context.clone();
        }
        bytes_at(&self.call("Decrypt", &request).await?, "Plaintext")
    }

    async fn call(&self, action: &str, request: &Json) -> Result<Json, String> {
        let (clients, connector) = (Clients::new(self.settings).await?, Connector::new(self.settings)?);
        let config = clients.config();
        let region = config.region().map(ToString::to_string).unwrap_or_default();
        let url = endpoint(self.settings, "kms", "").or(config.endpoint_url().map(str::to_owned));
        let url = url.unwrap_or_else(|| public_endpoint(&region, config.use_fips(), config.use_dual_stack()));
        let credentials = config.credentials_provider().ok_or("there is no source of credentials")?;
        let identity = credentials.provide_credentials().await.map_err(explain)?.into();

        let (body, target) = (request.to_string(), format!("TrentService.{action}"));
        let mut headers = vec![("content-type", "application/x-amz-json-1.1"), ("x-amz-target", &*target)];
        let parameters = v4::SigningParams::builder().identity(&identity).region(&region).name("kms");
        let parameters = parameters.time(SystemTime::now()).settings(SigningSettings::default()).build();
        let signable =
            SignableRequest::new("POST", &url, headers.iter().copied(), SignableBody::Bytes(body.as_bytes()));
        let signed = sign(signable.map_err(explain)?, &parameters.map_err(explain)?.into()).map_err(explain)?;
        headers.extend(signed.output().headers());

        let send = || async {
            let request = headers.iter().fold(hyper::Request::post(&url), |request, it| request.header(it.0, it.1));
            let request = request.body(SdkBody::from(&*body)).map_err(|error| (false, explain(error)))?;
            outcome(&connector.send(request).await.map_err(|error| (true, explain(&*error)))?)
        };
        let retries = config.retry_config().map_or(0, |retries| retries.max_attempts() - 1) as usize;
        let pauses = ExponentialBuilder::new().with_min_delay(std::time::Duration::from_millis(250));
        send.retry(pauses.with_max_times(retries)).when(|(may_pass, _)| *may_pass).await.map_err(|(_, reason)| reason)
    }
}

fn public_endpoint(region: &str, uses_fips: Option<bool>, uses_dual_stack: Option<bool>) -> String {
    let domain = match (region.split('-').next(), uses_dual_stack == Some(true)) {
        (Some("cn"), false) => "amazonaws.com.cn",
        (Some("cn"), true) => "api.amazonwebservices.com.cn",
        (Some("eusc"), false) => "amazonaws.eu",
        (Some("eusc"), true) => "api.amazonwebservices.eu",
        (_, false) => "amazonaws.com",
        (_, true) => "api.aws",
    };
    format!("https://kms{}.{region}.{domain}/", if uses_fips == Some(true) { "-fips" } else { "" })
}

/// The error says whether the failure may pass, and what it is.
fn outcome(answer: &Answer) -> Result<Json, (bool, String)> {
    let (status, json) = (answer.status(), serde_json::from_slice::<Json>(answer.body()).unwrap_or_default());
    if status.is_success() {
        return Ok(json);
    }
    let code = json["__type"].as_str().and_then(|name| name.rsplit('#').next()).unwrap_or(status.as_str());
    let message = json["message"].as_str().or(json["Message"].as_str()).unwrap_or("no reason was given");
    Err((status.is_server_error() || code == "ThrottlingException", format!("{code}: {message}")))
}
