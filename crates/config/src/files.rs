//! Which files of a folder are configuration, and reading them.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use terrane_syntax::{Diagnostic, MAX_SOURCE_BYTES, SourceFile};

/// The ending of each kind of file, with that of the OpenTofu file which takes its place.
const ENDINGS: [(&str, &str); 2] = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];
const TEST_ENDINGS: [(&str, &str); 2] = [(".tftest.hcl", ".tofutest.hcl"), (".tftest.json", ".tofutest.json")];
const MOCK_ENDINGS: [&str; 2] = [".tfmock.hcl", ".tfmock.json"];
const QUERY_ENDINGS: [&str; 2] = [".tfquery.hcl", ".tfquery.json"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    Primary,
    Override,
    Query,
    /// Given by `-imports=FILE`.
    Imports,
}

impl FileKind {
    /// The kind of a file in a module's folder, if it is configuration at all.
    pub(crate) fn of(path: &str) -> Option<Self> {
        let name = Path::new(path).file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
        if QUERY_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            return Some(Self::Query);
        }
        let stem = ENDINGS.iter().flat_map(|&(ours, theirs)| [ours, theirs]).find_map(|end| name.strip_suffix(end))?;
        Some(if stem == "override" || stem.ends_with("_override") { Self::Override } else { Self::Primary })
    }
}

/// Whether Terraform would never read this file.
pub(crate) fn is_opentofu_file(name: &str) -> bool {
    ENDINGS.iter().any(|(_, ending)| name.ends_with(ending))
}

/// The names of the files in a folder that `wanted` picks, in order.
pub(crate) fn list(dir: &Path, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if wanted(&name) && !entry.path().is_dir() {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

pub(crate) fn configuration_files(dir: &Path, queries: bool) -> io::Result<Vec<String>> {
    let names = list(dir, |name| FileKind::of(name).is_some_and(|kind| queries || kind != FileKind::Query))?;
    Ok(without_shadowed(names, ENDINGS))
}

pub(crate) fn test_files(dir: &Path) -> io::Result<Vec<String>> {
    let is_test = |name: &str| TEST_ENDINGS.iter().any(|(plain, tofu)| name.ends_with(plain) || name.ends_with(tofu));
    Ok(without_shadowed(list(dir, |name| !name.starts_with('.') && is_test(name))?, TEST_ENDINGS))
}

pub(crate) fn is_mock_file(name: &str) -> bool {
    !name.starts_with('.') && MOCK_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn without_shadowed(mut names: Vec<String>, endings: [(&str, &str); 2]) -> Vec<String> {
    let shadowed =
        |name: &String| endings.iter().find_map(|(plain, tofu)| Some(name.strip_suffix(tofu)?.to_owned() + plain));
    let shadowed: HashSet<String> = names.iter().filter_map(shadowed).collect();
    names.retain(|name| !shadowed.contains(name));
    names
}

/// Reads the file that `name` means in the folder `base`.
pub(crate) fn read(base: &Path, name: &Path) -> Result<Arc<SourceFile>, Diagnostic> {
    let mut bytes = Vec::new();
    let limit = MAX_SOURCE_BYTES as u64;
    let outcome = std::fs::File::open(base.join(name)).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    let name = name.display().to_string();
    match outcome {
        Err(error) => Err(Diagnostic::error(format!("cannot read {name}: {error}"))),
        Ok(length) if length > MAX_SOURCE_BYTES => Err(Diagnostic::error(format!("{name} is too large"))
            .detail(format!("A file may hold {} MiB.", MAX_SOURCE_BYTES >> 20))
            .help("split it into several files")),
        Ok(_) => SourceFile::from_bytes(name, bytes),
    }
}

/// Drops `.` and resolves `..` by the names alone.
pub(crate) fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if cleaned.file_name().is_some() => drop(cleaned.pop()),
            _ => cleaned.push(component),
        }
    }
    if cleaned.as_os_str().is_empty() { ".".into() } else { cleaned }
}

/// The same folder without symbolic links on the way, still relative to `root` if it was and the links are.
pub(crate) fn follow_links(root: &Path, dir: &Path) -> io::Result<PathBuf> {
    // This fails on a loop of links, which the walk below could then not meet.
    fs_err::metadata(root.join(dir))?;
    let mut followed = PathBuf::new();
    for component in dir.components() {
        let next = followed.join(component);
        followed = match root.join(&next).read_link() {
            Ok(target) => follow_links(root, &followed.join(target))?,
            Err(_) => clean(&next),
        };
    }
    Ok(followed)
}
