//! The key provider `pbkdf2`.

use base64::prelude::{BASE64_STANDARD, Engine};
use pbkdf2::pbkdf2_hmac;
use serde::{Deserialize, Serialize};
use sha2::{Sha256, Sha512};
use terrane_backend::{DataKey, random_bytes};
use terrane_syntax::Diagnostic;

use crate::arguments::Arguments;
use crate::key_provider::Key;

const SHORTEST_PASSPHRASE: usize = 16;
const FEWEST_ITERATIONS: u32 = 200_000;
/// A damaged state must not keep a run busy for hours.
const MOST_ITERATIONS: u32 = 100_000_000;
const MOST_BYTES: u32 = 1024;

pub struct Derivation {
    /// Empty if another key provider gives it.
    passphrase: String,
    salt_length: u32,
    parameters: Parameters,
}

/// As they are stored.
#[derive(Clone, Serialize, Deserialize)]
struct Parameters {
    salt: String,
    iterations: u32,
    hash_function: HashFunction,
    key_length: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum HashFunction {
    Sha256,
    Sha512,
}

impl Derivation {
    pub fn new(arguments: &Arguments, is_chained: bool) -> Result<Self, Diagnostic> {
        let passphrase = arguments.text("passphrase")?.unwrap_or_default();
        match (passphrase.len(), is_chained) {
            (0, true) | (SHORTEST_PASSPHRASE.., false) => {}
            (0, false) => return Err(arguments.missing("passphrase")),
            (_, true) => return Err(arguments.fault("passphrase", "and `chain` exclude each other")),
            _ => {
                return Err(
                    arguments.fault("passphrase", format!("must have {SHORTEST_PASSPHRASE} characters or more"))
                );
            }
        }
        let parameters = Parameters {
            salt: String::new(),
            iterations: arguments.number("iterations", FEWEST_ITERATIONS..=MOST_ITERATIONS)?.unwrap_or(600_000),
            hash_function: match arguments.text("hash_function")?.as_deref() {
                Some("sha256") => HashFunction::Sha256,
                Some("sha512") | None => HashFunction::Sha512,
                Some(_) => return Err(arguments.fault("hash_function", "must be sha256 or sha512")),
            },
            key_length: arguments.number("key_length", 1..=MOST_BYTES)?.unwrap_or(32),
        };
        Ok(Self { passphrase, salt_length: arguments.number("salt_length", 1..=MOST_BYTES)?.unwrap_or(32), parameters })
    }

    pub fn new_key(&self, chained: Option<&[u8]>) -> Result<DataKey, String> {
        let salt = BASE64_STANDARD.encode(random_bytes(self.salt_length)?);
        let metadata = serde_json::json!(Parameters { salt, ..self.parameters.clone() });
        Ok(DataKey { key: self.earlier_key(chained, &metadata)?, metadata })
    }

    pub fn earlier_key(&self, chained: Option<&[u8]>, metadata: &serde_json::Value) -> Result<Key, String> {
        const DAMAGED: &str = "its metadata is damaged, or is that of another type of key provider";
        let Parameters { salt, iterations, hash_function, key_length } =
            serde_json::from_str(&metadata.to_string()).map_err(|_| DAMAGED)?;
        let is_sane = (1..=MOST_ITERATIONS).contains(&iterations) && key_length <= MOST_BYTES;
        let salt = BASE64_STANDARD.decode(salt).ok().filter(|_| is_sane).ok_or(DAMAGED)?;
        let (passphrase, mut key) = (chained.unwrap_or(self.passphrase.as_bytes()), vec![0; key_length as usize]);
        if passphrase.len() < SHORTEST_PASSPHRASE {
            return Err(format!("the key from its `chain` has fewer than {SHORTEST_PASSPHRASE} bytes"));
        }
        match hash_function {
            HashFunction::Sha256 => pbkdf2_hmac::<Sha256>(passphrase, &salt, iterations, &mut key),
            HashFunction::Sha512 => pbkdf2_hmac::<Sha512>(passphrase, &salt, iterations, &mut key),
        }
        Ok(key)
    }
}
