//! `terraform_remote_state`: the outputs of another configuration.

use async_trait::async_trait;
use terrane_value::{Name, Path, Step, Type, Value};

use crate::{Attribute, Block, Reports, Schema};

pub const TYPE: &str = "terraform_remote_state";

/// Reads states from backends. `config` is a known object or map; an error is a sentence that says why.
#[async_trait]
pub trait RemoteStates: Send + Sync {
    /// Makes no request.
    fn validate(&self, backend: &str, config: &Value) -> Result<(), String>;

    /// The root outputs, or `None` if the workspace has no state. The data source's address chooses its keys.
    async fn outputs(
        &self,
        address: &str,
        backend: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<Vec<(String, Value)>>, String>;
}

pub(super) fn schema() -> Schema {
    Schema::new(
        Block::default()
            .with_attribute("backend", Attribute::new(Type::String).required())
            .with_attribute("config", Attribute::new(Type::Dynamic).optional())
            .with_attribute("defaults", Attribute::new(Type::Dynamic).optional())
            .with_attribute("outputs", Attribute::new(Type::Dynamic).computed())
            .with_attribute("workspace", Attribute::new(Type::String).optional()),
    )
}

fn error(argument: &str, summary: impl Into<String>, detail: impl Into<String>) -> Reports {
    Reports::error(summary, detail).about(&Path::from(vec![Step::attr(argument)]))
}

/// An argument that is an object or a map, or else unknown.
fn mapping(config: &Value, argument: &str) -> Result<Value, Reports> {
    match config.attr(argument).filter(|value| !value.is_null()) {
        None => Ok(Value::empty_object()),
        Some(value) if value.ty().is_mapping() || value.ty().is_dynamic() => Ok(value.clone()),
        Some(value) => Err(error(argument, format!("`{argument}` must be an object, not a {}", value.ty()), "")),
    }
}

pub(super) fn validate(states: &dyn RemoteStates, config: &Value) -> Result<(), Reports> {
    mapping(config, "defaults")?;
    let settings = mapping(config, "config")?;
    if config.attr("backend").is_none_or(Value::is_null) {
        return Err(error("backend", "`backend` must not be null", ""));
    }
    let backend = config.attr("backend").and_then(Value::as_str).filter(|_| settings.is_wholly_known());
    let verdict = backend.map_or(Ok(()), |backend| states.validate(backend, &settings));
    verdict.map_err(|reason| error("config", "the backend of this remote state is not valid", reason))
}

pub(super) async fn read(states: &dyn RemoteStates, address: &str, config: &Value) -> Result<Value, Reports> {
    validate(states, config)?;
    let text = |argument| config.attr(argument).and_then(Value::as_str);
    let (backend, workspace) = (text("backend").unwrap_or_default(), text("workspace").unwrap_or("default"));
    let outputs = states.outputs(address, backend, &mapping(config, "config")?, workspace).await;
    let outputs = outputs.map_err(|reason| Reports::error("the remote state could not be read", reason))?;
    let outputs = outputs.ok_or_else(|| {
        let detail = format!("The {backend} backend holds no state for the workspace {workspace:?}.");
        Reports::error("the remote state does not exist", detail)
            .help("apply that configuration first, or check `config`")
    })?;
    let defaults = mapping(config, "defaults")?;
    let defaults = defaults.entries().unwrap_or_default().iter().map(|(name, value)| (name.clone(), value.clone()));
    let outputs = outputs.into_iter().map(|(name, value)| (Name::from(name), value.unmarked()));
    Ok(config.with_attr("outputs", Value::object(defaults.chain(outputs))))
}
