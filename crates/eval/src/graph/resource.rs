//! Compiles a resource block, which takes its provider's schema.

use std::sync::Arc;

use terrane_address::{AbsProviderConfig, Dependencies, ResourceMode};
use terrane_config::{IgnoreChanges, IgnoredPath, ModuleNode, Provisioner, ProvisionerTime, ResourceConfig};
use terrane_provider::{ProviderSchema, Schema};
use terrane_syntax::Diagnostic;

use super::build::{Builder, Draft, rule_expressions};
use super::references::{Place, Resolver};
use super::{Declaration, Key, NodeId, ResourceNode};
use crate::provisioner;

impl Builder<'_> {
    pub(super) async fn resource(
        &mut self,
        key: &Key,
        node: &ModuleNode,
        config: &Arc<ResourceConfig>,
        draft: &mut Draft,
    ) -> Declaration {
        let address = config.address.in_module(&node.path);
        let provider = self.run.config.provider_for(&node.path, &config.provider.address);
        if self.run.config.has_provider(&provider) {
            draft.edges.push(self.id(Key::Provider(provider.clone())));
        } else {
            draft.errors.push(
                Diagnostic::error(format!("there is no configuration for the provider {}", config.provider.address))
                    .at(&config.provider.span)
                    .help("add a provider block with that alias, or pass one to this module in `providers`"),
            );
        }
        let passed_key = self.run.config.provider_key_for(&node.path, &config.provider.address);
        let passed_provider_key = passed_key.map(|(module, index)| self.id(Key::ProviderKey(module, index)));
        draft.edges.extend(passed_provider_key);
        let ignored = self.run.config.ignore_changes(&address);
        let installed = self.run.installed(&provider.provider).await;
        let schema = installed.and_then(|installed| Ok(type_schema(&installed.schema, config, &provider)?));
        let imports = self.imports.remove(&address).unwrap_or_default();
        let imports: Vec<Arc<[NodeId]>> = imports
            .chunk_by(|(module, _), (next, _)| module == next)
            .map(|group| group.iter().map(|(module, index)| self.id(Key::Import(module.clone(), *index))).collect())
            .collect();
        draft.edges.extend(imports.iter().flat_map(|group| group.iter()));

        let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
        let (reads, place) = (&mut draft.reads, Place::within(&config.repetition));
        reads.expansion = resolver.expressions(config.repetition.expr(), Place::default());
        if let Ok(schema) = &schema {
            reads.value = resolver.body(&config.body, &schema.block, place);
            resolver.errors.extend(check_ignored_paths(config, &ignored, schema));
        }
        reads.provider = resolver.expressions(&config.provider.key, place);
        reads.protection = resolver.expressions(&config.lifecycle.prevent_destroy, Place::default());
        reads.consent = resolver.expressions(&config.lifecycle.take_ownership, place);
        reads.extras = resolver.expressions(rule_expressions(&config.preconditions), place);
        reads.extras.extend(resolver.expressions(rule_expressions(&config.postconditions), place.with_self()));
        for Provisioner { kind, body, when, connection, .. } in &config.provisioners {
            let place = Place { own_resource: *when == ProvisionerTime::Create, ..place.with_self() };
            reads.extras.extend(resolver.body(body, provisioner::schema(*kind), place));
            for connection in connection.iter().chain(&config.connection) {
                reads.extras.extend(resolver.body(connection, provisioner::connection_schema(), place));
            }
        }
        reads.order = resolver.references(config.depends_on.iter().cloned(), Place::default());
        reads.order.extend(resolver.triggers(&config.lifecycle.replace_triggered_by, place));

        let schema = schema.unwrap_or_else(|blocker| {
            draft.faults.push(Err(blocker));
            Arc::default()
        });
        Declaration::Resource(Box::new(ResourceNode {
            address,
            config: config.clone(),
            provider,
            passed_provider_key,
            schema,
            imports,
            call_may_take_ownership: self.run.config.call_may_take_ownership(&node.path),
            dependencies: Dependencies::default(),
            create_before_destroy: config.lifecycle.create_before_destroy,
            waits_for: Dependencies::default(),
            longest_chain: 0,
        }))
    }
}

fn type_schema(
    schemas: &ProviderSchema,
    config: &ResourceConfig,
    provider: &AbsProviderConfig,
) -> Result<Arc<Schema>, Diagnostic> {
    let name = &*config.address.type_name;
    let catalogs = [
        (ResourceMode::Managed, "resource type", &schemas.resources),
        (ResourceMode::Data, "data source", &schemas.data_sources),
        (ResourceMode::Ephemeral, "ephemeral resource", &schemas.ephemeral_resources),
        (ResourceMode::List, "list resource", &schemas.list_resources),
    ];
    let (_, kind, catalog) = catalogs.iter().find(|(mode, ..)| *mode == config.address.mode).unwrap_or(&catalogs[0]);
    catalog.get(name).cloned().ok_or_else(|| {
        let summary = format!("the provider {} has no {kind} `{name}`", provider.provider.short());
        let error = Diagnostic::error(summary).at(&config.span);
        match catalogs.iter().find(|(.., catalog)| catalog.contains(name)) {
            Some((mode, kind, _)) => error.help(format!("it is a {kind}: use a `{}` block", mode.block_name())),
            None => error.help("check the provider's version and its documentation").suggest(name, catalog.names()),
        }
    })
}

fn check_ignored_paths(config: &ResourceConfig, ignored: &IgnoreChanges, schema: &Schema) -> Vec<Diagnostic> {
    let IgnoreChanges::Listed(ignored) = ignored else { return Vec::new() };
    let check = |ignored: &IgnoredPath| {
        let name = ignored.path.0.first()?.name()?;
        let error = Diagnostic::error(format!("`{}` has no attribute `{name}` to ignore", config.address.type_name));
        if ignored.path.0.len() == 1 && schema.block.attributes.get(name).is_some_and(|it| it.is_computed_only()) {
            let warning =
                Diagnostic::warning(format!("ignoring `{name}` has no effect, since only the provider sets it"));
            return Some(warning.at(&config.span).help("remove it from `ignore_changes`"));
        }
        let is_known = schema.block.names().any(|known| known == name);
        (!is_known).then(|| error.at(&ignored.span).help("remove it").suggest(name, schema.block.names()))
    };
    ignored.iter().filter_map(check).collect()
}
