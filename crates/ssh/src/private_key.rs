//! Private keys as people give them, in a form that every OpenSSH reads.

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::signature::{Ed25519KeyPair, KeyPair};

/// What stands before the seed of an Ed25519 key in PKCS #8 (RFC 8410).
const ED25519_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

pub fn for_openssh(key: &str) -> String {
    let lines: Vec<_> = key.trim_start_matches('\u{feff}').trim().lines().map(str::trim).collect();
    converted_ed25519(&lines).unwrap_or_else(|| lines.join("\n"))
}

/// `tls_private_key` gives PKCS #8, which OpenSSH reads for Ed25519 only from 9.6 on. Its own form is in PROTOCOL.key.
fn converted_ed25519(lines: &[&str]) -> Option<String> {
    let ["-----BEGIN PRIVATE KEY-----", body @ .., _] = lines else { return None };
    let der = BASE64_STANDARD.decode(body.concat()).ok()?;
    let seed = der.strip_prefix(ED25519_PREFIX)?;
    let pair = Ed25519KeyPair::from_seed_unchecked(seed).ok()?;
    let public = strings(&[b"ssh-ed25519", pair.public_key().as_ref()]);
    let mut private = [&[0; 8][..], &public, &strings(&[&[seed, pair.public_key().as_ref()].concat(), b""])].concat();
    private.extend((1..).take(private.len().next_multiple_of(8) - private.len()));
    let (cipher, keys) = (strings(&[b"none", b"none", b""]), strings(&[&public, &private]));
    let text = BASE64_STANDARD.encode([&b"openssh-key-v1\0"[..], &cipher, &1u32.to_be_bytes(), &keys].concat());
    Some(format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{text}\n-----END OPENSSH PRIVATE KEY-----"))
}

fn strings(all: &[&[u8]]) -> Vec<u8> {
    all.iter().flat_map(|bytes| [&(bytes.len() as u32).to_be_bytes()[..], bytes].concat()).collect()
}
