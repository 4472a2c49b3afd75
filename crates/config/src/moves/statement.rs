//! `moved` blocks in one form, whether they name modules, resources or instances.

use std::fmt;

use terrane_address::{InstanceKey, ModuleInstance, ModulePath, Name, Resource, Target};
use terrane_syntax::Span;

use crate::Config;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Segment {
    Call(Name),
    Resource(Resource),
}

/// A module call or a resource in a module instance: one instance of it, or all of them if `key` is `None`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Endpoint {
    pub(super) module: ModuleInstance,
    pub(super) last: Segment,
    pub(super) key: Option<InstanceKey>,
}

/// The steps from the root to an endpoint. A step without a key stands for every instance.
pub(super) type Pattern = Vec<(Segment, Option<InstanceKey>)>;

impl Endpoint {
    fn of(target: &Target) -> Option<Self> {
        let (module, last, key) = match target {
            Target::Module(module) => {
                let (parent, step) = module.parent()?;
                (parent, Segment::Call(step.name.clone()), step.key.clone())
            }
            Target::Resource(it) => (it.module.clone(), Segment::Resource(it.resource.clone()), InstanceKey::None),
            Target::Instance(it) => (it.module.clone(), Segment::Resource(it.resource.clone()), it.key.clone()),
        };
        Some(Self { module, last, key: Some(key) })
    }

    /// This endpoint in every instance of `holder`.
    pub(super) fn pattern(&self, holder: &ModulePath) -> Pattern {
        let outer = holder.names().iter().map(|name| (Segment::Call(name.clone()), None));
        let inner = self.module.steps().iter().map(|step| (Segment::Call(step.name.clone()), Some(step.key.clone())));
        outer.chain(inner).chain([(self.last.clone(), self.key.clone())]).collect()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.key.clone().unwrap_or_default();
        match &self.last {
            Segment::Call(name) => self.module.child(name.clone(), key).fmt(out),
            Segment::Resource(resource) => resource.absolute(&self.module).instance(key).fmt(out),
        }
    }
}

/// A `moved` block at one place in the module tree. Its endpoints are relative to `holder`.
pub(super) struct Statement {
    pub(super) holder: ModulePath,
    pub(super) from: Endpoint,
    pub(super) to: Endpoint,
    pub(super) span: Span,
}

impl Statement {
    pub(super) fn all(config: &Config) -> Vec<Self> {
        let blocks = config.modules().flat_map(|node| node.module.moved.iter().map(move |block| (node, block)));
        let statements = blocks.filter_map(|(node, block)| {
            let (mut from, mut to) = (Endpoint::of(&block.from)?, Endpoint::of(&block.to)?);
            // With a key at either end the block moves one instance, and with none it moves them all.
            if from.key.iter().chain(&to.key).all(InstanceKey::is_none) {
                (from.key, to.key) = (None, None);
            }
            Some(Self { holder: node.path.clone(), from, to, span: block.span.clone() })
        });
        statements.collect()
    }

    pub(super) fn within(&self, holder: &ModuleInstance) -> (Endpoint, Endpoint) {
        let absolute = |end: &Endpoint| Endpoint { module: holder.join(&end.module), ..end.clone() };
        (absolute(&self.from), absolute(&self.to))
    }

    pub(super) fn changes_only_keys(&self) -> bool {
        self.from.last == self.to.last && self.from.module.path() == self.to.module.path()
    }
}
