//! `prevent_destroy`, of a resource and of the module calls around it.

use std::sync::Arc;

use terrane_address::{AbsResourceInstance, ModuleInstance};
use terrane_lang::evaluate;
use terrane_syntax::{Diagnostic, Expr, Span};

use super::expansion::switch;
use super::{ExpandedModule, RepetitionData, Walk};
use crate::blocker::{Blocker, Outcome};
use crate::graph::{Declaration, NodeId, Source};

impl Walk {
    /// The `prevent_destroy` that forbids destroying an object, if any does. The instance need not be declared any more.
    pub async fn protection(self: &Arc<Self>, address: &AbsResourceInstance) -> Outcome<Option<Span>> {
        if self.run.test.as_ref().is_some_and(|test| test.is_cleaning_up()) {
            return Ok(None);
        }
        let config = &self.run.config;
        if let Some((id, node)) = self.graph.resource(&address.config())
            && let Some(expr) = &node.config.lifecycle.prevent_destroy
            && self.prevents(&address.module, id, expr, RepetitionData::single()).await?
        {
            return Ok(Some(node.config.span.clone()));
        }
        let mut module = address.module.clone();
        while let Some((caller, step)) = module.parent() {
            let call = config.module(&module.path()).and_then(|node| node.call.as_ref());
            if let Some(expr) = call.and_then(|call| call.prevent_destroy.as_ref())
                && let Some(id) = self.graph.calls_around(&module.path()).next()
            {
                let declared = self.module_instance(&module).await.ok().flatten();
                let repetition_data =
                    declared.map_or_else(|| RepetitionData::of_key(&step.key), |it| it.repetition_data.clone());
                if self.prevents(&caller, id, expr, repetition_data).await? {
                    return Ok(Some(expr.span().clone()));
                }
            }
            module = caller;
        }
        Ok(None)
    }

    async fn prevents(
        self: &Arc<Self>,
        module: &ModuleInstance,
        id: NodeId,
        expr: &Expr,
        repetition_data: RepetitionData,
    ) -> Outcome<bool> {
        let unknown = || {
            Diagnostic::error("`prevent_destroy` is not known, so it may be true").at(expr.span()).help(
                "derive it from variables; or destroy the objects with -target while their module is still declared",
            )
        };
        let reads = &self.graph[id].reads.protection;
        let scope = if reads.iter().all(|read| matches!(read.source, Source::Context)) {
            self.bare_scope(&module.path(), reads.iter().map(|read| read.reference.clone()))
        } else {
            // Each holds its caller only weakly.
            let chain = self.as_it_was(module).await?;
            let declared = chain.iter().take_while(|(_, is_declared)| *is_declared).count();
            let gone = chain.get(declared).map(|(first, _)| &first.path);
            let nodes = reads.iter().flat_map(|read| read.source.nodes());
            let mut needed = nodes.flat_map(|id| self.graph.resources_behind(id).chain([id]));
            // Evaluating a resource of a module that is gone would plan it.
            let is_gone = |id: NodeId| {
                let node = &self.graph[id];
                matches!(node.declaration, Declaration::Resource(_))
                    && gone.is_some_and(|it| node.module.starts_with(it))
            };
            if needed.any(is_gone) {
                return Err(unknown().into());
            }
            match self.scope(&chain[chain.len() - 1].0, reads).await {
                Err(Blocker::Deferred(_)) => return Err(unknown().into()),
                scope => scope?,
            }
        };
        let value = evaluate(expr, &repetition_data.bind(&scope))?;
        Ok(switch("prevent_destroy", &value, expr)?.ok_or_else(unknown)?)
    }

    /// The module instances down to an address, and whether each is declared. Of one that is not, only the key is known.
    async fn as_it_was(self: &Arc<Self>, address: &ModuleInstance) -> Outcome<Vec<(Arc<ExpandedModule>, bool)>> {
        let mut chain = vec![(self.root.clone(), true)];
        for step in address.steps() {
            let (caller, is_declared) = chain[chain.len() - 1].clone();
            let address = caller.address.child(step.name.clone(), step.key.clone());
            let declared = if is_declared { self.module_instance(&address).await? } else { None };
            chain.push(match declared {
                Some(declared) => (declared, true),
                None => (caller.child(&step.name, RepetitionData::of_key(&step.key)), false),
            });
        }
        Ok(chain)
    }
}
