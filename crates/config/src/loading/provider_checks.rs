//! Whether every provider configuration that is named can be reached.

use terrane_address::{LocalProviderConfig, ModulePath};
use terrane_syntax::{Diagnostic, Span};

use super::Report;
use crate::{Config, Import, ModuleCall, ModuleNode, PassedProvider, ProviderConfig, ProviderReference};

pub(super) fn check(config: &Config, report: &mut Report) {
    for node in config.modules().filter(|node| !node.module.is_incomplete) {
        for resource in node.module.resources.values() {
            // An alias that the call passes on, or should, is judged there.
            let provider = &resource.provider;
            let error = unreachable_provider(config, &node.path, provider);
            if let Some(error) = error.filter(|_| !is_expected_from_caller(node, &provider.address)) {
                report.blame_after_init(&resource.span, error);
            }
        }
        for import in &node.module.imports {
            report.blame(&import.span, Vec::from_iter(check_import(config, node, import)));
        }
        if let Some((call, (parent, _))) = node.call.as_ref().zip(node.path.parent()) {
            check_call(config, &parent, call, node, report);
        }
    }
}

fn is_expected_from_caller(node: &ModuleNode, address: &LocalProviderConfig) -> bool {
    let Some(call) = &node.call else { return false };
    let declared = node.module.required_providers.get(&address.name);
    call.providers.iter().any(|passed| passed.in_child.address == *address)
        || declared.is_some_and(|required| required.aliases.contains(address))
}

fn unreachable_provider(config: &Config, module: &ModulePath, reference: &ProviderReference) -> Option<Diagnostic> {
    let address = &reference.address;
    let alias = address.alias.as_ref().filter(|_| !config.has_provider(&config.provider_for(module, address)))?;
    let help = match module.is_root() {
        true => format!("add a `provider \"{}\"` block with `alias = \"{alias}\"`", address.name),
        false => format!("list it in `configuration_aliases`, and pass it in the `providers` of {module}"),
    };
    let declared = config.module(module)?.module.providers.keys().map(ToString::to_string);
    let error = Diagnostic::error(format!("there is no provider configuration `{address}`")).at(&reference.span);
    Some(error.help(help).suggest(&address.to_string(), declared))
}

fn check_import(config: &Config, node: &ModuleNode, import: &Import) -> Option<Diagnostic> {
    let named = import.provider.as_ref()?;
    let refuse = |reason: &str| Diagnostic::error(format!("this import block's `provider` {reason}")).at(&named.span);
    if !import.to.calls.is_empty() {
        return Some(refuse("cannot reach into a module").help("remove it: the resource's own provider is used"));
    }
    let Some(target) = node.module.resources.get(&import.to.resource) else {
        return unreachable_provider(config, &node.path, named);
    };
    (!target.provider.explicit || target.provider.address != named.address).then(|| {
        let error = refuse("is not the one that its target names").related(&target.provider.span, "the target");
        error.help("set `provider` in the resource, and remove it here")
    })
}

fn is_configured(block: &ProviderConfig) -> bool {
    !block.body.is_empty() || block.version.is_some()
}

fn check_call(config: &Config, parent: &ModulePath, call: &ModuleCall, callee: &ModuleNode, report: &mut Report) {
    for passed in &call.providers {
        report.blame(&call.span, Vec::from_iter(check_passed(config, parent, passed, callee)));
    }
    for required in callee.module.required_providers.values() {
        let is_given = |alias: &&LocalProviderConfig| {
            callee.module.providers.contains_key(alias)
                || call.providers.iter().any(|it| it.in_child.address == **alias)
        };
        for alias in required.aliases.iter().filter(|alias| !is_given(alias)) {
            let error = Diagnostic::error(format!("module `{}` needs the provider configuration `{alias}`", call.name))
                .at(&call.span)
                .related(&required.span, "asked for here")
                .help(format!("add `providers = {{ {alias} = {} }}`, or pass an aliased one", alias.name));
            report.blame(&call.span, error);
        }
    }
    for block in callee.module.providers.values() {
        if !is_configured(block) {
            let warning = Diagnostic::warning("an empty provider block in a called module is deprecated");
            report.loose(warning.at(&block.span).help("name the provider in `required_providers` instead"));
        } else if let Some((call, span)) = nearest_expanded_call(config, callee) {
            let error =
                Diagnostic::error("a module with its own provider block cannot have count, for_each or depends_on")
                    .at(span)
                    .related(&block.span, "the provider block")
                    .help("configure the provider in the root module, and pass it in `providers`");
            report.blame(&call.span, error);
        }
    }
}

fn nearest_expanded_call<'a>(config: &'a Config, callee: &'a ModuleNode) -> Option<(&'a ModuleCall, &'a Span)> {
    std::iter::successors(Some(callee), |node| config.module(&node.path.parent()?.0)).find_map(|node| {
        let call = node.call.as_deref()?;
        let ordering = call.depends_on.first().map(|reference| &reference.span);
        Some((call, call.repetition.expr().map(|expr| expr.span()).or(ordering)?))
    })
}

fn check_passed(
    config: &Config,
    parent: &ModulePath,
    passed: &PassedProvider,
    callee: &ModuleNode,
) -> Option<Diagnostic> {
    let PassedProvider { in_child, in_parent } = passed;
    let caller = config.module(parent)?;
    let given = caller.module.provider_source(&in_parent.address.name);
    let wanted = callee.module.provider_source(&in_child.address.name);
    if let Some(own) = callee.module.providers.get(&in_child.address).filter(|block| is_configured(block)) {
        let error = Diagnostic::error(format!("{} configures `{}` itself", callee.path, in_child.address));
        return Some(error.at(&in_child.span).related(&own.span, "here").help("remove this entry, or that block"));
    }
    if given != wanted {
        let error =
            Diagnostic::error(format!("{} is passed where the module expects {}", given.short(), wanted.short()));
        return Some(error.at(&in_child.span).help("give both names the same `source` in `required_providers`"));
    }
    let unreachable = unreachable_provider(config, parent, in_parent);
    unreachable.filter(|_| !is_expected_from_caller(caller, &in_parent.address)).or_else(|| {
        let required = callee.module.required_providers.get(&in_child.address.name);
        let declared =
            required.is_some_and(|it| in_child.address.alias.is_none() || it.aliases.contains(&in_child.address));
        let warning = Diagnostic::warning(format!("the module does not declare the provider `{}`", in_child.address));
        (!declared).then(|| warning.at(&in_child.span).help("add it to the module's `required_providers`"))
    })
}
