//! Diagnostics and attribute paths from their form on the wire.

use terrane_provider::{Report, Reports};
use terrane_syntax::Severity;
use terrane_value::{Path, Step};

use crate::wire::attribute_path::step::Selector;
use crate::wire::{AttributePath, Diagnostic, diagnostic};

pub(crate) fn from_wire(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Reports {
    let report = |wire: Diagnostic| {
        let severity =
            if wire.severity() == diagnostic::Severity::Warning { Severity::Warning } else { Severity::Error };
        Report {
            path: wire.attribute.map(path).unwrap_or_default(),
            ..Report::new(severity, wire.summary, wire.detail)
        }
    };
    diagnostics.into_iter().map(report).collect()
}

/// As far as it can be followed.
pub(crate) fn path(wire: AttributePath) -> Path {
    let steps = wire.steps.into_iter().map_while(|step| match step.selector? {
        Selector::Attribute(name) => Some(Step::attr(name)),
        Selector::Key(key) => Some(Step::key(key)),
        Selector::Index(index) => index.try_into().ok().map(Step::Index),
    });
    steps.collect()
}
