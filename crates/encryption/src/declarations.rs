//! The blocks inside `encryption`, checked for their form and merged with those that override them.

use std::collections::{BTreeMap, HashMap};

use terrane_backend::KeyServiceKind;
use terrane_syntax::{Block, Body, BodySchema, Content, Diagnostic, Diagnostics, Expr, Span};

const ENCRYPTION: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[
        ("key_provider", &["type", "name"]),
        ("method", &["type", "name"]),
        ("state", &[]),
        ("plan", &[]),
        ("remote_state_data_sources", &[]),
    ],
};
const REMOTE_STATES: BodySchema =
    BodySchema { required: &[], optional: &[], blocks: &[("default", &[]), ("remote_state_data_source", &["name"])] };
const TARGET: BodySchema = BodySchema { required: &[], optional: &["method"], blocks: &[("fallback", &[])] };
const ENFORCEABLE_TARGET: BodySchema = BodySchema { optional: &["method", "enforced"], ..TARGET };

const KEY_PROVIDERS: &str = "pbkdf2, aws_kms, gcp_kms, azure_vault, openbao and external";
const METHODS: &str = "aes_gcm, external and unencrypted";
pub const ALIAS: &str = "encrypted_metadata_alias";

#[derive(Default)]
pub struct Declarations {
    /// Key providers and methods by address, such as `method.aes_gcm.main`.
    pub blocks: BTreeMap<String, Declared>,
    pub state: Option<Target>,
    pub plan: Option<Target>,
    pub remote_default: Option<Target>,
    pub remote_states: BTreeMap<String, Target>,
}

pub struct Declared {
    pub block: Block,
    pub content: Content,
}

/// Something to encrypt, and how.
pub struct Target {
    pub method: Option<Expr>,
    pub fallback: Option<Box<Target>>,
    /// Of every layer: an override cannot lift it.
    pub enforced: Vec<Expr>,
    pub span: Span,
}

impl Declarations {
    pub fn read<'a>(layers: impl Iterator<Item = &'a Body>, diagnostics: &mut Diagnostics) -> Self {
        let (mut all, mut blocks) = (Self::default(), BTreeMap::<String, Block>::new());
        for layer in layers {
            for block in distinct_blocks(layer, &ENCRYPTION, diagnostics) {
                match &*block.kind {
                    "state" => all.state = Some(Target::read(&block, all.state.take(), diagnostics)),
                    "plan" => all.plan = Some(Target::read(&block, all.plan.take(), diagnostics)),
                    "remote_state_data_sources" => all.add_remote_states(&block, diagnostics),
                    _ => {
                        let entry = blocks.entry(address(&block));
                        entry.and_modify(|base| base.body = base.body.overridden_by(&block.body)).or_insert(block);
                    }
                }
            }
        }
        for (address, block) in blocks {
            let content = content_of(&block, diagnostics);
            all.blocks.insert(address, Declared { block, content });
        }
        all
    }

    fn add_remote_states(&mut self, block: &Block, diagnostics: &mut Diagnostics) {
        for block in distinct_blocks(&block.body, &REMOTE_STATES, diagnostics) {
            match block.labels.first().map(ToString::to_string) {
                None => self.remote_default = Some(Target::read(&block, self.remote_default.take(), diagnostics)),
                Some(name) => {
                    let target = Target::read(&block, self.remote_states.remove(&name), diagnostics);
                    self.remote_states.insert(name, target);
                }
            }
        }
    }
}

impl Target {
    fn read(block: &Block, base: Option<Self>, diagnostics: &mut Diagnostics) -> Self {
        let schema = if matches!(&*block.kind, "state" | "plan") { &ENFORCEABLE_TARGET } else { &TARGET };
        let content = diagnostics.absorb(block.body.content(schema));
        refuse_repeated(&content.blocks, diagnostics);
        let fallback = content.blocks.first().map(|block| Box::new(Self::read(block, None, diagnostics)));
        let span = block.header.clone();
        let mut base = base.unwrap_or(Self { method: None, fallback: None, enforced: Vec::new(), span });
        base.enforced.extend(content.expr("enforced").cloned());
        Self { method: content.expr("method").cloned().or(base.method), fallback: fallback.or(base.fallback), ..base }
    }
}

fn address(block: &Block) -> String {
    block.labels.iter().fold(block.kind.to_string(), |address, label| format!("{address}.{label}"))
}

fn distinct_blocks(body: &Body, schema: &BodySchema, diagnostics: &mut Diagnostics) -> Vec<Block> {
    let blocks = diagnostics.absorb(body.content(schema)).blocks;
    refuse_repeated(&blocks, diagnostics);
    blocks
}

fn refuse_repeated(blocks: &[Block], diagnostics: &mut Diagnostics) {
    let mut seen = HashMap::new();
    for block in blocks {
        if let Some(first) = seen.insert(address(block), &block.header) {
            let error = Diagnostic::error(format!("`{}` is declared twice", address(block))).at(&block.header);
            diagnostics.push(error.related(first, "first here").help("keep one of them"));
        }
    }
}

/// Whether an argument is missing is judged when the block is used, since `TF_ENCRYPTION` may not be set until then.
fn content_of(block: &Block, diagnostics: &mut Diagnostics) -> Content {
    let (is_method, kind) = (&*block.kind == "method", &*block.labels[0]);
    let mut optional = match (is_method, kind, KeyServiceKind::named(kind)) {
        (true, "aes_gcm", _) => vec!["keys", "aad"],
        (true, "external", _) => vec!["keys", "encrypt_command", "decrypt_command"],
        (true, "unencrypted", _) => Vec::new(),
        (false, "pbkdf2", _) => vec!["passphrase", "chain", "key_length", "iterations", "salt_length", "hash_function"],
        (false, "external", _) => vec!["command"],
        (false, _, Some(service)) => service.argument_names(),
        _ => {
            let help = format!("the types are {}", if is_method { METHODS } else { KEY_PROVIDERS });
            let error = Diagnostic::error(format!("there is no `{}` of the type `{kind}`", block.kind));
            diagnostics.push(error.at(&block.header).help(help));
            return Content::default();
        }
    };
    optional.extend((!is_method).then_some(ALIAS));
    let blocks: &[(&str, &[&str])] = if kind == "aws_kms" { &[("endpoints", &[])] } else { &[] };
    let content = diagnostics.absorb(block.body.content(&BodySchema { required: &[], optional: &optional, blocks }));
    refuse_repeated(&content.blocks, diagnostics);
    content
}
