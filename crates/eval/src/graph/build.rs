//! Compiles declarations into nodes, beginning with the roots and taking in what they refer to.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use terrane_address::{AbsProviderConfig, ConfigResource, Dependencies, ModulePath, Name, Reference, ResourceMode};
use terrane_config::{CheckRule, Config, Import, ModuleNode};
use terrane_syntax::{Diagnostics, Expr, Suggestions, Traversal};

use super::references::{Place, Resolver};
use super::{Declaration, Graph, Key, Node, NodeId, Read, Reads, analysis};
use crate::blocker::{Blocker, Outcome};
use crate::run::Run;

/// The graph of `roots` and all that they need. No provider's schema is loaded unless a node uses it.
pub async fn compile(run: &Run, roots: impl IntoIterator<Item = Key>) -> Arc<Graph> {
    let roots = Vec::from_iter(roots);
    if let Some((_, graph)) = run.last_graph.lock().as_ref().filter(|(last, _)| *last == roots) {
        return graph.clone();
    }
    let graph = Arc::new(compile_anew(run, &roots).await);
    run.expect_objects(graph.resources_by_address.len());
    *run.last_graph.lock() = Some((roots, graph.clone()));
    graph
}

async fn compile_anew(run: &Run, roots: &[Key]) -> Graph {
    let mut builder = Builder::new(run, None);
    for module in run.config.modules() {
        for (index, import) in module.module.imports.iter().enumerate() {
            let blocks = builder.imports.entry(import.to.config_resource(&module.path)).or_default();
            blocks.push((module.path.clone(), index));
        }
    }
    roots.iter().for_each(|key| _ = builder.id(key.clone()));
    let mut nodes = Vec::new();
    while let Some(key) = builder.keys.get(nodes.len()).cloned() {
        nodes.push(builder.node(key).await);
    }
    let mut by_module: FxHashMap<ModulePath, Vec<NodeId>> = FxHashMap::default();
    for (id, node) in nodes.iter().enumerate() {
        by_module.entry(node.module.clone()).or_default().push(id);
    }
    let mut graph =
        Graph { nodes, ids: builder.ids, by_module, resources_by_address: Vec::new(), warnings: builder.warnings };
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
        let mut builder = Builder::new(run, Some(self));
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
    /// The graph to look nodes up in, if none is being compiled. What it lacks gets an id past its end.
    compiled: Option<&'a Graph>,
    keys: Vec<Key>,
    ids: FxHashMap<Key, NodeId>,
    /// The module and the place of each import block that names a resource.
    pub imports: FxHashMap<ConfigResource, Vec<(ModulePath, usize)>>,
    warnings: Diagnostics,
    pub suggestions: Suggestions,
}

/// A node while it is being compiled.
#[derive(Default)]
pub(super) struct Draft {
    pub reads: Reads,
    pub edges: Vec<NodeId>,
    pub faults: Vec<Outcome<()>>,
    pub errors: Diagnostics,
}

impl<'a> Builder<'a> {
    fn new(run: &'a Run, compiled: Option<&'a Graph>) -> Self {
        let (keys, ids, imports, warnings, suggestions) = Default::default();
        Self { run, compiled, keys, ids, imports, warnings, suggestions }
    }

    /// The node for a key that names a declaration; it is compiled in its turn.
    pub fn id(&mut self, key: Key) -> NodeId {
        if let Some(graph) = self.compiled {
            return graph.id(&key).unwrap_or(graph.nodes.len());
        }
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
            Key::ProviderKey(path, _) => path,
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
        let mut node = Node { key, module, declaration, reads, edges, resources: Dependencies::default(), fault: None };
        errors.extend(node.span().and_then(|span| self.run.config.errors_of(span)).into_iter().flatten().cloned());
        if errors.has_errors() {
            faults.push(Err(errors.into()));
        } else {
            self.warnings.extend(errors);
        }
        node.fault = Blocker::gather(faults).err();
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
                draft.reads.consent = resolver.expressions(&call.take_ownership, Place::within(&call.repetition));
                draft.reads.protection = resolver.expressions(&call.prevent_destroy, Place::within(&call.repetition));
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
                    (Err(blocker), _) => draft.faults.push(Err(blocker)),
                    (Ok(_), _) if self.run.test_provider(address).is_some() => {}
                    (Ok(installed), Some(block)) => {
                        let mut resolver = Resolver::new(self, node, key, &mut draft.errors);
                        let place = Place { each: block.for_each.is_some(), ..Place::default() };
                        draft.reads.expansion = resolver.expressions(&block.for_each, Place::default());
                        draft.reads.value = resolver.body(&block.body, &installed.schema.provider.block, place);
                    }
                    (Ok(_), None) => {}
                }
                Declaration::Provider(block)
            }
            Key::ProviderKey(path, index) => {
                let call = node.call.as_ref().expect("only a called module is passed providers");
                let caller =
                    path.parent().and_then(|(parent, _)| config.module(&parent)).expect("its caller is loaded");
                let expr = call.providers[*index].in_parent.key.clone().expect("the entry has a key");
                let mut resolver = Resolver::new(self, caller, key, &mut draft.errors);
                draft.reads.value = resolver.expressions([&expr], Place::within(&call.repetition));
                Declaration::ProviderKey(expr)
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
}

pub(super) fn rule_expressions(rules: &[CheckRule]) -> impl Iterator<Item = &Expr> {
    rules.iter().flat_map(|rule| [&rule.condition, &rule.error_message])
}
