//! Test files, with their runs, providers, mocks and overrides.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{AbsResourceInstance, LocalProviderConfig, ModulePath, Name, ResourceMode, Target};
use terrane_syntax::{Attribute, Expr, Span};

use crate::{CheckRule, Config, PassedProvider, ProviderConfig, Variable, VersionRequirement};

#[derive(Debug, Default)]
pub struct TestFile {
    /// Relative to the root module's folder.
    pub name: String,
    /// Its `variable` blocks, which give types and defaults to values from outside.
    pub declared: BTreeMap<Name, Variable>,
    /// The arguments of its `variables` block.
    pub variables: BTreeMap<Name, Attribute>,
    pub providers: BTreeMap<LocalProviderConfig, TestProvider>,
    pub overrides: Vec<Override>,
    pub runs: Vec<RunBlock>,
    /// It was written for OpenTofu, whose mocks give their values during a plan.
    pub is_opentofus: bool,
}

#[derive(Debug)]
pub struct RunBlock {
    pub name: Name,
    pub command: TestCommand,
    pub plan_options: PlanOptions,
    pub variables: BTreeMap<Name, Attribute>,
    /// `None` for the root module.
    pub module: Option<RunModule>,
    /// If there are none, the module gets every provider of the file.
    pub providers: Vec<PassedProvider>,
    pub overrides: Vec<Override>,
    pub asserts: Vec<CheckRule>,
    pub expect_failures: Vec<ExpectedFailure>,
    pub state_key: Option<String>,
    pub parallel: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestCommand {
    Plan,
    Apply,
}

#[derive(Debug, Default)]
pub struct PlanOptions {
    pub refresh_only: bool,
    pub skip_refresh: bool,
    pub target: Vec<Target>,
    pub replace: Vec<AbsResourceInstance>,
}

/// The `module` block of a run.
#[derive(Debug)]
pub struct RunModule {
    pub source: String,
    pub source_span: Span,
    pub version: Option<VersionRequirement>,
    /// `None` if it could not be found.
    pub config: Option<Arc<Config>>,
}

/// A variable, an output, a check, a resource or one instance, of the module under test.
#[derive(Debug)]
pub struct ExpectedFailure {
    pub address: String,
    pub span: Span,
}

/// A `provider` or `mock_provider` block.
#[derive(Debug)]
pub struct TestProvider {
    /// That of a mock has an empty body.
    pub block: ProviderConfig,
    pub mock: Option<MockProvider>,
}

#[derive(Debug, Default)]
pub struct MockProvider {
    /// By the mode and the name of the type.
    pub defaults: BTreeMap<(ResourceMode, Name), MockValues>,
    pub overrides: Vec<Override>,
    pub(crate) during: Option<TestCommand>,
    /// The folder of its `.tfmock.hcl` files.
    pub(crate) source: Option<(String, Span)>,
}

/// An `override_resource`, `override_data` or `override_module` block.
#[derive(Debug)]
pub struct Override {
    pub target: Target,
    pub values: MockValues,
}

/// The `defaults`, `values` or `outputs` of a block.
#[derive(Debug)]
pub struct MockValues {
    pub expr: Option<Expr>,
    /// `override_during`, its own or else that of the mock provider around it.
    pub during: Option<TestCommand>,
    pub span: Span,
}

impl TestFile {
    /// As in `test.tests.main`, for `tests/main.tftest.hcl`.
    pub fn key(&self) -> String {
        format!("test.{}", self.name.strip_suffix(".tftest.hcl").unwrap_or(&self.name).replace('/', "."))
    }

    /// Where the module of a run is filed among the installed ones. The peers use the same names.
    pub(crate) fn module_path(&self, run: &str) -> ModulePath {
        ModulePath::root().child(format!("{}.{run}", self.key()))
    }
}

impl RunBlock {
    /// Its own module, if it has one.
    pub fn config(&self) -> Option<&Arc<Config>> {
        self.module.as_ref()?.config.as_ref()
    }
}
