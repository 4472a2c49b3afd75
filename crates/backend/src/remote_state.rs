//! Reads other configurations' outputs for the `terraform_remote_state` data source.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use terrane_provider::RemoteStates;
use terrane_state::Codec;
use terrane_value::Value;

use crate::{Backend, Settings};

/// It is given the codec for the address of a data source.
pub struct RemoteStateReader<F>(pub F);

#[async_trait]
impl<F: Fn(&str) -> Result<Arc<dyn Codec>, String> + Send + Sync> RemoteStates for RemoteStateReader<F> {
    fn validate(&self, backend: &str, config: &Value) -> Result<(), String> {
        Settings::from_value(backend, config).map(drop)
    }

    async fn outputs(
        &self,
        address: &str,
        backend: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<Vec<(String, Value)>>, String> {
        let backend = Backend::new(&Settings::from_value(backend, config)?, PathBuf::new()).await?;
        let storage = backend.storage(&workspace.parse()?).map_err(|error| error.to_string())?;
        let storage = storage.with_codec(self.0(address)?);
        // The journal is passed over: outputs are recorded last, just before the state is saved.
        let Some(state) = storage.read_stored().await.map_err(|error| error.to_string())? else { return Ok(None) };
        Ok(Some(state.outputs.into_iter().map(|(name, output)| (name, output.value)).collect()))
    }
}
