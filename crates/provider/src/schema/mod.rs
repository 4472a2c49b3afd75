//! What a provider says about its types and functions.

mod block;
mod catalog;

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_value::Type;

pub use block::{Attribute, Block, Description, Member, Nested, Nesting};
pub use catalog::Catalog;

/// Everything that one provider offers.
#[derive(Debug, Default)]
pub struct ProviderSchema {
    /// The body of a `provider` block.
    pub provider: Arc<Schema>,
    pub provider_meta: Option<Arc<Schema>>,
    pub resources: Catalog,
    pub data_sources: Catalog,
    pub ephemeral_resources: Catalog,
    /// For each resource type that can be listed, the body of the `config` block of a `list` block.
    pub list_resources: Catalog,
    pub functions: BTreeMap<String, Function>,
    pub capabilities: Capabilities,
}

impl ProviderSchema {
    /// Whether a `provider` block can set anything, and so whether the provider may sign in somewhere.
    pub fn has_settings(&self) -> bool {
        self.provider.block.names().next().is_some()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub version: u64,
    pub block: Block,
    /// Only managed resource types have one.
    pub identity: Option<IdentitySchema>,
}

/// The attributes that name an object for good.
#[derive(Clone, Debug)]
pub struct IdentitySchema {
    pub version: u64,
    /// An attribute is `required` or `optional` as it is for an import.
    pub block: Block,
}

/// The optional parts of the protocol that a provider implements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    /// It wants to plan deletions too.
    pub plan_destroy: bool,
    /// It works without having been asked for its schema.
    pub get_provider_schema_optional: bool,
    pub move_resource_state: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub returns: Type,
    pub summary: String,
    pub description: Description,
    pub deprecation_message: String,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub allow_null: bool,
    pub allow_unknown: bool,
    pub description: Description,
}

impl Schema {
    pub fn new(block: Block) -> Self {
        Self { version: 0, block, identity: None }
    }

    /// The object type of this schema's values.
    pub fn ty(&self) -> &Type {
        self.block.ty()
    }
}

impl IdentitySchema {
    pub fn ty(&self) -> &Type {
        self.block.ty()
    }
}

impl Function {
    /// The parameter that takes the argument at this position.
    pub fn parameter(&self, position: usize) -> Option<&Parameter> {
        self.parameters.get(position).or(self.variadic.as_ref())
    }
}
