//! The states of one test file. They are journalled like any other, so that a test that is killed leaves a record of
//! what it has made.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use terrane_config::RunBlock;
use terrane_state::memory::MemoryDisk;
use terrane_state::{LocalPaths, StateWriter, Storage, SystemDisk};
use terrane_syntax::Diagnostic;

use crate::Settings;
use crate::under_test::ModuleUnderTest;
use crate::unsynced::Unsynced;

pub struct States<'a> {
    settings: &'a Settings,
    /// Made by the first run that applies.
    folder: OnceCell<PathBuf>,
    open: RefCell<BTreeMap<String, TestState<'a>>>,
}

pub struct TestState<'a> {
    pub writer: StateWriter,
    pub path: Option<PathBuf>,
    /// The last run that began to apply, whose setup also destroys.
    pub last_applied: Option<(&'a RunBlock, Arc<ModuleUnderTest>)>,
}

/// Runs with the same key share a state.
pub fn state_key(run: &RunBlock) -> String {
    let of_module = || {
        let root = run.config()?.root();
        Some(if root.source.starts_with('.') { format!("./{}", root.dir.display()) } else { root.source.clone() })
    };
    run.state_key.clone().or_else(of_module).unwrap_or_default()
}

impl<'a> States<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, folder: OnceCell::new(), open: RefCell::default() }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.get().map(PathBuf::as_path)
    }

    /// `None` while nothing has been applied under the run's key.
    pub fn existing(&self, run: &RunBlock) -> Option<StateWriter> {
        Some(self.open.borrow().get(&state_key(run))?.writer.clone())
    }

    pub async fn open(&self, run: &RunBlock) -> Result<StateWriter, Diagnostic> {
        if let Some(writer) = self.existing(run) {
            return Ok(writer);
        }
        let (name, paths) =
            (format!("{}.tfstate", run.name), |path| LocalPaths { backup: None, ..LocalPaths::new(path) });
        let (storage, path) = match self.settings.codec.clone() {
            Some(codec) => {
                let path = self.make_folder()?.join(name);
                (Storage::local(Arc::new(Unsynced(SystemDisk)), paths(path.clone())).with_codec(codec), Some(path))
            }
            None => (Storage::local(Arc::new(MemoryDisk::default()), paths(name.into())), None),
        };
        let (writer, _) = storage.open(None).await?;
        self.open.borrow_mut().insert(state_key(run), TestState { writer: writer.clone(), path, last_applied: None });
        Ok(writer)
    }

    fn make_folder(&self) -> Result<&Path, Diagnostic> {
        if let Some(folder) = self.folder() {
            return Ok(folder);
        }
        let data_dir = &self.settings.data_dir;
        let made = fs_err::create_dir_all(data_dir)
            .and_then(|()| tempfile::Builder::new().prefix("test-").tempdir_in(data_dir));
        let made = made.map_err(|error| {
            let summary = Diagnostic::error("cannot make a folder for the states of the test");
            summary.detail(error.to_string()).help("set TF_DATA_DIR to a folder that can be written, and run `init`")
        })?;
        Ok(self.folder.get_or_init(|| made.keep()))
    }

    pub fn note_apply(&self, run: &'a RunBlock, module: &Arc<ModuleUnderTest>) {
        if let Some(state) = self.open.borrow_mut().get_mut(&state_key(run)) {
            state.last_applied = Some((run, module.clone()));
        }
    }

    /// In the order in which to destroy them: a later run may use what an earlier one has made.
    pub fn take_all(&self) -> Vec<TestState<'a>> {
        let mut states: Vec<_> = self.open.take().into_values().collect();
        states.sort_by_key(|state| std::cmp::Reverse(state.last_applied.as_ref().map(|(run, _)| &run.span)));
        states
    }
}
