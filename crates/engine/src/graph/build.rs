//! Compiles declarations into nodes, beginning with the roots and taking in what they refer to.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use terrane_address::{AbsProviderConfig, ConfigResource, ModulePath, Name, Reference, ResourceMode};
use terrane_config::{
    CheckRule, Config, IgnoreChanges, Import, ModuleNode, Provisioner, ProvisionerTime, Repetition, ResourceConfig,
};
use terrane_provider::{ProviderSchema, Schema};
use terrane_syntax::{Diagnostic, Diagnostics, Traversal};

use super::references::{Place, Resolver};
use super::{Declaration, Graph, Key, Node, NodeId, Read, Reads, ResourceNode, analysis};
use crate::apply::provisioner;
use crate::halt::{Halt, Outcome};
use crate::run::Run;

/// The graph of `roots` and all that they need. No provider's schema is loaded unless a node uses it.
pub async fn compile(run: &Run, roots: impl IntoIterator<Item = Key>) -> Graph {
    let mut builder = Builder {
        run,
        keys: Vec::new(),
        ids: FxHashMap::default(),
        imports: FxHashMap::default(),
        warnings: Diagnostics::new(),
    };
    for module in run.config.modules() {
        for (index, import) in module.module.imports.iter().enumerate() {
            let key = Key::Import(module.path.clone(), index);
            builder.imports.entry(import.to.config_resource(&module.path)).or_default().push(key);
        }
    }
    roots.into_iter().for_each(|key| _ = builder.id(key));
    let mut nodes = Vec::new();
    while let Some(key) = builder.keys.get(nodes.len()).cloned() {
        nodes.push(builder.node(key).await);
    }
    let mut by_module: FxHashMap<ModulePath, Vec<NodeId>> = FxHashMap::default();
    for (id, node) in nodes.iter().enumerate() {
        by_module.entry(node.module.clone()).or_default().push(id);
    }
    let mut graph = Graph { nodes, ids: builder.ids, by_module, warnings: builder.warnings };
    analysis::complete(&mut graph);
    graph
}

impl Graph {
    /// Ties references from outside the configuration to its root module. The graph must hold every declaration.
    pub fn resolve<'a>(
        &self,
        run: &Run,
        traversals: impl Iterator<Item = &'a Traversal>,
    ) -> Result<Vec<Read>, Diagnostics> {
        let keys = self.nodes.iter().map(|node| node.key.clone()).collect();
        let mut builder =
            Builder { run, keys, ids: self.ids.clone(), imports: FxHashMap::default(), warnings: Diagnostics::new() };
        let (reader, mut errors) = (Key::Local(ModulePath::root(), Name::default()), Diagnostics::new());
        let mut resolver = Resolver::new(&mut builder, run.config.root(), &reader, &mut errors);
        let mut reads = resolver.parsed(traversals.map(Reference::parse), Place::default());
        // Only `list` blocks are declared and not in the graph, and those are for the caller to bind.
        reads.retain(|read| read.source.nodes().iter().all(|&id| id < self.nodes.len()));
        errors.into_result(reads)
    }
}

impl Key {
    /// Every declaration but the provider blocks, which count only if something uses them.
    pub fn all(config: &Config) -> impl Iterator<Item = Key> {
        config.modules().flat_map(|module| {
            let imports = (0..module.module.imports.len()).map(|index| Key::Import(module.path.clone(), index));
            let checks = module.module.checks.keys().map(|name| Key::Check(module.path.clone(), name.clone()));
            contents(module).chain(imports).chain(checks)
        })
    }

    /// Every provider configuration of the root module, with or without a block.
    pub fn root_providers(config: &Config) -> impl Iterator<Item = Key> {
        let root = config.root();
        let blocks = root.module.providers.keys().map(|local| config.provider_for(&root.path, local));
        blocks.chain(config.provider_requirements().into_keys().map(AbsProviderConfig::default_for)).map(Key::Provider)
    }
}

/// What is waited for by whoever waits for a whole module.
fn contents(node: &ModuleNode) -> impl Iterator<Item = Key> {
    fn named<'a>(
        path: &'a ModulePath,
        names: impl Iterator<Item = &'a Name>,
        key: fn(ModulePath, Name) -> Key,
    ) -> impl Iterator<Item = Key> {
        names.map(move |name| key(path.clone(), name.clone()))
    }
    let (path, module) = (&node.path, &node.module);
    let resources = module.resources.values().filter(|it| it.check.is_none() && it.address.mode != ResourceMode::List);
    named(path, module.variables.keys(), Key::Variable)
        .chain(named(path, module.locals.keys(), Key::Local))
        .chain(named(path, module.outputs.keys(), Key::Output))
        .chain(named(path, module.calls.keys(), Key::Inside))
        .chain(resources.map(|resource| Key::Resource(resource.address.in_module(path))))
}

pub(super) struct Builder<'a> {
    pub run: &'a Run,
    keys: Vec<Key>,
    ids: FxHashMap<Key, NodeId>,
    imports: FxHashMap<ConfigResource, Vec<Key>>,
    warnings: Diagnostics,
}

/// A node while it is being compiled.
#[derive(Default)]
struct Draft {
    reads: Reads,
    edges: Vec<NodeId>,
    faults: Vec<Outcome<()>>,
    errors: Diagnostics,
}

impl Builder<'_> {
    /// The node for a key that names a declaration; it is compiled in its turn.
    pub fn id(&mut self, key: Key) -> NodeId {
        *self.ids.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }

    async fn node(&mut self, key: Key) -> Node {
        let path = match &key {
            Key::Resource(address) => &address.module,
            Key::Provider(address) => &address.module,
            Key::Input(path, _) | Key::Variable(path, _) | Key::Local(path, _) | Key::Output(path, _) => path,
            Key::Call(path, _) | Key::Inside(path, _) | Key::Import(path, _) | Key::Check(path, _) => path,
        };
        let module = self.run.config.module(path).expect("keys name modules that are loaded");
        let mut draft = Draft::default();
        let declaration = self.declaration(&key, module, &mut draft).await;
        let Draft { reads, mut edges, mut faults, mut errors } = draft;
        edges.extend(path.parent().map(|(parent, name)| self.id(Key::Call(parent, name.clone()))));
        edges.extend(reads.all().flat_map(|read| read.source.nodes()));
        edges.sort_unstable();
        edges.dedup();
        let module = path.clone();
        let mut node = Node { key, module, declaration, reads, edges, resources: Arc::default(), fault: None };
        errors.extend(node.span().and_then(|span| self.run.config.errors_of(span)).into_iter().flatten().cloned());
        if errors.has_errors() {
            faults.push(Err(errors.into()));
        } else {
            self.warnings.extend(errors);
        }
        node.fault = Halt::gather(faults).err();
        node
    }

    async fn declaration(&mut self, key: &Key, node: &ModuleNode, draft: &mut Draft) -> Declaration {
        let (config, module) = (&self.run.config, &node.module);
        match key {
            Key::Input(path, name) => {
                if let (Some(call), Some((parent, _))) = (&node.call, path.parent()) {
                    let caller = config.module(&parent).expect("a module's caller is loaded");
                    let mut resolver = Resolver::new(self, caller, key, &mut draft.errors);
                    draft.reads.value = resolver.expressions(call.argument(name), Place::within(&call.repetition));
                }
                Declaration::Input(module.variables[name].clone())
            }
            Key::Variable(path, name) => {
                let variable = module.variables[name].clone();
                let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
                draft.reads.extras = resolver.expressions(rule_expressions(&variable.validations), Place::default());
                let input = self.id(Key::Input(path.clone(), name.clone()));
                draft.edges.push(input);
                Declaration::Variable { variable, input }
            }
            Key::Local(_, name) => {
                let local = module.locals[name].clone();
                let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
                draft.reads.value = resolver.expressions([&local.expr], Place::default());
                Declaration::Local(local)
            }
            Key::Output(_, name) => {
                let output = module.outputs[name].clone();
                let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
                draft.reads.value = resolver.expressions([&output.expr], Place::default());
                draft.reads.extras = resolver.expressions(rule_expressions(&output.preconditions), Place::default());
                draft.reads.order = resolver.references(output.depends_on.iter().cloned(), Place::default());
                Declaration::Output(output)
            }
            Key::Call(_, name) => {
                let call = module.calls[name].clone();
                let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
                draft.reads.expansion = resolver.expressions(call.repetition.expr(), Place::default());
                draft.reads.order = resolver.references(call.depends_on.iter().cloned(), Place::default());
                Declaration::Call(call)
            }
            Key::Inside(path, name) => {
                let call = self.id(Key::Call(path.clone(), name.clone()));
                let inside = config.module(&path.child(name.clone())).into_iter().flat_map(contents);
                draft.edges.extend(inside.map(|key| self.id(key)).chain([call]));
                Declaration::Inside { call }
            }
            Key::Check(path, name) => {
                let check = module.checks[name].clone();
                let data = check.data.as_ref().map(|data| self.id(Key::Resource(data.address.in_module(path))));
                draft.edges.extend(data);
                let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
                draft.reads.extras = resolver.expressions(rule_expressions(&check.asserts), Place::default());
                Declaration::Check(check)
            }
            Key::Import(_, index) => self.import(key, node, &module.imports[*index], draft),
            Key::Provider(address) => {
                let block = config.provider_block(address).cloned();
                match (self.run.installed(&address.provider).await, &block) {
                    (Err(halt), _) => draft.faults.push(Err(halt)),
                    (Ok(installed), Some(block)) => {
                        let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
                        draft.reads.value =
                            resolver.body(&block.body, &installed.schema.provider.block, Place::default());
                    }
                    (Ok(_), None) => {}
                }
                Declaration::Provider(block)
            }
            Key::Resource(address) => self.resource(key, node, &module.resources[&address.resource], draft).await,
        }
    }

    fn import(&mut self, key: &Key, node: &ModuleNode, import: &Arc<Import>, draft: &mut Draft) -> Declaration {
        let place = Place { each: import.for_each.is_some(), ..Place::default() };
        let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
        draft.reads.expansion = resolver.expressions(&import.for_each, Place::default());
        draft.reads.expansion.extend(resolver.expressions(import.to.key_expressions(), place));
        draft.reads.value = resolver.expressions([import.object.expr()], place);
        draft.reads.consent =
            resolver.expressions(import.create_when_missing.iter().chain(&import.not_found_errors), place);
        Declaration::Import(import.clone())
    }

    async fn resource(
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
        let installed = self.run.installed(&provider.provider).await;
        let schema = installed.and_then(|installed| Ok(type_schema(&installed.schema, config, &provider)?));
        let imports = self.imports.remove(&address).unwrap_or_default();
        let imports: Vec<NodeId> = imports.into_iter().map(|key| self.id(key)).collect();
        draft.edges.extend(&imports);

        let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
        let (reads, place) = (&mut draft.reads, Place::within(&config.repetition));
        reads.expansion = resolver.expressions(config.repetition.expr(), Place::default());
        if let Ok(schema) = &schema {
            reads.value = resolver.body(&config.body, &schema.block, place);
            resolver.errors.extend(check_ignored_paths(config, schema));
        }
        reads.consent = resolver.expressions(&config.lifecycle.take_ownership, place);
        reads.extras = resolver.expressions(rule_expressions(&config.preconditions), place);
        reads.extras.extend(resolver.expressions(rule_expressions(&config.postconditions), place.with_self()));
        for Provisioner { body, when, connection, .. } in &config.provisioners {
            let place = Place { own_resource: *when == ProvisionerTime::Create, ..place.with_self() };
            reads.extras.extend(resolver.body(body, provisioner::schema(), place));
            for connection in connection.iter().chain(&config.connection) {
                reads.extras.extend(resolver.body(connection, provisioner::connection_schema(), place));
            }
        }
        reads.order = resolver.references(config.depends_on.iter().cloned(), Place::default());
        reads.order.extend(resolver.triggers(&config.lifecycle.replace_triggered_by, place));

        let schema = schema.unwrap_or_else(|halt| {
            draft.faults.push(Err(halt));
            Arc::default()
        });
        Declaration::Resource(Box::new(ResourceNode {
            address,
            config: config.clone(),
            provider,
            schema,
            imports,
            dependencies: Arc::default(),
            create_before_destroy: config.lifecycle.create_before_destroy,
            waits_for: Vec::new(),
        }))
    }
}

fn rule_expressions(rules: &[CheckRule]) -> impl Iterator<Item = &terrane_syntax::Expr> {
    rules.iter().flat_map(|rule| [&rule.condition, &rule.error_message])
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

fn check_ignored_paths(config: &ResourceConfig, schema: &Schema) -> Vec<Diagnostic> {
    let IgnoreChanges::Listed(ignored) = &config.lifecycle.ignore_changes else { return Vec::new() };
    let check = |ignored: &terrane_config::IgnoredPath| {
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

impl Place {
    fn within(repetition: &Repetition) -> Self {
        let (count, each) = (matches!(repetition, Repetition::Count(_)), matches!(repetition, Repetition::ForEach(_)));
        Self { count, each, ..Self::default() }
    }

    fn with_self(self) -> Self {
        Self { self_object: true, ..self }
    }
}
