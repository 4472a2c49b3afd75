use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const TERRAFORMS: &str = r#"# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "example.test/acme/dns" {
  version = "1.0.0-rc1"
}

provider "registry.terraform.io/hashicorp/random" {
  version     = "3.9.0"
  constraints = ">= 2.0.0, ~> 3.1"
  hashes = [
    "h1:LU3WLWFagEEV0x6opZ3OBHYfUTSDXlb9DH/0tgujbPk=",
    "zh:04f0a50bb2ba92f3bea6f0a9e549ace5a4c13ef0cbb6975494cac0ef7d4acb43",
  ]
}
"#;

fn parse(bytes: impl Into<Vec<u8>>) -> Result<LockFile, Diagnostics> {
    LockFile::parse(&SourceFile::from_bytes("lock", bytes.into())?)
}

#[test]
fn each_peers_file_is_written_as_it_was_read() {
    let opentofus = TERRAFORMS.replace("terraform init", "tofu init").replace(TERRAFORM_REGISTRY, OPENTOFU_REGISTRY);
    for text in [TERRAFORMS, &opentofus] {
        assert_eq!(parse(text).unwrap().shared_text(), text);
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", TERRAFORMS.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(parse(saved).unwrap(), parse(TERRAFORMS).unwrap());
}

#[test]
fn our_own_format_is_read_back_and_a_newer_one_is_refused() {
    let lock = parse(TERRAFORMS).unwrap();
    assert_eq!(parse(lock.own_text()).unwrap(), lock);
    assert!(parse(lock.own_text().replace("format_version = 1", "format_version = 2")).is_err());
}

#[test]
fn each_mistake_is_refused_at_its_line() {
    let mistakes = [
        ("\"3.9.0\"", "\"3.9\"", 9),
        ("\"3.9.0\"", "var.version", 9),
        ("\"h1:", "\"h1", 12),
        ("  hashes =", "  hash =", 11),
        ("example.test/acme/dns", "acme/dns", 4),
        ("example.test/acme/dns", "registry.terraform.io/hashicorp/random", 8),
        ("  version = \"1.0.0-rc1\"", "<<<<<<< HEAD", 5),
        ("  version = \"1.0.0-rc1\"", "  version = \"1.0.0\"\n  hashes = []", 6),
    ];
    for (right, wrong, line) in mistakes {
        let errors = parse(TERRAFORMS.replace(right, wrong)).unwrap_err();
        let lines: Vec<_> = errors.iter().map(|error| error.span.as_ref().unwrap().line()).collect();
        assert!(lines.contains(&line), "{wrong}: {lines:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_survives_being_written(
        start in 0..TERRAFORMS.len(),
        length in prop_oneof![0..4usize, 0..400usize],
        patch in prop_oneof![prop::collection::vec(any::<u8>(), 0..4), r#"[{}\[\]"$%\\=,#\n0a]{0,4}"#.prop_map(String::into_bytes)],
    ) {
        let mut bytes = TERRAFORMS.as_bytes().to_vec();
        bytes.splice(start..TERRAFORMS.len().min(start + length), patch);
        match parse(bytes) {
            Ok(lock) => prop_assert!(parse(lock.shared_text()).unwrap().has_same_entries(&lock)),
            Err(errors) => prop_assert!(errors.has_errors() && errors.iter().all(|error| error.help.is_some())),
        }
    }
}
