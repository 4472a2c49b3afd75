//! `required_version`, and OpenTofu's `compatible_with`.

use std::collections::HashSet;
use std::sync::Arc;

use terrane_syntax::Diagnostic;

use super::Report;
use crate::version::OPENTOFU_VERSIONS;
use crate::{Config, Dialect, LANGUAGE_VERSION, VersionRequirement};

pub(super) fn check(config: &Config, report: &mut Report) {
    let mut seen = HashSet::new();
    for node in config.modules().filter(|node| seen.insert(Arc::as_ptr(&node.module))) {
        let required = node.module.required_versions.iter().filter(|required| !is_met(required, config.dialect()));
        let required = required.map(|required| refusal("required_version", required, config.dialect()));
        let compatible = node.module.opentofu_versions.iter().filter(|required| !allows_opentofu(required));
        let errors = required.chain(compatible.map(|required| refusal("compatible_with", required, Dialect::OpenTofu)));
        match node.path.is_root() {
            true => report.fatal(Vec::from_iter(errors)),
            false => report.loose(Vec::from_iter(errors)),
        }
    }
}

/// Whether some constraint holds only if the root is OpenTofu's.
pub(super) fn needs_opentofu(config: &Config) -> bool {
    let mut required = config.modules().flat_map(|node| &node.module.required_versions);
    required.any(|required| !is_met(required, config.dialect()) && is_met(required, Dialect::OpenTofu))
}

/// In a `.tf` file the constraint may be meant for either program: OpenTofu's roots call Terraform's modules.
fn is_met(required: &VersionRequirement, dialect: Dialect) -> bool {
    let is_for_terraform = Dialect::Terraform.at(&required.span) == Dialect::Terraform;
    (is_for_terraform && required.constraints.allows(&LANGUAGE_VERSION))
        || (dialect.at(&required.span) == Dialect::OpenTofu && allows_opentofu(required))
}

fn allows_opentofu(required: &VersionRequirement) -> bool {
    OPENTOFU_VERSIONS.iter().any(|version| required.constraints.allows(version))
}

fn refusal(argument: &str, required: &VersionRequirement, dialect: Dialect) -> Diagnostic {
    let language = match dialect.at(&required.span) {
        Dialect::Terraform => format!("Terraform {LANGUAGE_VERSION}"),
        Dialect::OpenTofu => format!("OpenTofu {}", OPENTOFU_VERSIONS.map(|version| version.to_string()).join(", ")),
    };
    let help = match dialect == Dialect::Terraform && allows_opentofu(required) {
        true => "widen the constraint; or, if it is meant for OpenTofu, add that program's lock file or a .tofu file",
        false => "widen the constraint if the configuration works with that version",
    };
    Diagnostic::error(format!("`{argument}` excludes this version of the language"))
        .at(&required.span)
        .detail(format!("terrane implements the language of {language}."))
        .help(help)
}
