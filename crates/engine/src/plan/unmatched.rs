//! Things that the user wrote and that came to nothing.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use terrane_address::{Pattern, Selector};
use terrane_config::Config;
use terrane_eval::walk::Walk;
use terrane_plan::{Mode, Plan};
use terrane_syntax::{Diagnostic, Diagnostics, Severity, Suggestions};

use super::builder::PlanBuilder;
use super::moved;

/// Warnings for the errors of the load that an import-only run has not met. Each may hide a claim: a module that is
/// missing, or a misspelt `take_ownership`.
pub fn load_errors(config: &Config, reported: &Diagnostics) -> Vec<Diagnostic> {
    let reported: FxHashSet<_> = reported.iter().map(|diagnostic| (&diagnostic.span, &diagnostic.summary)).collect();
    let warn = |error: &Diagnostic| {
        let detail = format!("{}\nThis run goes on without it, and so without any claim in it.", error.detail);
        let mut warning = error.clone().detail(detail.trim_start());
        warning.severity = Severity::Warning;
        warning
    };
    config.errors().filter(|error| !reported.contains(&(&error.span, &error.summary))).map(warn).collect()
}

/// Other roots may read these outputs, and will find them missing.
pub fn outputs(unknown: &[String]) -> Option<Diagnostic> {
    let warning = Diagnostic::warning("the state lacks outputs that cannot be worked out yet")
        .detail(format!("They are `{}`.", unknown.join("`, `")))
        .help("a normal apply records them");
    (!unknown.is_empty()).then_some(warning)
}

/// What is to be said about the flags.
pub fn options(walk: &Arc<Walk>, plan: &Plan, builder: &PlanBuilder) -> Vec<Diagnostic> {
    let (config, flag) = (&walk.run.config, plan.options.targets.flag());
    let (targets, mut diagnostics, mut suggestions) = (&plan.options.targets, Vec::new(), Suggestions::default());
    if plan.options.mode != Mode::Normal && !plan.options.import_only {
        let flags = [
            ("-take-ownership", plan.options.take_ownership),
            ("-create-when-missing", plan.options.create_when_missing),
        ];
        diagnostics.extend(flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| {
            Diagnostic::warning(format!("{flag} has no effect with -destroy or -refresh-only"))
                .help("to adopt objects and change none, run with -import-only")
        }));
    }
    let blocks = || config.resources().map(|(node, resource)| resource.address.in_module(&node.path));
    let planned: FxHashSet<_> = plan.changes.iter().map(|change| &change.address).collect();
    for address in plan.options.replace.iter().filter(|address| !planned.contains(address)) {
        if plan.deferred.iter().all(|deferred| deferred.block != address.config()) {
            let warning = Diagnostic::warning(format!("-replace={address} matches no instance in this plan"));
            let known = planned.iter().map(|address| address.to_string());
            let warning = warning.help("give the whole address, with its key");
            diagnostics.push(suggestions.add(warning, &address.to_string(), known));
        }
    }
    let expanded = std::cell::LazyCell::new(|| moved::expanded(walk).resource_instances);
    let has_match = |pattern: &Pattern| {
        // Where the instances were not worked out, the names must do.
        let is_enough = |block| {
            pattern.takes_every_key()
                || !targets.selects_block(&block)
                || plan.deferred.iter().any(|it| it.block == block)
        };
        blocks().filter(|block| pattern.may_contain(block)).any(is_enough)
            || builder.prior.instances().keys().chain(expanded.iter()).any(|address| pattern.contains(address))
    };
    for selector in targets.iter() {
        let target = match selector {
            Selector::Address(target) => target,
            Selector::Pattern(pattern) if has_match(pattern) => continue,
            Selector::Pattern(_) => {
                let error = Diagnostic::error(format!("{flag}={selector} matches nothing"));
                diagnostics.push(error.help("a `*` stands for part of one name, or of one key that is not in quotes"));
                continue;
            }
        };
        let is_declared = match target.block() {
            Some(block) => config.resource(&block).is_some(),
            None => blocks().any(|block| target.may_contain(&block)),
        };
        let has_star = target.to_string().contains('*');
        let needs_an_object = !is_declared || (targets.excludes() && plan.options.mode == Mode::Destroy);
        // The state is searched last, since there may be thousands of targets.
        if !(has_star || needs_an_object) || builder.prior.instances().keys().any(|address| target.contains(address)) {
            continue;
        }
        let is_to_come = || {
            expanded.iter().any(|address| target.contains(address))
                || plan.deferred.iter().any(|deferred| target.may_contain(&deferred.block))
        };
        // An exclusion that misses spares nothing, and keys are quoted everywhere else.
        if has_star && !is_to_come() {
            let error = Diagnostic::error(format!("{flag}={target} matches nothing"));
            diagnostics.push(error.help("in quotes a `*` is only a star: for a pattern, leave the quotes out"));
        } else if needs_an_object {
            let warning = Diagnostic::warning(format!("{flag}={target} matches nothing")).help("check the address");
            diagnostics.push(suggestions.add(warning, &target.to_string(), blocks().map(|block| block.to_string())));
        }
    }
    if targets.is_empty() {
        return diagnostics;
    }
    let mut left_out: Vec<_> =
        builder.moves().flat_map(|(to, from)| [from, to]).filter(|it| !plan.options.targets.selects(it)).collect();
    left_out.sort();
    if !left_out.is_empty() && !plan.options.import_only {
        let mut flags: Vec<_> =
            left_out.iter().map(|address| format!("-target='{}'", address.abs_resource())).collect();
        flags.dedup();
        let help = match targets.excludes() {
            true => format!("plan once without -exclude, which leaves out {}", left_out[0]),
            false => format!("plan once without -target, or add {}", flags.join(" ")),
        };
        let error = Diagnostic::error(format!("{flag} leaves out objects that have moved"));
        diagnostics.push(error.detail("All pending moves are recorded together.").help(help));
    }
    let warning = Diagnostic::warning(format!("{flag} is in effect, so the plan may leave changes out"));
    diagnostics.push(warning.help("afterwards, plan without it"));
    diagnostics
}
