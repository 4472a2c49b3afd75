//! The format of a dependency lock file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use semver::Version;
use terrane_address::{OPENTOFU_REGISTRY, ProviderSource, TERRAFORM_REGISTRY};
use terrane_syntax::{Block, BodySchema, Diagnostic, Diagnostics, Expr, SourceFile, parse_file};

const TERRAFORM_HEADER: &str = "# This file is maintained automatically by \"terraform init\".";
const OPENTOFU_HEADER: &str = "# This file is maintained automatically by \"tofu init\".";
const SECOND_LINE: &str = "# Manual edits may be lost in future updates.";
const OWN_HEADER: &str =
    "# Written by \"terrane init\": hashes of provider builds other than those in .terraform.lock.hcl.
# Commit both files.

format_version = 1";

pub(super) type Hashes = BTreeSet<String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub address: ProviderSource,
    pub version: Version,
    /// Kept for the reader only: no choice depends on it.
    pub constraints: String,
    pub hashes: Hashes,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct LockFile {
    /// By the address as written, since one file may list a provider under both public registries.
    entries: BTreeMap<String, Entry>,
    /// The public registry of the peer that the file belongs to, if it shows.
    pub public_host: Option<&'static str>,
}

impl LockFile {
    /// A missing file reads as an empty one.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        match fs_err::read(path) {
            Ok(bytes) => Self::parse(&SourceFile::from_bytes(crate::files::clean(path).display().to_string(), bytes)?),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(Diagnostic::error("the lock file cannot be read").detail(error.to_string()).into()),
        }
    }

    pub fn parse(file: &Arc<SourceFile>) -> Result<Self, Diagnostics> {
        const FILE: BodySchema =
            BodySchema { required: &[], optional: &["format_version"], blocks: &[("provider", &["address"])] };
        let (body, mut diagnostics) = parse_file(file);
        let content = diagnostics.absorb(body.content(&FILE));
        if let Some(format) = content.expr("format_version").filter(|format| format.span().text() != "1") {
            let error = Diagnostic::error("this lock file is in a newer format").at(format.span());
            return Err(error.help("use a newer terrane").into());
        }
        let mut lock = Self::default();
        for block in &content.blocks {
            let Some(entry) = diagnostics.collect(decode_entry(block)) else { continue };
            if lock.insert(entry).is_some() {
                diagnostics.push(Diagnostic::error("the lock file lists this provider twice").at(&block.header));
            }
        }
        let lists = |host| lock.entries().any(|entry| entry.address.host() == host);
        let is_opentofus = file.text().contains(OPENTOFU_HEADER);
        lock.public_host = match (lists(TERRAFORM_REGISTRY), lists(OPENTOFU_REGISTRY)) {
            (true, false) => Some(TERRAFORM_REGISTRY),
            (false, true) => Some(OPENTOFU_REGISTRY),
            _ if is_opentofus => Some(OPENTOFU_REGISTRY),
            _ => (!lock.entries.is_empty()).then_some(TERRAFORM_REGISTRY),
        };
        let help = "restore the file from version control, or delete it and run `terrane init`";
        diagnostics.map(|each| if each.help.is_none() { each.help(help) } else { each }).into_result(lock)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// The entry under the file's own public registry, or else under the other.
    pub fn get(&self, provider: &ProviderSource) -> Option<&Entry> {
        let addresses = super::spellings(provider, self.public_host);
        addresses.iter().find_map(|address| self.entries.get(&address.to_string()))
    }

    pub fn insert(&mut self, entry: Entry) -> Option<Entry> {
        self.entries.insert(entry.address.to_string(), entry)
    }

    pub fn retain(&mut self, keep: impl Fn(&Entry) -> bool) {
        self.entries.retain(|_, entry| keep(entry));
    }

    pub fn has_same_entries(&self, other: &Self) -> bool {
        self.entries == other.entries
    }

    /// Byte for byte as the peer writes it, so that its next `init` changes nothing.
    pub fn shared_text(&self) -> String {
        let header = if self.public_host == Some(OPENTOFU_REGISTRY) { OPENTOFU_HEADER } else { TERRAFORM_HEADER };
        self.text(&format!("{header}\n{SECOND_LINE}"))
    }

    pub fn own_text(&self) -> String {
        self.text(OWN_HEADER)
    }

    fn text(&self, header: &str) -> String {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_by_key(|entry| (entry.address.host(), entry.address.namespace(), entry.address.name()));
        let mut text = format!("{header}\n");
        for Entry { address, version, constraints, hashes } in entries {
            text += &format!("\nprovider \"{address}\" {{\n");
            text += &match constraints.as_str() {
                "" => format!("  version = \"{version}\"\n"),
                _ => format!("  version     = \"{version}\"\n  constraints = {}\n", terrane_lang::quote(constraints)),
            };
            if !hashes.is_empty() {
                let lines: String = hashes.iter().map(|hash| format!("    {},\n", terrane_lang::quote(hash))).collect();
                text += &format!("  hashes = [\n{lines}  ]\n");
            }
            text += "}\n";
        }
        text
    }
}

fn decode_entry(block: &Block) -> Result<Entry, Diagnostics> {
    const ENTRY: BodySchema = BodySchema { required: &["version"], optional: &["constraints", "hashes"], blocks: &[] };
    let (content, diagnostics) = block.body.content(&ENTRY);
    let Some(version) = content.expr("version").filter(|_| !diagnostics.has_errors()) else { return Err(diagnostics) };
    let address =
        block.labels[0].parse::<ProviderSource>().ok().filter(|address| address.to_string() == *block.labels[0]);
    let address = address.ok_or_else(|| {
        Diagnostic::error("a provider in a lock file is named HOST/NAMESPACE/NAME, in lower case")
            .at(&block.label_spans[0])
    })?;
    let version = literal(version, "a version, such as \"1.2.0\"", |text| Version::parse(text).ok())?;
    let constraints = content.expr("constraints").map(|text| literal(text, "a string", |text| Some(text.to_owned())));
    let mut hashes = Hashes::new();
    if let Some(list) = content.expr("hashes") {
        let elements = list.as_list().filter(|elements| !elements.is_empty());
        for hash in elements.ok_or_else(|| expected("a list of at least one hash", list))? {
            hashes.insert(literal(hash, "a hash, such as \"h1:…\"", |text| {
                text.contains(':').then(|| text.to_owned())
            })?);
        }
    }
    Ok(Entry { address, version, constraints: constraints.transpose()?.unwrap_or_default(), hashes })
}

fn literal<T>(expr: &Expr, kind: &str, read: impl Fn(&str) -> Option<T>) -> Result<T, Diagnostic> {
    expr.as_literal_string().and_then(read).ok_or_else(|| expected(kind, expr))
}

fn expected(kind: &str, expr: &Expr) -> Diagnostic {
    Diagnostic::error("the lock file is damaged").at(expr.span()).label(format!("expected {kind}"))
}

#[cfg(test)]
#[path = "lock_file_tests.rs"]
mod tests;
