//! Resources of every mode, with their lifecycle settings and provisioners.

use terrane_address::{Name, Reference, Resource};
use terrane_syntax::{Body, Expr, Span, Step};
use terrane_value::Path;

use crate::{CheckRule, ProviderReference};

/// A `resource`, `data`, `ephemeral` or `list` block.
#[derive(Clone, Debug)]
pub struct ResourceConfig {
    pub address: Resource,
    /// The `provider` argument, or else the one that the type implies.
    /// [`Config::provider_for`](crate::Config::provider_for) resolves it.
    pub provider: ProviderReference,
    pub repetition: Repetition,
    pub depends_on: Vec<Reference>,
    /// All that is the provider's to read. For a `list` block, the inside of its `config` block.
    pub body: Body,
    /// Left at its defaults unless the resource is managed.
    pub lifecycle: Lifecycle,
    pub preconditions: Vec<CheckRule>,
    pub postconditions: Vec<CheckRule>,
    pub provisioners: Vec<Provisioner>,
    pub connection: Option<Body>,
    /// The `check` block that this data source stands in.
    pub check: Option<Name>,
    /// Left at its defaults unless this is a `list` block.
    pub list: ListOptions,
    pub span: Span,
}

impl ResourceConfig {
    pub fn has_conditions(&self) -> bool {
        !(self.preconditions.is_empty() && self.postconditions.is_empty())
    }
}

#[derive(Clone, Debug, Default)]
pub enum Repetition {
    #[default]
    Single,
    Count(Expr),
    ForEach(Expr),
    /// `lifecycle { enabled }`: one instance without a key, or none.
    Enabled(Expr),
}

impl Repetition {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Single => None,
            Self::Count(expr) | Self::ForEach(expr) | Self::Enabled(expr) => Some(expr),
        }
    }

    pub fn has_keys(&self) -> bool {
        matches!(self, Self::Count(_) | Self::ForEach(_))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub create_before_destroy: bool,
    pub prevent_destroy: Option<Expr>,
    /// `destroy = false`: the object is forgotten where it would be deleted.
    pub keep_on_destroy: bool,
    pub ignore_changes: IgnoreChanges,
    pub replace_triggered_by: Vec<ReplaceTrigger>,
    pub take_ownership: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum IgnoreChanges {
    All,
    Listed(Vec<IgnoredPath>),
}

impl Default for IgnoreChanges {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

/// A path as written: `tags.a` has an attribute step and `tags["a"]` an index step, whatever the type of `tags`.
#[derive(Clone, Debug)]
pub struct IgnoredPath {
    pub path: Path,
    pub span: Span,
}

/// One entry of `replace_triggered_by`: a managed resource of the same module.
#[derive(Clone, Debug)]
pub struct ReplaceTrigger {
    pub resource: Resource,
    /// It refers to nothing but `count.index` and `each.key`.
    pub key: Option<Expr>,
    /// The steps into the object, if the trigger is one of its attributes.
    pub remaining: Vec<Step>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Provisioner {
    pub kind: ProvisionerKind,
    pub when: ProvisionerTime,
    /// `on_failure = continue`.
    pub continue_on_failure: bool,
    /// The provisioner's own arguments.
    pub body: Body,
    pub connection: Option<Body>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProvisionerKind {
    LocalExec,
    RemoteExec,
    File,
}

impl ProvisionerKind {
    pub const ALL: [Self; 3] = [Self::LocalExec, Self::RemoteExec, Self::File];

    pub fn name(self) -> &'static str {
        match self {
            Self::LocalExec => "local-exec",
            Self::RemoteExec => "remote-exec",
            Self::File => "file",
        }
    }
}

impl std::fmt::Display for ProvisionerKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProvisionerTime {
    Create,
    /// Its arguments refer to nothing but `self`, `count.index`, `each.key`, `path` and `terraform`.
    Destroy,
}

#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    pub include_resource: Option<Expr>,
    pub limit: Option<Expr>,
}
