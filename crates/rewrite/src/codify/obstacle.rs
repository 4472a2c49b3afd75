//! Why a difference is left.

use std::fmt;

use terrane_address::AbsResourceInstance;

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// With an object that would not agree.
    Shared(AbsResourceInstance),
    /// With the variable's name.
    Given(String),
    /// With the reference.
    OtherResource(String),
    Computed,
    Key,
    Installed,
    Outside,
    Sensitive,
    Deleted,
    Unapplied,
    Unread,
    Derived,
    Overridden,
    JsonBlock,
    Ineffective,
    /// With the summary of the error.
    PlanFails(String),
    Unfinished,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Shared(other) => return write!(out, "its origin is shared with {other}, which would not agree"),
            Self::Given(name) => return write!(out, "var.{name} comes from -var, the environment or a prompt"),
            Self::OtherResource(reference) => return write!(out, "it comes from {reference}"),
            Self::PlanFails(error) => return write!(out, "with the edit, the plan fails: {error}"),
            Self::Computed => "it comes from a computation that cannot be turned round",
            Self::Key => "it comes from the key of an instance or of an element",
            Self::Installed => "it is set inside an installed module",
            Self::Outside => {
                "it is set outside this root's folder, in a file that other roots may share; -outside consents"
            }
            Self::Sensitive => "it is sensitive",
            Self::Deleted => "the object was deleted; remove it from the code, or apply to make it again",
            Self::Unapplied => "the code has an edit of it that is not yet applied; name the address to undo that",
            Self::Unread => "the provider does not read it back",
            Self::Derived => "the provider derives it from other arguments, or from its own settings",
            Self::Overridden => "an override file changes its block",
            Self::JsonBlock => "blocks are not added to or removed from a JSON file",
            Self::Ineffective => "with the cloud's value in the code, the plan still shows the difference",
            Self::Unfinished => "it waits for other edits; run codify again",
        })
    }
}
