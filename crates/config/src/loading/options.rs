use std::path::{Path, PathBuf};

use semver::Version;
use terrane_address::ModulePath;
use terrane_syntax::{Diagnostics, Span};
use terrane_value::Value;

use crate::{Variable, VersionRequirement};

/// Finds the folder of a module whose source is not a local path.
pub trait ModuleResolver {
    /// After an error, loading goes on with the other calls.
    fn resolve(&self, request: &ModuleRequest) -> Result<ResolvedModule, Diagnostics>;
}

pub struct ModuleRequest<'a> {
    /// The place in the tree of the module that is called.
    pub path: &'a ModulePath,
    /// Never starts with `./` or `../`.
    pub source: &'a str,
    pub source_span: &'a Span,
    /// The resolver refuses it if the source is not a registry's.
    pub version: Option<&'a VersionRequirement>,
}

pub struct ResolvedModule {
    /// Absolute, or relative to the root module's folder. It becomes `path.module`.
    pub dir: PathBuf,
    pub version: Option<Version>,
}

/// Gives the values of root variables. It is asked only for those that are read before anything is planned.
pub trait VariableSource {
    /// The value that the user gave, if any, before conversion to the variable's type.
    fn value(&self, variable: &Variable) -> Result<Option<Value>, Diagnostics>;

    fn workspace(&self) -> Result<String, Diagnostics> {
        Ok("default".to_owned())
    }

    /// The value of `path.cwd`, if that is not the root module's folder.
    fn original_folder(&self) -> Option<&std::path::Path> {
        None
    }
}

/// By default only local modules load, and variables have their default values.
#[derive(Clone, Copy, Default)]
pub struct LoadOptions<'a> {
    pub modules: Option<&'a dyn ModuleResolver>,
    pub variables: Option<&'a dyn VariableSource>,
    /// The files of `-imports=FILE`: absolute, or relative to the root module's folder.
    pub import_files: &'a [PathBuf],
    /// Also read the root module's `.tfquery.hcl` files, whose `list` blocks join its resources.
    pub queries: bool,
    /// Also read the test files in the root module's folder and in this one, and the modules that their runs name.
    pub test_directory: Option<&'a Path>,
}
