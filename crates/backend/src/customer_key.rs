//! A key that the user keeps, and that a cloud's storage is given with each request.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::Digest;

pub const ALGORITHM: &str = "AES256";

/// Both in Base64.
#[derive(Clone)]
pub struct CustomerKey {
    pub key: String,
    pub digest: String,
}

impl CustomerKey {
    /// `D` is the hash by which the store checks that the key came whole.
    pub fn parse<D: Digest>(argument: &str, text: &str) -> Result<Self, String> {
        let bytes = BASE64_STANDARD.decode(text.trim()).ok().filter(|bytes| bytes.len() == 32);
        let bytes = bytes.ok_or_else(|| format!("`{argument}` must be 256 bits in Base64"))?;
        Ok(Self { key: BASE64_STANDARD.encode(&bytes), digest: BASE64_STANDARD.encode(D::digest(&bytes)) })
    }
}
