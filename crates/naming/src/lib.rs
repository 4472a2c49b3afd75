//! Finding the object that a resource's own arguments name.
//!
//! The first of four ways that applies is taken: the provider's identity schema, a naming rule, the provider's list
//! operation, and a guess. A wrong adoption is worse than none, so a guess can show that an object exists, and never
//! that it does not. A question that the provider failed to answer never counts as "missing".
//!
//! This crate knows nothing of addresses, state or plans.

mod agreement;
mod check;
mod explain;
mod facts;
mod format;
mod guess;
mod index;
mod listed;
mod listings;
mod managers;
mod near_misses;
mod phantom;
mod referred;
mod refusal;
mod rule;
mod search;
mod settings;
mod subject;
#[cfg(test)]
mod tests;
mod way;
mod writing;

use std::collections::HashMap;
use std::sync::Arc;

pub use agreement::{includes, stays};
pub use explain::{Explanation, Method};
pub use facts::{Fact, Inquiry, Question, TypeFacts};
pub use listings::{Listings, describe};
pub use managers::Manager;
pub use near_misses::NearMiss;
pub use referred::Referred;
use rule::Rule;
pub use subject::Subject;
use subject::Wanted;
use terrane_provider::{ImportTarget, Object};
use terrane_syntax::{Diagnostics, SourceFile};
use way::{Stop, Way};
pub use writing::Writing;

/// How the name of a file of naming rules ends.
pub const FILE_SUFFIX: &str = ".naming.hcl";

/// The user's naming rules, followed by the built-in ones.
#[derive(Default)]
pub struct Rules {
    own: Vec<Rule>,
    /// By the type that they cover. Each claim asks for them many times.
    built_in: parking_lot::Mutex<HashMap<String, Vec<&'static Rule>>>,
    facts: facts::Cache,
    /// Where providers take the settings from that their blocks leave out.
    environment: HashMap<String, String>,
}

/// What can be said of a resource's object without asking the provider.
#[derive(Clone, Debug, PartialEq)]
pub enum Naming {
    /// Two claims with the same target name one object.
    Direct(ImportTarget),
    /// The `name` argument as the id, if that is tried; otherwise only a data source of the same type is asked.
    Guess(Option<ImportTarget>),
    NoImporter,
    /// Only [`Rules::search`] can tell.
    ByListing,
    /// The name depends on a value that is not known yet.
    NotYet,
    /// No way applies. Holds a hint at the id for the import block to write.
    Unnameable(String),
}

/// How a search ended.
#[derive(Clone, Debug)]
pub enum Search {
    Found {
        object: Object,
        target: ImportTarget,
        /// The target holds a sensitive value.
        sensitive: bool,
    },
    Missing,
    /// No object is the one, but these, the nearest first, differ only in what can change in place.
    NearMisses(Vec<NearMiss>),
    /// The candidates, as people name them. A single one is a lookalike: it agrees with a configuration that sets
    /// no tag, description or parent, so it may be a stranger's.
    Ambiguous(Vec<String>),
    NotYet,
    /// As [`Naming::Unnameable`].
    Unnameable(String),
    Undecided(Undecided),
    /// Never to be read as `Missing`: the object may well exist.
    Failed(Diagnostics),
}

/// Why it stays open whether a resource has an object.
#[derive(Clone, Debug, PartialEq)]
pub enum Undecided {
    /// Nothing goes by the id that was guessed.
    FoundNothing,
    /// The provider takes no id of the form that was guessed.
    Rejected,
    /// The provider gives the same object for a name that cannot exist.
    Phantom,
    NoImporter,
    /// A guess found an object that differs in these arguments, which cannot change in place.
    Disagrees {
        id: String,
        arguments: Vec<String>,
    },
}

impl Rules {
    pub fn with_files(files: &[Arc<SourceFile>]) -> Result<Self, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let own = files.iter().flat_map(|file| diagnostics.absorb(rule::parse(file))).collect();
        diagnostics.into_result(Self { own, ..Self::default() })
    }

    /// The variables that providers are started with.
    #[must_use]
    pub fn with_environment(self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { environment: variables.into_iter().collect(), ..self }
    }

    pub fn name(&self, subject: &Subject) -> Naming {
        match Wanted::new(self, subject).and_then(|wanted| wanted.way()) {
            Ok(Way::Direct(target)) => Naming::Direct(target),
            Ok(Way::Guess { name, .. }) => Naming::Guess(name),
            Ok(_) | Err(Stop::Missing | Stop::Failed(_)) => Naming::ByListing,
            Err(Stop::NotYet) => Naming::NotYet,
            Err(Stop::Undecided(_)) => Naming::NoImporter,
            Err(Stop::Unnameable(hint)) => Naming::Unnameable(hint),
        }
    }

    /// The form of the id, for an import block that is suggested.
    pub fn hint(&self, subject: &Subject) -> String {
        Wanted::new(self, subject).map_or_else(|_| "ID".to_owned(), |wanted| wanted.hint())
    }

    fn of<'a>(&'a self, type_name: &str) -> Vec<&'a Rule> {
        let mut rules: Vec<_> = self.own.iter().filter(|rule| rule.covers(type_name)).collect();
        let find = || rule::built_in(type_name).filter(|rule| rule.covers(type_name)).collect();
        rules.extend(self.built_in.lock().entry(type_name.to_owned()).or_insert_with(find).iter().copied());
        rules
    }
}
