//! A provider as seen by one resource instance.

use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ConfigResource, ResourceMode};
use terrane_config::{IgnoreChanges, ResourceConfig};
use terrane_pace::{Lane, Permit};
use terrane_plan::{ShownId, Step};
use terrane_provider::rules::mark_sensitive;
use terrane_provider::{
    Answer, ChangeRequest, Ignore, Object, PlannedChange, ProviderReader, ProviderWriter, Reports, Schema, Secrets,
};
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::{Path, Value};

use super::Walk;
use crate::blocker::{Blocker, Outcome};
use crate::pool::Configured;
use crate::secrets::parts_of_id;

/// What all instances of a resource share.
pub struct Service {
    provider: Arc<Configured>,
    /// Those of the provider, with their marks: any error may quote its credentials.
    settings: Value,
    schema: Arc<Schema>,
    meta: Option<Value>,
    config: Option<Arc<ResourceConfig>>,
    ignored: Option<Vec<Path>>,
    lane: Lane,
    urgency: u32,
}

/// Makes an instance's calls, and turns what the provider says into diagnostics that have a place and no secret.
pub struct Client {
    pub walk: Arc<Walk>,
    pub address: AbsResourceInstance,
    service: Arc<Service>,
    /// In a test, what answers in the provider's place.
    pub mock: Option<Arc<dyn ProviderWriter>>,
    secrets: Mutex<Secrets>,
}

impl Walk {
    /// The instance need not be declared any more.
    pub async fn client(
        self: &Arc<Self>,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
    ) -> Outcome<Client> {
        let serve = || self.clone().service(provider.clone(), address.config()).boxed();
        let service = self.services.demand((provider.clone(), address.config()), serve).await?;
        let mock = self.run.test.as_ref().and_then(|test| test.mock(address, &service.provider));
        Ok(Client { walk: self.clone(), address: address.clone(), service, mock, secrets: Mutex::default() })
    }

    async fn service(self: Arc<Self>, provider: AbsProviderConfig, address: ConfigResource) -> Outcome<Arc<Service>> {
        let provider = self.provider(&provider).await?;
        let (schemas, name) = (provider.reader.schema(), &address.resource.type_name);
        let catalog = match address.resource.mode {
            ResourceMode::Data => &schemas.data_sources,
            ResourceMode::Ephemeral => &schemas.ephemeral_resources,
            ResourceMode::Managed | ResourceMode::List => &schemas.resources,
        };
        let schema = catalog.get(name).cloned().ok_or_else(|| {
            Diagnostic::error(format!("the provider {} has no type `{name}`", provider.address.provider.short()))
                .address(&address)
                .help("use a version of the provider that has it, or forget the object with `terrane state rm`")
        })?;
        let config = self.run.config.resource(&address).cloned();
        let ignored = match self.run.config.ignore_changes(&address) {
            IgnoreChanges::All => None,
            IgnoreChanges::Listed(paths) => Some(paths.into_iter().map(|ignored| ignored.path).collect()),
        };
        let meta = self.provider_meta(&address, &provider.address).await?;
        let settings = self.settings_of(&provider.address).await?;
        let lane = self.run.lane(&provider.address.provider, &provider.settings, name);
        let urgency = self.graph.resource(&address).map_or(0, |(_, node)| node.longest_chain);
        Ok(Arc::new(Service { provider, settings, schema, meta, config, ignored, lane, urgency }))
    }

    pub async fn provider_meta(
        &self,
        resource: &ConfigResource,
        provider: &AbsProviderConfig,
    ) -> Outcome<Option<Value>> {
        let module = self.run.config.module(&resource.module);
        let Some(meta) = module.and_then(|node| node.module.provider_meta(&provider.provider)) else { return Ok(None) };
        let schema = self.run.installed(&provider.provider).await?.schema.provider_meta.clone().ok_or_else(|| {
            let summary = format!("the provider {} takes no `provider_meta`", provider.provider.short());
            Diagnostic::error(summary).at(&meta.span).help("remove the block")
        })?;
        Ok(Some(terrane_provider::decode(&meta.body, &schema.block, &self.bare_scope(&resource.module, []))?))
    }
}

impl Client {
    /// A permit for the calls that follow, of which `step` is the one that goes to the cloud, if any does. None of them
    /// may write. Its holder must not wait for a cell, which may need one too.
    pub async fn permit(&self, step: Option<Step>) -> Outcome<Permit> {
        let (run, Service { lane, urgency, .. }) = (&self.walk.run, &*self.service);
        match step.filter(|_| self.mock.is_none()) {
            Some(step) => run.unless_stopped(lane.read((step, self.type_name()), *urgency)).await,
            None => run.unless_stopped(run.pace.permit(*urgency)).await,
        }
    }

    pub fn provider(&self) -> &Configured {
        &self.service.provider
    }

    pub fn reader(&self) -> &dyn ProviderReader {
        match &self.mock {
            Some(mock) => &**mock,
            None => &*self.service.provider.reader,
        }
    }

    pub fn schema(&self) -> &Schema {
        &self.service.schema
    }

    pub fn shared_schema(&self) -> Arc<Schema> {
        self.service.schema.clone()
    }

    pub fn type_name(&self) -> &str {
        &self.address.resource.type_name
    }

    pub fn meta(&self) -> Option<&Value> {
        self.service.meta.as_ref()
    }

    pub fn config(&self) -> Option<&ResourceConfig> {
        self.service.config.as_deref()
    }

    pub fn ignore(&self) -> Ignore<'_> {
        self.service.ignored.as_deref().map_or(Ignore::All, Ignore::Paths)
    }

    /// Keeps the marked parts of a value out of all later messages.
    pub fn hide_secrets(&self, value: &Value) {
        self.secrets.lock().add_marked(value);
    }

    /// The same for an import id, however short it is, and for its parts.
    pub fn hide_id(&self, id: &str) {
        let mut secrets = self.secrets.lock();
        [id].into_iter().chain(parts_of_id(id)).for_each(|text| secrets.add(text));
    }

    /// The id or name by which progress lines refer to an object, unless it would give a secret away.
    pub fn shown_id(&self, object: &Value) -> Option<ShownId> {
        let (key, value) = ["id", "name"].into_iter().find_map(|key| Some((key, object.attr(key)?)))?;
        let text = value.as_str().filter(|_| !value.is_marked() && !object.is_marked())?;
        let is_secret = self.secrets.lock().occur_in(text) || Secrets::of(object).occur_in(text);
        (!is_secret).then(|| ShownId { key, value: text.to_owned() })
    }

    pub fn redact(&self, reports: Reports) -> Reports {
        if reports.is_empty() {
            return reports;
        }
        let mut secrets = self.secrets.lock().clone();
        secrets.add_marked(&self.service.settings);
        reports.redact(&secrets)
    }

    pub fn place(&self, reports: Reports) -> Diagnostics {
        let (body, span) = self.config().map(|config| (&config.body, &config.span)).unzip();
        self.redact(reports).place(body, span).map(|diagnostic| diagnostic.address(&self.address))
    }

    pub fn judge(&self, reports: Reports) -> Outcome<()> {
        self.settle(reports.answer(()))
    }

    /// The result of a call. Its warnings go to the walk.
    pub fn settle<T>(&self, answer: Answer<T>) -> Outcome<T> {
        let (value, warnings) = answer.map_err(|reports| self.place(reports))?;
        if !warnings.is_empty() {
            self.walk.warn(self.place(warnings));
        }
        Ok(value)
    }

    /// An error of our own about this instance, at its block unless it has a better place.
    pub fn fail(&self, error: Diagnostic) -> Blocker {
        self.locate(error).into()
    }

    pub fn locate(&self, error: Diagnostic) -> Diagnostic {
        self.config().iter().fold(error.address(&self.address), |error, config| error.or_at(&config.span))
    }

    /// Has the provider validate an evaluated configuration.
    pub async fn validate(&self, config: &Value) -> Outcome<()> {
        self.hide_secrets(&mark_sensitive(&self.schema().block, config));
        self.judge(validate(self.reader(), &self.address.resource, self.schema(), config).await)
    }

    pub async fn plan(
        &self,
        prior: Option<&Object>,
        config: &Value,
        force_replace: bool,
        planned_private: &[u8],
    ) -> Outcome<PlannedChange> {
        let (type_name, ignore, meta) = (self.type_name(), self.ignore(), self.meta());
        let request = ChangeRequest { type_name, prior, config, ignore, force_replace, meta };
        self.settle(terrane_provider::plan_change_again(self.reader(), request, planned_private).await)
    }
}

pub(super) async fn validate(
    provider: &dyn ProviderReader,
    resource: &terrane_address::Resource,
    schema: &Schema,
    config: &Value,
) -> Reports {
    let (name, unmarked) = (&resource.type_name, config.unmarked());
    if resource.mode == ResourceMode::Ephemeral {
        return provider.validate_ephemeral(name, &unmarked).await;
    }
    let leaks = terrane_provider::rules::check_ephemeral(&schema.block, config);
    match resource.mode {
        _ if leaks.has_errors() => leaks,
        ResourceMode::Data => provider.validate_data(name, &unmarked).await,
        _ => provider.validate_resource(name, &unmarked).await,
    }
}
