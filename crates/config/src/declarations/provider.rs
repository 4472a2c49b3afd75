//! Provider blocks, and what `terraform` blocks hold.

use terrane_address::{LocalProviderConfig, Name, ProviderSource};
use terrane_syntax::{Body, Expr, Span};

use crate::VersionRequirement;

#[derive(Clone, Debug)]
pub struct ProviderConfig {
    pub address: LocalProviderConfig,
    /// Only a block with an alias has it.
    pub for_each: Option<Expr>,
    /// The deprecated `version` argument.
    pub version: Option<VersionRequirement>,
    /// All that is the provider's to read.
    pub body: Body,
    pub span: Span,
}

/// A use of a provider configuration by its local name.
#[derive(Clone, Debug)]
pub struct ProviderReference {
    pub address: LocalProviderConfig,
    /// Chooses an instance of a block that has `for_each`.
    pub key: Option<Expr>,
    /// False if it is implied by a resource's type. The span is then the resource's.
    pub explicit: bool,
    pub span: Span,
}

/// One entry of `required_providers`.
#[derive(Clone, Debug)]
pub struct RequiredProvider {
    pub name: Name,
    pub source: ProviderSource,
    pub version: Option<VersionRequirement>,
    /// `configuration_aliases`.
    pub aliases: Vec<LocalProviderConfig>,
    pub(crate) computed: ComputedRequirement,
    pub span: Span,
}

/// The parts of a requirement that read variables or locals. Loading puts their values in `source` and `version`.
#[derive(Clone, Debug, Default)]
pub(crate) struct ComputedRequirement {
    pub(crate) source: Option<Expr>,
    pub(crate) version: Option<Expr>,
}

impl ComputedRequirement {
    pub(crate) fn is_empty(&self) -> bool {
        self.source.is_none() && self.version.is_none()
    }
}

#[derive(Clone, Debug)]
pub struct ProviderMeta {
    /// The provider's local name.
    pub name: Name,
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Backend {
    /// The label, such as `s3`. Loading does not judge it.
    pub kind: Name,
    pub body: Body,
    pub span: Span,
}
