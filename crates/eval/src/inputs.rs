//! What a run takes from outside.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use terrane_address::ProviderSource;
use terrane_config::{Config, Variable};
use terrane_naming::Rules;
use terrane_ownership::estate::LazyEstate;
use terrane_plan::Event;
use terrane_provider::ProviderFactory;
use terrane_syntax::{Diagnostics, Span};
use terrane_value::Value;
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct Inputs {
    pub config: Arc<Config>,
    pub providers: Arc<dyn Providers>,
    pub variables: Arc<dyn Variables>,
    /// Called from many tasks, so it must not block for long.
    pub events: Arc<dyn Fn(Event) + Send + Sync>,
    /// Once cancelled, nothing new starts, providers are asked to stop, and what is running is awaited.
    pub stop: CancellationToken,
    pub naming_rules: Arc<Rules>,
    pub estate: Arc<LazyEstate>,
    /// `-parallelism`, if it is given.
    pub parallelism: Option<usize>,
    pub workspace: String,
    /// The root module's folder, from which file functions and provisioners start.
    pub folder: PathBuf,
    /// The value of `path.cwd`.
    pub original_folder: PathBuf,
}

#[async_trait]
pub trait Providers: Send + Sync {
    /// Asked once for each provider that the run needs, the built-in one included.
    async fn factory(&self, source: &ProviderSource) -> Result<Arc<dyn ProviderFactory>, Diagnostics>;
}

#[async_trait]
pub trait Variables: Send + Sync {
    /// The value given for a root variable, not yet converted, and where. Asked only for the variables that the run
    /// needs, concurrently, and again in each phase.
    async fn given(&self, variable: &Variable) -> Result<Option<(Value, Option<Span>)>, Diagnostics>;

    /// Whether no value has been given so far. It asks nobody for one.
    async fn is_missing(&self, variable: &Variable) -> bool {
        matches!(self.given(variable).await, Ok(None))
    }
}
