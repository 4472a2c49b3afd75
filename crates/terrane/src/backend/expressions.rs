//! Variables, locals and functions in a backend's settings, as OpenTofu allows them.

use std::sync::Arc;

use terrane_config::{Backend, Module, evaluate_early};
use terrane_lang::evaluate_constant;
use terrane_syntax::{Attribute, Body, Content, Diagnostic, Diagnostics, Expr};

use crate::context::Context;
use crate::session::Variables;

/// The root module's `backend` block, with the value of each setting in place of its expression.
pub fn evaluated_block(context: &Context, root: &Arc<Module>) -> Result<Option<Backend>, Diagnostics> {
    let Some(block) = &root.backend else { return Ok(None) };
    Ok(Some(Backend { body: evaluated(context, root, &block.body)?, ..block.clone() }))
}

pub fn evaluated(context: &Context, root: &Arc<Module>, body: &Body) -> Result<Body, Diagnostics> {
    // Stray blocks are reported when the body is read as settings.
    let (mut attributes, _) = body.attributes();
    attributes.retain(|attribute| is_computed(&attribute.expr));
    if attributes.is_empty() {
        return Ok(body.clone());
    }
    let (variables, mut errors) = (Variables::read(context, &context.variable_flags, false)?, Diagnostics::new());
    let evaluate = |attribute: Attribute| -> Result<Attribute, Diagnostics> {
        let (value, span) =
            (evaluate_early(&context.folder, root, &*variables, &attribute.expr)?, attribute.expr.span());
        let error = |problem| Diagnostic::error(format!("the settings of a backend {problem}")).at(span);
        if value.contains_marks() {
            let error = error("cannot be sensitive or ephemeral").detail("`init` and saved plans store them.");
            return Err(error.help("give credentials in the environment").into());
        }
        if !value.is_wholly_known() {
            return Err(error("must be the same in every run").help("use no function such as `timestamp`").into());
        }
        Ok(Attribute { expr: Expr::literal(value, span.clone()), ..attribute })
    };
    let attributes = attributes.into_iter().filter_map(|attribute| errors.collect(evaluate(attribute))).collect();
    errors
        .into_result(body.overridden_by(&Body::new(Content { attributes, blocks: Vec::new() }, body.anchor().clone())))
}

/// To Terraform a string in JSON is plain text, so it counts as a template only if it names something that exists.
fn is_computed(expr: &Expr) -> bool {
    let is_named = |root: &str| matches!(root, "var" | "local" | "path" | "terraform");
    evaluate_constant(&expr.without_json_templates()).is_err() || expr.traversals().iter().any(|it| is_named(&it.root))
}
