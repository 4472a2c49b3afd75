//! The configuration as a static graph of declarations, before anything is expanded.
//!
//! A fault, such as an undeclared name or a cycle, stays with its node, and stops only a run that needs the node.

mod analysis;
mod build;
mod dependencies;
mod references;
mod resource;
mod selection;

use std::sync::Arc;

pub use build::compile;
use rustc_hash::FxHashMap;
pub use selection::Selection;
use terrane_address::{
    AbsProviderConfig, ConfigResource, Dependencies, ModulePath, Name, Reference, Targets, qualified,
};
use terrane_config::{Check, Import, Local, ModuleCall, Output, ProviderConfig, ResourceConfig, Variable};
use terrane_provider::Schema;
use terrane_syntax::{Diagnostics, Expr, Span};

use crate::blocker::Blocker;

pub type NodeId = usize;

/// Names a node. A module path is that of the module in which the declaration stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// A variable's value before its validation rules, which may read one another's variables.
    Input(ModulePath, Name),
    Variable(ModulePath, Name),
    Local(ModulePath, Name),
    Output(ModulePath, Name),
    Resource(ConfigResource),
    /// The instances of a module call.
    Call(ModulePath, Name),
    /// Everything inside a module call.
    Inside(ModulePath, Name),
    /// A provider block, so the address has no key.
    Provider(AbsProviderConfig),
    /// The key in one entry of the `providers` of a module's call.
    ProviderKey(ModulePath, usize),
    Import(ModulePath, usize),
    Check(ModulePath, Name),
}

pub enum Declaration {
    Input(Arc<Variable>),
    Variable {
        variable: Arc<Variable>,
        input: NodeId,
    },
    Local(Arc<Local>),
    Output(Arc<Output>),
    Resource(Box<ResourceNode>),
    Call(Arc<ModuleCall>),
    Inside {
        call: NodeId,
    },
    /// The root module's default configuration needs no block.
    Provider(Option<Arc<ProviderConfig>>),
    ProviderKey(Expr),
    Import(Arc<Import>),
    Check(Arc<Check>),
}

pub struct Node {
    pub key: Key,
    pub module: ModulePath,
    pub declaration: Declaration,
    pub reads: Reads,
    /// Every node that this one depends on directly.
    pub edges: Vec<NodeId>,
    /// Every resource that it depends on, directly or not.
    pub resources: Dependencies,
    pub fault: Option<Blocker>,
}

/// A declaration's references, in groups, since a run may need one group and not another.
#[derive(Default)]
pub struct Reads {
    /// `count` or `for_each`, and the keys in an import block's target.
    pub expansion: Vec<Read>,
    pub value: Vec<Read>,
    /// The key that chooses an instance of a resource's provider.
    pub provider: Vec<Read>,
    /// `prevent_destroy`.
    pub protection: Vec<Read>,
    /// `take_ownership`, `create_when_missing` and `not_found_errors`.
    pub consent: Vec<Read>,
    /// Conditions and provisioners.
    pub extras: Vec<Read>,
    /// `depends_on` and `replace_triggered_by`, whose values go unused.
    pub order: Vec<Read>,
}

pub struct Read {
    pub reference: Reference,
    pub source: Source,
}

/// Where the value of a reference comes from.
pub enum Source {
    Node(NodeId),
    /// `inside` is set when the call is read as a whole.
    Module {
        call: NodeId,
        outputs: Arc<[NodeId]>,
        inside: Option<NodeId>,
    },
    /// A provisioner names its own resource.
    Own,
    /// `count`, `each`, `self`, `path` or `terraform`.
    Context,
}

pub struct ResourceNode {
    pub address: ConfigResource,
    pub config: Arc<ResourceConfig>,
    /// Without a key, which each instance chooses for itself.
    pub provider: AbsProviderConfig,
    /// Where a module call around it chooses the instance of its provider.
    pub passed_provider_key: Option<NodeId>,
    /// Empty if the node has a fault.
    pub schema: Arc<Schema>,
    /// The import blocks that name this resource, in a group for each module that has some, the outermost first.
    pub imports: Vec<Arc<[NodeId]>>,
    /// A module call around it has a `take_ownership`.
    pub call_may_take_ownership: bool,
    /// Its [`Node::resources`].
    pub dependencies: Dependencies,
    /// As configured, or because a dependant is.
    pub create_before_destroy: bool,
    /// For a data source, the managed resources whose pending changes make it wait for apply.
    pub waits_for: Dependencies,
    /// The most resources that wait for this one, one behind another.
    pub longest_chain: u32,
}

pub struct Graph {
    nodes: Vec<Node>,
    ids: FxHashMap<Key, NodeId>,
    by_module: FxHashMap<ModulePath, Vec<NodeId>>,
    resources_by_address: Vec<NodeId>,
    pub warnings: Diagnostics,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub fn id(&self, key: &Key) -> Option<NodeId> {
        self.ids.get(key).copied()
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate()
    }

    pub fn resources(&self) -> impl Iterator<Item = (NodeId, &ResourceNode)> {
        self.nodes().filter_map(|(id, node)| Some((id, node.resource()?)))
    }

    pub fn resource(&self, address: &ConfigResource) -> Option<(NodeId, &ResourceNode)> {
        let id = self.id(&Key::Resource(address.clone()))?;
        Some((id, self[id].resource()?))
    }

    /// The nodes of a node's [`Node::resources`].
    pub fn resources_behind(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self[id].resources.chosen().iter().map(|position| self.resources_by_address[position as usize])
    }

    /// The call of a module, then that of its caller, and so on.
    pub fn calls_around(&self, module: &ModulePath) -> impl Iterator<Item = NodeId> {
        let callers = std::iter::successors(Some(module.clone()), |module| Some(module.parent()?.0));
        callers
            .filter_map(|module| module.parent().and_then(|(parent, name)| self.id(&Key::Call(parent, name.clone()))))
    }

    pub fn nearest_resources(&self, id: NodeId) -> Vec<ConfigResource> {
        let (mut pending, mut seen, mut found) = (vec![id], rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            for &edge in self[id].edges.iter().filter(|&&edge| seen.insert(edge)) {
                match self[edge].resource() {
                    Some(resource) => found.push(resource.address.clone()),
                    None => pending.push(edge),
                }
            }
        }
        found.sort();
        found
    }

    /// The same targets, where an exclusion also leaves out all that depends on it.
    pub fn excluding_dependants(&self, targets: &Targets) -> Targets {
        let pairs =
            self.resources().flat_map(|(_, node)| node.dependencies.iter().map(|needed| (needed, &node.address)));
        targets.excluding_along(pairs)
    }

    /// The other variables that a variable's rules read, but for those whose own rules lead back to it.
    pub fn variables_validated_before(&self, variable: NodeId) -> Vec<NodeId> {
        let validated = |id: NodeId| match &self[id].key {
            Key::Input(module, name) => self.id(&Key::Variable(module.clone(), name.clone())),
            _ => None,
        };
        let leads_back = |start: NodeId| {
            let (mut pending, mut seen) = (vec![start], rustc_hash::FxHashSet::from_iter([start]));
            while let Some(id) = pending.pop() {
                let next = self[id].edges.iter().map(|&edge| validated(edge).unwrap_or(edge));
                pending.extend(self[id].edges.iter().copied().chain(next).filter(|&next| seen.insert(next)));
            }
            seen.contains(&variable)
        };
        self[variable].edges.iter().filter_map(|&edge| validated(edge)).filter(|&other| !leads_back(other)).collect()
    }

    pub fn in_module(&self, module: &ModulePath) -> &[NodeId] {
        self.by_module.get(module).map_or(&[], Vec::as_slice)
    }
}

impl Node {
    pub fn resource(&self) -> Option<&ResourceNode> {
        match &self.declaration {
            Declaration::Resource(resource) => Some(resource),
            _ => None,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        Some(match &self.declaration {
            Declaration::Input(variable) | Declaration::Variable { variable, .. } => &variable.span,
            Declaration::Local(local) => &local.span,
            Declaration::Output(output) => &output.span,
            Declaration::Resource(resource) => &resource.config.span,
            Declaration::Call(call) => &call.span,
            Declaration::Provider(block) => &block.as_ref()?.span,
            Declaration::ProviderKey(expr) => expr.span(),
            Declaration::Import(import) => &import.span,
            Declaration::Check(check) => &check.span,
            Declaration::Inside { .. } => return None,
        })
    }
}

impl Reads {
    pub fn all(&self) -> impl Iterator<Item = &Read> {
        [&self.expansion, &self.value, &self.provider, &self.protection, &self.consent, &self.extras, &self.order]
            .into_iter()
            .flatten()
    }
}

impl Source {
    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Self::Node(id) => vec![*id],
            Self::Module { call, outputs, inside } => outputs.iter().chain(inside).chain([call]).copied().collect(),
            Self::Own | Self::Context => Vec::new(),
        }
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&match self {
            Self::Input(module, name) | Self::Variable(module, name) => qualified(module, format_args!("var.{name}")),
            Self::Local(module, name) => qualified(module, format_args!("local.{name}")),
            Self::Output(module, name) => qualified(module, format_args!("output.{name}")),
            Self::Resource(address) => address.to_string(),
            Self::Call(module, name) | Self::Inside(module, name) => module.child(name.clone()).to_string(),
            Self::Provider(address) => address.to_string(),
            Self::ProviderKey(module, _) => qualified(module, "providers"),
            Self::Import(module, _) => qualified(module, "import"),
            Self::Check(module, name) => qualified(module, format_args!("check.{name}")),
        })
    }
}
