use std::io::Write;

use tar::EntryType;
use tempfile::TempDir;

use super::*;

/// Writes names into the header's bytes, since the library refuses to build a hostile archive.
fn tar(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &(kind, name, text) in entries {
        let mut header = tar::Header::new_old();
        header.set_entry_type(kind);
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let content = if kind.is_file() { text } else { "" };
        if !kind.is_file() {
            header.as_old_mut().linkname[..text.len()].copy_from_slice(text.as_bytes());
        }
        header.set_size(content.len() as u64);
        header.set_mode(0o4755);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(name: &str, content: &[u8]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(content).unwrap();
    writer.finish().unwrap().into_inner()
}

/// Unpacks into `inner` of a scratch folder, with room for 100 bytes in 5 entries.
fn unpacked(archive: &[u8], format: Format) -> (TempDir, Outcome<()>) {
    let scratch = tempfile::tempdir().unwrap();
    let (path, folder) = (scratch.path().join("archive"), scratch.path().join("inner"));
    std::fs::write(&path, archive).unwrap();
    let outcome = Unpacker { folder: &folder, bytes_left: 100, entries_left: 5, links: Vec::new() }.run(&path, format);
    (scratch, outcome)
}

#[test]
fn files_and_links_that_stay_inside_are_unpacked() {
    use std::os::unix::fs::PermissionsExt;
    let entries = [
        (EntryType::Symlink, "b/link", "../a/file"),
        (EntryType::Regular, "./a/file", "text"),
        (EntryType::Link, "twin", "a/file"),
    ];
    let (scratch, outcome) = unpacked(&tar(&entries), Format::Tar);
    outcome.unwrap();
    for name in ["b/link", "twin"] {
        assert_eq!(std::fs::read_to_string(scratch.path().join("inner").join(name)).unwrap(), "text");
    }
    let mode = scratch.path().join("inner/a/file").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o4100, 0o100, "executable, and not set-user-id");
}

#[test]
fn nothing_is_written_or_reached_outside_the_folder() {
    let archives = [
        (zip("../escaped", b"x"), Format::Zip),
        (tar(&[(EntryType::Regular, "a/../../escaped", "x")]), Format::Tar),
        (tar(&[(EntryType::Symlink, "up", ".."), (EntryType::Regular, "up/escaped", "x")]), Format::Tar),
        (tar(&[(EntryType::Symlink, "up", ".."), (EntryType::Symlink, "up/escaped", "x")]), Format::Tar),
        (tar(&[(EntryType::Symlink, "here", "."), (EntryType::Symlink, "out", "here/../archive")]), Format::Tar),
        (tar(&[(EntryType::Link, "twin", "../archive")]), Format::Tar),
    ];
    for (index, (archive, format)) in archives.iter().enumerate() {
        let (scratch, outcome) = unpacked(archive, *format);
        assert!(outcome.is_err(), "archive {index}");
        assert!(scratch.path().join("escaped").symlink_metadata().is_err(), "archive {index}");
    }
}

#[test]
fn an_archive_past_a_limit_is_refused() {
    assert!(unpacked(&zip("fits", &[0; 100]), Format::Zip).1.is_ok());
    assert!(unpacked(&zip("large", &[0; 101]), Format::Zip).1.unwrap_err().reason.contains("limit"));
    assert!(unpacked(&tar(&[(EntryType::Regular, "a", ""); 6]), Format::Tar).1.unwrap_err().reason.contains("entries"));
}

#[test]
fn what_is_no_archive_is_an_error_in_every_format() {
    for (extension, format) in Format::EXTENSIONS {
        assert_eq!(Format::of_file(&format!("site.{extension}")), Some(format));
        assert!(unpacked(b"<html>Please sign in</html>", format).1.is_err(), "{extension}");
    }
    assert_eq!(Format::of_file("/guitar"), None);
}
