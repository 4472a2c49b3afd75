//! The blocks that tie addresses to objects that exist already: `import`, `moved` and `removed`.

use terrane_address::{ConfigResource, ModulePath, Name, Resource, Target};
use terrane_syntax::{Body, Expr, Span};

use crate::{Dialect, ProviderReference, Provisioner};

#[derive(Clone, Debug)]
pub struct Import {
    pub to: ImportTarget,
    pub object: ImportObject,
    pub for_each: Option<Expr>,
    /// Loading checks that it agrees with the target's own, if the target is declared.
    pub provider: Option<ProviderReference>,
    pub create_when_missing: Option<Expr>,
    /// Gives a list of regular expressions.
    pub not_found_errors: Option<Expr>,
    /// The block comes from `-imports=FILE`, not from the module's folder.
    pub external: bool,
    pub span: Span,
    /// From the header to the closing brace.
    pub whole: Span,
}

/// How an import block names the object.
#[derive(Clone, Debug)]
pub enum ImportObject {
    Id(Expr),
    Identity(Expr),
}

impl ImportObject {
    pub fn expr(&self) -> &Expr {
        let (Self::Id(expr) | Self::Identity(expr)) = self;
        expr
    }
}

/// An import block's `to`, relative to the module that holds the block. Loading does not check that it is declared,
/// since `-generate-config-out` wants it not to be.
#[derive(Clone, Debug)]
pub struct ImportTarget {
    /// Each module call on the way, with the expression for its key.
    pub calls: Vec<(Name, Option<Expr>)>,
    /// Always managed.
    pub resource: Resource,
    pub key: Option<Expr>,
    pub span: Span,
}

impl ImportTarget {
    /// The block that is meant, given the module that holds the import block.
    pub fn config_resource(&self, holder: &ModulePath) -> ConfigResource {
        let names = holder.names().iter().chain(self.calls.iter().map(|(name, _)| name));
        ConfigResource { module: names.cloned().collect(), resource: self.resource.clone() }
    }

    pub fn key_expressions(&self) -> impl Iterator<Item = &Expr> {
        self.calls.iter().filter_map(|(_, key)| key.as_ref()).chain(&self.key)
    }
}

/// Both ends are relative to the module that holds the block, and both are modules or both resources.
#[derive(Clone, Debug)]
pub struct Moved {
    pub from: Target,
    pub to: Target,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Removed {
    /// Relative to the module that holds the block.
    pub from: RemovedTarget,
    pub(crate) destroy: Option<bool>,
    /// All run at destroy time.
    pub provisioners: Vec<Provisioner>,
    pub connection: Option<Body>,
    pub span: Span,
}

impl Removed {
    /// False if the objects are to be forgotten. Where the block does not say, Terraform destroys and OpenTofu forgets.
    pub fn destroys(&self, dialect: Dialect) -> bool {
        self.destroy.unwrap_or_else(|| dialect.at(&self.span) == Dialect::Terraform)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RemovedTarget {
    Module(ModulePath),
    Resource(ConfigResource),
}
