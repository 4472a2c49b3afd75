use terrane_syntax::{BodySchema, Content, Diagnostic, Expr};
use terrane_value::Value;

use super::{Decoder, Layers, repeated};
use crate::{ModuleCall, PassedProvider};

const MODULE: BodySchema = BodySchema {
    required: &["source"],
    optional: &["version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"],
    blocks: &[("_", &[]), ("lifecycle", &[]), ("locals", &[]), ("provider", &["name"])],
};

impl Decoder {
    pub(crate) fn module_call(&mut self, layers: &Layers) -> ModuleCall {
        layers.overrides.iter().for_each(|block| self.not_overridable(&block.body, &[]));
        let span = layers.base.header.clone();
        let (content, rest) = self.split(&layers.body(), &MODULE);
        self.reserved_blocks(&content, &["locals", "provider"]);
        let lifecycle = self.call_lifecycle(layers);
        ModuleCall {
            name: self.label(&layers.base, 0),
            source: content.expr("source").cloned().unwrap_or_else(|| Expr::literal(Value::dynamic(), span.clone())),
            version: content.expr("version").cloned(),
            repetition: self.repetition(&content, &lifecycle),
            depends_on: self.depends_on(&content),
            take_ownership: lifecycle.expr("take_ownership").cloned(),
            prevent_destroy: self.prevent_destroy(&lifecycle),
            ignore_changes: self.ignored_in_module(&lifecycle),
            providers: self.passed_providers(&content),
            ignore_nested_deprecations: self.flag(&content, "ignore_nested_deprecations").unwrap_or(false),
            arguments: self.diagnostics.absorb(rest.attributes()),
            span,
        }
    }

    pub(super) fn passed_providers(&mut self, content: &Content) -> Vec<PassedProvider> {
        let Some(expr) = content.expr("providers") else { return Vec::new() };
        let Some(items) = expr.as_map() else {
            let error = Diagnostic::error("`providers` must be a map, written out in braces").at(expr.span());
            self.report(error.help("for example: providers = { aws = aws.west }"));
            return Vec::new();
        };
        let mut passed: Vec<PassedProvider> = Vec::new();
        for item in items {
            // A quoted key is an ordinary way to write one, so it earns no warning.
            let mut key_decoder = Decoder::default();
            let in_child = key_decoder.provider_reference(&item.key);
            self.diagnostics.extend(key_decoder.diagnostics.into_iter().filter(Diagnostic::is_error));
            let Some((in_child, in_parent)) = in_child.zip(self.provider_reference(&item.value)) else { continue };
            if let Some(key) = &in_child.key {
                let error =
                    Diagnostic::error("a module takes one instance of a provider under each name").at(key.span());
                self.report(error.help("put the key on the right: `aws = aws.by_region[each.key]`"));
            }
            match passed.iter().find(|earlier| earlier.in_child.address == in_child.address) {
                Some(first) => self.report(repeated("this provider", &first.in_child.span, &in_child.span)),
                None => passed.push(PassedProvider { in_child, in_parent }),
            }
        }
        passed
    }
}
