//! `-generate-config-out`: the file, the progress and the summary.

use std::io::Write;
use std::path::{Path, PathBuf};

use terrane_discover::generate::{Generated, file_text};
use terrane_discover::{Found, Site};
use terrane_render::counted;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::visiting;
use crate::context::{Context, failed};
use crate::session::{ParallelismArguments, Session};
use crate::ui::Ui;

/// A file that did not exist when the command began.
pub struct Destination(PathBuf);

impl Destination {
    pub fn new(path: &Path) -> Result<Self, Diagnostics> {
        require_folder_of(path)?;
        if path.symlink_metadata().is_ok() {
            let error = Diagnostic::error(format!("{} exists already", path.display()))
                .detail("-generate-config-out never overwrites a file.");
            return Err(error.help("name a new file, or move this one away").into());
        }
        Ok(Self(path.to_owned()))
    }

    /// Gives the summary. Without resources no file is made.
    pub fn write(&self, resources: &[Generated]) -> Result<String, Diagnostics> {
        let name = self.0.display();
        if resources.is_empty() {
            return Ok(format!("There is nothing to generate, so {name} was not written."));
        }
        let mut file = fs_err::File::create_new(&self.0).map_err(failed("cannot write the generated code"))?;
        if let Err(error) = file.write_all(file_text(resources).as_bytes()) {
            // Half a file would break the configuration, and stand in the way of the next try.
            let _ = fs_err::remove_file(&self.0);
            return Err(failed("cannot write the generated code")(error).into());
        }
        let tally = |has: fn(&Generated) -> bool| resources.iter().filter(|resource| has(resource)).count();
        let (unclean, unfilled) = (tally(|resource| resource.is_unclean), tally(|resource| resource.needs_values));
        let next = if unclean + unfilled > 0 { " Each has a TODO comment." } else { "" };
        Ok(format!(
            "Generated {} in {name}: {unclean} with no clean configuration, {unfilled} with values to fill in.{next}",
            counted(resources.len(), "resource")
        ))
    }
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
    let generated =
        visiting(&context.ui, (session, state), ParallelismArguments::default().parallelism, generate).await?;
    context.ui.line(destination.write(&generated)?);
    let is_here = context
        .folder
        .join(path)
        .parent()
        .is_some_and(|folder| folder.canonicalize().ok() == context.folder.canonicalize().ok());
    let is_read = is_here && path.extension().is_some_and(|ending| ending == "tf" || ending == "tofu");
    if !is_read && !generated.is_empty() {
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
