use std::os::unix::fs::FileExt;

use tempfile::TempDir;

use super::*;

struct Fixture {
    package: TempDir,
    cache: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let fixture = Self { package: tempfile::tempdir().unwrap(), cache: tempfile::tempdir().unwrap() };
        std::fs::write(fixture.program(), vec![7; SMALLEST_CACHED_BYTES as usize]).unwrap();
        fixture
    }

    fn program(&self) -> PathBuf {
        self.package.path().join("program")
    }

    fn cached(&self) -> String {
        Hasher::new(Some(self.cache.path().into())).package(self.package.path()).unwrap()
    }

    fn fresh(&self) -> String {
        Hasher::new(None).package(self.package.path()).unwrap()
    }
}

#[test]
fn the_hash_is_that_of_a_sorted_sha256sum_listing() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("a")).unwrap();
    for (name, text) in [("a/b", "one"), ("a.b", "two"), ("Z", "")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    // From: sha256sum Z a.b a/b | openssl sha256 -binary | base64
    assert_eq!(Hasher::new(None).package(folder.path()).unwrap(), "h1:1xUfBKfOCidCgVRx1IlbW1u26vw9l7zvzoHD6kk3uR4=");
}

#[test]
fn an_untouched_file_is_not_read_again() {
    let fixture = Fixture::new();
    assert_eq!(fixture.cached(), fixture.fresh());
    let [(_, record)] = &files::entries(&fixture.cache.path().join("hashes-v1"))[..] else { panic!("one record") };
    let stamp = stamp(&fixture.program().metadata().unwrap());
    std::fs::write(record, stamp + &"0".repeat(64)).unwrap();
    assert_ne!(fixture.cached(), fixture.fresh());
}

#[test]
fn every_kind_of_change_is_noticed_at_once() {
    let changes: [fn(&Path); 4] = [
        |program| {
            let file = std::fs::File::options().write(true).open(program).unwrap();
            let modified = file.metadata().unwrap().modified().unwrap();
            file.write_all_at(&[8], 100).unwrap();
            file.set_modified(modified).unwrap();
        },
        |program| {
            std::fs::write(program.with_extension("new"), vec![9; SMALLEST_CACHED_BYTES as usize]).unwrap();
            std::fs::rename(program.with_extension("new"), program).unwrap();
        },
        |program| std::fs::write(program.with_file_name("library"), "").unwrap(),
        |program| std::fs::rename(program, program.with_file_name("renamed")).unwrap(),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let fixture = Fixture::new();
        let before = fixture.cached();
        change(&fixture.program());
        assert_ne!(fixture.cached(), before, "change {index}");
        assert_eq!(fixture.cached(), fixture.fresh(), "change {index}");
    }
}
