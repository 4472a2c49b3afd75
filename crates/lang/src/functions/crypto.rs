//! Hashes, UUIDs and decryption.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::Md5;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::{BoxedUint, Pkcs1v15Encrypt, PrivateKey};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use terrane_value::{Type, Value};
use uuid::Uuid;

use super::definition::{Arguments, Body, Function, NUMBER, Outcome, STRING, function};
use super::encoding::{from_base64, to_base64};
use super::{CallError, files};

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, body| function(name, [STRING], Type::String, body);
    vec![
        unary("md5", |arguments| Ok(to_hex(&Md5::digest(arguments.string(0))))),
        unary("sha1", |arguments| Ok(to_hex(&Sha1::digest(arguments.string(0))))),
        unary("sha256", |arguments| Ok(to_hex(&Sha256::digest(arguments.string(0))))),
        unary("sha512", |arguments| Ok(to_hex(&Sha512::digest(arguments.string(0))))),
        unary("base64sha256", |arguments| Ok(to_base64(&Sha256::digest(arguments.string(0))))),
        unary("base64sha512", |arguments| Ok(to_base64(&Sha512::digest(arguments.string(0))))),
        unary("filemd5", |arguments| hash_file::<Md5>(arguments, to_hex)),
        unary("filesha1", |arguments| hash_file::<Sha1>(arguments, to_hex)),
        unary("filesha256", |arguments| hash_file::<Sha256>(arguments, to_hex)),
        unary("filesha512", |arguments| hash_file::<Sha512>(arguments, to_hex)),
        unary("filebase64sha256", |arguments| hash_file::<Sha256>(arguments, to_base64)),
        unary("filebase64sha512", |arguments| hash_file::<Sha512>(arguments, to_base64)),
        function("rsadecrypt", [STRING, STRING], Type::String, rsa_decrypt),
        function("uuidv5", [STRING, STRING], Type::String, uuid_v5),
        Function::new("uuid", [], Type::String, Body::Impure(|_| Ok(Uuid::new_v4().to_string().into()))),
        Function::new("bcrypt", [STRING], Type::String, Body::Impure(bcrypt)).rest(NUMBER),
    ]
}

fn to_hex(bytes: &[u8]) -> Value {
    hex::encode(bytes).into()
}

fn hash_file<D: Digest>(arguments: &Arguments, encode: fn(&[u8]) -> Value) -> Outcome {
    let mut hasher = D::new();
    files::stream(arguments, |bytes| hasher.update(bytes))?;
    Ok(encode(&hasher.finalize()))
}

fn uuid_v5(arguments: &Arguments) -> Outcome {
    let namespace = match arguments.string(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => {
            other.parse().map_err(|_| CallError::argument(0, "it must be `dns`, `url`, `oid`, `x500` or a UUID"))?
        }
    };
    Ok(Uuid::new_v5(&namespace, arguments.string(1).as_bytes()).to_string().into())
}

fn bcrypt(arguments: &Arguments) -> Outcome {
    const USUAL_COST: u32 = 10;
    const MAX_BYTES: usize = 72;
    let cost = match arguments.len() {
        1 => USUAL_COST,
        2 => match arguments.integer(1)? {
            ..4 => USUAL_COST,
            cost @ 4..=31 => cost as u32,
            _ => return Err(CallError::argument(1, "the cost may be at most 31")),
        },
        _ => return Err(CallError::new("it takes one or two arguments")),
    };
    if arguments.string(0).len() > MAX_BYTES {
        return Err(CallError::argument(0, format!("it may be at most {MAX_BYTES} bytes long")));
    }
    let hash =
        bcrypt::hash_with_result(arguments.string(0), cost).map_err(|error| CallError::new(error.to_string()))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA).into())
}

fn rsa_decrypt(arguments: &Arguments) -> Outcome {
    let key = private_key(arguments.string(1));
    let key = key.ok_or_else(|| CallError::argument(1, "it is not an RSA private key in PEM with no passphrase"))?;
    let clear = key.decrypt(Pkcs1v15Encrypt, &from_base64(arguments)?);
    let clear = clear.map_err(|_| CallError::argument(0, "it was not encrypted for this key"))?;
    Ok(Value::string(String::from_utf8_lossy(&clear)))
}

fn private_key(pem: &str) -> Option<PrivateKey> {
    let (label, rest) = pem.split_once("-----BEGIN ")?.1.split_once("-----")?;
    let bytes = BASE64_STANDARD.decode(rest.split_once("-----END")?.0.split_whitespace().collect::<String>()).ok()?;
    match label {
        "RSA PRIVATE KEY" => PrivateKey::from_pkcs1_der(&bytes).ok(),
        "PRIVATE KEY" => PrivateKey::from_pkcs8_der(&bytes).ok(),
        "OPENSSH PRIVATE KEY" => openssh_key(&bytes),
        _ => None,
    }
}

/// OpenSSH's format is a sequence of fields, each with its length before it.
fn openssh_key(bytes: &[u8]) -> Option<PrivateKey> {
    fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
        rest.split_off(..length as usize)
    }
    // No cipher, no key derivation, and one key.
    let mut rest = bytes.strip_prefix(b"openssh-key-v1\0\0\0\0\x04none\0\0\0\x04none\0\0\0\0\0\0\0\x01")?;
    let _public = field(&mut rest)?;
    let mut private = field(&mut rest)?.get(8..)?;
    field(&mut private).filter(|kind| *kind == b"ssh-rsa")?;
    let mut number =
        || field(&mut private).map(|bytes| BoxedUint::from_be_slice_vartime(bytes.strip_prefix(&[0]).unwrap_or(bytes)));
    let (modulus, public_exponent, private_exponent, _coefficient) = (number()?, number()?, number()?, number()?);
    PrivateKey::from_components(modulus, public_exponent, private_exponent, vec![number()?, number()?]).ok()
}
