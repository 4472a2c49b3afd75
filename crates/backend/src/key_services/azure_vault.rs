//! Azure Key Vault and Managed HSM, which wrap a key that is made here.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value as Json, json};
use url::Url;

use super::{DataKey, KeyService, argument, bytes_at, random_bytes, sender, text_at};
use crate::Settings;
use crate::arguments::{Argument, Shape};
use crate::azurerm::cloud::Environment;
use crate::azurerm::identity::Identity;
use crate::sources::http_url;

pub const ARGUMENTS: &[Argument] = &[
    argument("vault_uri", Shape::Text),
    argument("vault_key_name", Shape::Text),
    argument("key_length", Shape::Number),
    argument("symmetric", Shape::Flag),
    argument("symmetric_key_size", Shape::Number),
];

pub const SIGN_IN: &str = "client_certificate client_certificate_password client_certificate_path client_id \
    client_id_file_path client_secret client_secret_file_path environment metadata_host msi_endpoint \
    oidc_request_token oidc_request_url oidc_token oidc_token_file_path subscription_id tenant_id \
    use_aks_workload_identity use_cli use_msi use_oidc";

/// The service's name for each part of a wrapped key, and the name in the metadata. The two differ in their base 64.
const PARTS: [(&str, &str); 4] =
    [("value", "ciphertext"), ("iv", "iv"), ("tag", "authentication_tag"), ("aad", "additional_authenticated_data")];

pub struct Key<'a> {
    settings: &'a Settings,
    vault: Url,
    /// What a token is asked for, such as `https://vault.azure.net`.
    resource: String,
    name: String,
    length: u32,
    algorithm: String,
}

impl<'a> Key<'a> {
    pub fn new(service: &'a KeyService) -> Result<Self, String> {
        let own = &service.own;
        let algorithm = match (own.flag("symmetric"), own.number_or("symmetric_key_size", &[])?) {
            (false, _) => "RSA-OAEP-256".to_owned(),
            (true, Some(bits @ (128 | 192 | 256))) => format!("A{bits}GCM"),
            (true, _) => return Err("with `symmetric`, `symmetric_key_size` must be 128, 192 or 256".to_owned()),
        };
        let vault = http_url("vault_uri", &own.required("vault_uri", &[])?)?;
        let domain = vault.domain().and_then(|host| host.split_once('.')).filter(|_| vault.scheme() == "https");
        let resource = format!("https://{}", domain.ok_or("`vault_uri` must be like https://NAME.vault.azure.net")?.1);
        let (name, length) = (own.required("vault_key_name", &[])?, service.key_length()?);
        Ok(Self { settings: &service.sign_in, vault, resource, name, length, algorithm })
    }

    pub async fn new_data_key(&self) -> Result<DataKey, String> {
        let key = random_bytes(self.length)?;
        let request = json!({ "alg": self.algorithm, "value": BASE64_URL_SAFE_NO_PAD.encode(&key) });
        let answer = self.call(&["encrypt"], &request).await?;
        let mut metadata =
            json!({ "algo": self.algorithm, "key_version": text_at(&answer, "kid")?.rsplit('/').next() });
        for (theirs, ours) in PARTS.into_iter().filter(|(theirs, _)| *theirs == "value" || answer[theirs].is_string()) {
            metadata[ours] = BASE64_STANDARD.encode(answered_bytes(&answer, theirs)?).into();
        }
        Ok(DataKey { key, metadata })
    }

    pub async fn decrypt(&self, metadata: &Json) -> Result<Vec<u8>, String> {
        let mut request = json!({ "alg": text_at(metadata, "algo").unwrap_or(&self.algorithm) });
        for (theirs, ours) in PARTS.into_iter().filter(|(_, ours)| text_at(metadata, ours).is_ok()) {
            request[theirs] = BASE64_URL_SAFE_NO_PAD.encode(bytes_at(metadata, ours)?).into();
        }
        let path: Vec<_> = text_at(metadata, "key_version").into_iter().chain(["decrypt"]).collect();
        answered_bytes(&self.call(&path, &request).await?, "value")
    }

    async fn call(&self, path: &[&str], request: &Json) -> Result<Json, String> {
        let (mut url, sender) = (self.vault.clone(), sender()?);
        url.path_segments_mut().expect("it has a host").pop_if_empty().extend(["keys", &self.name]).extend(path);
        url.set_query(Some("api-version=7.4"));
        let cloud = Environment::new(self.settings)?.cloud(&sender).await?;
        let token = Identity::new(self.settings)?.token(&self.resource, &cloud, &sender).await?;
        sender.json(|| sender.client.post(url.clone()).bearer_auth(&token).json(request)).await
    }
}

fn answered_bytes(answer: &Json, field: &str) -> Result<Vec<u8>, String> {
    let bytes = answer[field].as_str().and_then(|text| BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok());
    bytes.ok_or_else(|| format!("the answer has no `{field}` in base 64"))
}
