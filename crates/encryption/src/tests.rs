use std::path::Path;

use bytes::Bytes;
use terrane_state::State;
use terrane_syntax::{Diagnostics, SourceFile, parse_file};
use terrane_value::Value;

use crate::Encryption;

const PASSPHRASE: &str = "correct horse battery staple";
const SECRET: Bytes = Bytes::from_static(b"[\"Hunter2\"]");

/// A key provider and a method, both with this name.
fn keys(name: &str, arguments: &str) -> String {
    format!(
        "key_provider \"pbkdf2\" \"{name}\" {{\niterations = 200000\n{arguments}\n}}
        method \"aes_gcm\" \"{name}\" {{ keys = key_provider.pbkdf2.{name} }}\n"
    )
}

fn main_keys(arguments: &str) -> String {
    keys("main", arguments) + "state { method = method.aes_gcm.main }\n"
}

fn read(block: &str, from_environment: Option<&str>) -> Result<Encryption, Diagnostics> {
    let body = parse_file(&SourceFile::new("main.tf", block)).0;
    Encryption::new(&[body], from_environment, Path::new("."), Box::new(|_| Ok(Value::string(PASSPHRASE))))
}

fn refusal(block: &str, from_environment: Option<&str>) -> String {
    let errors = read(block, from_environment).and_then(|encryption| encryption.state()).err().expect(block);
    assert!(errors.iter().all(|error| error.source_hidden && error.span.is_some()));
    errors.iter().map(|error| error.summary.clone()).collect()
}

#[test]
fn a_state_of_opentofu_opens_and_is_stored_with_its_serial_in_clear() {
    let codec = read(&main_keys("passphrase = var.it"), None).unwrap().state().unwrap();
    let state = codec.decode_state(Bytes::from_static(include_bytes!("../fixtures/opentofu.tfstate"))).unwrap();
    assert_eq!(state.outputs["secret"].value, Value::string("Hunter2"));

    let stored = codec.encode_state(&state).unwrap();
    let envelope: serde_json::Value = serde_json::from_slice(&stored).unwrap();
    assert_eq!((&envelope["serial"], &envelope["lineage"]), (&state.serial.into(), &state.lineage.clone().into()));
    assert!(State::decode(&stored).is_err() && stored != codec.encode_state(&state).unwrap());
}

#[test]
fn every_changed_or_missing_byte_is_refused_or_harmless() {
    let codec = read(&main_keys("passphrase = var.it\nkey_length = 24"), None).unwrap().state().unwrap();
    let stored = codec.encode(SECRET).unwrap();
    assert_eq!(codec.decode(stored.clone()).unwrap(), SECRET);
    // Other metadata would cost a derivation each.
    for place in stored.windows(16).position(|it| it == b"\"encrypted_data\"").unwrap()..stored.len() {
        let mut changed = stored.to_vec();
        changed[place] ^= 2;
        assert!(codec.decode(changed.into()).is_err() && codec.decode(stored.slice(..place)).is_err(), "{place}");
    }
}

#[test]
fn a_fallback_reads_and_never_writes() {
    let old = read(&main_keys("passphrase = var.it"), None).unwrap().state().unwrap();
    let both = keys("main", "passphrase = var.it") + &keys("new", "passphrase = upper(var.it)");
    let both = both
        + "method \"unencrypted\" \"plain\" {}
        state {
          method = method.aes_gcm.new
          fallback {
            method = method.aes_gcm.main
            fallback { method = method.unencrypted.plain }
          }
        }\n";
    let new = read(&both, None).unwrap().state().unwrap();
    for earlier in [old.encode(SECRET).unwrap(), SECRET] {
        assert!(new.needs_fallback(&earlier) && new.decode(earlier).unwrap() == SECRET);
    }
    let later = new.encode(SECRET).unwrap();
    assert!(!new.needs_fallback(&later));
    assert!(old.decode(later).unwrap_err().to_string().contains("key_provider.pbkdf2.new"));
    assert!(old.decode(SECRET).unwrap_err().to_string().contains("not encrypted"));
}

#[test]
fn the_environment_overrides_the_block_in_either_syntax_but_cannot_lift_enforcement() {
    let stored = read(&main_keys("passphrase = var.it"), None).unwrap().state().unwrap().encode(SECRET).unwrap();
    let native = format!("key_provider \"pbkdf2\" \"main\" {{ passphrase = \"{PASSPHRASE}\" }}");
    let json = r#"{"key_provider": {"pbkdf2": {"main": {"passphrase": "${var.it}"}}},
        "state": {"method": "method.aes_gcm.main"}}"#;
    for text in [&*native, json] {
        let codec = read(&main_keys("passphrase = \"another of some length\""), Some(text)).unwrap().state().unwrap();
        assert_eq!(codec.decode(stored.clone()).unwrap(), SECRET);
    }
    let lifting = "method \"unencrypted\" \"no\" {}\nstate {\nenforced = false\nmethod = method.unencrypted.no\n}";
    assert!(refusal("state { enforced = true }\n", Some(lifting)).contains("forbids"));
    assert!(refusal("state { enforced = true }\n", None).contains("enforced"));
}

#[test]
fn a_remote_state_has_its_own_method_or_the_default() {
    let block = keys("main", "passphrase = var.it")
        + "method \"unencrypted\" \"plain\" {}
        remote_state_data_sources {
          default { method = method.aes_gcm.main }
          remote_state_data_source \"net.open[0]\" { method = method.unencrypted.plain }
        }\n";
    let encryption = read(&block, None).unwrap();
    let reads_plain = |address| encryption.remote_state(address).unwrap().decode(SECRET).is_ok();
    assert!(reads_plain("module.net.data.terraform_remote_state.open[0]"));
    assert!(!reads_plain("data.terraform_remote_state.open[0]"));
    assert_eq!(encryption.plan().unwrap().encode(SECRET).unwrap(), SECRET);
}

#[test]
fn mistakes_are_named_and_quote_no_line() {
    let service =
        |kind: &str, arguments: &str| main_keys(arguments).replace("pbkdf2", kind).replace("iterations = 200000", "");
    for (block, words) in [
        (main_keys("passphrase = \"short\""), "16 characters"),
        (main_keys(""), "`passphrase` is required"),
        (main_keys("pasphrase = 1"), "unsupported argument"),
        (main_keys("passphrase = var.it\nhash_function = \"sha1\""), "sha256 or sha512"),
        (main_keys("passphrase = var.it\nsalt_length = -1"), "whole number"),
        (main_keys("chain = key_provider.pbkdf2.main"), "circle"),
        (main_keys("chain = key_provider.pbkdf2.other"), "not declared"),
        (main_keys("chain = method.aes_gcm.main"), "must refer to a `key_provider`"),
        (main_keys("passphrase = var.it") + "state {}\n", "twice"),
        (service("static", ""), "no `key_provider` of the type `static`"),
        (service("external", "command = []"), "a program"),
        (service("aws_kms", "kms_key_id = \"a\"\nkey_spec = \"AES_512\""), "AES_256"),
        (service("gcp_kms", "kms_encryption_key = \"a\""), "`key_length` is required"),
        (service("azure_vault", "vault_uri = \"http://a.b\""), "vault.azure.net"),
        (service("openbao", "key_name = \"a\"\nkey_length = 24"), "16, 32 or 64"),
    ] {
        assert!(refusal(&block, None).contains(words), "{block}: {}", refusal(&block, None));
    }
}
