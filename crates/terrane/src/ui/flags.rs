//! The flags that say how results are shown.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use terrane_syntax::Diagnostic;

use super::Ui;

#[derive(clap::Args)]
pub struct SensitiveArguments {
    /// Print sensitive values too
    #[arg(long)]
    show_sensitive: bool,
}

impl SensitiveArguments {
    pub fn apply(&self, ui: &Ui) {
        ui.0.shows_sensitive.store(self.show_sensitive, Ordering::Relaxed);
    }
}

#[derive(clap::Args)]
pub struct JsonArguments {
    /// Print a stream of JSON events, and ask for nothing
    #[arg(long)]
    pub json: bool,
    /// Write what -json would print to a file, and print for people as usual
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    json_into: Option<PathBuf>,
}

impl JsonArguments {
    pub fn apply(&self, ui: &Ui) -> Result<(), Diagnostic> {
        if self.json {
            ui.start_json();
        }
        self.json_into.as_ref().map_or(Ok(()), |path| ui.copy_events_into(path))
    }
}

/// For the commands that plan or apply.
#[derive(clap::Args)]
pub struct ViewArguments {
    #[command(flatten)]
    pub format: JsonArguments,
    /// Print no line for each object that is read or changed
    #[arg(long)]
    concise: bool,
    #[command(flatten)]
    sensitive: SensitiveArguments,
}

impl ViewArguments {
    pub fn apply(&self, ui: &Ui) -> Result<(), Diagnostic> {
        ui.0.is_concise.store(self.concise, Ordering::Relaxed);
        self.sensitive.apply(ui);
        self.format.apply(ui)
    }
}

/// For the commands whose `-json` is one document.
#[derive(clap::Args)]
pub struct DocumentArguments {
    /// Print one JSON document, sensitive values included
    #[arg(long)]
    pub json: bool,
    /// Write what -json would print to a file, and print for people as usual
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    json_into: Option<PathBuf>,
}

impl DocumentArguments {
    pub fn is_wanted(&self) -> bool {
        self.json || self.json_into.is_some()
    }

    /// Writes the document where the flags ask for it, if they do.
    pub fn write(
        &self,
        ui: &Ui,
        write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
    ) -> Result<(), Diagnostic> {
        match &self.json_into {
            Some(path) => {
                let mut file = super::json_file::create(path)?;
                let written = write(&mut file).and_then(|()| std::io::Write::flush(&mut file));
                written.map_err(crate::context::failed(format!("cannot write {}", path.display())))?;
            }
            None if self.json => ui.write(write),
            None => {}
        }
        Ok(())
    }
}
