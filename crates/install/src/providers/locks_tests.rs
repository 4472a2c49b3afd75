use terrane_address::OPENTOFU_REGISTRY;

use super::*;

const VERSION: Version = Version::new(1, 0, 0);

fn from(host: &str, provider: &str) -> ProviderSource {
    format!("{host}/{provider}").parse().unwrap()
}

fn hash(text: &str) -> Hashes {
    [format!("h1:{text}")].into()
}

/// As Terraform left them, with one provider locked.
fn locks(provider: &str) -> Locks {
    let mut locks = Locks { shared: LockFile::default(), own: LockFile::default() };
    locks.record(&from(TERRAFORM_REGISTRY, provider), &VERSION, String::new(), Build::Shared, hash("theirs"));
    locks
}

#[test]
fn the_other_build_is_trusted_once_and_leaves_the_shared_file_alone() {
    let (mut locks, origin) = (locks("hashicorp/null"), from(OPENTOFU_REGISTRY, "hashicorp/null"));
    let shared = locks.shared.shared_text();
    assert!(locks.admit(&origin, &VERSION, &hash("other"), true).is_err(), "nothing vouches for it in a read-only run");
    let build = locks.admit(&origin, &VERSION, &hash("other"), false).unwrap();
    locks.record(&origin, &VERSION, String::new(), build, hash("other"));
    assert_eq!(locks.shared.shared_text(), shared);
    assert!(locks.own.own_text().contains("registry.opentofu.org/hashicorp/null"));
    assert!(matches!(locks.admit(&origin, &VERSION, &hash("other"), true), Ok(Build::Other(_))));
    assert!(locks.admit(&origin, &VERSION, &hash("third"), false).is_err());
}

#[test]
fn a_package_that_the_shared_file_knows_is_its_build_wherever_it_came_from() {
    let origin = from(OPENTOFU_REGISTRY, "hashicorp/null");
    assert_eq!(locks("hashicorp/null").admit(&origin, &VERSION, &hash("theirs"), true).unwrap(), Build::Shared);
}

#[test]
fn where_there_is_only_one_build_another_hash_is_refused() {
    for (host, provider) in [(TERRAFORM_REGISTRY, "hashicorp/null"), (OPENTOFU_REGISTRY, "acme/dns")] {
        let failure = locks(provider).admit(&from(host, provider), &VERSION, &hash("other"), false).unwrap_err();
        assert!(failure.reason.contains(SHARED_FILE));
    }
}
