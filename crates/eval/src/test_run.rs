//! What a `run` block of a test file changes in a walk.

use std::sync::Arc;

use async_trait::async_trait;
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ModuleInstance};
use terrane_lang::Scope;
use terrane_provider::ProviderWriter;
use terrane_syntax::Diagnostics;
use terrane_value::Value;

use crate::pool::Configured;
use crate::walk::Walk;

#[async_trait]
pub trait TestRun: Send + Sync {
    /// `None` unless the block of this configuration stands in the test file.
    fn provider(&self, address: &AbsProviderConfig) -> Option<&TestProvider>;

    /// What answers for an instance that is mocked or overridden.
    fn mock(&self, address: &AbsResourceInstance, provider: &Configured) -> Option<Arc<dyn ProviderWriter>>;

    /// The outputs of a module that is overridden, as an object. Nothing in that module is planned.
    fn module_outputs(&self, module: &ModuleInstance) -> Option<&Value>;

    /// Whether the module has passed validation already, which does not depend on a run's variables.
    fn is_validated(&self) -> bool;

    /// Whether this destroys what the runs have made, which `prevent_destroy` does not stop.
    fn is_cleaning_up(&self) -> bool;

    /// Called when a plan or an apply has all its values. `unchecked` has them as planned, whatever conditions failed.
    async fn observe(&self, walk: &Arc<Walk>, unchecked: &Arc<Walk>);
}

pub enum TestProvider {
    /// It is never configured.
    Mock,
    /// Its block reads the names of the test file. An error counts only if something uses the provider.
    Real(Result<Scope, Diagnostics>),
}
