//! What can be judged only with the whole tree at hand, providers apart.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use terrane_address::InstanceKey;
use terrane_syntax::{Diagnostic, Expr};

use super::Report;
use crate::decode::{constant, repeated, unsupported};
use crate::{Config, Module, ModuleCall, ModuleNode, RemovedTarget};

pub(super) fn check(config: &Config, report: &mut Report) {
    check_root(config, report);
    let (mut calls, mut modules) = (HashSet::new(), HashSet::new());
    for node in config.modules() {
        check_removed(config, node, report);
        if modules.insert(Arc::as_ptr(&node.module)) {
            check_repeated_imports(&node.module, report);
        }
        let Some(call) = &node.call else { continue };
        check_ignored(config, node, call, report);
        if let Some(block) = node.module.encryption.first() {
            let warning = Diagnostic::warning("`encryption` has an effect only in the root module");
            report.loose(warning.at(block.anchor()).hide_source().help("move it there, to have the state encrypted"));
        }
        if calls.insert((Arc::as_ptr(call), Arc::as_ptr(&node.module))) && !node.module.is_incomplete {
            check_arguments(call, &node.module, report);
        }
    }
}

fn check_root(config: &Config, report: &mut Report) {
    let module = &config.root().module;
    if let Some(cloud) = module.backend.as_ref().filter(|backend| &*backend.kind == "cloud") {
        report.fatal(unsupported("the `cloud` block", &cloud.span).help("keep the state in an s3, pg or http backend"));
    }
    for output in module.outputs.values().filter(|_| !config.is_under_test) {
        let refuse = |what| Diagnostic::error(format!("an output of the root module cannot be {what}"));
        if let Some(span) = &output.deprecated_span {
            report.blame(&output.span, refuse("deprecated").at(span).help("remove `deprecated`"));
        }
        if output.ephemeral {
            let error = refuse("ephemeral").at(&output.span).detail("Its value would have to be kept in the state.");
            report.blame(&output.span, error.help("remove `ephemeral`"));
        }
    }
}

fn check_arguments(call: &ModuleCall, callee: &Module, report: &mut Report) {
    let given: HashSet<_> = call.arguments.iter().map(|argument| &argument.name).collect();
    for argument in call.arguments.iter().filter(|argument| !callee.variables.contains_key(&argument.name)) {
        let error = Diagnostic::error(format!("module `{}` has no variable `{}`", call.name, argument.name))
            .at(&argument.name_span)
            .help("remove the argument, or declare the variable in the module")
            .suggest(&argument.name, callee.variables.keys());
        report.blame(&call.span, error);
    }
    for variable in callee.variables.values().filter(|it| it.default.is_none() && !given.contains(&it.name)) {
        let error = Diagnostic::error(format!("module `{}` needs the argument `{}`", call.name, variable.name))
            .at(&call.span)
            .related(&variable.span, "declared here, with no default")
            .help(format!("add `{} = ...` to the block", variable.name));
        report.blame(&call.span, error);
    }
}

fn check_ignored(config: &Config, callee: &ModuleNode, call: &ModuleCall, report: &mut Report) {
    for entry in &call.ignore_changes {
        let Some((relative, address)) = entry.resource.as_ref().zip(entry.resource_within(&callee.path)) else {
            continue;
        };
        let holder = config.module(&address.module);
        if config.resource(&address).is_none() && !holder.is_some_and(|node| node.module.is_incomplete) {
            let declared = holder.into_iter().flat_map(|node| node.module.resources.keys());
            let error = Diagnostic::error(format!("module `{}` has no resource `{relative}`", call.name))
                .at(&entry.span)
                .help("name a managed resource as the module itself does, and then the attribute")
                .suggest(&relative.to_string(), declared.map(|it| it.in_module(&relative.module).to_string()));
            report.blame_after_init(&call.span, error);
        }
    }
}

fn check_removed(config: &Config, node: &ModuleNode, report: &mut Report) {
    for block in &node.module.removed {
        let (name, declared) = match block.from.within(&node.path) {
            RemovedTarget::Resource(address) => (address.to_string(), config.resource(&address).map(|it| &it.span)),
            RemovedTarget::Module(path) => {
                (path.to_string(), config.module(&path).and_then(|node| node.call.as_ref()).map(|call| &call.span))
            }
        };
        if let Some(span) = declared {
            let error = Diagnostic::error(format!("{name} is `removed`, but it is still declared"))
                .at(span)
                .related(&block.span, "removed here")
                .help("delete one of the two blocks");
            report.blame_after_init(&block.span, error);
        }
    }
}

/// Targets whose keys are computed are compared during the plan.
fn check_repeated_imports(module: &Module, report: &mut Report) {
    let key = |key: &Option<Expr>| match key {
        Some(expr) => InstanceKey::from_value(&constant(expr).ok()?),
        None => Some(InstanceKey::None),
    };
    let mut seen = HashMap::new();
    for import in module.imports.iter().filter(|import| import.for_each.is_none()) {
        let to = &import.to;
        let calls: Option<Vec<_>> = to.calls.iter().map(|(name, expr)| Some((name, key(expr)?))).collect();
        let Some(keys) = calls.zip(key(&to.key)) else { continue };
        if let Some(first) = seen.insert((&to.resource, keys), &to.span) {
            let error = repeated(&format!("the import of {}", to.span.text()), first, &to.span);
            report.blame(&import.span, error.help("keep one of the two blocks"));
            report.file_under_kind("import", &import.span);
        }
    }
}
