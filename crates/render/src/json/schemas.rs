//! `providers schema -json`.

use std::io::{self, Write};

use terrane_provider::{Attribute, Block, Catalog, Description, Function, IdentitySchema, Nested, Nesting, Parameter};
use terrane_provider::{ProviderSchema, Schema};

use super::{Fields, json_object, write_line};
use crate::Schemas;

pub fn schemas(out: &mut dyn Write, schemas: &Schemas) -> io::Result<()> {
    write_line(out, &Json(schemas))
}

/// A part of a schema, in Terraform's form.
struct Json<'a, T>(&'a T);

fn each<'a, K, T: 'a>(
    entries: impl IntoIterator<Item = (K, &'a T), IntoIter: Clone>,
) -> impl Iterator<Item = (K, Json<'a, T>)> + Clone {
    entries.into_iter().map(|(name, part)| (name, Json(part)))
}

fn types(catalog: &Catalog) -> Vec<(&str, &Schema)> {
    catalog.iter().map(|(name, schema)| (name, &**schema)).collect()
}

json_object!(for Json<'_, Schemas>, |Json(schemas), fields| {
    fields.put("format_version", "1.0")?;
    fields.object("provider_schemas", each(schemas.iter().map(|(source, schema)| (source, &**schema))))?;
});

json_object!(for Json<'_, ProviderSchema>, |Json(provider), fields| {
    let resources = types(&provider.resources);
    fields.put("provider", Json(&*provider.provider))?;
    fields.object("resource_schemas", each(resources.iter().copied()))?;
    fields.object("data_source_schemas", each(types(&provider.data_sources)))?;
    fields.object("ephemeral_resource_schemas", each(types(&provider.ephemeral_resources)))?;
    fields.object("list_resource_schemas", each(types(&provider.list_resources)))?;
    fields.object("functions", each(&provider.functions))?;
    let identities = resources.iter().filter_map(|(name, schema)| Some((name, schema.identity.as_ref()?)));
    fields.object("resource_identity_schemas", each(identities))?;
});

json_object!(for Json<'_, Schema>, |Json(schema), fields| {
    fields.put("version", schema.version)?;
    fields.put("block", Json(&schema.block))?;
});

json_object!(for Json<'_, Block>, |Json(block), fields| {
    fields.object("attributes", each(&block.attributes))?;
    fields.object("block_types", each(&block.blocks))?;
    describe(&mut fields, &block.description)?;
    fields.flag("deprecated", block.deprecated)?;
    fields.text("deprecation_message", &block.deprecation_message)?;
});

json_object!(for Json<'_, Attribute>, |Json(attribute), fields| {
    match &attribute.nested {
        Some(nested) => fields.put("nested_type", NestedType(nested))?,
        None => fields.put("type", &attribute.ty)?,
    }
    describe(&mut fields, &attribute.description)?;
    fields.flag("deprecated", attribute.deprecated)?;
    fields.text("deprecation_message", &attribute.deprecation_message)?;
    fields.flag("required", attribute.required)?;
    fields.flag("optional", attribute.optional)?;
    fields.flag("computed", attribute.computed)?;
    fields.flag("sensitive", attribute.sensitive)?;
    fields.flag("write_only", attribute.write_only)?;
});

json_object!(for Json<'_, Nested>, |Json(nested), fields| {
    fields.put("nesting_mode", nesting_mode(nested.nesting))?;
    fields.put("block", Json(&nested.block))?;
    fields.some("min_items", Some(nested.min_items).filter(|&count| count > 0))?;
    fields.some("max_items", Some(nested.max_items).filter(|&count| count > 0))?;
});

struct NestedType<'a>(&'a Nested);

json_object!(for NestedType<'_>, |NestedType(nested), fields| {
    fields.object("attributes", each(&nested.block.attributes))?;
    fields.put("nesting_mode", nesting_mode(nested.nesting))?;
});

json_object!(for Json<'_, IdentitySchema>, |Json(identity), fields| {
    fields.put("version", identity.version)?;
    fields.object("attributes", identity.block.attributes.iter().map(|(name, part)| (name, IdentityPart(part))))?;
});

struct IdentityPart<'a>(&'a Attribute);

json_object!(for IdentityPart<'_>, |IdentityPart(attribute), fields| {
    fields.put("type", &attribute.ty)?;
    fields.text("description", &attribute.description.text)?;
    fields.flag("required_for_import", attribute.required)?;
    fields.flag("optional_for_import", attribute.optional)?;
});

json_object!(for Json<'_, Function>, |Json(function), fields| {
    fields.text("description", &function.description.text)?;
    fields.text("summary", &function.summary)?;
    fields.text("deprecation_message", &function.deprecation_message)?;
    fields.put("return_type", &function.returns)?;
    fields.array("parameters", function.parameters.iter().map(Json))?;
    fields.some("variadic_parameter", function.variadic.as_ref().map(Json))?;
});

json_object!(for Json<'_, Parameter>, |Json(parameter), fields| {
    fields.text("name", &parameter.name)?;
    fields.text("description", &parameter.description.text)?;
    fields.flag("is_nullable", parameter.allow_null)?;
    fields.put("type", &parameter.ty)?;
});

fn describe<F: Fields>(fields: &mut F, description: &Description) -> Result<(), F::Error> {
    fields.text("description", &description.text)?;
    fields.put("description_kind", if description.markdown { "markdown" } else { "plain" })
}

fn nesting_mode(nesting: Nesting) -> &'static str {
    match nesting {
        Nesting::Single => "single",
        Nesting::Group => "group",
        Nesting::List => "list",
        Nesting::Set => "set",
        Nesting::Map => "map",
    }
}
