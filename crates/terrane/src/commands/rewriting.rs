//! What `codify` and `refactor` share: their flags, their trial plans, and writing the files.

use std::path::Path;
use std::process::ExitCode;

use terrane_plan::{Mode, Options};
use terrane_rewrite::{Drafts, Trials};
use terrane_state::StateWriter;
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::backend::Selected;
use crate::context::{Context, failed};
use crate::files;
use crate::session::{Loading, RunArguments, Session};

/// The status under `-detailed-exitcode` if there is something to write.
const HAS_WORK: u8 = 2;

#[derive(clap::Args)]
pub struct RewritingArguments {
    /// Carry it out. Without this flag, nothing is written
    #[arg(long)]
    pub write: bool,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    /// Exit with 0 if there is nothing to write, 2 if there is, and 1 after an error
    #[arg(long)]
    detailed_exitcode: bool,
    /// Plan as `plan -create-when-missing` does
    #[arg(long)]
    create_when_missing: bool,
    /// Plan as `plan -take-ownership` does
    #[arg(long)]
    take_ownership: bool,
    #[command(flatten)]
    pub run: RunArguments,
}

impl RewritingArguments {
    pub async fn open(&self, context: &Context) -> Result<(Session, Selected), Diagnostics> {
        let (session, backend) = self.run.open(context, &self.run.variables(context)?, &Loading::default()).await?;
        session.require_files(Mode::Normal)?;
        Ok((session, backend))
    }

    pub async fn with_trials<T>(
        &self,
        session: &Session,
        writer: &StateWriter,
        work: impl AsyncFnOnce(&Trials) -> T,
    ) -> T {
        let Self { create_when_missing, take_ownership, .. } = *self;
        let options = Options { create_when_missing, take_ownership, ..Options::default() };
        let trials = Trials::new(session.engine.inputs(), writer.state(), writer.interrupted(), options);
        let outcome = work(&trials).await;
        trials.close().await;
        outcome
    }

    /// The last line, which says what has been done or what to do next.
    pub fn conclude(&self, context: &Context, has_work: bool, done: &str) -> ExitCode {
        if has_work && !self.json {
            context.ui.line(if self.write { done } else { "Nothing was written. To carry this out, add -write." });
        }
        if has_work && self.detailed_exitcode { HAS_WORK.into() } else { ExitCode::SUCCESS }
    }
}

/// `None` if there is no such file.
pub fn read(name: &str) -> Result<Option<String>, Diagnostic> {
    match fs_err::read_to_string(name) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(failed(format!("cannot read {name}"))),
    }
}

/// Writes none unless all are as they were read: the plans may have taken minutes.
pub fn write(drafts: &Drafts) -> Result<(), Diagnostic> {
    for (name, draft) in &drafts.0 {
        if read(name)? != draft.original {
            let error = Diagnostic::error(format!("{name} has changed since it was read"));
            return Err(error.detail("Nothing was written.").help("run the command again"));
        }
    }
    drafts.0.iter().try_for_each(|(name, draft)| match draft.original {
        Some(_) => files::replace(Path::new(name), &draft.text),
        None => files::create(Path::new(name), &draft.text),
    })
}

/// The same code serves them, with other values.
pub async fn other_workspaces(backend: &Selected) -> Option<Diagnostic> {
    let warning = Diagnostic::warning("the edits are proved for this workspace only")
        .help("plan in the others before you apply there");
    let Ok(all) = backend.backend.workspaces().await else {
        return Some(warning.detail("The workspaces cannot be listed."));
    };
    let others: Vec<_> = all.iter().map(ToString::to_string).filter(|name| name != backend.workspace()).collect();
    (!others.is_empty()).then(|| warning.detail(format!("The others are: {}.", others.join(", "))))
}
