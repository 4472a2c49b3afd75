//! From folders of files to declarations, and the tree of modules that they make up.
//!
//! Loading refuses all that can be refused without a provider's schema or a state, and goes on past errors. This crate
//! must not know schemas, states or where modules are downloaded from, and evaluates only constants.

mod call_lifecycle;
mod declarations;
mod decode;
mod dialect;
mod files;
mod loading;
mod module;
pub mod moves;
mod providers;
mod removals;
mod snapshot;
mod tree;
mod under_test;
mod variables_file;
mod version;

pub use declarations::*;
pub use dialect::Dialect;
pub use loading::{
    DEFAULT_TEST_DIRECTORY, LoadOptions, MAX_MODULE_DEPTH, MAX_MODULES, ModuleRequest, ModuleResolver, ResolvedModule,
    VariableSource, evaluate_early, load, load_root_module,
};
pub use module::Module;
pub use providers::ProviderRequirement;
pub use removals::Removals;
pub use snapshot::Snapshot;
pub use tree::{Config, ModuleNode};
pub use variables_file::{VariableAssignment, automatic_variables_files, read_variables_file};
pub use version::{LANGUAGE_VERSION, VersionConstraints, parse_version};
