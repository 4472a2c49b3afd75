//! From the files of one folder to a module.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::Display;
use std::sync::Arc;

use terrane_address::{LocalProviderConfig, Name, Resource, ResourceMode};
use terrane_syntax::{Block, BodySchema, Diagnostic, SourceFile, parse_file};

use super::Report;
use crate::decode::{Decoder, Layers, Settings, repeated, unsupported};
use crate::files::FileKind;
use crate::{Local, Module};

const NAMED: &[&str] = &["name"];
const TYPED: &[&str] = &["type", "name"];

const CONFIGURATION: &[(&str, &[&str])] = &[
    ("terraform", &[]),
    ("provider", NAMED),
    ("variable", NAMED),
    ("locals", &[]),
    ("output", NAMED),
    ("module", NAMED),
    ("resource", TYPED),
    ("data", TYPED),
    ("ephemeral", TYPED),
    ("check", NAMED),
    ("import", &[]),
    ("moved", &[]),
    ("removed", &[]),
    ("action", TYPED),
    ("language", &[]),
];
const QUERY: &[(&str, &[&str])] = &[("provider", NAMED), ("variable", NAMED), ("locals", &[]), ("list", TYPED)];
const IMPORTS: &[(&str, &[&str])] = &[("import", &[])];

pub(super) fn assemble(files: &[(FileKind, Arc<SourceFile>)], is_root: bool, report: &mut Report) -> Module {
    let mut assembly = Assembly::default();
    let (overrides, primaries): (Vec<_>, Vec<_>) = files.iter().partition(|(kind, _)| *kind == FileKind::Override);
    for (kind, file) in primaries.into_iter().chain(overrides) {
        assembly.add_file(*kind, file, report);
    }
    assembly.finish(is_root, report)
}

/// Blocks by what they declare. They are decoded once every override of them is known.
#[derive(Default)]
struct Assembly {
    module: Module,
    variables: BTreeMap<Name, Layers>,
    outputs: BTreeMap<Name, Layers>,
    calls: BTreeMap<Name, Layers>,
    checks: BTreeMap<Name, Layers>,
    resources: BTreeMap<Resource, Layers>,
    providers: BTreeMap<LocalProviderConfig, Layers>,
    settings: Settings,
    settings_decoder: Decoder,
}

impl Assembly {
    fn add_file(&mut self, kind: FileKind, file: &Arc<SourceFile>, report: &mut Report) {
        let blocks = match kind {
            FileKind::Primary | FileKind::Override => CONFIGURATION,
            FileKind::Query => QUERY,
            FileKind::Imports => IMPORTS,
        };
        let (body, mut diagnostics) = parse_file(file);
        let content = diagnostics.absorb(body.content(&BodySchema { required: &[], optional: &[], blocks }));
        self.module.is_incomplete |= diagnostics.has_errors();
        report.fatal(diagnostics);
        if kind != FileKind::Imports {
            self.module.files.push(file.name().to_owned());
        }
        let mut overriding = Settings::default();
        for block in content.blocks {
            match (&*block.kind, kind) {
                ("terraform", FileKind::Override) => self.settings_decoder.add_settings(&mut overriding, &block),
                ("terraform", _) => self.settings_decoder.add_settings(&mut self.settings, &block),
                ("language", FileKind::Override) => self.settings_decoder.add_language(&mut overriding, &block),
                ("language", _) => self.settings_decoder.add_language(&mut self.settings, &block),
                _ => self.add_block(kind, block, report),
            }
        }
        self.settings.override_with(overriding);
    }

    fn add_block(&mut self, kind: FileKind, block: Block, report: &mut Report) {
        let overriding = kind == FileKind::Override;
        let (keyword, header, labels) = (block.kind.clone(), block.header.clone(), block.labels.clone());
        let resource = |mode| Resource::new(mode, labels[0].clone(), labels[1].clone());
        report.note_misplaced_imports(&block);
        match &*keyword {
            "check" | "import" | "moved" | "removed" if overriding => report.blame(
                &header,
                Diagnostic::error(format!("a `{keyword}` block cannot stand in an override file"))
                    .at(&header)
                    .help("move it to an ordinary file"),
            ),
            "variable" => layer(&mut self.variables, labels[0].clone(), block, overriding, report),
            "output" => layer(&mut self.outputs, labels[0].clone(), block, overriding, report),
            "module" => layer(&mut self.calls, labels[0].clone(), block, overriding, report),
            "check" => layer(&mut self.checks, labels[0].clone(), block, overriding, report),
            "resource" => layer(&mut self.resources, resource(ResourceMode::Managed), block, overriding, report),
            "data" => layer(&mut self.resources, resource(ResourceMode::Data), block, overriding, report),
            "ephemeral" => layer(&mut self.resources, resource(ResourceMode::Ephemeral), block, overriding, report),
            "list" => layer(&mut self.resources, resource(ResourceMode::List), block, overriding, report),
            "provider" => {
                // Its errors are reported when the whole block is decoded.
                let address = Decoder::default().provider_address(&block);
                // A default configuration exists even if no block declares it.
                let overriding = overriding && (address.alias.is_some() || self.providers.contains_key(&address));
                layer(&mut self.providers, address, block, overriding, report);
            }
            "locals" => self.add_locals(&block, overriding, report),
            "import" => {
                let import = report.decode(&header, |decoder| decoder.import(&block, kind == FileKind::Imports));
                self.module.imports.extend(import.map(Arc::new));
            }
            "moved" => self.module.moved.extend(report.decode(&header, |decoder| decoder.moved(&block)).map(Arc::new)),
            "removed" => self.module.removed.extend(report.decode(&header, |it| it.removed(&block)).map(Arc::new)),
            _ => report.loose(unsupported(&format!("`{keyword}` blocks"), &header)),
        }
        report.file_under_kind(&keyword, &header);
    }

    fn add_locals(&mut self, block: &Block, overriding: bool, report: &mut Report) {
        let (attributes, diagnostics) = block.body.attributes();
        report.loose(diagnostics);
        for attribute in attributes {
            let local = Local { name: attribute.name, expr: attribute.expr, span: attribute.name_span };
            report.decode(&local.span, |decoder| decoder.check_identifier(&local.name, &local.span));
            let what = || format!("local `{}`", local.name);
            match (self.module.locals.get(&local.name), overriding) {
                (Some(first), false) => report.blame(&first.span, repeated(&what(), &first.span, &local.span)),
                (None, true) => report.loose(nothing_to_override(&what()).at(&local.span)),
                _ => drop(self.module.locals.insert(local.name.clone(), Arc::new(local))),
            }
        }
    }

    fn finish(mut self, is_root: bool, report: &mut Report) -> Module {
        self.settings_decoder.finish_settings(&self.settings);
        match is_root {
            true => report.fatal(self.settings_decoder.diagnostics),
            false => report.loose(self.settings_decoder.diagnostics),
        }
        let mut module = Module {
            variables: decode_all(self.variables, report, |decoder, _, layers| decoder.variable(layers)),
            outputs: decode_all(self.outputs, report, |decoder, _, layers| decoder.output(layers)),
            calls: decode_all(self.calls, report, |decoder, _, layers| decoder.module_call(layers)),
            checks: decode_all(self.checks, report, |decoder, _, layers| decoder.check(layers)),
            resources: decode_all(self.resources, report, |decoder, key, layers| decoder.resource(key.mode, layers)),
            providers: decode_all(self.providers, report, |decoder, _, layers| decoder.provider(layers)),
            required_providers: self.settings.required_providers,
            provider_metas: self.settings.provider_metas,
            backend: self.settings.backend,
            encryption: self.settings.encryption,
            required_versions: self.settings.required_versions,
            opentofu_versions: self.settings.opentofu_versions,
            has_opentofu_settings: self.settings.are_opentofus,
            ..self.module
        };
        for data in module.checks.values().filter_map(|check| check.data.clone()) {
            let first = module.resources.entry(data.address.clone()).or_insert_with(|| data.clone());
            if first.span != data.span {
                report.blame(&first.span, repeated(&format!("`{}`", data.address), &first.span, &data.span));
            }
        }
        module
    }
}

fn layer<K: Ord + Display>(all: &mut BTreeMap<K, Layers>, key: K, block: Block, overriding: bool, report: &mut Report) {
    let what = |key: &K| format!("{} `{key}`", if block.labels.len() == 1 { &block.kind } else { "resource" });
    match all.entry(key) {
        Entry::Vacant(place) if overriding => report.loose(nothing_to_override(&what(place.key())).at(&block.header)),
        Entry::Vacant(place) => drop(place.insert(Layers::new(block))),
        Entry::Occupied(first) if overriding => first.into_mut().overrides.push(block),
        Entry::Occupied(first) => {
            let span = &first.get().base.header;
            report.blame(span, repeated(&what(first.key()), span, &block.header));
        }
    }
}

fn nothing_to_override(what: &str) -> Diagnostic {
    Diagnostic::error(format!("there is no {what} to override"))
        .help("declare it in an ordinary file: an override file only changes what those declare")
}

fn decode_all<K: Ord, T>(
    all: BTreeMap<K, Layers>,
    report: &mut Report,
    decode: impl Fn(&mut Decoder, &K, &Layers) -> T,
) -> BTreeMap<K, Arc<T>> {
    let decoded = all.into_iter().map(|(key, layers)| {
        let declaration = report.decode(&layers.base.header, |decoder| decode(decoder, &key, &layers));
        (key, Arc::new(declaration))
    });
    decoded.collect()
}
