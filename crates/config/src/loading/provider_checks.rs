//! Whether every provider configuration that is named can be reached.

use terrane_address::{LocalProviderConfig, ModulePath, ResourceMode};
use terrane_syntax::{Diagnostic, Expr, Span};

use super::Report;
use crate::decode::unsupported;
use crate::{Config, Import, ModuleCall, ModuleNode, PassedProvider, ProviderConfig, ProviderReference, Repetition};

pub(super) fn check(config: &Config, report: &mut Report) {
    for node in config.modules().filter(|node| !node.module.is_incomplete) {
        for resource in node.module.resources.values() {
            // An alias that the call passes on, or should, is judged there.
            let provider = &resource.provider;
            let error = unreachable_provider(config, &node.path, provider);
            if let Some(error) = error.filter(|_| !is_expected_from_caller(node, &provider.address)) {
                report.blame_after_init(&resource.span, error);
            }
            // Only a managed resource leaves objects behind that need their provider.
            let repetition = (resource.address.mode == ResourceMode::Managed).then_some(&resource.repetition);
            report.blame(&resource.span, Vec::from_iter(check_key(node, provider, repetition)));
            if let Some(key) = provider.key.as_ref().filter(|_| resource.address.mode == ResourceMode::List) {
                report.blame(&resource.span, unsupported("provider instances in `list` blocks", key.span()));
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
    let resolved = config.provider_for(module, address);
    // A test file may bring it.
    let may_come = config.is_under_test && resolved.module.is_root();
    let alias = address.alias.as_ref().filter(|_| !config.has_provider(&resolved) && !may_come)?;
    let help = match module.is_root() {
        true => format!("add a `provider \"{}\"` block with `alias = \"{alias}\"`", address.name),
        false => format!("list it in `configuration_aliases`, and pass it in the `providers` of {module}"),
    };
    let declared = config.module(module)?.module.providers.keys().map(ToString::to_string);
    let error = Diagnostic::error(format!("there is no provider configuration `{address}`")).at(&reference.span);
    Some(error.help(help).suggest(&address.to_string(), declared))
}

/// A reference has a key if and only if it names a block of the same module that has `for_each`.
fn check_key(node: &ModuleNode, reference: &ProviderReference, user: Option<&Repetition>) -> Option<Diagnostic> {
    let address = &reference.address;
    match (node.module.providers.get(address).and_then(|block| block.for_each.as_ref()), &reference.key, user) {
        (Some(for_each), None, _) => {
            let error = Diagnostic::error(format!("`{address}` has `for_each`, so it needs a key")).at(&reference.span);
            Some(error.related(for_each.span(), "").help(format!("choose an instance: `{address}[each.key]`")))
        }
        (None, Some(key), _) => {
            let error = Diagnostic::error(format!("`{address}` has only one instance")).at(key.span());
            Some(error.help("remove the key, or give the provider block `for_each`"))
        }
        (Some(theirs), _, Some(Repetition::ForEach(ours)))
            if is_same(ours, theirs) && !ours.traversals().is_empty() =>
        {
            let warning = Diagnostic::warning(format!("this `for_each` is the same as that of `{address}`"))
                .at(ours.span())
                .detail("A key that is taken out takes its provider along, which is needed to destroy its objects.");
            Some(warning.help("let the provider keep a key for one apply longer than the resources do"))
        }
        _ => None,
    }
}

fn is_same(one: &Expr, other: &Expr) -> bool {
    one.span().text() == other.span().text()
}

fn check_import(config: &Config, node: &ModuleNode, import: &Import) -> Option<Diagnostic> {
    let named = import.provider.as_ref()?;
    let refuse = |reason: &str| Diagnostic::error(format!("this import block's `provider` {reason}")).at(&named.span);
    if !import.to.calls.is_empty() {
        return Some(refuse("cannot reach into a module").help("remove it: the resource's own provider is used"));
    }
    let Some(target) = node.module.resources.get(&import.to.resource) else {
        if named.key.is_some() {
            return Some(refuse("cannot choose an instance").help("write the resource block, and choose it there"));
        }
        return unreachable_provider(config, &node.path, named);
    };
    let has_its_key = |key| target.provider.key.as_ref().is_some_and(|own| is_same(own, key));
    (!target.provider.explicit
        || target.provider.address != named.address
        || !named.key.as_ref().is_none_or(has_its_key))
    .then(|| {
        let error = refuse("is not the one that its target names").related(&target.provider.span, "the target");
        error.help("set `provider` in the resource, and remove it here")
    })
}

fn is_configured(block: &ProviderConfig) -> bool {
    !block.body.is_empty() || block.version.is_some() || block.for_each.is_some()
}

fn check_call(config: &Config, parent: &ModulePath, call: &ModuleCall, callee: &ModuleNode, report: &mut Report) {
    for passed in &call.providers {
        report.blame(&call.span, Vec::from_iter(check_passed(config, parent, passed, callee)));
        let key = config.module(parent).and_then(|caller| check_key(caller, &passed.in_parent, Some(&call.repetition)));
        report.blame(&call.span, Vec::from_iter(key));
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
            let error = Diagnostic::error(
                "a module with its own provider block cannot have count, for_each, enabled or depends_on",
            )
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
