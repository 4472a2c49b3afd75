use terrane_address::{Reference, Subject};
use terrane_lang::TypeConstraint;
use terrane_syntax::{Block, BodySchema, Content, Diagnostic, Expr, ExprKind};
use terrane_value::Value;

use super::{Decoder, Layers, constant};
use crate::{CheckRule, Output, Variable};

const VARIABLE: BodySchema = BodySchema {
    required: &[],
    optional: &["description", "default", "type", "sensitive", "ephemeral", "nullable", "const", "deprecated"],
    blocks: &[("validation", &[])],
};

/// What a module call would take for something other than a variable.
const RESERVED_NAMES: &[&str] =
    &["source", "version", "count", "for_each", "depends_on", "providers", "lifecycle", "locals", "provider", "_"];

const OUTPUT: BodySchema = BodySchema {
    required: &["value"],
    optional: &["description", "type", "depends_on", "sensitive", "ephemeral", "deprecated"],
    blocks: &[("precondition", &[]), ("postcondition", &[])],
};

impl Decoder {
    pub(crate) fn variable(&mut self, layers: &Layers) -> Variable {
        let block = &layers.base;
        let mut variable = Variable::new(self.label(block, 0), block.header.clone());
        if RESERVED_NAMES.contains(&&*variable.name) {
            let error = Diagnostic::error(format!("a variable cannot be called `{}`", variable.name));
            self.report(
                error.at(&block.label_spans[0]).detail("The name has a meaning of its own in `module` blocks."),
            );
        }
        let content = self.content(&block.body, &VARIABLE);
        self.set_variable(&mut variable, &content, None);
        variable.validations = self.rules(&content, "validation");
        variable.validations.iter().for_each(|rule| self.check_validation(rule, &variable.name));
        for block in &layers.overrides {
            self.not_overridable(&block.body, VARIABLE.blocks);
            let content = self.content(&block.body, &VARIABLE);
            self.set_variable(&mut variable, &content, Some(block));
        }
        if variable.constant && (variable.sensitive || variable.ephemeral) {
            let error = Diagnostic::error("a `const` variable cannot be sensitive or ephemeral").at(&block.header);
            self.report(error.detail("Its value may be recorded as part of a module's source."));
        }
        variable
    }

    /// Each layer converts the default anew, so an override of the type converts the result of the one before.
    fn set_variable(&mut self, variable: &mut Variable, content: &Content, overriding: Option<&Block>) {
        variable.description = self.text(content, "description").or(variable.description.take());
        variable.deprecated = self.text(content, "deprecated").or(variable.deprecated.take());
        variable.sensitive = self.flag(content, "sensitive").unwrap_or(variable.sensitive);
        variable.ephemeral = self.flag(content, "ephemeral").unwrap_or(variable.ephemeral);
        variable.nullable = self.flag(content, "nullable").unwrap_or(variable.nullable);
        variable.constant = self.flag(content, "const").unwrap_or(variable.constant);
        variable.constraint = self.constraint(content).or(variable.constraint.take());
        let written = content.expr("default");
        if let Some(expr) = written {
            variable.default = Some(self.diagnostics.collect(constant(expr)).unwrap_or_else(Value::dynamic));
        }
        let Some(default) = &variable.default else { return };
        let span = overriding.map(|block| &block.header).or(written.map(Expr::span)).unwrap_or(&variable.span);
        let invalid = Diagnostic::error(format!("invalid default for the variable `{}`", variable.name)).at(span);
        if default.is_null() && !variable.nullable {
            self.report(
                invalid.label("null, although `nullable` is false").help("remove the default, or give a value"),
            );
        } else if let Some(constraint) = &variable.constraint {
            let converted = constraint.convert(default).map_err(|error| {
                let invalid = if variable.sensitive { invalid.hide_source() } else { invalid };
                invalid.detail(format!("It does not fit the variable's type: {error}."))
            });
            variable.default = Some(self.diagnostics.collect(converted).unwrap_or_else(Value::dynamic));
        }
    }

    fn constraint(&mut self, content: &Content) -> Option<TypeConstraint> {
        let expr = content.expr("type")?;
        if let (ExprKind::Literal(_), Some(text)) = (expr.kind(), expr.as_literal_string()) {
            let modern = if matches!(text, "list" | "map") { format!("{text}(string)") } else { text.into() };
            let error = Diagnostic::error("a type is written without quotes").at(expr.span());
            self.report(error.help(format!("write `type = {modern}`")));
            return None;
        }
        self.diagnostics.collect(TypeConstraint::parse(expr))
    }

    fn check_validation(&mut self, rule: &CheckRule, name: &str) {
        let mut subjects = Reference::all_in(&rule.condition).flatten().map(|reference| reference.subject).peekable();
        if subjects.peek().is_some() && !subjects.any(|subject| subject == Subject::Variable(name.into())) {
            let error = Diagnostic::error(format!("a validation's condition must refer to `var.{name}`"));
            self.report(error.at(rule.condition.span()).help("move it to the variable that it tests"));
        }
    }

    pub(crate) fn output(&mut self, layers: &Layers) -> Output {
        layers.overrides.iter().for_each(|block| self.not_overridable(&block.body, OUTPUT.blocks));
        let span = layers.base.header.clone();
        let content = self.content(&layers.body(), &OUTPUT);
        self.reserved_blocks(&content, &["postcondition"]);
        Output {
            name: self.label(&layers.base, 0),
            description: self.text(&content, "description"),
            expr: content.expr("value").cloned().unwrap_or_else(|| Expr::literal(Value::dynamic(), span.clone())),
            constraint: self.constraint(&content),
            sensitive: self.flag(&content, "sensitive").unwrap_or(false),
            ephemeral: self.flag(&content, "ephemeral").unwrap_or(false),
            deprecated: self.text(&content, "deprecated"),
            deprecated_span: content.attribute("deprecated").map(|attribute| attribute.name_span.clone()),
            depends_on: self.depends_on(&content),
            preconditions: self.rules(&content, "precondition"),
            span,
        }
    }
}
