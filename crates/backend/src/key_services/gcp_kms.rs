//! Google's Cloud KMS, which wraps a key that is made here.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use url::Url;

use super::{DataKey, KeyService, argument, base64_argument, bytes_at, random_bytes, sender, text_at};
use crate::Settings;
use crate::arguments::{Argument, Shape};
use crate::gcs::credentials::SignIn;
use crate::transport::explain;

pub const ARGUMENTS: &[Argument] = &[
    argument("kms_encryption_key", Shape::Text),
    argument("key_length", Shape::Number),
    argument("additional_authenticated_data", Shape::Text),
];

pub const SIGN_IN: &str = "access_token credentials impersonate_service_account impersonate_service_account_delegates";

pub struct Key<'a> {
    settings: &'a Settings,
    /// `projects/P/locations/L/keyRings/R/cryptoKeys/K`.
    name: String,
    length: u32,
    associated_data: Option<String>,
}

impl<'a> Key<'a> {
    pub fn new(service: &'a KeyService) -> Result<Self, String> {
        Ok(Self {
            settings: &service.sign_in,
            name: service.own.required("kms_encryption_key", &[])?,
            length: service.key_length()?,
            associated_data: base64_argument(&service.own, "additional_authenticated_data")?,
        })
    }

    pub async fn new_data_key(&self) -> Result<DataKey, String> {
        let key = random_bytes(self.length)?;
        let answer = self.call("encrypt", json!({ "plaintext": BASE64_STANDARD.encode(&key) })).await?;
        Ok(DataKey { key, metadata: json!({ "ciphertext": text_at(&answer, "ciphertext")? }) })
    }

    pub async fn decrypt(&self, metadata: &Json) -> Result<Vec<u8>, String> {
        bytes_at(&self.call("decrypt", json!({ "ciphertext": text_at(metadata, "ciphertext")? })).await?, "plaintext")
    }

    async fn call(&self, action: &str, mut request: Json) -> Result<Json, String> {
        if let Some(data) = &self.associated_data {
            request["additionalAuthenticatedData"] = json!(data);
        }
        let mut url = Url::parse("https://cloudkms.googleapis.com/v1").map_err(explain)?;
        url.path_segments_mut().expect("it has a host").extend(format!("{}:{action}", self.name).split('/'));
        let (headers, sender) = (SignIn::new(self.settings, None, "cloudkms")?.headers().await?, sender()?);
        sender.json(|| sender.client.post(url.clone()).headers(headers.clone()).json(&request)).await
    }
}
