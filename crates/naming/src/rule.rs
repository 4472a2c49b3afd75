//! Naming rules as they are written. `docs/naming.md` describes the format.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use regex::Regex;
use terrane_lang::{Functions, Mode, Scope, evaluate};
use terrane_syntax::{
    Block, Body, BodySchema, Content, Diagnostic, Diagnostics, Expr, SourceFile, Traversal, is_identifier, parse_file,
};
use terrane_value::Value;

use crate::facts::Settings;
use crate::format::Format;

const FILE: BodySchema = BodySchema { required: &[], optional: &[], blocks: &[("rule", &[])] };

const RULE: BodySchema = BodySchema {
    required: &["types"],
    optional: &[
        "when",
        "id",
        "id_formats",
        "id_suffix",
        "settings",
        "overrides_identity",
        "complete_identity",
        "opaque_identity",
        "importable",
        "phantom",
        "exists_errors",
        "inherited",
        "parent_suffix",
        "region_separator",
        "fallback_id",
        "candidates",
        "list_is_partial",
        "refers_to",
        "referrers",
        "list",
        "key",
        "parents",
        "unread",
        "expect",
        "not_found_errors",
        "hint",
        "built_in",
        "listed_under",
        "on_request",
        "same_as",
        "inline_in",
        "import_as",
        "left_out",
        "create_only",
        "written_as",
        "service",
        "kind",
        "unique",
        "local_name",
        "location",
        "account_identity",
        "created",
        "empty_when_new",
        "owner",
        "accounts",
        "is_own",
        "own_if_listed",
        "place",
        "has_object",
        "stack_type",
        "api",
        "managed_by",
        "managed_objects",
    ],
    blocks: &[("data", &["type", "name"])],
};

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("<built-in>/", $name, ".naming.hcl"), include_str!(concat!("rules/", $name, ".naming.hcl")))),*]
    };
}

/// A file is read only for the types whose names begin as its own does, but for the last, which is for all.
const BUILT_IN: &[(&str, &str)] = files![
    "aws/access",
    "aws/built_in",
    "aws/common",
    "aws/compute",
    "aws/derived",
    "aws/listed",
    "aws/messaging",
    "aws/only_one",
    "aws/prefixed",
    "aws/network",
    "aws/storage",
    "aws/traffic",
    "aws/writing",
    "azurerm/common",
    "azurerm/named",
    "azurerm/derived",
    "google/iam",
    "google/named",
    "google/common",
    "google/derived",
    "helm",
    "kubernetes",
    "postgresql",
    "vault",
    "common",
];

#[derive(Debug)]
pub(crate) struct Rule {
    /// Type names. A `*` in one stands for any text.
    pub types: Vec<String>,
    /// The settings as they are written, for messages about them.
    pub written: Content,
    pub when: Option<Expr>,
    pub id: Option<Expr>,
    /// For each type, formats of which the first that can be filled gives the id.
    pub id_formats: BTreeMap<String, Vec<Format>>,
    pub id_suffix: Option<Expr>,
    pub settings: Option<Expr>,
    pub overrides_identity: bool,
    pub complete_identity: bool,
    pub opaque_identity: Vec<String>,
    pub importable: Option<bool>,
    pub phantom: Option<Expr>,
    pub exists_errors: Vec<Regex>,
    pub inherited: Option<Vec<String>>,
    pub parent_suffix: Option<String>,
    pub region_separator: Option<String>,
    pub fallback_id: Option<Expr>,
    pub candidates: Option<Expr>,
    pub list_is_partial: Option<Expr>,
    pub refers_to: Option<Expr>,
    pub referrers: Option<Expr>,
    pub list: Option<Expr>,
    pub key: Option<Vec<String>>,
    pub parents: Vec<String>,
    pub unread: Vec<String>,
    pub expect: Option<Expr>,
    pub not_found_errors: Vec<Regex>,
    pub hint: Option<String>,
    pub built_in: Option<Expr>,
    pub listed_under: Option<String>,
    pub on_request: bool,
    pub facts: Settings,
    pub inline_in: Vec<String>,
    pub import_as: Option<Expr>,
    pub left_out: Option<Expr>,
    pub create_only: Vec<String>,
    pub written_as: Option<Expr>,
    pub service: Option<String>,
    pub data: Vec<Block>,
}

impl Rule {
    pub fn covers(&self, type_name: &str) -> bool {
        self.types.iter().any(|pattern| matches(pattern, type_name))
    }

    /// What an expression of this rule refers to, directly or through the rule's data sources.
    pub fn traversals<'a>(&'a self, expr: &'a Expr) -> Vec<&'a Traversal> {
        let mut found = expr.traversals();
        if reads_data(expr) {
            self.data.iter().for_each(|block| body_traversals(&block.body, &mut found));
        }
        found
    }
}

pub(crate) fn matches(pattern: &str, type_name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => type_name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == type_name,
    }
}

pub(crate) fn reads_data(expr: &Expr) -> bool {
    expr.traversals().iter().any(|traversal| &*traversal.root == "data")
}

pub(crate) fn body_traversals<'a>(body: &'a Body, found: &mut Vec<&'a Traversal>) {
    let Some(content) = body.as_native() else { return };
    found.extend(content.attributes.iter().flat_map(|attribute| attribute.expr.traversals()));
    content.blocks.iter().for_each(|block| body_traversals(&block.body, found));
}

/// Where the expressions of a rule are evaluated.
pub(crate) fn scope(arguments: &Value, data: Value) -> Scope {
    Scope::new(Functions::new("", Mode::Plan), [("self", arguments.clone()), ("data", data)])
}

/// The built-in rules that may cover a type.
pub(crate) fn built_in(type_name: &str) -> impl Iterator<Item = &'static Rule> {
    static RULES: [OnceLock<Vec<Rule>>; BUILT_IN.len()] = [const { OnceLock::new() }; BUILT_IN.len()];
    let provider = type_name.split('_').next();
    let files = BUILT_IN.iter().zip(&RULES).filter(move |((name, _), _)| {
        let owner = name.split(['/', '.']).nth(1);
        owner == provider || owner == Some("common")
    });
    files.flat_map(|((name, text), rules)| {
        rules.get_or_init(|| {
            let (rules, errors) = parse(&SourceFile::new(*name, *text));
            errors.into_result(rules).expect("the built-in rules are valid")
        })
    })
}

pub(crate) fn parse(file: &Arc<SourceFile>) -> (Vec<Rule>, Diagnostics) {
    let (body, mut diagnostics) = parse_file(file);
    let blocks = diagnostics.absorb(body.content(&FILE)).blocks;
    let read = |block: &Block| {
        let content = diagnostics.absorb(block.body.content(&RULE));
        Fields { content, diagnostics: &mut diagnostics }.into_rule()
    };
    (blocks.iter().map(read).collect(), diagnostics)
}

pub(crate) struct Fields<'a> {
    content: Content,
    pub diagnostics: &'a mut Diagnostics,
}

impl Fields<'_> {
    fn into_rule(mut self) -> Rule {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let texts = |value: &Value| value.elements()?.iter().map(text).collect::<Option<Vec<_>>>();
        let patterns =
            |value: &Value| texts(value)?.iter().map(|pattern| Regex::new(pattern).ok()).collect::<Option<Vec<_>>>();
        let names = "a list of strings";
        Rule {
            types: self.constant("types", names, texts).unwrap_or_default(),
            when: self.expression("when", &["self", "provider"]),
            id: self.expression("id", &["self", "data"]),
            id_formats: self.formats(),
            id_suffix: self.expression("id_suffix", &["self"]),
            settings: self.expression("settings", &["self", "env", "data"]),
            complete_identity: self.constant("complete_identity", "true or false", Value::as_bool).unwrap_or(false),
            opaque_identity: self.constant("opaque_identity", names, texts).unwrap_or_default(),
            importable: self.constant("importable", "true or false", Value::as_bool),
            phantom: self.expression("phantom", &["self"]),
            exists_errors: self
                .constant("exists_errors", "a list of regular expressions, each with one group", |value| {
                    patterns(value).filter(|all: &Vec<Regex>| all.iter().all(|pattern| pattern.captures_len() == 2))
                })
                .unwrap_or_default(),
            inherited: self.constant("inherited", names, texts),
            parent_suffix: self.constant("parent_suffix", "a string", text),
            overrides_identity: self.constant("overrides_identity", "true or false", Value::as_bool).unwrap_or(false),
            region_separator: self.constant("region_separator", "a string", text),
            fallback_id: self.expression("fallback_id", &["self", "data"]),
            candidates: self.expression("candidates", &["self", "data"]),
            list_is_partial: self.expression("list_is_partial", &["self"]),
            refers_to: self.expression("refers_to", &["self", "data"]),
            referrers: self.expression("referrers", &["self", "data"]),
            list: self.expression("list", &["self"]),
            key: self.constant("key", names, texts),
            parents: self.constant("parents", names, texts).unwrap_or_default(),
            unread: self.constant("unread", names, texts).unwrap_or_default(),
            expect: self.expression("expect", &["self", "data"]),
            not_found_errors: self
                .constant("not_found_errors", "a list of valid regular expressions", patterns)
                .unwrap_or_default(),
            hint: self.constant("hint", "a string", text),
            built_in: self.expression("built_in", &["self", "data"]),
            listed_under: self.constant("listed_under", "a string", text),
            on_request: self.constant("on_request", "true or false", Value::as_bool).unwrap_or(false),
            facts: Settings::read(&mut self),
            inline_in: self.constant("inline_in", names, texts).unwrap_or_default(),
            import_as: self.expression("import_as", &["self"]),
            left_out: self.expression("left_out", &["self", "linked"]),
            create_only: self.constant("create_only", names, texts).unwrap_or_default(),
            written_as: self.expression("written_as", &["self"]),
            service: self
                .constant("service", "a name for a file", |value| text(value).filter(|name| is_identifier(name))),
            data: std::mem::take(&mut self.content.blocks),
            written: self.content,
        }
    }

    fn formats(&mut self) -> BTreeMap<String, Vec<Format>> {
        let texts = |value: &Value| -> Option<Vec<String>> {
            let all = value.elements().unwrap_or(std::slice::from_ref(value));
            all.iter().map(|text| text.as_str().map(str::to_owned)).collect()
        };
        let table = |value: &Value| -> Option<Vec<(String, Vec<String>)>> {
            value.entries()?.iter().map(|(name, formats)| Some((name.to_string(), texts(formats)?))).collect()
        };
        let table = self.constant("id_formats", "a map from types to a format or a list of formats", table);
        let mut formats = BTreeMap::new();
        for (type_name, texts) in table.unwrap_or_default() {
            match texts.iter().map(|text| Format::parse(text)).collect::<Result<Vec<_>, _>>() {
                Ok(parsed) => _ = formats.insert(type_name, parsed),
                Err(why) => self.diagnostics.extend(self.content.expr("id_formats").map(|expr| {
                    Diagnostic::error(format!("the id format of `{type_name}` is not valid: {why}")).at(expr.span())
                })),
            }
        }
        formats
    }

    pub fn constant<T>(&mut self, name: &str, kind: &str, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        let expr = self.expression(name, &[])?;
        let value = self.diagnostics.collect(evaluate(&expr, &scope(&Value::dynamic(), Value::dynamic())))?;
        let error = || Diagnostic::error(format!("`{name}` must be {kind}")).at(expr.span());
        self.diagnostics.collect(read(&value).ok_or_else(error))
    }

    pub fn expression(&mut self, name: &str, roots: &[&str]) -> Option<Expr> {
        let expr = self.content.expr(name)?;
        let Some(stray) = expr.traversals().into_iter().find(|found| !roots.contains(&&*found.root)) else {
            return Some(expr.clone());
        };
        let help = match roots {
            [] => "write a constant".to_owned(),
            _ => format!("it can use `{}`; the resource's arguments are in `self`", roots.join("` and `")),
        };
        let error = Diagnostic::error(format!("`{name}` of a naming rule cannot refer to `{}`", stray.root));
        self.diagnostics.push(error.at(&stray.root_span).help(help));
        None
    }
}
