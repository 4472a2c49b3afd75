//! Module instances, and the values of module calls.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use futures::FutureExt;
use terrane_address::{AbsResourceInstance, InstanceKey, ModuleInstance, ModulePath, Name};
use terrane_lang::Scope;
use terrane_syntax::Expr;
use terrane_value::Value;

use super::expansion::Expansion;
use super::{ImportIndex, ImportTargets, RepetitionData, Walk};
use crate::blocker::{Blocker, Deferral, Outcome};
use crate::cell::{Cell, Cells};
use crate::graph::{Declaration, Key, NodeId};

/// One instance of a module, with the cells of its declarations.
pub struct ExpandedModule {
    pub address: ModuleInstance,
    pub path: ModulePath,
    parent: Weak<ExpandedModule>,
    /// The `count` or `each` of the call that made it.
    pub(super) repetition_data: RepetitionData,
    pub(super) values: Cells<NodeId, Value>,
    pub(super) scopes: Cells<NodeId, Scope>,
    pub(super) expansions: Cells<NodeId, Arc<Expansion>>,
    children: Cells<NodeId, Arc<Children>>,
    /// A call's value is built for each set of outputs that is read, since it must not wait for the others.
    calls: Cells<(NodeId, Vec<NodeId>), Value>,
    imports: Cells<NodeId, Arc<ImportTargets>>,
    /// By the first block of the group.
    import_indexes: Cells<NodeId, Arc<ImportIndex>>,
}

/// The instances of a module call, in the order of the expansion's instances.
pub struct Children {
    expansion: Expansion,
    pub module_instances: Vec<Arc<ExpandedModule>>,
}

impl Children {
    pub fn get(&self, key: &InstanceKey) -> Option<&Arc<ExpandedModule>> {
        self.expansion.position(key).map(|position| &self.module_instances[position])
    }
}

impl ExpandedModule {
    pub(super) fn root() -> Arc<Self> {
        Self::new(ModuleInstance::root(), ModulePath::root(), Weak::new(), RepetitionData::single())
    }

    fn new(
        address: ModuleInstance,
        path: ModulePath,
        parent: Weak<Self>,
        repetition_data: RepetitionData,
    ) -> Arc<Self> {
        let (values, scopes, expansions, children, calls, imports, import_indexes) = Default::default();
        Arc::new(Self {
            address,
            path,
            parent,
            repetition_data,
            values,
            scopes,
            expansions,
            children,
            calls,
            imports,
            import_indexes,
        })
    }

    pub(super) fn child(self: &Arc<Self>, call: &Name, repetition_data: RepetitionData) -> Arc<Self> {
        let address = self.address.child(call.clone(), repetition_data.key.clone());
        Self::new(address, self.path.child(call.clone()), Arc::downgrade(self), repetition_data)
    }

    pub fn parent(&self) -> Option<Arc<ExpandedModule>> {
        self.parent.upgrade()
    }

    /// The resources that have been expanded so far.
    pub fn expanded_resources(&self) -> Vec<(NodeId, Arc<Expansion>)> {
        self.expansions.ready()
    }

    pub fn expanded_children(&self) -> impl Iterator<Item = Arc<ExpandedModule>> {
        self.children.ready().into_iter().flat_map(|(_, children)| children.module_instances.clone())
    }

    /// This, or the one above it, that is an instance of `module`.
    pub fn enclosing(self: &Arc<Self>, module: &ModulePath) -> Option<Arc<ExpandedModule>> {
        std::iter::successors(Some(self.clone()), |module_instance| module_instance.parent())
            .find(|module_instance| module_instance.path == *module)
    }
}

impl Walk {
    pub fn children(self: &Arc<Self>, module_instance: &Arc<ExpandedModule>, call: NodeId) -> Cell<Arc<Children>> {
        module_instance.children.demand(call, || self.clone().expand_call(module_instance.clone(), call).boxed())
    }

    async fn expand_call(self: Arc<Self>, module_instance: Arc<ExpandedModule>, id: NodeId) -> Outcome<Arc<Children>> {
        self.sound(id)?;
        let node = &self.graph[id];
        let Declaration::Call(call) = &node.declaration else { unreachable!("only calls have children") };
        if self.overriding_outputs(&module_instance).is_some() {
            return Ok(Arc::new(Children { expansion: Expansion::empty(), module_instances: Vec::new() }));
        }
        let deferral = || Deferral::Call(module_instance.address.clone(), call.name.clone());
        let (expansion, ordered) = tokio::join!(
            self.expand(&module_instance, id, &call.repetition, deferral),
            self.order(&module_instance, id)
        );
        let expansion = expansion?;
        ordered?;
        if expansion.instances.is_empty() {
            self.checks.expect_nothing_in(&module_instance.path.child(call.name.clone()));
        }
        let child = |it: &RepetitionData| module_instance.child(&call.name, it.clone());
        Ok(Arc::new(Children { module_instances: expansion.instances.iter().map(child).collect(), expansion }))
    }

    /// The `take_ownership` of the nearest call around a module instance that has one, and where to evaluate it.
    pub async fn call_take_ownership(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
    ) -> Outcome<Option<(&Expr, Scope)>> {
        let called = std::iter::successors(Some(module_instance.clone()), |module_instance| module_instance.parent());
        for (called, id) in
            called.collect::<Vec<_>>().iter().zip(self.graph.calls_around(&module_instance.path).collect::<Vec<_>>())
        {
            if let (Declaration::Call(call), Some(caller)) = (&self.graph[id].declaration, called.parent())
                && let Some(expr) = &call.take_ownership
            {
                let scope = self.scope(&caller, &self.graph[id].reads.consent).await?;
                return Ok(Some((expr, called.repetition_data.bind(&scope))));
            }
        }
        Ok(None)
    }

    /// A module instance; `None` if the configuration does not make that instance.
    pub async fn module_instance(self: &Arc<Self>, address: &ModuleInstance) -> Outcome<Option<Arc<ExpandedModule>>> {
        let mut module_instance = self.root.clone();
        for step in address.steps() {
            let Some(call) = self.graph.id(&Key::Call(module_instance.path.clone(), step.name.clone())) else {
                return Ok(None);
            };
            match self.children(&module_instance, call).await?.get(&step.key) {
                Some(child) => module_instance = child.clone(),
                None => return Ok(None),
            }
        }
        Ok(Some(module_instance))
    }

    /// Every instance of a module, leaving out those under a call that is blocked.
    pub async fn module_instances(self: &Arc<Self>, module: &ModulePath) -> Vec<Arc<ExpandedModule>> {
        let mut module_instances = vec![self.root.clone()];
        for name in module.names() {
            let mut below = Vec::new();
            for module_instance in &module_instances {
                let Some(call) = self.graph.id(&Key::Call(module_instance.path.clone(), name.clone())) else {
                    continue;
                };
                if let Ok(children) = self.children(module_instance, call).await {
                    below.extend(children.module_instances.iter().cloned());
                }
            }
            module_instances = below;
        }
        module_instances
    }

    /// Whether the configuration makes this instance. The graph must hold its resource, if that is declared.
    pub async fn declares(self: &Arc<Self>, address: &AbsResourceInstance) -> Outcome<bool> {
        Ok(self.instance(address).await?.is_some())
    }

    pub(super) fn call_value(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        call: NodeId,
        outputs: Vec<NodeId>,
    ) -> Cell<Value> {
        let key = (call, outputs.clone());
        module_instance
            .calls
            .demand(key, || self.clone().gather_outputs(module_instance.clone(), call, outputs).boxed())
    }

    async fn gather_outputs(
        self: Arc<Self>,
        module_instance: Arc<ExpandedModule>,
        call: NodeId,
        outputs: Vec<NodeId>,
    ) -> Outcome<Value> {
        let children = self.children(&module_instance, call).await?;
        let names = outputs.iter().filter_map(|&id| match &self.graph[id].key {
            Key::Output(_, name) => Some(name.clone()),
            _ => None,
        });
        let values = self.in_each(&children, &outputs).await?;
        let mut values = values.into_iter().map(|value| if self.is_validating() { Value::dynamic() } else { value });
        let objects =
            children.module_instances.iter().map(|_| Value::object(names.clone().zip(values.by_ref()))).collect();
        Ok(children.expansion.gather(objects))
    }

    pub(super) async fn inside(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
        call: NodeId,
    ) -> Outcome<()> {
        let contents: Vec<NodeId> = self.graph[id]
            .edges
            .iter()
            .copied()
            .filter(|&id| {
                self.graph[id].module != module_instance.path
                    && self.graph[id].module.starts_with(&module_instance.path)
            })
            .collect();
        let children = self.children(module_instance, call).await?;
        self.in_each(&children, &contents).await.map(drop)
    }

    /// The values of these nodes in the first child, then in the second, and so on.
    async fn in_each(self: &Arc<Self>, children: &Children, nodes: &[NodeId]) -> Outcome<Vec<Value>> {
        let cells: Vec<_> = children
            .module_instances
            .iter()
            .flat_map(|child| nodes.iter().map(move |&id| self.value(child, id)))
            .collect();
        all(cells).await
    }

    pub fn import_targets(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        id: NodeId,
    ) -> Cell<Arc<ImportTargets>> {
        self.run.work.evaluations.fetch_add(1, Ordering::Relaxed);
        module_instance.imports.demand(id, || ImportTargets::expand(self.clone(), module_instance.clone(), id).boxed())
    }

    /// `group` is one of a resource's groups of import blocks.
    pub fn import_index(
        self: &Arc<Self>,
        module_instance: &Arc<ExpandedModule>,
        group: &Arc<[NodeId]>,
    ) -> Cell<Arc<ImportIndex>> {
        let build = || ImportIndex::build(self.clone(), module_instance.clone(), group.clone()).map(Ok).boxed();
        module_instance.import_indexes.demand(group[0], build)
    }
}

/// Awaits cells, which are all running already.
pub(super) async fn all(cells: Vec<Cell<Value>>) -> Outcome<Vec<Value>> {
    let mut outcomes = Vec::with_capacity(cells.len());
    for cell in cells {
        outcomes.push(cell.await);
    }
    Blocker::gather(outcomes)
}
