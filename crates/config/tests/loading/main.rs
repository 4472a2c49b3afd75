//! Loading folders from disk.

mod cases;
mod declarations;
mod moves;
mod tree;
mod versions;

use std::path::Path;

use tempfile::TempDir;
use terrane_config::{Config, LoadOptions, load};
use terrane_syntax::Diagnostics;

/// Writes `main.tf`, and a further file after each line of the form `--- NAME`.
fn write(files: &str) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, text) in split(files) {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    root
}

fn split(files: &str) -> Vec<(&str, String)> {
    let mut split = vec![("main.tf", String::new())];
    for line in files.lines() {
        match line.trim_start().strip_prefix("--- ") {
            Some(name) => split.push((name, String::new())),
            None => split.last_mut().unwrap().1.extend([line, "\n"]),
        }
    }
    split
}

fn load_in(root: &Path) -> (Config, Diagnostics) {
    load(root, LoadOptions::default())
}

fn attempt(files: &str) -> (Config, Diagnostics) {
    load_in(write(files).path())
}

fn loaded(files: &str) -> Config {
    let (config, diagnostics) = attempt(files);
    assert!(!diagnostics.has_errors(), "{diagnostics}");
    config
}

fn summaries(diagnostics: &Diagnostics) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic.summary.as_str()).collect()
}
