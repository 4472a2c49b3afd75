use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::types::KeyDetails;

use crate::error::{Failure, Outcome};

/// Checks a binary detached signature against armoured public keys, and returns the id of the key that made it.
///
/// A subkey may sign, as HashiCorp's does. Expiry is not checked: old releases are signed by keys that have expired
/// since, and both peers accept them.
pub(super) fn verify<'a>(
    document: &[u8],
    signature: &[u8],
    keys: impl IntoIterator<Item = &'a str>,
) -> Outcome<String> {
    let unreadable = |what: &str, error| Failure::new(format!("the registry's {what} cannot be read: {error}"));
    let signatures: Vec<_> = DetachedSignature::from_bytes_many(signature)
        .and_then(Iterator::collect)
        .map_err(|error| unreadable("signature", error))?;
    let mut failure =
        Failure::new("the checksums are not signed by any of the keys that the registry lists for this provider");
    for armour in keys {
        match SignedPublicKey::from_string_many(armour).and_then(|(keys, _)| keys.collect::<Result<Vec<_>, _>>()) {
            Ok(keys) => {
                if let Some(key) = keys.iter().find(|key| signatures.iter().any(|each| signed(key, each, document))) {
                    return Ok(hex::encode_upper(key.primary_key.legacy_key_id()));
                }
            }
            Err(error) => failure = unreadable("signing key", error),
        }
    }
    Err(failure.help("tell the provider's publisher; the package must not be trusted as it is"))
}

fn signed(key: &SignedPublicKey, signature: &DetachedSignature, document: &[u8]) -> bool {
    let mut subkeys = key.public_subkeys.iter().filter(|subkey| subkey.verify_bindings(&key.primary_key).is_ok());
    signature.verify(&key.primary_key, document).is_ok()
        || subkeys.any(|subkey| signature.verify(&subkey.key, document).is_ok())
}
