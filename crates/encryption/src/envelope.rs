//! The JSON in which OpenTofu keeps what is encrypted, and the choice among a method and its fallbacks.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use terrane_state::{Codec, State};

use crate::key_provider::Metadata;
use crate::method::Method;

const VERSION: &str = "v0";

const NOT_ENCRYPTED: &str = "it is not encrypted, so anybody may have written it. To read it all the same, give \
    the `encryption` block a `fallback` to a method of the type `unencrypted`";

#[derive(Serialize, Deserialize)]
struct Envelope {
    /// Backends read these two of a state.
    #[serde(skip_serializing_if = "Option::is_none")]
    serial: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<String>,
    meta: Option<Metadata>,
    #[serde(default)]
    encrypted_data: String,
    encryption_version: String,
}

impl Envelope {
    fn of(stored: &[u8]) -> Option<Self> {
        // The search is far quicker than parsing a large state twice.
        let text = str::from_utf8(stored).ok().filter(|text| text.contains("\"encryption_version\""))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
    }
}

pub fn is_encrypted(stored: &[u8]) -> bool {
    Envelope::of(stored).is_some()
}

/// The method that writes, and then its fallbacks. `None` stands for `unencrypted`.
pub struct Methods(pub Vec<Option<Method>>);

impl Methods {
    fn seal(&self, plain: Bytes, state: Option<&State>) -> io::Result<Bytes> {
        let Some(method) = &self.0[0] else { return Ok(plain) };
        let failed = |reason| io::Error::other(format!("cannot encrypt with {}: {reason}", method.address));
        let (sealed, metadata) = method.encrypt(&plain).map_err(failed)?;
        let envelope = Envelope {
            serial: state.map(|state| state.serial),
            lineage: state.map(|state| state.lineage.clone()),
            meta: Some(metadata),
            encrypted_data: BASE64_STANDARD.encode(sealed),
            encryption_version: VERSION.to_owned(),
        };
        Ok(serde_json::to_vec(&envelope)?.into())
    }

    /// The content, and the place of the method that read it.
    fn open(&self, stored: Bytes) -> Result<(Bytes, usize), String> {
        let Some(envelope) = Envelope::of(&stored) else {
            if looks_encrypted(&stored) {
                return Err("it is encrypted, but damaged, so it cannot be decrypted".to_owned());
            }
            return self
                .0
                .iter()
                .position(Option::is_none)
                .map(|place| (stored, place))
                .ok_or(NOT_ENCRYPTED.to_owned());
        };
        if envelope.encryption_version != VERSION {
            return Err(format!("it cannot be decrypted: its encryption is of a later version than {VERSION}"));
        }
        let sealed = BASE64_STANDARD.decode(&envelope.encrypted_data);
        let sealed = sealed.map_err(|_| "it cannot be decrypted: `encrypted_data` is damaged")?;
        let (metadata, mut reasons) = (envelope.meta.unwrap_or_default(), String::new());
        for (place, method) in self.0.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?))) {
            match method.decrypt(&sealed, &metadata) {
                Ok(plain) => return Ok((plain.into(), place)),
                Err(reason) => reasons += &format!("\n{}: {reason}", method.address),
            }
        }
        if reasons.is_empty() {
            reasons += ": its only method is `unencrypted`. Name the earlier one in a `fallback`";
        }
        Err(format!("it cannot be decrypted{reasons}"))
    }
}

/// Whether it begins as an envelope does. Nothing else that is stored begins so.
fn looks_encrypted(json: &[u8]) -> bool {
    json.starts_with(b"{\"meta\":") || (json.starts_with(b"{\"serial\":") && State::decode(json).is_err())
}

impl Codec for Methods {
    fn encode(&self, plain: Bytes) -> io::Result<Bytes> {
        self.seal(plain, None)
    }

    fn encode_state(&self, state: &State) -> io::Result<Bytes> {
        self.seal(state.encode().into(), Some(state))
    }

    fn decode(&self, stored: Bytes) -> io::Result<Bytes> {
        self.open(stored).map(|(plain, _)| plain).map_err(io::Error::other)
    }

    fn needs_fallback(&self, stored: &Bytes) -> bool {
        self.0.len() > 1 && self.open(stored.clone()).is_ok_and(|(_, place)| place > 0)
    }
}
