//! A provider, split by what a caller is allowed to do with it.

use std::sync::Arc;

use async_trait::async_trait;
use futures::stream::{self, BoxStream};
use terrane_value::Value;

use crate::{
    Answer, Applied, ApplyRequest, FunctionError, ImportTarget, Lease, ListRequest, Listed, MoveRequest, Object,
    PlanRequest, Planned, ProviderSchema, Reports, Stored,
};

/// The objects of a listing. An item without an object brings only warnings. An error ends the stream.
pub type Listing = BoxStream<'static, Answer<Option<Listed>>>;

/// Every call that changes no managed object.
///
/// Values cross without marks, and those that come back have the types that the schema gives them.
/// Validation, upgrades and functions work before [`configure`](Self::configure).
#[async_trait]
pub trait ProviderReader: Send + Sync {
    /// What messages call it, as in `hashicorp/aws`.
    fn name(&self) -> &str;

    fn schema(&self) -> &Arc<ProviderSchema>;

    async fn validate_provider(&self, config: &Value) -> Reports;

    async fn validate_resource(&self, type_name: &str, config: &Value) -> Reports;

    async fn validate_data(&self, type_name: &str, config: &Value) -> Reports;

    async fn validate_ephemeral(&self, type_name: &str, _config: &Value) -> Reports {
        Reports::no_such_type(type_name)
    }

    async fn validate_list(&self, request: ListRequest<'_>) -> Reports {
        Reports::no_such_type(request.type_name)
    }

    /// To be called once.
    async fn configure(&self, config: &Value) -> Reports;

    async fn upgrade_state(&self, type_name: &str, stored: Stored<'_>) -> Answer<Value>;

    /// `None` if the type has no identity any more.
    async fn upgrade_identity(&self, type_name: &str, stored: Stored<'_>) -> Answer<Option<Value>>;

    /// `None` if the object is gone. [`crate::refresh`] also checks and normalises the answer.
    async fn read(&self, type_name: &str, current: &Object, meta: Option<&Value>) -> Answer<Option<Object>>;

    async fn plan(&self, request: PlanRequest<'_>) -> Answer<Planned>;

    /// Stubs with their type names, which say nothing of whether the objects exist: see [`crate::lookup`].
    async fn import(&self, type_name: &str, target: &ImportTarget) -> Answer<Vec<(String, Object)>>;

    async fn move_state(&self, request: MoveRequest<'_>) -> Answer<Object>;

    async fn read_data(&self, type_name: &str, config: &Value, meta: Option<&Value>) -> Answer<Value>;

    async fn open_ephemeral(&self, type_name: &str, _config: &Value) -> Answer<(Value, Lease)> {
        Err(Reports::no_such_type(type_name))
    }

    async fn renew_ephemeral(&self, type_name: &str, _lease: &Lease) -> Answer<Lease> {
        Err(Reports::no_such_type(type_name))
    }

    async fn close_ephemeral(&self, type_name: &str, _lease: &Lease) -> Reports {
        Reports::no_such_type(type_name)
    }

    /// Takes arguments that already have their parameters' types: see [`crate::call_function`].
    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError>;

    /// Dropping the stream cancels the listing.
    async fn list(&self, request: ListRequest<'_>) -> Listing {
        Box::pin(stream::iter([Err(Reports::no_such_type(request.type_name))]))
    }

    /// Asks the calls that are running to end soon. They still answer.
    async fn stop(&self) {}

    /// Ends the provider and waits until it is gone.
    async fn close(&self) {}
}

/// A provider that may change things. Code that must not is handed a [`ProviderReader`].
#[async_trait]
pub trait ProviderWriter: ProviderReader {
    async fn apply(&self, request: ApplyRequest<'_>) -> Applied;
}

/// An installed provider.
#[async_trait]
pub trait ProviderFactory: Send + Sync {
    /// Cheap after the first call.
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Reports>;

    /// A new instance, not yet configured. A large provider takes half a second to start: start few.
    async fn start(&self) -> Result<Arc<dyn ProviderWriter>, Reports>;

    /// The same, but it spares memory rather than time.
    async fn start_frugal(&self) -> Result<Arc<dyn ProviderWriter>, Reports> {
        self.start().await
    }
}
