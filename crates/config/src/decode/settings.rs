//! `terraform` blocks.

use std::collections::BTreeMap;

use terrane_address::Name;
use terrane_syntax::{Block, Body, BodySchema, Content, Diagnostic, Expr, Span};

use super::{Decoder, constant, repeated, unsupported, version_requirement};
use crate::{Backend, ProviderMeta, RequiredProvider, VersionConstraints, VersionRequirement};

const TERRAFORM: BodySchema = BodySchema {
    required: &[],
    optional: &["required_version", "experiments", "language"],
    blocks: &[
        ("required_providers", &[]),
        ("provider_meta", &["provider"]),
        ("backend", &["type"]),
        ("cloud", &[]),
        ("state_store", &["type"]),
        ("encryption", &[]),
    ],
};

/// What the `terraform` blocks of a module, or of one override file, say.
#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) required_versions: Vec<VersionRequirement>,
    pub(crate) opentofu_versions: Vec<VersionRequirement>,
    pub(crate) are_opentofus: bool,
    required_providers_span: Option<Span>,
    pub(crate) required_providers: BTreeMap<Name, RequiredProvider>,
    pub(crate) provider_metas: BTreeMap<Name, ProviderMeta>,
    /// A `cloud` block counts as a backend of that name, since it is overridden like one.
    pub(crate) backend: Option<Backend>,
    pub(crate) encryption: Vec<Body>,
}

impl Settings {
    pub(crate) fn override_with(&mut self, other: Self) {
        if !other.required_versions.is_empty() {
            self.required_versions = other.required_versions;
        }
        if !other.opentofu_versions.is_empty() {
            self.opentofu_versions = other.opentofu_versions;
        }
        self.are_opentofus |= other.are_opentofus;
        self.required_providers.extend(other.required_providers);
        self.provider_metas.extend(other.provider_metas);
        self.encryption.extend(other.encryption);
        self.backend = other.backend.or(self.backend.take());
    }
}

impl Decoder {
    pub(crate) fn add_settings(&mut self, settings: &mut Settings, block: &Block) {
        let content = self.content(&block.body, &TERRAFORM);
        settings
            .required_versions
            .extend(content.expr("required_version").and_then(|expr| self.required_version(expr)));
        self.check_language(&content);
        settings.are_opentofus |= content.blocks_of("encryption").next().is_some();
        for block in &content.blocks {
            let (body, span) = (block.body.clone(), block.header.clone());
            match &*block.kind {
                "required_providers" => self.add_required_providers(settings, block),
                "provider_meta" => self.add_provider_meta(settings, block),
                "backend" | "cloud" => match &settings.backend {
                    Some(first) => self.report(repeated("the backend", &first.span, &span).help("keep one of them")),
                    None => {
                        let kind = block.labels.first().unwrap_or(&block.kind).clone();
                        settings.backend = Some(Backend { kind, body, span });
                    }
                },
                "encryption" => match settings.encryption.first() {
                    Some(first) => self.report(repeated("`encryption`", first.anchor(), &span).help("merge the two")),
                    None => settings.encryption.push(body),
                },
                kind => self.report(unsupported(&format!("`{kind}` blocks"), &span)),
            }
        }
    }

    /// OpenTofu's top-level `language` block.
    pub(crate) fn add_language(&mut self, settings: &mut Settings, block: &Block) {
        const LANGUAGE: BodySchema =
            BodySchema { required: &[], optional: &["edition", "experiments"], blocks: &[("compatible_with", &[])] };
        // Its other arguments are addressed to other programs.
        const COMPATIBLE: BodySchema = BodySchema { required: &[], optional: &["opentofu"], blocks: &[] };
        let content = self.content(&block.body, &LANGUAGE);
        settings.are_opentofus = true;
        if let Some(expr) = content.expr("edition").filter(|expr| expr.as_keyword().as_deref() != Some("tofu2024")) {
            self.report(unsupported("any `edition` of the language but tofu2024", expr.span()));
        }
        if let Some(experiment) = self.items(&content, "experiments").first() {
            self.report(unsupported("language `experiments`", experiment.span()));
        }
        for block in content.blocks_of("compatible_with") {
            let (content, _) = self.split(&block.body, &COMPATIBLE);
            settings.opentofu_versions.extend(content.expr("opentofu").and_then(|expr| self.required_version(expr)));
        }
    }

    /// The checks that wait until overrides are applied.
    pub(crate) fn finish_settings(&mut self, settings: &Settings) {
        let mut names = BTreeMap::new();
        for required in settings.required_providers.values() {
            if let Some(first) = names.insert(&required.source, &required.span) {
                let warning = Diagnostic::warning(format!("{} has two local names", required.source.short()));
                self.report(warning.at(&required.span).related(first, "also here").help("keep one, and use aliases"));
            }
        }
    }

    fn required_version(&mut self, expr: &Expr) -> Option<VersionRequirement> {
        let text = self.version_text(expr)?;
        self.diagnostics.collect(version_requirement(VersionConstraints::for_module(&text), expr.span()))
    }

    fn check_language(&mut self, content: &Content) {
        if let Some(attribute) = content.attribute("experiments") {
            self.report(unsupported("language `experiments`", &attribute.name_span));
        }
        if let Some(expr) = content.expr("language").filter(|expr| expr.as_keyword().as_deref() != Some("TF2021")) {
            self.report(unsupported("any `language` edition but TF2021", expr.span()));
        }
    }

    fn add_required_providers(&mut self, settings: &mut Settings, block: &Block) {
        if let Some(first) = settings.required_providers_span.replace(block.header.clone()) {
            self.report(repeated("`required_providers`", &first, &block.header).help("merge the two"));
        }
        for attribute in self.diagnostics.absorb(block.body.attributes()) {
            settings.required_providers.insert(attribute.name.clone(), self.required_provider(&attribute));
        }
    }

    fn add_provider_meta(&mut self, settings: &mut Settings, block: &Block) {
        let name = block.labels[0].clone();
        self.check_provider_name(&name, &block.header);
        for attribute in self.diagnostics.absorb(block.body.attributes()) {
            self.diagnostics.collect(constant(&attribute.expr));
        }
        let meta = ProviderMeta { name: name.clone(), body: block.body.clone(), span: block.header.clone() };
        if let Some(first) = settings.provider_metas.insert(name, meta) {
            self.report(repeated("this `provider_meta` block", &first.span, &block.header));
        }
    }
}
