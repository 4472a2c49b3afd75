//! `-generate-config-out`: the file, the progress and the summary.

use std::io::Write;
use std::path::{Path, PathBuf};

use terrane_discover::generate::{Generated, file_text, file_texts};
use terrane_discover::{Found, Site};
use terrane_naming::Rules;
use terrane_render::counted;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::visiting;
use crate::context::{Context, failed};
use crate::session::Session;
use crate::ui::Ui;

pub enum Destination {
    /// It did not exist when the command began.
    File(PathBuf),
    Folder(PathBuf),
}

impl Destination {
    pub fn new(path: &Path) -> Result<Self, Diagnostics> {
        require_folder_of(path)?;
        if path.is_dir()
            || (path.to_string_lossy().ends_with('/') && path.components().as_path().symlink_metadata().is_err())
        {
            return Ok(Self::Folder(path.to_owned()));
        }
        if path.components().as_path().symlink_metadata().is_ok() {
            let error = Diagnostic::error(format!("{} exists already", path.display()))
                .detail("-generate-config-out never overwrites a file.");
            return Err(error.help("name a new file or a folder, or move this one away").into());
        }
        Ok(Self::File(path.to_owned()))
    }

    /// Gives the summary. Without resources no file is made.
    pub fn write(&self, resources: &[Generated], rules: &Rules) -> Result<String, Diagnostics> {
        let (Self::File(path) | Self::Folder(path)) = self;
        if resources.is_empty() {
            return Ok(format!("There is nothing to generate, so {} was not written.", path.display()));
        }
        let files = match self {
            Self::File(path) => vec![(path.clone(), file_text(resources))],
            Self::Folder(folder) => {
                fs_err::create_dir_all(folder).map_err(failed("cannot write the generated code"))?;
                file_texts(resources, rules).into_iter().map(|(name, text)| (free_name(folder, &name), text)).collect()
            }
        };
        write_all_or_none(&files).map_err(failed("cannot write the generated code"))?;
        let names: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
        let tally = |has: fn(&Generated) -> bool| resources.iter().filter(|resource| has(resource)).count();
        let (unclean, unfilled) = (tally(|resource| resource.is_unclean), tally(|resource| resource.needs_values));
        let next = if unclean + unfilled > 0 { " Each has a TODO comment." } else { "" };
        Ok(format!(
            "Generated {} in {}: {unclean} with no clean configuration, {unfilled} with values to fill in.{next}",
            counted(resources.len(), "resource"),
            names.join(", ")
        ))
    }

    /// Whether the root module in `folder` reads what is written here.
    fn is_read_in(&self, folder: &Path) -> bool {
        let is_it = |other: &Path| folder.join(other).canonicalize().ok() == folder.canonicalize().ok();
        match self {
            Self::Folder(path) => is_it(path),
            Self::File(path) => {
                path.parent().is_some_and(is_it) && path.extension().is_some_and(|it| it == "tf" || it == "tofu")
            }
        }
    }
}

fn free_name(folder: &Path, stem: &str) -> PathBuf {
    let stems = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
    // A `.tofu` file would hide its namesake.
    let is_free = |path: &PathBuf| path.symlink_metadata().is_err() && !path.with_extension("tofu").exists();
    stems.map(|stem| folder.join(format!("{stem}.tf"))).find(is_free).expect("the numbers do not end")
}

/// A part would break the configuration, and stand in the way of the next try.
fn write_all_or_none(files: &[(PathBuf, String)]) -> std::io::Result<()> {
    let mut made = Vec::new();
    let written = files.iter().try_for_each(|(path, text)| {
        let mut file = fs_err::File::create_new(path)?;
        made.push(path);
        file.write_all(text.as_bytes())
    });
    written.inspect_err(|_| made.iter().for_each(|path| _ = fs_err::remove_file(path)))
}

pub async fn generate_for_found(ui: &Ui, site: &Site<'_>, found: &[Found]) -> Result<Vec<Generated>, Diagnostics> {
    let bar = ui.progress_bar();
    bar.set_length(found.len() as u64);
    let (generated, warnings) = site.generate_for_found(found, &|| bar.inc(1)).await?;
    bar.finish_and_clear();
    ui.diagnostics(warnings);
    Ok(generated)
}

/// For `plan`: writes the resources that import blocks name and the configuration lacks.
pub async fn generate_missing(
    context: &Context,
    session: &Session,
    state: &State,
    path: &Path,
) -> Result<(), Diagnostics> {
    let destination = Destination::new(path)?;
    let generate = async |site: &Site<'_>| site.generate_for_imports().await;
    let (generated, errors) = visiting(&context.ui, session, state, generate).await?;
    context.ui.line(destination.write(&generated, &session.naming_rules)?);
    context.ui.warn_or_fail(errors)?;
    if !destination.is_read_in(&context.folder) && !generated.is_empty() {
        let error = Diagnostic::error(format!("{} was written, but is no part of this configuration", path.display()));
        return Err(error
            .help("to plan it, move it into the root module's folder under a name that ends in .tf")
            .into());
    }
    Ok(())
}

/// To be known before the work, and not after it.
pub fn require_folder_of(path: &Path) -> Result<(), Diagnostic> {
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => {
            Err(Diagnostic::error(format!("there is no folder {}", folder.display())).help("make it first"))
        }
        None => Ok(()),
    }
}
