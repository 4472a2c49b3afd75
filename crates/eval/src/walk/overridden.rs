//! Modules whose outputs a test gives with `override_module`.

use terrane_syntax::Diagnostic;
use terrane_value::{Type, Value};

use super::values::marks;
use super::{ExpandedModule, Walk};
use crate::blocker::Outcome;
use crate::graph::{Declaration, NodeId};

impl Walk {
    pub(super) fn overriding_outputs(&self, module_instance: &ExpandedModule) -> Option<&Value> {
        self.run.test.as_ref().filter(|_| !self.is_validating())?.module_outputs(&module_instance.address)
    }

    /// What a node of such a module is worth. Its variables are still evaluated and validated.
    pub(super) fn overridden_value(&self, module_instance: &ExpandedModule, id: NodeId) -> Option<Outcome<Value>> {
        let outputs = self.overriding_outputs(module_instance)?;
        let output = match &self.graph[id].declaration {
            Declaration::Input(_) | Declaration::Variable { .. } | Declaration::Provider(_) => return None,
            Declaration::Output(output) => output,
            _ => return Some(Ok(Value::dynamic())),
        };
        let value = outputs.attr(&output.name).cloned().unwrap_or_else(|| Value::null(Type::Dynamic));
        let typed = output.constraint.as_ref().map_or(Ok(value.clone()), |constraint| constraint.convert(&value));
        let typed = typed.map_err(|cause| {
            let error = Diagnostic::error(format!("the override of `{}` does not have its type", output.name));
            error.at(&output.span).detail(format!("{cause}.")).help("correct `outputs` in `override_module`").into()
        });
        Some(typed.map(|value| value.mark(outputs.marks() | marks(output.sensitive, output.ephemeral))))
    }
}
