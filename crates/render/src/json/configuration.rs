//! The `configuration` of a plan: what each module declares, before any of it is evaluated.

use terrane_address::{Reference, ResourceMode};
use terrane_config::{Config, ModuleCall, ModuleNode, Output, Provisioner, Repetition, ResourceConfig, Variable};

use super::expressions::{Expression, Expressions, reference_text};
use super::provider_configs::ProviderConfigs;
use super::values::Known;
use super::{Fields, json_object};
use crate::Schemas;
use crate::objects::schema_of;

pub(super) struct Configuration<'a> {
    pub config: &'a Config,
    pub schemas: &'a Schemas,
}

/// A declaration, and what it takes to describe it.
struct Declared<'a, T> {
    what: &'a T,
    node: &'a ModuleNode,
    whole: &'a Configuration<'a>,
    providers: &'a ProviderConfigs<'a>,
}

impl<'a, T> Declared<'a, T> {
    fn beside<U>(&self, what: &'a U) -> Declared<'a, U> {
        Declared { what, node: self.node, whole: self.whole, providers: self.providers }
    }
}

json_object!(for Configuration<'_>, |whole, fields| {
    let (node, providers) = (whole.config.root(), &ProviderConfigs::new(whole.config, whole.schemas));
    fields.object("provider_config", providers.entries.iter())?;
    fields.put("root_module", Declared { what: node, node, whole, providers })?;
});

json_object!(for Declared<'_, ModuleNode>, |this, fields| {
    let module = &this.node.module;
    let of_mode = |mode| module.resources.values().filter(move |resource| resource.address.mode == mode);
    let resources = of_mode(ResourceMode::Managed).chain(of_mode(ResourceMode::Data));
    fields.object("outputs", module.outputs.iter().map(|(name, output)| (name, this.beside(&**output))))?;
    fields.array("resources", resources.map(|resource| this.beside(&**resource)))?;
    fields.object("module_calls", module.calls.iter().map(|(name, call)| (name, this.beside(&**call))))?;
    fields.object("variables", module.variables.iter().map(|(name, variable)| (name, this.beside(&**variable))))?;
});

json_object!(for Declared<'_, Output>, |Declared { what: output, .. }, fields| {
    fields.flag("sensitive", output.sensitive)?;
    fields.put("expression", Expression::of(&output.expr))?;
    depends_on(&mut fields, &output.depends_on)?;
    fields.text("description", output.description.as_deref().unwrap_or_default())?;
});

json_object!(for Declared<'_, Variable>, |Declared { what: variable, .. }, fields| {
    fields.some("default", variable.default.as_ref().map(Known))?;
    fields.text("description", variable.description.as_deref().unwrap_or_default())?;
    fields.flag("sensitive", variable.sensitive)?;
});

json_object!(for Declared<'_, ResourceConfig>, |this, fields| {
    let Declared { what: resource, node, whole, providers } = *this;
    let provider = node.module.provider_source(&resource.provider.address.name);
    let schema = schema_of(whole.schemas, &provider, &resource.address);
    fields.put("address", &resource.address)?;
    fields.put("mode", resource.address.mode)?;
    fields.put("type", &resource.address.type_name)?;
    fields.put("name", &resource.address.name)?;
    fields.put("provider_config_key", providers.key_of(&node.path, &resource.provider.address))?;
    fields.array("provisioners", resource.provisioners.iter().map(|provisioner| this.beside(provisioner)))?;
    let expressions = schema.and_then(|schema| Expressions::of_body(&resource.body, &schema.block).unless_empty());
    fields.some("expressions", expressions)?;
    fields.put("schema_version", schema.map_or(0, |schema| schema.version))?;
    repetition(&mut fields, &resource.repetition)?;
    depends_on(&mut fields, &resource.depends_on)?;
});

json_object!(for Declared<'_, Provisioner>, |Declared { what: provisioner, .. }, fields| {
    fields.put("type", provisioner.kind.name())?;
    fields.some("expressions", Expressions::of_arguments(&provisioner.body.attributes().0).unless_empty())?;
});

json_object!(for Declared<'_, ModuleCall>, |this, fields| {
    let call = this.what;
    let called = this.whole.config.module(&this.node.path.child(call.name.clone()));
    fields.some("source", called.map(|node| &node.source))?;
    fields.some("expressions", Expressions::of_arguments(&call.arguments).unless_empty())?;
    repetition(&mut fields, &call.repetition)?;
    fields.some("module", called.map(|node| Declared { node, ..this.beside(node) }))?;
    fields.some("version_constraint", call.version.as_ref().and_then(|version| version.as_literal_string()))?;
    depends_on(&mut fields, &call.depends_on)?;
});

fn repetition<F: Fields>(fields: &mut F, repetition: &Repetition) -> Result<(), F::Error> {
    let (key, expr) = match repetition {
        Repetition::Single | Repetition::Enabled(_) => return Ok(()),
        Repetition::Count(expr) => ("count_expression", expr),
        Repetition::ForEach(expr) => ("for_each_expression", expr),
    };
    fields.some(key, Some(Expression::of(expr)).filter(|expression| !expression.is_empty()))
}

fn depends_on<F: Fields>(fields: &mut F, references: &[Reference]) -> Result<(), F::Error> {
    fields.array("depends_on", references.iter().map(|reference| reference_text(reference, 0)))
}
