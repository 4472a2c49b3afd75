//! `terrane.estate.hcl`: finding it, and what it says.

use std::path::{Path, PathBuf};

use terrane_backend::{Kind, Settings};
use terrane_discover::inventory::Ignore;
use terrane_lang::evaluate_constant;
use terrane_syntax::{Block, BodySchema, Content, Diagnostic, Diagnostics, Expr, SourceFile, Span, parse_file};
use terrane_value::Value;

use crate::backend::add_body;
use crate::context::failed;

pub const FILE_NAME: &str = "terrane.estate.hcl";

const FILE: BodySchema = BodySchema {
    required: &[],
    optional: &["roots", "exclude"],
    blocks: &[("states", &["backend"]), ("cloudformation", &[]), ("ignore", &[])],
};

#[derive(Default)]
pub struct EstateFile {
    /// Absolute, and without links.
    pub path: PathBuf,
    pub roots: Vec<Pattern>,
    pub paths: Vec<Pattern>,
    /// For the names of states.
    pub excluded: Vec<globset::GlobMatcher>,
    pub prefixes: Vec<Prefix>,
    /// One for each region.
    pub stacks: Vec<(Settings, String, Span)>,
    pub ignores: Vec<Ignore>,
}

pub struct Pattern {
    pub text: String,
    pub span: Span,
}

/// A `states` block of a backend other than the local one.
pub struct Prefix {
    pub settings: Settings,
    pub prefix: String,
    /// S3 keeps the states of other workspaces apart, under this and the name of the workspace.
    pub workspace_key_prefix: Option<String>,
    pub span: Span,
}

/// The nearest file in a folder or above it.
pub fn nearest(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.symlink_metadata().is_ok())
}

impl EstateFile {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let unreadable = || failed("cannot read the estate file");
        let bytes = fs_err::read(path).map_err(unreadable())?;
        let (body, mut diagnostics) = parse_file(&SourceFile::from_bytes(path.display().to_string(), bytes)?);
        let content = diagnostics.absorb(body.content(&FILE));
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = fs_err::canonicalize(folder).map_err(unreadable())?;
        let mut file = Self { path: folder.join(path.file_name().unwrap_or_default()), ..Self::default() };
        file.roots = diagnostics.collect(patterns(&content, "roots")).unwrap_or_default();
        for Pattern { text, span } in diagnostics.collect(patterns(&content, "exclude")).unwrap_or_default() {
            let glob = globset::Glob::new(&text).map_err(|error| Diagnostic::error(error.to_string()).at(&span));
            file.excluded.extend(diagnostics.collect(glob).map(|glob| glob.compile_matcher()));
        }
        for block in &content.blocks {
            diagnostics.collect(match &*block.kind {
                "states" => file.add_states(block),
                "cloudformation" => file.add_stacks(block),
                _ => file.add_ignore(block),
            });
        }
        if diagnostics.is_empty() && content.attributes.is_empty() && content.blocks.is_empty() {
            let error = Diagnostic::error(format!("{} is empty", path.display()));
            diagnostics.push(error.help("name the root modules, as in `roots = [\"stacks/*\"]`, or pass -estate=none"));
        }
        diagnostics.into_result(file)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn add_states(&mut self, block: &Block) -> Result<(), Diagnostics> {
        let kind = block.labels[0].parse().ok().filter(|kind| *kind != Kind::Http).ok_or_else(|| {
            let error = Diagnostic::error(format!("the states of a {:?} backend cannot be listed", block.labels[0]));
            error
                .at(&block.label_spans[0])
                .help("use local, s3, gcs, azurerm or pg; or name the root module in `roots`")
        })?;
        if kind == Kind::Local {
            let (content, diagnostics) =
                block.body.content(&BodySchema { required: &["paths"], ..BodySchema::default() });
            self.paths.extend(diagnostics.into_result(()).and_then(|()| patterns(&content, "paths"))?);
            return Ok(());
        }
        let own = BodySchema { optional: &["prefix", "key", "workspace_key_prefix"], ..BodySchema::default() };
        let (content, rest, diagnostics) = block.body.partial_content(&own);
        diagnostics.into_result(())?;
        if let Some(one) =
            content.attributes.iter().find(|it| &*it.name == "key" || (&*it.name != "prefix" && kind != Kind::S3))
        {
            let error = Diagnostic::error(format!("`states` takes no `{}`", one.name)).at(&one.name_span);
            return Err(error.help("write `prefix`: every state whose name begins so belongs to the estate").into());
        }
        let mut settings = Settings::new(kind);
        add_body(&mut settings, &rest)?;
        let prefix = content.expr("prefix").map(text).transpose()?.unwrap_or_default();
        let workspaces =
            content.expr("workspace_key_prefix").map(text).transpose()?.unwrap_or_else(|| "env:".to_owned()) + "/";
        let workspace_key_prefix =
            Some(workspaces).filter(|it| kind == Kind::S3 && !it.starts_with(&prefix) && !prefix.starts_with(it));
        self.prefixes.push(Prefix { settings, prefix, workspace_key_prefix, span: block.header.clone() });
        Ok(())
    }

    fn add_stacks(&mut self, block: &Block) -> Result<(), Diagnostics> {
        let own = BodySchema { required: &["regions"], ..BodySchema::default() };
        let (content, rest, diagnostics) = block.body.partial_content(&own);
        diagnostics.into_result(())?;
        let (_, diagnostics) = rest.content(&BodySchema { optional: &AWS_SIGN_IN, ..BodySchema::default() });
        diagnostics.into_result(())?;
        let mut settings = Settings::new(Kind::S3);
        add_body(&mut settings, &rest)?;
        for Pattern { text: region, span } in patterns(&content, "regions")? {
            settings.set("region", &Value::string(region.as_str())).map_err(Diagnostic::error)?;
            self.stacks.push((settings.clone(), region, span));
        }
        Ok(())
    }

    fn add_ignore(&mut self, block: &Block) -> Result<(), Diagnostics> {
        let (content, diagnostics) =
            block.body.content(&BodySchema { required: &["type", "reason"], optional: &["id"], blocks: &[] });
        diagnostics.into_result(())?;
        let [type_name, id, reason] = ["type", "id", "reason"].map(|name| content.expr(name).map(text).transpose());
        let reason = reason?.filter(|reason| !reason.trim().is_empty());
        let reason = reason.ok_or_else(|| {
            Diagnostic::error("`reason` is empty").at(&block.header).help("say why nothing manages these")
        })?;
        let ignore = Ignore::new(&type_name?.unwrap_or_default(), id?.as_deref(), reason);
        self.ignores.push(ignore.map_err(|error| error.at(&block.header))?);
        Ok(())
    }
}

/// The arguments of the `s3` backend that say who asks.
const AWS_SIGN_IN: [&str; 16] = [
    "access_key",
    "allowed_account_ids",
    "assume_role",
    "assume_role_with_web_identity",
    "custom_ca_bundle",
    "http_proxy",
    "https_proxy",
    "max_retries",
    "no_proxy",
    "profile",
    "secret_key",
    "shared_config_files",
    "shared_credentials_files",
    "skip_metadata_api_check",
    "token",
    "use_fips_endpoint",
];

fn text(expr: &Expr) -> Result<String, Diagnostics> {
    let error = || Diagnostic::error("this must be a string").at(expr.span()).into();
    evaluate_constant(expr)?.as_str().map(str::to_owned).ok_or_else(error)
}

fn patterns(content: &Content, name: &str) -> Result<Vec<Pattern>, Diagnostics> {
    let Some(expr) = content.expr(name) else { return Ok(Vec::new()) };
    let pattern = |item: &Value| Some(Pattern { text: item.as_str()?.to_owned(), span: expr.span().clone() });
    let all = evaluate_constant(expr)?.elements().and_then(|items| items.iter().map(pattern).collect());
    all.ok_or_else(|| Diagnostic::error(format!("`{name}` must be a list of strings")).at(expr.span()).into())
}
