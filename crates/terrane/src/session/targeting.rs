//! The flags that keep a run to a part of the configuration, or from one.

use std::path::{Path, PathBuf};

use terrane_address::{AddressError, Selector, Targets};
use terrane_syntax::{Diagnostic, Diagnostics, SourceFile};

use crate::context::failed;

const HEADING: &str = "Part of the configuration";

#[derive(clap::Args)]
pub struct TargetArguments {
    /// Keep to this module, resource or instance, and what it needs; takes `*`, and may be repeated
    #[arg(long, help_heading = HEADING, value_name = "ADDRESS")]
    target: Vec<Selector>,
    /// As -target, for each line of a file
    #[arg(long, help_heading = HEADING, value_name = "FILE")]
    target_file: Vec<PathBuf>,
    /// Leave out this module, resource or instance, and what needs it; takes `*`, and may be repeated
    #[arg(long, help_heading = HEADING, value_name = "ADDRESS", conflicts_with_all = ["target", "target_file"])]
    exclude: Vec<Selector>,
    /// As -exclude, for each line of a file
    #[arg(long, help_heading = HEADING, value_name = "FILE", conflicts_with_all = ["target", "target_file"])]
    exclude_file: Vec<PathBuf>,
}

impl TargetArguments {
    pub fn targets(&self) -> Result<Targets, Diagnostics> {
        let (mut targeted, mut excluded) = (self.target.clone(), self.exclude.clone());
        for (files, given) in [(&self.target_file, &mut targeted), (&self.exclude_file, &mut excluded)] {
            for path in files {
                given.extend(read(path)?);
            }
        }
        match self.target_file.first() {
            // To go on would turn a script's "destroy none of these" into "destroy everything".
            Some(path) if targeted.is_empty() => Err(Diagnostic::error(format!("{} names no target", path.display()))
                .help("write one address on each line; to plan everything, leave -target-file out")
                .into()),
            _ if excluded.is_empty() => Ok(Targets::only(targeted)),
            _ => Ok(Targets::all_but(excluded)),
        }
    }
}

/// An address on each line that is neither blank nor a comment.
fn read(path: &Path) -> Result<Vec<Selector>, Diagnostics> {
    let name = path.display().to_string();
    let file = SourceFile::from_bytes(&name, std::fs::read(path).map_err(failed(format!("cannot read {name}")))?)?;
    let (mut selectors, mut errors, mut start) = (Vec::new(), Diagnostics::new(), 0);
    for line in file.text().split_inclusive(['\n', '\r']) {
        let text = line.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() && !text.starts_with('#') {
            let invalid = |error: AddressError| {
                let span = file.span(start..start + line.trim_end().len());
                Diagnostic::error(format!("this is not a valid {}", error.kind)).at(&span).help(error.reason)
            };
            selectors.extend(errors.collect(text.parse().map_err(invalid)));
        }
        start += line.len();
    }
    errors.into_result(selectors)
}
