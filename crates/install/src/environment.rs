use std::path::{Path, PathBuf};

/// The variables and the folder that the program was started with.
#[derive(Clone, Default)]
pub struct Environment {
    /// In the order of the process's table, where the last of two spellings of a token's name wins.
    variables: Vec<(String, String)>,
    launch_dir: PathBuf,
}

impl Environment {
    /// `launch_dir` is the working folder before any `-chdir`: relative paths in the CLI configuration start there.
    pub fn from_process(launch_dir: impl Into<PathBuf>) -> Self {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self::new(launch_dir, variables)
    }

    pub(crate) fn new(launch_dir: impl Into<PathBuf>, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { variables: variables.into_iter().collect(), launch_dir: launch_dir.into() }
    }

    /// terrane's own cache, which holds only what can be computed again.
    pub fn cache_dir(&self) -> Option<PathBuf> {
        self.base_dir("XDG_CACHE_HOME", ".cache").map(|base| base.join("terrane"))
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// An empty variable counts as unset.
    pub(crate) fn get(&self, wanted: &str) -> Option<&str> {
        self.variables().find(|(name, value)| *name == wanted && !value.is_empty()).map(|(_, value)| value)
    }

    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.launch_dir.join(path)
    }

    pub(crate) fn in_home(&self, path: &str) -> Option<PathBuf> {
        self.get("HOME").map(|home| self.path(home).join(path))
    }

    /// A folder of the XDG base directory specification.
    pub(crate) fn base_dir(&self, variable: &str, default_in_home: &str) -> Option<PathBuf> {
        self.get(variable)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .or_else(|| self.in_home(default_in_home))
    }
}
