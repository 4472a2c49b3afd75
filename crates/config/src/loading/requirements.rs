//! Variables and locals in `required_providers`. Their values may differ from one call of a module to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_syntax::{Diagnostics, Expr};

use super::Loader;
use crate::decode::{provider_source, version_requirement};
use crate::{Module, ModuleNode};

impl Loader<'_> {
    /// Gives a node that is in the tree a module of its own, in which every requirement has its value.
    pub(super) fn with_requirements(&mut self, node: ModuleNode) -> ModuleNode {
        if node.module.required_providers.values().all(|required| required.computed.is_empty()) {
            return node;
        }
        let (mut module, mut texts, mut errors) = (Module::clone(&node.module), BTreeMap::new(), Diagnostics::new());
        for required in module.required_providers.values_mut() {
            let mut text = |key: &str, expr: &Expr| {
                let key = format!("{}.{key}", required.name);
                let text = self.origin.requirement(&self.nodes, &node, &key, expr)?;
                texts.insert(key, text.clone());
                Ok::<_, Diagnostics>(text)
            };
            if let Some(expr) = &required.computed.source
                && let Some(text) = errors.collect(text("source", expr))
            {
                let source = errors.collect(provider_source(text.as_deref().unwrap_or_default(), expr.span()));
                required.source = source.unwrap_or_else(|| required.source.clone());
            }
            if let Some(expr) = &required.computed.version
                && let Some(text) = errors.collect(text("version", expr)).flatten()
            {
                required.version = errors.collect(version_requirement(text.parse(), expr.span()));
            }
        }
        // No run may go on with another provider than was meant.
        self.report.fatal(errors);
        self.snapshot.requirements.insert(node.path.clone(), texts);
        let node = ModuleNode { module: Arc::new(module), ..node };
        self.nodes.insert(node.path.clone(), node.clone());
        node
    }
}
