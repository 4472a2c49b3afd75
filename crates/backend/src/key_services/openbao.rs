//! The transit engine of OpenBao or Vault.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::redirect::Policy;
use serde_json::{Value as Json, json};
use url::Url;

use super::{DataKey, KeyService, argument, base64_argument, bytes_at, text_at};
use crate::arguments::{Argument, Shape};
use crate::settings::Given;
use crate::sources::{http_url, read_text, variable};
use crate::tls::{Tls, Verification};
use crate::transport::{Sender, explain, http_client};

pub const ARGUMENTS: &[Argument] = &[
    argument("address", Shape::Text),
    argument("token", Shape::Text),
    argument("key_name", Shape::Text),
    argument("key_length", Shape::Number),
    argument("transit_engine_path", Shape::Text),
    argument("associated_data", Shape::Text),
];

pub struct Key<'a> {
    given: &'a Given,
    address: Url,
    name: String,
    length: u32,
    associated_data: Option<String>,
}

impl<'a> Key<'a> {
    pub fn new(service: &'a KeyService) -> Result<Self, String> {
        let given = &service.own;
        let address = given.text("address").or(setting("ADDR")).unwrap_or("https://127.0.0.1:8200".to_owned());
        let length = given.number_or("key_length", &[])?.unwrap_or(32);
        if ![16, 32, 64].contains(&length) {
            return Err("`key_length` must be 16, 32 or 64".to_owned());
        }
        let (name, associated_data) = (given.required("key_name", &[])?, base64_argument(given, "associated_data")?);
        Ok(Self { given, address: http_url("address", &address)?, name, length, associated_data })
    }

    pub async fn new_data_key(&self) -> Result<DataKey, String> {
        let associated = |mut object: Json| {
            self.associated_data.iter().for_each(|data| object["associated_data"] = json!(data));
            object
        };
        let answer = self.call("datakey/plaintext", &associated(json!({ "bits": self.length * 8 }))).await?;
        let metadata = associated(json!({ "ciphertext": BASE64_STANDARD.encode(text_at(&answer, "ciphertext")?) }));
        Ok(DataKey { key: bytes_at(&answer, "plaintext")?, metadata })
    }

    pub async fn decrypt(&self, metadata: &Json) -> Result<Vec<u8>, String> {
        let mut request = json!({ "ciphertext": String::from_utf8_lossy(&bytes_at(metadata, "ciphertext")?) });
        if let Ok(data) = text_at(metadata, "associated_data") {
            request["associated_data"] = data.into();
        }
        bytes_at(&self.call("decrypt", &request).await?, "plaintext")
    }

    async fn call(&self, action: &str, request: &Json) -> Result<Json, String> {
        let engine = self.given.text("transit_engine_path").unwrap_or("transit".to_owned());
        let (mut url, path) = (self.address.clone(), format!("v1/{engine}/{action}"));
        let segments = path.split('/').filter(|segment| !segment.is_empty()).chain([&*self.name]);
        url.path_segments_mut().expect("it has a host").pop_if_empty().extend(segments);
        let token = self.given.text("token").or(setting("TOKEN"));
        let headers = [("x-vault-token", token), ("x-vault-namespace", setting("NAMESPACE"))];
        let sender = sender()?;
        let post = || {
            let headers = headers.iter().filter_map(|(name, text)| Some((*name, text.as_ref()?.trim())));
            headers.fold(sender.client.put(url.clone()), |put, (name, text)| put.header(name, text)).json(request)
        };
        Ok(sender.json(post).await?.get_mut("data").map(Json::take).unwrap_or_default())
    }
}

/// A variable of the environment, under the name of either product.
fn setting(name: &str) -> Option<String> {
    variable(&format!("BAO_{name}")).or_else(|| variable(&format!("VAULT_{name}")))
}

fn sender() -> Result<Sender, String> {
    let file = |name| setting(name).as_deref().map(read_text).transpose();
    let is_unchecked = setting("SKIP_VERIFY").is_some_and(|flag| ["1", "t", "true"].contains(&&*flag.to_lowercase()));
    let tls = Tls {
        verification: if is_unchecked { Verification::Nothing } else { Verification::ChainAndName },
        authorities: file("CACERT")?,
        identity: file("CLIENT_CERT")?.zip(file("CLIENT_KEY")?),
    };
    // A standby server sends its clients to the active one.
    let once = Policy::custom(|attempt| match attempt.previous() {
        [first] if first.scheme() == "http" || attempt.url().scheme() == "https" => attempt.follow(),
        _ => attempt.stop(),
    });
    Ok(Sender::new(http_client(tls.config()?).redirect(once).build().map_err(explain)?))
}
