//! The two ways in which evaluating something gives no value.

use std::sync::Arc;

use terrane_plan::DeferralReason;
use terrane_syntax::{Diagnostic, Diagnostics};

pub type Outcome<T> = Result<T, Halt>;

/// Readers of a cell pass its halt on unchanged, so an error is reported once however many things it stops.
#[derive(Clone, Debug)]
pub enum Halt {
    Failed(Arc<Diagnostics>),
    /// Nothing is wrong, but this must wait for a later round.
    Deferred(Arc<Deferral>),
}

#[derive(Debug)]
pub struct Deferral {
    pub reason: DeferralReason,
    /// The address of the block that cannot be decided yet.
    pub cause: String,
}

impl Halt {
    /// A failure with nothing to add: its cause is reported elsewhere.
    pub fn silent() -> Self {
        Self::Failed(Arc::default())
    }

    pub fn deferred(reason: DeferralReason, cause: impl ToString) -> Self {
        Self::Deferred(Arc::new(Deferral { reason, cause: cause.to_string() }))
    }

    /// All the values, or one halt that stands for all the halts. A failure outweighs a deferral.
    pub fn gather<T>(outcomes: impl IntoIterator<Item = Outcome<T>>) -> Outcome<Vec<T>> {
        let (mut values, mut failures, mut deferral) = (Vec::new(), Vec::<Arc<Diagnostics>>::new(), None);
        for outcome in outcomes {
            match outcome {
                Ok(value) => values.push(value),
                Err(Self::Failed(failure)) if failures.last().is_some_and(|last| Arc::ptr_eq(last, &failure)) => {}
                Err(Self::Failed(failure)) => failures.push(failure),
                Err(deferred) => deferral = deferral.or(Some(deferred)),
            }
        }
        match failures.len() {
            0 => deferral.map_or(Ok(values), Err),
            1 => Err(Self::Failed(failures.remove(0))),
            _ => {
                let mut all: Diagnostics = failures.iter().flat_map(|failure| failure.iter().cloned()).collect();
                all.sort();
                Err(all.into())
            }
        }
    }

    /// Names the object that a failure is about.
    pub fn about(self, address: &impl std::fmt::Display) -> Self {
        self.map(|diagnostic| if diagnostic.address.is_some() { diagnostic } else { diagnostic.address(address) })
    }

    pub fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        match self {
            Self::Failed(failure) => Arc::unwrap_or_clone(failure).map(change).into(),
            deferred => deferred,
        }
    }

    /// For callers that have no later round.
    pub fn into_diagnostics(self) -> Diagnostics {
        match self {
            Self::Failed(failure) => Arc::unwrap_or_clone(failure),
            Self::Deferred(deferral) => Diagnostic::error("a value that this needs is not known yet")
                .detail(format!("{} depends on objects that do not exist yet.", deferral.cause))
                .help("apply or import those objects first")
                .into(),
        }
    }
}

impl From<Diagnostics> for Halt {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Failed(Arc::new(diagnostics))
    }
}

impl From<Diagnostic> for Halt {
    fn from(diagnostic: Diagnostic) -> Self {
        Diagnostics::from(diagnostic).into()
    }
}
