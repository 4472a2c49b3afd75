//! Variables, locals, outputs, module calls and checks.

use std::sync::Arc;

use terrane_address::{ConfigResource, ModulePath, Name, Reference};
use terrane_lang::TypeConstraint;
use terrane_syntax::{Attribute, Expr, Span};
use terrane_value::Value;

use crate::{IgnoreChanges, ProviderReference, Repetition, ResourceConfig, VersionConstraints};

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub description: Option<String>,
    /// `None` if the block has no `type`: any value is taken, and text from `-var` or the environment stays text.
    pub constraint: Option<TypeConstraint>,
    /// Already converted to the type, with the defaults of its optional attributes.
    pub default: Option<Value>,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub nullable: bool,
    /// `const = true`: the value is needed while the configuration loads.
    pub constant: bool,
    /// The warning for whoever sets it.
    pub deprecated: Option<String>,
    pub validations: Vec<CheckRule>,
    pub span: Span,
}

impl Variable {
    /// As an empty block declares it.
    pub fn new(name: Name, span: Span) -> Self {
        Self {
            name,
            description: None,
            constraint: None,
            default: None,
            sensitive: false,
            ephemeral: false,
            nullable: true,
            constant: false,
            deprecated: None,
            validations: Vec::new(),
            span,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub expr: Expr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: Name,
    pub description: Option<String>,
    pub expr: Expr,
    pub constraint: Option<TypeConstraint>,
    pub sensitive: bool,
    pub ephemeral: bool,
    /// The warning for whoever reads it.
    pub deprecated: Option<String>,
    pub(crate) deprecated_span: Option<Span>,
    pub depends_on: Vec<Reference>,
    pub preconditions: Vec<CheckRule>,
    pub span: Span,
}

/// A `validation`, `precondition`, `postcondition` or `assert` block.
#[derive(Clone, Debug)]
pub struct CheckRule {
    pub condition: Expr,
    pub error_message: Expr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: Name,
    /// Also among the module's resources, where its `check` names this block.
    pub data: Option<Arc<ResourceConfig>>,
    pub asserts: Vec<CheckRule>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ModuleCall {
    pub name: Name,
    /// As written. The called [`ModuleNode`](crate::ModuleNode) has its value, and that of `version`.
    pub source: Expr,
    pub version: Option<Expr>,
    pub repetition: Repetition,
    pub depends_on: Vec<Reference>,
    /// For every resource within that is silent on it.
    pub take_ownership: Option<Expr>,
    /// For every object within, whatever its own block says.
    pub prevent_destroy: Option<Expr>,
    pub ignore_changes: Vec<IgnoredInModule>,
    pub providers: Vec<PassedProvider>,
    pub ignore_nested_deprecations: bool,
    /// The values for the module's variables. Loading checks that each is declared and that none is missing.
    pub arguments: Vec<Attribute>,
    pub span: Span,
}

impl ModuleCall {
    pub fn argument(&self, variable: &str) -> Option<&Expr> {
        self.arguments.iter().find(|argument| &*argument.name == variable).map(|argument| &argument.expr)
    }
}

/// One entry of a module call's `ignore_changes`.
#[derive(Clone, Debug)]
pub struct IgnoredInModule {
    /// Relative to the called module; `None` for every resource in it.
    pub resource: Option<ConfigResource>,
    pub changes: IgnoreChanges,
    pub span: Span,
}

impl IgnoredInModule {
    pub(crate) fn resource_within(&self, called: &ModulePath) -> Option<ConfigResource> {
        self.resource.as_ref().map(|relative| relative.resource.in_module(&called.join(&relative.module)))
    }
}

/// One entry of a module call's `providers`.
#[derive(Clone, Debug)]
pub struct PassedProvider {
    pub in_child: ProviderReference,
    pub in_parent: ProviderReference,
}

/// Version constraints, with the place where they were written.
#[derive(Clone, Debug)]
pub struct VersionRequirement {
    pub constraints: VersionConstraints,
    pub span: Span,
}
