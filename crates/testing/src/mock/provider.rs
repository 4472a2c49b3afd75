//! What answers for one mocked or overridden instance. The real provider only validates.

use std::sync::Arc;

use async_trait::async_trait;
use terrane_provider::{
    Answer, Applied, ApplyRequest, Catalog, FunctionError, ImportTarget, Lease, MoveRequest, Object, PlanRequest,
    Planned, ProviderReader, ProviderSchema, ProviderWriter, Report, Reports, Stored,
};
use terrane_syntax::{Severity, suggest};
use terrane_value::Value;

use super::Given;
use super::values::{Filler, Filling};

pub struct Mock {
    pub(super) given: Given,
    pub(super) is_override: bool,
    pub(super) real: Arc<dyn ProviderReader>,
    pub(super) seed: u64,
}

impl Mock {
    /// Without an object, it starts from an empty one.
    fn fill(&self, catalog: &Catalog, type_name: &str, object: Option<&Value>, filling: Filling) -> Answer<Value> {
        let block = &catalog.get(type_name).ok_or_else(|| Reports::no_such_type(type_name))?.block;
        let (given, place) = (self.given.values.unmarked(), &self.given.span);
        let mut filler = Filler::new(filling, self.seed);
        let value = filler.object(block, &object.cloned().unwrap_or_else(|| block.empty_value()), Some(&given));
        let errors = filler.errors.iter().map(|error| {
            let detail = format!("The block at {place} sets `{}`: {}.", error.path, error.message);
            let help =
                "give it the type that the provider has for it; one object stands for all nested blocks of a type";
            Report { help: Some(help.into()), ..Report::new(Severity::Error, "a mocked value does not fit", detail) }
        });
        let strays = given.entries().unwrap_or_default().keys().iter().filter(|name| block.member(name).is_none());
        let warnings = strays.map(|name| {
            let (summary, detail) =
                (format!("{type_name} has no `{name}` to mock"), format!("The block at {place} sets it."));
            let help =
                suggest(name, block.names()).map_or("remove it".into(), |near| format!("did you mean `{near}`?"));
            Report { help: Some(help), ..Report::new(Severity::Warning, summary, detail) }
        });
        errors.chain(warnings).collect::<Reports>().answer(value)
    }
}

#[async_trait]
impl ProviderReader for Mock {
    fn name(&self) -> &str {
        self.real.name()
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        self.real.schema()
    }

    async fn validate_provider(&self, _: &Value) -> Reports {
        Reports::new()
    }

    async fn validate_resource(&self, type_name: &str, config: &Value) -> Reports {
        self.real.validate_resource(type_name, config).await
    }

    async fn validate_data(&self, type_name: &str, config: &Value) -> Reports {
        self.real.validate_data(type_name, config).await
    }

    async fn validate_ephemeral(&self, type_name: &str, config: &Value) -> Reports {
        self.real.validate_ephemeral(type_name, config).await
    }

    async fn configure(&self, _: &Value) -> Reports {
        Reports::new()
    }

    /// The states of a test are written under the schema that reads them.
    async fn upgrade_state(&self, type_name: &str, stored: Stored<'_>) -> Answer<Value> {
        let schema = self.schema().resources.get(type_name).ok_or_else(|| Reports::no_such_type(type_name))?;
        Reports::new().answer(stored.decode(schema.ty())?)
    }

    async fn upgrade_identity(&self, _: &str, _: Stored<'_>) -> Answer<Option<Value>> {
        Reports::new().answer(None)
    }

    async fn read(&self, _: &str, current: &Object, _: Option<&Value>) -> Answer<Option<Object>> {
        Reports::new().answer(Some(current.clone()))
    }

    /// Nothing forces a replacement, and an update computes nothing anew.
    async fn plan(&self, request: PlanRequest<'_>) -> Answer<Planned> {
        let filling = if self.given.during_plan { Filling::Now } else { Filling::Later };
        let (value, warnings) = match request.prior.value.is_null() {
            true => self.fill(&self.schema().resources, request.type_name, Some(request.proposed), filling)?,
            false => (request.proposed.clone(), Reports::new()),
        };
        let private = if request.prior.value.is_null() { Object::MADE_UP } else { request.prior.private.clone() };
        warnings.answer(Planned {
            object: Object { private, ..Object::new(value) },
            requires_replace: Vec::new(),
            legacy: true,
        })
    }

    async fn import(&self, type_name: &str, _: &ImportTarget) -> Answer<Vec<(String, Object)>> {
        if !self.is_override {
            let error = Reports::error("a mock provider has nothing to import", "");
            return Err(error.help("add an `override_resource` block for the target of the import"));
        }
        let (value, warnings) = self.fill(&self.schema().resources, type_name, None, Filling::Now)?;
        warnings.answer(vec![(type_name.to_owned(), Object { private: Object::MADE_UP, ..Object::new(value) })])
    }

    async fn move_state(&self, request: MoveRequest<'_>) -> Answer<Object> {
        self.real.move_state(request).await
    }

    async fn read_data(&self, type_name: &str, config: &Value, _: Option<&Value>) -> Answer<Value> {
        self.fill(&self.schema().data_sources, type_name, Some(config), Filling::Now)
    }

    async fn open_ephemeral(&self, type_name: &str, config: &Value) -> Answer<(Value, Lease)> {
        let (value, warnings) = self.fill(&self.schema().ephemeral_resources, type_name, Some(config), Filling::Now)?;
        warnings.answer((value, Lease::default()))
    }

    async fn close_ephemeral(&self, _: &str, _: &Lease) -> Reports {
        Reports::new()
    }

    async fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        self.real.call_function(name, arguments).await
    }
}

#[async_trait]
impl ProviderWriter for Mock {
    async fn apply(&self, request: ApplyRequest<'_>) -> Applied {
        let planned = Some(&request.planned.value);
        let (value, reports) = match self.fill(&self.schema().resources, request.type_name, planned, Filling::AfterPlan)
        {
            Ok((value, warnings)) => (Some(value).filter(|value| !value.is_null()), warnings),
            Err(errors) => (None, errors),
        };
        let object = value.map(|value| Object { private: request.planned.private.clone(), ..Object::new(value) });
        Applied::Answered { object, legacy: true, reports }
    }
}
