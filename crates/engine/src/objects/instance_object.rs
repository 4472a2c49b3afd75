//! An object on its way between a provider and the state.

use std::sync::Arc;

use terrane_address::{AbsResourceInstance, Dependencies};
use terrane_eval::blocker::Outcome;
use terrane_eval::graph::ResourceNode;
use terrane_eval::walk::Client;
use terrane_provider::rules::{carry_marks, mark_sensitive};
use terrane_provider::{Object, Schema};
use terrane_state::{Attributes, DeposedKey, Edit, RawJson, State, StoredObject};
use terrane_syntax::Diagnostic;
use terrane_value::{Marks, Path, Type, Value, json};

/// An object with what the state keeps about it. Its value has its sensitive marks.
#[derive(Clone, Debug)]
pub struct InstanceObject {
    pub object: Object,
    pub tainted: bool,
    pub create_before_destroy: bool,
    pub dependencies: Dependencies,
}

pub fn mark_at(value: &Value, paths: &[Path]) -> Value {
    value.mark_paths(&paths.iter().map(|path| (path.clone(), Marks::SENSITIVE)).collect::<Vec<_>>())
}

pub fn marked_at(value: &Value) -> Vec<Path> {
    value.marked_paths().into_iter().map(|(path, _)| path).collect()
}

/// Where the marked values of a stored object have gone, if its provider has given it another shape.
fn moved_secrets(stored: &StoredObject, upgraded: &Value) -> Vec<Path> {
    let lost: Vec<_> = stored.sensitive_paths.iter().filter(|path| upgraded.get_path(path).is_none()).collect();
    let (Attributes::Json(text), false) = (&stored.attributes, lost.is_empty()) else { return Vec::new() };
    let Ok(old) = json::decode_implied(text.as_str()) else { return Vec::new() };
    let secrets = lost.into_iter().filter_map(|path| old.get_path(path));
    secrets.flat_map(|secret| terrane_eval::secrets::echoes(upgraded, secret, None)).collect()
}

impl InstanceObject {
    /// An object of a declared resource.
    pub fn new(object: Object, node: &ResourceNode) -> Self {
        let (create_before_destroy, dependencies) = (node.create_before_destroy, node.dependencies.clone());
        Self { object, tainted: false, create_before_destroy, dependencies }
    }

    /// An object as its provider gave it back, with what the state had about it.
    pub fn recalled(object: Object, stored: &StoredObject, schema: &Schema) -> Self {
        let marked = mark_at(&mark_at(&object.value, &stored.sensitive_paths), &moved_secrets(stored, &object.value));
        let value = mark_sensitive(&schema.block, &marked);
        Self {
            object: Object { value, ..object },
            tainted: stored.tainted,
            create_before_destroy: stored.create_before_destroy,
            dependencies: stored.dependencies.clone(),
        }
    }

    /// Reads a stored object without its provider. `None` if it was stored under another schema.
    pub fn decode(stored: &StoredObject, schema: &Schema) -> Option<Self> {
        let Attributes::Json(attributes) = &stored.attributes else { return None };
        let value =
            json::decode(attributes.as_str(), schema.ty()).ok().filter(|_| stored.schema_version == schema.version)?;
        let identity = stored.identity.as_ref().zip(schema.identity.as_ref());
        let identity = identity.and_then(|(stored, schema)| json::decode(stored.as_str(), schema.ty()).ok());
        let object = Object { value, identity: identity.filter(|it| !it.is_null()), private: stored.private.clone() };
        Some(Self::recalled(object, stored, schema))
    }

    pub fn value(&self) -> &Value {
        &self.object.value
    }

    /// The same entry for a newer reading of the object, which keeps the marks of this one.
    pub fn reread(&self, object: Object, schema: &Schema) -> Self {
        let value = carry_marks(schema, &object.value, self.value());
        Self { object: Object { value, ..object }, ..self.clone() }
    }

    pub fn encode(&self, schema: &Schema, address: &AbsResourceInstance) -> Result<Arc<StoredObject>, Diagnostic> {
        let raw = |value: &Value, ty: &Type| {
            let text = json::encode(value, ty).map_err(|cause| cause.to_string());
            text.and_then(|text| RawJson::new(text).map_err(|cause| cause.to_string())).map_err(|cause| {
                Diagnostic::error("this object cannot be stored").detail(format!("{cause}.")).address(address)
            })
        };
        let identity = self.object.identity.as_ref().zip(schema.identity.as_ref());
        Ok(Arc::new(StoredObject {
            identity: identity.map(|(identity, schema)| raw(identity, schema.ty())).transpose()?,
            identity_schema_version: schema.identity.as_ref().map_or(0, |schema| schema.version),
            private: self.object.private.clone(),
            sensitive_paths: marked_at(self.value()),
            tainted: self.tainted,
            create_before_destroy: self.create_before_destroy,
            dependencies: self.dependencies.clone(),
            ..StoredObject::new(schema.version, raw(self.value(), schema.ty())?)
        }))
    }

    /// The edit that stores this object at the client's address.
    pub fn put(&self, client: &Client, deposed: Option<DeposedKey>) -> Outcome<Edit> {
        let (address, provider) = (client.address.clone(), client.provider().address.clone());
        Ok(Edit::Put { object: self.encode(client.schema(), &address)?, address, provider, deposed })
    }

    /// An object that a plan stored, and so has brought to the present schema.
    pub fn recall(client: &Client, stored: Option<&Arc<StoredObject>>) -> Outcome<Self> {
        let instance_object = stored.and_then(|stored| Self::decode(stored, client.schema())).ok_or_else(|| {
            client.fail(Diagnostic::error("the plan does not fit the installed provider").help("make a new plan"))
        })?;
        client.hide_secrets(instance_object.value());
        Ok(instance_object)
    }

    /// Reads the object again. `None` if it is gone.
    pub async fn refresh(&self, client: &Client) -> Outcome<Option<Self>> {
        let current = Object { value: self.value().unmarked(), ..self.object.clone() };
        let object = client
            .settle(terrane_provider::refresh(client.reader(), client.type_name(), &current, client.meta()).await)?;
        Ok(object.map(|object| self.reread(object, client.schema())))
    }
}

/// An instance's value as a state has it, without asking its provider; unknown if there is none that fits the schema.
pub fn stored_value(state: &State, address: &AbsResourceInstance, schema: &Schema) -> Value {
    let instance_object = state.current(address).and_then(|stored| InstanceObject::decode(stored, schema));
    instance_object.map_or_else(|| Value::unknown(schema.ty().clone()), |instance_object| instance_object.object.value)
}
