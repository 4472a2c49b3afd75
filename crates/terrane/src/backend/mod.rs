//! Which backend and workspace a command works on, and opening the state there.

mod block;
mod expressions;
mod flags;
mod initialise;
mod migrate;
mod other_root;
mod record;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use terrane_backend::{Backend, Kind, Settings, StoredSettings, StoredState, Workspace};
use terrane_config::Module;
use terrane_plan::Origin;
use terrane_state::{Codec, LocalPaths, State, Storage, SystemDisk};
use terrane_syntax::{Diagnostic, Diagnostics};

pub use self::block::add_body;
pub use self::flags::{LockArguments, StateFileArguments, dated_backup};
pub use self::initialise::{InitArguments, initialise};
pub use self::other_root::OtherRoot;
pub use self::record::{select_workspace, selected_workspace};
use crate::context::{Context, failed};
use crate::estate::OwnState;

/// The name of the selected workspace.
pub fn workspace(context: &Context) -> Result<String, Diagnostics> {
    Ok(selected_workspace(context)?.to_string())
}

/// One workspace of one backend.
pub struct Selected {
    settings: Settings,
    workspace: Workspace,
    pub backend: Backend,
    pub storage: Storage,
}

impl Selected {
    /// What `init` and `workspace select` chose. Without `root`, the root module is loaded for its `backend` block.
    pub async fn current(
        context: &Context,
        root: Option<&Arc<Module>>,
        files: &StateFileArguments,
    ) -> Result<Self, Diagnostics> {
        let (settings, workspace) = (current_settings(context, root)?, selected_workspace(context)?);
        let codec = context.encryption()?.state()?;
        Self::new(context, connect(context, &settings).await?, settings, workspace, files, codec)
    }

    /// Where a saved plan's state is kept, whatever the folder is set up for now.
    pub async fn from_saved(
        context: &Context,
        origin: &Origin,
        files: &StateFileArguments,
        codec: Arc<dyn Codec>,
    ) -> Result<Self, Diagnostics> {
        const UNUSABLE: &str = "the saved plan names a backend that cannot be used";
        let stored: StoredSettings = serde_json::from_str(&origin.backend.to_string()).map_err(failed(UNUSABLE))?;
        let settings = stored.settings().map_err(failed(UNUSABLE))?;
        let workspace = origin.workspace.parse().map_err(failed(UNUSABLE))?;
        Self::new(context, connect(context, &settings).await?, settings, workspace, files, codec)
    }

    fn new(
        context: &Context,
        backend: Backend,
        settings: Settings,
        workspace: Workspace,
        files: &StateFileArguments,
        codec: Arc<dyn Codec>,
    ) -> Result<Self, Diagnostics> {
        let storage = match backend.local_path(&workspace) {
            Some(path) => {
                let paths = files.paths(context.reach(path));
                context.ui.diagnostics(emptied(&paths.input).into_iter().collect::<Diagnostics>());
                local_storage(paths)
            }
            None => {
                if let Some(flag) = files.first_given() {
                    let warning =
                        Diagnostic::warning(format!("{flag} has no effect with the {} backend", settings.kind));
                    context.ui.diagnostics(warning.detail("It concerns only a state in a local file."));
                }
                backend.storage(&workspace)?
            }
        };
        Ok(Self { settings, workspace, backend, storage: storage.with_codec(codec) })
    }

    pub fn workspace(&self) -> &str {
        &self.workspace
    }

    /// The state's file, with the local backend.
    pub fn local_path(&self) -> Option<PathBuf> {
        self.backend.local_path(&self.workspace)
    }

    /// As an estate would come upon it.
    pub fn as_own_state(&self) -> OwnState {
        let location = self.storage.store().location();
        let is_local = self.settings.kind == Kind::Local;
        let location = if is_local { StoredState::local_location(location.as_ref()) } else { location };
        OwnState { location, storage: self.storage.clone() }
    }

    /// What a saved plan must hold to reach this backend.
    pub fn saved(&self) -> serde_json::Value {
        serde_json::json!(self.settings.store(&self.settings))
    }

    /// Reads without the lock. `None` if there is no state yet.
    pub async fn read(&self, context: &Context) -> Result<Option<State>, Diagnostics> {
        read(context, &self.storage).await
    }
}

/// An empty file counts as no state, but it is also what a peer leaves when it is killed while writing.
fn emptied(path: &Path) -> Option<Diagnostic> {
    let backup = path.with_added_extension("backup");
    let is_emptied = path.metadata().ok()?.len() == 0 && backup.metadata().ok()?.len() > 0;
    is_emptied.then(|| {
        Diagnostic::warning(format!("{} is empty, although it has a backup", path.display()))
            .help(format!("if the state was lost, copy {} over it before you apply", backup.display()))
    })
}

/// The current backend, whichever workspace is selected. It needs no keys.
pub async fn current_backend(context: &Context) -> Result<Backend, Diagnostics> {
    Ok(connect(context, &current_settings(context, None)?).await?)
}

/// The state of any workspace of the working folder.
pub fn storage_in(context: &Context, backend: &Backend, workspace: &Workspace) -> Result<Storage, Diagnostics> {
    let codec = crate::encryption::for_workspace(context, workspace)?;
    Ok(backend.storage(workspace)?.with_codec(codec))
}

pub fn local_storage(paths: LocalPaths) -> Storage {
    Storage::local(Arc::new(SystemDisk), paths)
}

async fn read(context: &Context, storage: &Storage) -> Result<Option<State>, Diagnostics> {
    let loaded = storage.read().await?;
    context.ui.diagnostics(loaded.warnings);
    Ok(loaded.state)
}

pub fn journals_in(data_dir: &Path) -> PathBuf {
    data_dir.join("terrane").join("journals")
}

async fn connect(context: &Context, settings: &Settings) -> Result<Backend, Diagnostic> {
    Backend::new(settings, journals_in(&context.data_dir))
        .await
        .map_err(failed(format!("the {} backend is not set up rightly", settings.kind)))
}

/// What `init` recorded, as long as the `backend` block has not changed since.
fn current_settings(context: &Context, root: Option<&Arc<Module>>) -> Result<Settings, Diagnostics> {
    let loaded;
    let root = match root {
        Some(root) => root,
        None => {
            loaded = terrane_config::load_root_module(&context.folder).0;
            // A file that does not parse may be the one with the block.
            loaded.syntax_errors().clone().into_result(())?;
            &loaded.root().module
        }
    };
    let block = expressions::evaluated_block(context, root)?.as_ref().map(block::read).transpose()?;
    let (cause, help) = match (block, record::read(&context.data_dir)?) {
        (None, None) => return Ok(Settings::new(Kind::Local)),
        (Some(block), Some(recorded))
            if recorded.stem_from(&block) || recorded.settings().is_ok_and(|same| same == block) =>
        {
            return Ok(record::settings_of(&recorded)?);
        }
        (Some(_), None) => ("the backend is not initialised", "run `terrane init`"),
        (Some(_), Some(_)) => ("the backend has changed since `init`", initialise::CHOICES),
        (None, Some(_)) => ("the `backend` block has been removed since `init`", initialise::CHOICES),
    };
    let error = Diagnostic::error(cause).help(help);
    Err(match &root.backend {
        Some(block) => error.at(block.body.anchor()),
        None => error,
    }
    .into())
}
