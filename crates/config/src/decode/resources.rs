use std::sync::Arc;

use terrane_address::{LocalProviderConfig, Resource, ResourceMode};
use terrane_syntax::{Body, BodySchema, Content, Diagnostic};

use super::{Decoder, Layers};
use crate::{Check, ListOptions, ProviderReference, ResourceConfig};

const META_ARGUMENTS: &[&str] = &["count", "for_each", "provider", "depends_on"];

const MANAGED: BodySchema = BodySchema {
    required: &[],
    optional: META_ARGUMENTS,
    blocks: &[("_", &[]), ("locals", &[]), ("lifecycle", &[]), ("connection", &[]), ("provisioner", &["type"])],
};

const READ_ONLY: BodySchema =
    BodySchema { required: &[], optional: META_ARGUMENTS, blocks: &[("_", &[]), ("locals", &[]), ("lifecycle", &[])] };

const LIST: BodySchema = BodySchema {
    required: &["provider"],
    optional: &["count", "for_each", "include_resource", "limit"],
    blocks: &[("config", &[])],
};

const CHECK: BodySchema =
    BodySchema { required: &[], optional: &[], blocks: &[("data", &["type", "name"]), ("assert", &[])] };

impl Decoder {
    pub(crate) fn resource(&mut self, mode: ResourceMode, layers: &Layers) -> ResourceConfig {
        layers.overrides.iter().for_each(|block| self.not_overridable(&block.body, &[]));
        let span = layers.base.header.clone();
        let address = Resource::new(mode, self.label(&layers.base, 0), self.label(&layers.base, 1));
        let (content, body) = match mode {
            ResourceMode::Managed => self.split(&layers.body(), &MANAGED),
            ResourceMode::Data | ResourceMode::Ephemeral => self.split(&layers.body(), &READ_ONLY),
            ResourceMode::List => {
                let content = self.content(&layers.body(), &LIST);
                let body = self.single(&content, "config").map(|block| block.body.clone());
                (content, body.unwrap_or_else(|| Body::empty(span.clone())))
            }
        };
        self.reserved_blocks(&content, &["locals"]);
        let (lifecycle, conditions) = self.lifecycle(mode, layers);
        let (provisioners, connection) = self.provisioners(&content);
        ResourceConfig {
            provider: self.resource_provider(&content, &address, layers),
            repetition: self.repetition(&content, &conditions),
            depends_on: self.depends_on(&content),
            body,
            lifecycle,
            preconditions: self.rules(&conditions, "precondition"),
            postconditions: self.rules(&conditions, "postcondition"),
            provisioners,
            connection,
            check: None,
            list: ListOptions {
                include_resource: content.expr("include_resource").cloned(),
                limit: content.expr("limit").cloned(),
            },
            address,
            span,
        }
    }

    fn resource_provider(&mut self, content: &Content, address: &Resource, layers: &Layers) -> ProviderReference {
        content.expr("provider").and_then(|expr| self.provider_reference(expr)).unwrap_or_else(|| {
            let (name, span) = (address.implied_provider().to_lowercase(), layers.base.header.clone());
            if !self.diagnostics.has_errors() {
                self.check_provider_name(&name, &span);
            }
            let address = LocalProviderConfig { name: name.into(), alias: None };
            ProviderReference { address, key: None, explicit: false, span }
        })
    }

    pub(crate) fn check(&mut self, layers: &Layers) -> Check {
        let block = &layers.base;
        let name = self.label(block, 0);
        let content = self.content(&block.body, &CHECK);
        if content.blocks_of("assert").next().is_none() {
            self.report(Diagnostic::error("a `check` block needs at least one `assert` block").at(&block.header));
        }
        let data = self.single(&content, "data").map(|block| {
            let resource = self.resource(ResourceMode::Data, &Layers::new(block.clone()));
            if let Some(expr) = resource.repetition.expr() {
                let error = Diagnostic::error("a data source in a `check` block cannot have `count` or `for_each`");
                self.report(error.at(expr.span()).help("move it out of the `check` block"));
            }
            self.reserved_blocks(&block.body.partial_content(&READ_ONLY).0, &["lifecycle"]);
            Arc::new(ResourceConfig { check: Some(name.clone()), ..resource })
        });
        Check { name, data, asserts: self.rules(&content, "assert"), span: block.header.clone() }
    }
}
