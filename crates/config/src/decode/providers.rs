use terrane_address::{LocalProviderConfig, Name, ProviderSource};
use terrane_syntax::{Attribute, Block, BodySchema, Diagnostic, Expr, Span};
use terrane_value::{Type, Value, convert};

use super::{Decoder, Layers, constant, version_requirement};
use crate::{ProviderConfig, RequiredProvider, VersionRequirement};

const PROVIDER: BodySchema = BodySchema {
    required: &[],
    optional: &["alias", "version", "count", "for_each", "depends_on", "source"],
    blocks: &[("_", &[]), ("lifecycle", &[]), ("locals", &[])],
};

pub(crate) fn provider_source(text: &str, span: &Span) -> Result<ProviderSource, Diagnostic> {
    let invalid = || Diagnostic::error("invalid provider source").at(span);
    text.parse::<ProviderSource>().map_err(|error| invalid().help(error.reason))
}

impl Decoder {
    pub(crate) fn provider_address(&mut self, block: &Block) -> LocalProviderConfig {
        let (content, _, _) = block.body.partial_content(&PROVIDER);
        self.check_provider_name(&block.labels[0], &block.header);
        let alias = self.text(&content, "alias");
        if let Some((alias, expr)) = alias.as_ref().zip(content.expr("alias")) {
            self.check_identifier(alias, expr.span());
        }
        LocalProviderConfig { name: block.labels[0].clone(), alias: alias.map(Name::from) }
    }

    pub(crate) fn provider(&mut self, layers: &Layers) -> ProviderConfig {
        let (content, body) = self.split(&layers.body(), &PROVIDER);
        self.reserved_blocks(&content, &["lifecycle", "locals"]);
        for Attribute { name, name_span, .. } in &content.attributes {
            self.report(match &**name {
                "alias" => continue,
                "version" => Diagnostic::warning("`version` in a provider block is deprecated")
                    .at(name_span)
                    .help("move the constraint to `required_providers`"),
                "for_each" if content.expr("alias").is_some() => continue,
                "for_each" => Diagnostic::error("a provider block with `for_each` needs an `alias`")
                    .at(name_span)
                    .help("add one: the default configuration has exactly one instance"),
                _ => Diagnostic::error(format!("a provider block cannot have `{name}`")).at(name_span),
            });
        }
        let version = content.expr("version").and_then(|expr| self.provider_version(expr));
        let for_each = content.expr("for_each").cloned();
        ProviderConfig {
            address: self.provider_address(&layers.base),
            for_each,
            version,
            body,
            span: layers.base.header.clone(),
        }
    }

    /// A constraint that may also be written as a number. Null means none.
    pub(super) fn version_text(&mut self, expr: &Expr) -> Option<String> {
        let value = self.diagnostics.collect(constant(expr))?;
        let invalid = |_| Diagnostic::error("a version constraint must be a string").at(expr.span());
        self.diagnostics.collect(convert(&value, &Type::String).map_err(invalid))?.as_str().map(str::to_owned)
    }

    fn provider_version(&mut self, expr: &Expr) -> Option<VersionRequirement> {
        let text = self.version_text(expr)?;
        self.diagnostics.collect(version_requirement(text.parse(), expr.span()))
    }

    pub(super) fn required_provider(&mut self, attribute: &Attribute) -> RequiredProvider {
        let Attribute { name, expr, .. } = attribute;
        self.check_provider_name(name, &attribute.name_span);
        let (source, span) = (ProviderSource::implied(name), attribute.name_span.clone());
        let (version, aliases, computed) = Default::default();
        let mut required = RequiredProvider { name: name.clone(), source, version, aliases, computed, span };
        let Some(items) = expr.as_map() else {
            required.version = self.provider_version(expr);
            return required;
        };
        for item in items {
            let key = self.diagnostics.collect(constant(&item.key));
            let is_computed = !item.value.traversals().is_empty();
            match key.as_ref().and_then(Value::as_str) {
                Some("source") if is_computed => required.computed.source = Some(item.value.clone()),
                Some("version") if is_computed => required.computed.version = Some(item.value.clone()),
                Some("source") => required.source = self.source(&item.value).unwrap_or(required.source),
                Some("version") => {
                    required.version = self.string(&item.value).and_then(|_| self.provider_version(&item.value))
                }
                Some("configuration_aliases") => required.aliases = self.aliases(name, &item.value),
                _ => self.report(
                    Diagnostic::error("unknown key in a provider requirement")
                        .at(item.key.span())
                        .help("the keys are `source`, `version` and `configuration_aliases`"),
                ),
            }
        }
        required
    }

    fn string(&mut self, expr: &Expr) -> Option<Name> {
        let text = self.diagnostics.collect(constant(expr))?.as_name().cloned();
        self.diagnostics.collect(text.ok_or_else(|| Diagnostic::error("a string is needed here").at(expr.span())))
    }

    fn source(&mut self, expr: &Expr) -> Option<ProviderSource> {
        let text = self.string(expr)?;
        self.diagnostics.collect(provider_source(&text, expr.span()))
    }

    fn aliases(&mut self, name: &str, expr: &Expr) -> Vec<LocalProviderConfig> {
        let items = expr.as_list();
        let references = items.into_iter().flatten().filter_map(|item| self.provider_reference(item));
        let (aliases, keys): (Vec<_>, Vec<_>) = references.map(|reference| (reference.address, reference.key)).unzip();
        if items.is_none() || keys.iter().any(Option::is_some) || aliases.iter().any(|alias| &*alias.name != name) {
            let error = Diagnostic::error(format!("`configuration_aliases` must list configurations of `{name}`"));
            self.report(error.at(expr.span()).help(format!("for example: [{name}.east, {name}.west]")));
        }
        aliases
    }
}
