//! From blocks to declarations. Every decoder reports what is wrong and still returns what it could read.

mod adoption;
mod calls;
mod lifecycle;
mod mocks;
mod providers;
mod provisioners;
mod references;
mod resources;
mod settings;
mod test_files;
mod values;

pub(crate) use providers::provider_source;
pub(crate) use settings::Settings;

use terrane_address::{Name, Reference};
use terrane_lang::evaluate_constant;
use terrane_syntax::{Block, Body, BodySchema, Content, Diagnostic, Diagnostics, Expr, ExprKind, Span, is_identifier};
use terrane_value::{Type, Value, convert};

use crate::{CheckRule, Repetition, VersionConstraints, VersionRequirement};

/// A block, and the blocks of override files that change it, in order.
pub(crate) struct Layers {
    pub(crate) base: Block,
    pub(crate) overrides: Vec<Block>,
}

impl Layers {
    pub(crate) fn new(base: Block) -> Self {
        Self { base, overrides: Vec::new() }
    }

    fn blocks(&self) -> impl Iterator<Item = &Block> {
        std::iter::once(&self.base).chain(&self.overrides)
    }

    fn body(&self) -> Body {
        self.overrides.iter().fold(self.base.body.clone(), |body, block| body.overridden_by(&block.body))
    }
}

/// Decodes one declaration, gathering its diagnostics.
#[derive(Default)]
pub(crate) struct Decoder {
    pub(crate) diagnostics: Diagnostics,
}

/// The error for a feature of a peer that terrane lacks.
pub(crate) fn unsupported(feature: &str, span: &Span) -> Diagnostic {
    Diagnostic::error(format!("terrane does not support {feature}"))
        .at(span)
        .help("remove it, or run this configuration with the program that it was written for")
}

pub(crate) fn repeated(what: &str, first: &Span, again: &Span) -> Diagnostic {
    Diagnostic::error(format!("{what} is declared twice"))
        .at(again)
        .related(first, "first declared here")
        .help("remove or rename one of them")
}

/// Evaluates an expression in a place that admits no reference and no function.
pub(crate) fn constant(expr: &Expr) -> Result<Value, Diagnostics> {
    let expr = expr.without_json_templates();
    let refuse = |what: &str, span: &Span| {
        Diagnostic::error(format!("{what} are not allowed here")).at(span).help("write the value itself")
    };
    let mut errors: Diagnostics = expr.traversals().iter().map(|found| refuse("references", &found.span())).collect();
    expr.walk(&mut |inner| {
        if let ExprKind::Call(_) = inner.kind() {
            errors.push(refuse("function calls", inner.span()));
        }
    });
    errors.into_result(())?;
    evaluate_constant(&expr)
}

pub(crate) fn version_requirement(
    parsed: Result<VersionConstraints, String>,
    span: &Span,
) -> Result<VersionRequirement, Diagnostic> {
    let invalid = |reason| {
        Diagnostic::error("invalid version constraint").at(span).label(reason).help("for example: \">= 1.2, < 2\"")
    };
    Ok(VersionRequirement { constraints: parsed.map_err(invalid)?, span: span.clone() })
}

impl Decoder {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn content(&mut self, body: &Body, schema: &BodySchema) -> Content {
        self.diagnostics.absorb(body.content(schema))
    }

    /// What the schema names, and the rest. The rest takes in a block named `_`, which is how an argument that has
    /// the name of a meta-argument is passed on.
    fn split(&mut self, body: &Body, schema: &BodySchema) -> (Content, Body) {
        let (content, rest, diagnostics) = body.partial_content(schema);
        self.diagnostics.extend(diagnostics);
        let Some(escaped) = self.single(&content, "_").map(|block| block.body.clone()) else { return (content, rest) };
        let (Some(outer), Some(inner)) = (rest.as_native(), escaped.as_native()) else {
            return (content, rest.overridden_by(&escaped));
        };
        let mut merged = outer.clone();
        for attribute in &inner.attributes {
            match outer.attribute(&attribute.name) {
                Some(first) => self.report(repeated("this argument", &first.name_span, &attribute.name_span)),
                None => merged.attributes.push(attribute.clone()),
            }
        }
        merged.blocks.extend(inner.blocks.iter().cloned());
        (content, Body::new(merged, body.anchor().clone()))
    }

    /// The block of a type that may stand only once.
    fn single<'a>(&mut self, content: &'a Content, kind: &'a str) -> Option<&'a Block> {
        let mut blocks = content.blocks_of(kind);
        let first = blocks.next()?;
        for again in blocks {
            self.report(repeated(&format!("the `{kind}` block"), &first.header, &again.header).help("merge the two"));
        }
        Some(first)
    }

    /// Refuses blocks whose names the language keeps for itself.
    fn reserved_blocks(&mut self, content: &Content, kinds: &[&str]) {
        for block in content.blocks.iter().filter(|block| kinds.contains(&&*block.kind)) {
            self.report(Diagnostic::error(format!("a `{}` block cannot stand here", block.kind)).at(&block.header));
        }
    }

    /// Refuses, in override files, what they cannot change.
    fn not_overridable(&mut self, body: &Body, blocks: &[(&str, &[&str])]) {
        let (content, _, _) = body.partial_content(&BodySchema { required: &[], optional: &["depends_on"], blocks });
        let ordering = content.attributes.iter().filter(|item| item.expr.as_list().is_none_or(|all| !all.is_empty()));
        let found = ordering.map(|attribute| (&attribute.name, attribute.expr.span()));
        for (name, span) in found.chain(content.blocks.iter().map(|block| (&block.kind, &block.header))) {
            let error = Diagnostic::error(format!("`{name}` cannot be overridden")).at(span);
            self.report(error.help("move it to the block that this one overrides"));
        }
    }

    fn label(&mut self, block: &Block, index: usize) -> Name {
        self.check_identifier(&block.labels[index], &block.label_spans[index]);
        block.labels[index].clone()
    }

    pub(crate) fn check_identifier(&mut self, name: &str, span: &Span) {
        if !is_identifier(name) {
            let error = Diagnostic::error(format!("{name:?} is not a valid name")).at(span);
            self.report(error.help("start with a letter or `_`, and go on with letters, digits, `_` and `-`"));
        }
    }

    fn constant_of(&mut self, content: &Content, name: &str, ty: &Type, expected: &str) -> Option<Value> {
        let expr = content.expr(name)?;
        let value = self.diagnostics.collect(constant(expr))?;
        let value = convert(&value, ty).ok().filter(|value| !value.is_null());
        if value.is_none() {
            self.report(Diagnostic::error(format!("`{name}` must be {expected}")).at(expr.span()));
        }
        value
    }

    fn flag(&mut self, content: &Content, name: &str) -> Option<bool> {
        self.constant_of(content, name, &Type::Bool, "true or false")?.as_bool()
    }

    fn text(&mut self, content: &Content, name: &str) -> Option<String> {
        self.constant_of(content, name, &Type::String, "a string")?.as_str().map(str::to_owned)
    }

    fn repetition(&mut self, content: &Content, lifecycle: &Content) -> Repetition {
        if let Some(enabled) = lifecycle.attribute("enabled") {
            let Some(other) = content.attribute("count").or(content.attribute("for_each")) else {
                return Repetition::Enabled(enabled.expr.clone());
            };
            let error = Diagnostic::error(format!("`enabled` and `{}` cannot be used together", other.name));
            self.report(error.at(&enabled.name_span).related(&other.name_span, "").help("keep one of them"));
        }
        match (content.attribute("count"), content.attribute("for_each")) {
            (Some(count), for_each) => {
                // Across an override the two may meet, and `count` wins.
                let beside = for_each.filter(|other| other.name_span.file().name() == count.name_span.file().name());
                if let Some(for_each) = beside {
                    let error = Diagnostic::error("`count` and `for_each` cannot be used together");
                    self.report(error.at(&for_each.name_span).related(&count.name_span, "").help("keep one of them"));
                }
                Repetition::Count(count.expr.clone())
            }
            (None, Some(for_each)) => Repetition::ForEach(for_each.expr.clone()),
            (None, None) => Repetition::Single,
        }
    }

    fn rules(&mut self, content: &Content, kind: &str) -> Vec<CheckRule> {
        content.blocks_of(kind).filter_map(|block| self.rule(block)).collect()
    }

    fn rule(&mut self, block: &Block) -> Option<CheckRule> {
        const SCHEMA: BodySchema = BodySchema { required: &["condition", "error_message"], optional: &[], blocks: &[] };
        let content = self.content(&block.body, &SCHEMA);
        let (condition, error_message) = (content.expr("condition")?, content.expr("error_message")?);
        if Reference::all_in(condition).next().is_none() {
            let error = Diagnostic::error("this condition refers to nothing, so it checks nothing");
            self.report(error.at(condition.span()).help("refer to the value that it is meant to check"));
        }
        Some(CheckRule {
            condition: condition.clone(),
            error_message: error_message.clone(),
            span: block.header.clone(),
        })
    }
}
