//! The method `aes_gcm`. What it stores is a random nonce, the ciphertext and the tag.

use aes_gcm::AesGcm;
use aes_gcm::aead::consts::U12;
use aes_gcm::aead::{Aead, AeadCore, KeyInit, Payload};
use aes_gcm::aes::{Aes128, Aes192, Aes256};
use terrane_backend::random_bytes;

const NONCE_BYTES: usize = 12;

type Nonce = [u8; NONCE_BYTES];

#[derive(Clone, Copy)]
enum Direction {
    Encrypt,
    Decrypt,
}

pub fn encrypt(key: &[u8], associated_data: &[u8], plain: &[u8]) -> Result<Vec<u8>, String> {
    let mut nonce = Nonce::default();
    nonce.copy_from_slice(&random_bytes(NONCE_BYTES as u32)?);
    let sealed = run(Direction::Encrypt, key, nonce, Payload { msg: plain, aad: associated_data })?;
    Ok([&nonce[..], &sealed.ok_or("it is too large")?].concat())
}

pub fn decrypt(key: &[u8], associated_data: &[u8], stored: &[u8]) -> Result<Vec<u8>, String> {
    let (nonce, sealed) = stored.split_first_chunk().ok_or("the data is cut short")?;
    let plain = run(Direction::Decrypt, key, *nonce, Payload { msg: sealed, aad: associated_data })?;
    plain.ok_or("the key or the passphrase is wrong, or the data was changed".to_owned())
}

fn run(direction: Direction, key: &[u8], nonce: Nonce, payload: Payload) -> Result<Option<Vec<u8>>, String> {
    match key.len() {
        16 => Ok(run_with::<AesGcm<Aes128, U12>>(direction, key, nonce, payload)),
        24 => Ok(run_with::<AesGcm<Aes192, U12>>(direction, key, nonce, payload)),
        32 => Ok(run_with::<AesGcm<Aes256, U12>>(direction, key, nonce, payload)),
        length => Err(format!("its key has {length} bytes, and must have 16, 24 or 32")),
    }
}

fn run_with<C>(direction: Direction, key: &[u8], nonce: Nonce, payload: Payload) -> Option<Vec<u8>>
where
    C: KeyInit + Aead + AeadCore<NonceSize = U12>,
{
    let cipher = C::new_from_slice(key).ok()?;
    match direction {
        Direction::Encrypt => cipher.encrypt(&nonce.into(), payload).ok(),
        Direction::Decrypt => cipher.decrypt(&nonce.into(), payload).ok(),
    }
}
