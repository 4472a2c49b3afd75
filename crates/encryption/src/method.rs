//! A cipher together with its keys.

use std::sync::Arc;

use crate::aes;
use crate::external::Program;
use crate::key_provider::{KeyProvider, Metadata};

pub struct Method {
    pub address: String,
    /// An external method may have none.
    pub keys: Option<Arc<KeyProvider>>,
    pub cipher: Cipher,
}

pub enum Cipher {
    AesGcm { associated_data: Vec<u8> },
    External { encrypt: Program, decrypt: Program },
}

impl Method {
    pub fn encrypt(&self, plain: &[u8]) -> Result<(Vec<u8>, Metadata), String> {
        let (key, metadata) = self.keys.as_ref().map(|keys| keys.encryption_key()).transpose()?.unwrap_or_default();
        let sealed = match &self.cipher {
            Cipher::AesGcm { associated_data } => aes::encrypt(&key, associated_data, plain),
            Cipher::External { encrypt, .. } => encrypt.transform(&key, plain),
        };
        Ok((sealed?, metadata))
    }

    pub fn decrypt(&self, sealed: &[u8], metadata: &Metadata) -> Result<Vec<u8>, String> {
        let key = self.keys.as_ref().map(|keys| keys.decryption_key(metadata)).transpose()?.unwrap_or_default();
        match &self.cipher {
            Cipher::AesGcm { associated_data } => aes::decrypt(&key, associated_data, sealed),
            Cipher::External { decrypt, .. } => decrypt.transform(&key, sealed),
        }
    }
}
