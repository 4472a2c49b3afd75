//! What is sent to a provider, and what comes back. No value here carries a mark.

use std::time::SystemTime;

use bytes::Bytes;
use terrane_value::{Path, Type, Value};

use crate::Reports;

/// The result of a call with the provider's warnings, or else its errors and warnings.
pub type Answer<T> = Result<(T, Reports), Reports>;

/// A remote object as its provider describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub value: Value,
    /// Never `Some` of a null value.
    pub identity: Option<Value>,
    /// The provider's own notes, which it wants back with the next call.
    pub private: Bytes,
}

impl Object {
    pub fn new(value: Value) -> Self {
        Self { value, identity: None, private: Bytes::new() }
    }

    /// The `private` of what a test's mock has made up. Both of the providers' libraries accept its form.
    pub const MADE_UP: Bytes = Bytes::from_static(br#"{"terrane_mock":"e30="}"#);

    /// What comes before a create and after a delete.
    pub fn absent(ty: &Type) -> Self {
        Self::new(Value::null(ty.clone()))
    }
}

/// How an object to import is named.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ImportTarget {
    Id(String),
    /// A value of the type's identity schema.
    Identity(Value),
}

/// Attributes as a state holds them, written under a schema that we may no longer have.
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    pub version: u64,
    pub json: &'a str,
}

impl Stored<'_> {
    /// For a provider whose schema has not changed since.
    pub fn decode(&self, ty: &Type) -> Result<Value, Reports> {
        terrane_value::json::decode(self.json, ty).map_err(Reports::unreadable_state)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PlanRequest<'a> {
    pub type_name: &'a str,
    /// [`Object::absent`] for a create.
    pub prior: &'a Object,
    /// Null for a delete, as is `config`.
    pub proposed: &'a Value,
    pub config: &'a Value,
    /// During an apply, the private data that came with the approved plan; otherwise empty.
    pub planned_private: &'a [u8],
    pub meta: Option<&'a Value>,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub object: Object,
    /// As the provider gave them: see [`crate::rules::changed_replace_paths`].
    pub requires_replace: Vec<Path>,
    /// The provider is built on the old SDK, whose inconsistencies are to be logged and let pass.
    pub legacy: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ApplyRequest<'a> {
    pub type_name: &'a str,
    /// Null for a create.
    pub prior: &'a Value,
    /// Its value is null for a delete, as is `config`.
    pub planned: &'a Object,
    pub config: &'a Value,
    pub meta: Option<&'a Value>,
}

/// How a write ended.
#[derive(Clone, Debug)]
pub enum Applied {
    /// The provider told us, or was never asked. An object that comes with errors must be kept all the same.
    Answered { object: Option<Object>, legacy: bool, reports: Reports },
    /// The request left, and no answer that we can read came back: the write may or may not have happened.
    Lost(Reports),
}

#[derive(Clone, Copy, Debug)]
pub struct MoveRequest<'a> {
    /// With its host, as in `registry.terraform.io/hashicorp/null`.
    pub source_provider: &'a str,
    pub source_type: &'a str,
    pub state: Stored<'a>,
    pub identity: Option<Stored<'a>>,
    pub private: &'a Bytes,
    pub target_type: &'a str,
}

/// What keeps an ephemeral resource open.
#[derive(Clone, Debug, Default)]
pub struct Lease {
    pub private: Bytes,
    pub renew_at: Option<SystemTime>,
}

#[derive(Clone, Copy, Debug)]
pub struct ListRequest<'a> {
    pub type_name: &'a str,
    /// A value of the type's list schema.
    pub config: &'a Value,
    /// Whether each object is to be read as well, which may cost the provider a request for each.
    pub include_resource: bool,
    /// The most objects wanted. `None` asks for all.
    pub limit: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub identity: Value,
    pub display_name: String,
    pub resource: Option<Value>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct FunctionError {
    pub message: String,
    /// The position of the argument at fault.
    pub argument: Option<usize>,
}
