//! Holding what failed in a run against its `expect_failures`.

use terrane_config::ExpectedFailure;
use terrane_syntax::{Diagnostic, Diagnostics, Severity};

pub struct ExpectedFailures<'a> {
    expected: &'a [ExpectedFailure],
    unmet: Vec<&'a ExpectedFailure>,
}

/// A resource without a key stands for any of its instances.
fn is_failure_of(diagnostic: &Diagnostic, expected: &ExpectedFailure) -> bool {
    let rest = diagnostic.failed_object.as_ref().and_then(|object| object.strip_prefix(&expected.address));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
}

/// Whether it is the warning of a `check` block, in any module.
pub fn is_from_check(diagnostic: &Diagnostic) -> bool {
    diagnostic.failed_object.as_ref().is_some_and(|object| object.rsplit('.').nth(1) == Some("check"))
}

impl<'a> ExpectedFailures<'a> {
    pub fn new(expected: &'a [ExpectedFailure]) -> Self {
        Self { expected, unmet: expected.iter().collect() }
    }

    /// Takes the expected failures out. That of a check is an error in a test.
    pub fn sift(&mut self, mut diagnostics: Diagnostics) -> Diagnostics {
        self.unmet.retain(|expected| !diagnostics.iter().any(|diagnostic| is_failure_of(diagnostic, expected)));
        diagnostics.retain(|diagnostic| !self.expected.iter().any(|expected| is_failure_of(diagnostic, expected)));
        diagnostics.iter_mut().filter(|it| is_from_check(it)).for_each(|it| it.severity = Severity::Error);
        diagnostics
    }

    /// For the failed plan of a run that was to apply.
    pub fn explain(&self, diagnostics: Diagnostics) -> Diagnostics {
        diagnostics.map(|diagnostic| match self.expected.iter().find(|it| is_failure_of(&diagnostic, it)) {
            Some(expected) => diagnostic
                .related(&expected.span, "expected, but it leaves no plan to apply")
                .help("give the run `command = plan`"),
            None => diagnostic,
        })
    }

    pub fn unmet(&self) -> Diagnostics {
        let error = |expected: &&ExpectedFailure| {
            Diagnostic::error(format!("{} was expected to fail, and did not", expected.address))
                .at(&expected.span)
                .help("check the run's variables; what depends on another failure is never judged")
        };
        self.unmet.iter().map(error).collect()
    }
}
