//! `show -json` of a state, and `output -json`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::ser::Error;
use terrane_address::AbsResourceInstance;
use terrane_state::{CheckResult, Instance, Output, State};
use terrane_value::json::{Plain, decode_implied};

use super::modules::{ModuleTree, describe};
use super::values::Mask;
use super::{Fields, Object, checks, json_object, write_line};
use crate::Schemas;
use crate::objects::Stored;

const FORMAT_VERSION: &str = "1.0";

pub fn state(out: &mut dyn Write, state: Option<&State>, schemas: &Schemas, terraform_version: &str) -> io::Result<()> {
    let empty = State::default();
    let state = state.unwrap_or(&empty);
    check_schemas(state, schemas)?;
    write_line(out, &Document { state, checks: &state.check_results, schemas, terraform_version })
}

/// The first object at an address, as a state's document has it.
pub fn resource(
    address: &AbsResourceInstance,
    instance: &Instance,
    schemas: &Schemas,
) -> io::Result<serde_json::Value> {
    Ok(serde_json::to_value(Stored::of(address, instance).next().map(|stored| Resource(stored, schemas)))?)
}

/// Every output, sensitive ones too.
pub fn outputs(out: &mut dyn Write, state: &State) -> io::Result<()> {
    let outputs = Object(state.outputs.iter().map(|(name, output)| (name, OutputValue(output))));
    serde_json::to_writer_pretty(&mut *out, &outputs)?;
    out.write_all(b"\n")
}

/// Fails before half a document is written.
pub(super) fn check_schemas(state: &State, schemas: &Schemas) -> io::Result<()> {
    Stored::all(state).try_for_each(|stored| stored.schema(schemas).map(drop))
}

#[derive(Clone, Copy)]
pub(super) struct Document<'a> {
    pub state: &'a State,
    pub checks: &'a [CheckResult],
    pub schemas: &'a Schemas,
    pub terraform_version: &'a str,
}

impl Document<'_> {
    pub(super) fn has_values(&self) -> bool {
        !self.state.instances().is_empty() || !self.state.outputs.is_empty()
    }
}

json_object!(for Document<'_>, |document, fields| {
    fields.put("format_version", FORMAT_VERSION)?;
    if document.has_values() {
        fields.put("terraform_version", document.terraform_version)?;
        fields.put("values", Values(*document))?;
        fields.array("checks", checks::all(document.checks).iter())?;
    }
});

struct Values<'a>(Document<'a>);

json_object!(for Values<'_>, |&Values(Document { state, schemas, .. }), fields| {
    fields.object("outputs", state.outputs.iter().map(|(name, output)| (name, OutputValue(output))))?;
    let resources = Stored::all(state).map(|stored| (&stored.address.module, Resource(stored, schemas)));
    fields.put("root_module", ModuleTree::of(resources))?;
});

struct OutputValue<'a>(&'a Output);

json_object!(for OutputValue<'_>, |OutputValue(output), fields| {
    fields.put("sensitive", output.sensitive)?;
    fields.put("type", output.value.ty())?;
    fields.put("value", Plain(&output.value))?;
});

struct Resource<'a>(Stored<'a>, &'a Schemas);

json_object!(for Resource<'_>, |Resource(stored, schemas), fields| {
    let object = stored.object;
    let value = stored.schema(schemas).and_then(|schema| stored.value(schema)).map_err(Error::custom)?;
    fields.put("address", stored.address)?;
    describe(&mut fields, stored.address, stored.provider)?;
    fields.put("schema_version", object.schema_version)?;
    fields.put("values", Plain(&value))?;
    fields.put("sensitive_values", Mask::sensitive(&value))?;
    let dependencies: BTreeSet<_> = object.dependencies.iter().map(ToString::to_string).collect();
    fields.array("depends_on", dependencies.iter())?;
    fields.flag("tainted", object.tainted)?;
    fields.some("deposed_key", stored.deposed)?;
    if let Some(identity) = &object.identity {
        fields.put("identity_schema_version", object.identity_schema_version)?;
        fields.put("identity", Plain(&decode_implied(identity.as_str()).map_err(Error::custom)?))?;
    }
});
