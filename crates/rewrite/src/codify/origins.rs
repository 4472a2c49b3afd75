//! Tracing through a reference, to a local, a module's argument, a default, or a file of variables.

use terrane_config::Variable;
use terrane_syntax::{Block, BodySchema, Expr, Span, Traversal, parse_file};
use terrane_value::{Type, Value};

use super::Obstacle;
use super::expressions::{path_of, under};
use super::operations::{Operation, applied};
use super::text::{Container, Kind, NewItem};
use super::tracer::{Dialect, Origin, Place, Tracer};

impl Tracer<'_> {
    pub fn trace_reference(&mut self, traversal: &Traversal, place: &Place, operations: Vec<Operation>) {
        let (path, span) = (path_of(&traversal.steps), &traversal.span());
        let name = path.first().and_then(|step| step.name()).unwrap_or_default();
        if let Some((_, binding)) = place.bindings.iter().rfind(|(bound, _)| *bound == traversal.root) {
            let Some(path) = path.get(usize::from(binding.is_pair)..).filter(|_| !binding.is_pair || name == "value")
            else {
                return self.stop(Obstacle::Key, span);
            };
            return match &binding.origin {
                Origin::Element { collection, place, step } => {
                    self.trace(collection, place, under(std::slice::from_ref(step), under(path, operations)));
                }
                Origin::New => self.asked_of_new.extend(under(path, operations)),
                Origin::Key => self.stop(Obstacle::Key, span),
            };
        }
        let operations = under(path.get(1..).unwrap_or_default(), operations);
        let module = self.sources.config.module(&place.module.path()).map(|node| &node.module);
        match (&*traversal.root, module.zip(self.sources.module(&place.module))) {
            ("local", Some((module, place))) if let Some(local) = module.locals.get(name) => {
                self.trace(&local.expr, &place, operations)
            }
            ("var", Some((module, place))) if let Some(variable) = module.variables.get(name) => {
                match place.module.is_root() {
                    true => self.trace_root_variable(variable, place, operations),
                    false if self.trace_argument(variable, &place, operations).is_some() => {}
                    false => self.stop(Obstacle::Computed, span),
                }
            }
            ("count", _) => self.stop(Obstacle::Key, span),
            ("path" | "terraform", _) => self.stop(Obstacle::Computed, span),
            _ => self.stop(Obstacle::OtherResource(span.text().to_owned()), span),
        }
    }

    fn trace_root_variable(&mut self, variable: &Variable, place: Place, operations: Vec<Operation>) {
        let written = match self.sources.given.get(&variable.name) {
            Some(None) => return self.stop(Obstacle::Given(variable.name.to_string()), &variable.span),
            Some(Some(span)) => {
                let lines = parse_file(span.file()).0.attributes().0;
                lines.into_iter().find(|line| line.name == variable.name).map(|line| line.expr)
            }
            None => default_of(variable),
        };
        match written {
            Some(expr) => self.trace(&expr, &Place { dialect: Dialect::Constant, ..place }, operations),
            None => self.stop(Obstacle::Computed, &variable.span),
        }
    }

    /// The module's default is never edited: other calls, and other roots, go by it.
    fn trace_argument(&mut self, variable: &Variable, inside: &Place, operations: Vec<Operation>) -> Option<()> {
        let (caller, step) = inside.module.parent()?;
        let call = self.sources.config.module(&inside.module.path())?.call.as_ref()?;
        let scope = self.sources.scopes.calls.get(&inside.module)?;
        let place = self.sources.instance(&caller, scope, &call.repetition, &step.key)?;
        if let Some(expr) = call.argument(&variable.name) {
            self.trace(expr, &place, operations);
            return Some(());
        }
        let value = applied(&variable.default.clone().unwrap_or_else(|| Value::null(Type::Dynamic)), &operations);
        let body = block_at(&call.span, "module")?.body;
        let (content, _, _) = body.partial_content(&terrane_syntax::AnyAttribute);
        self.edit_body(&body, &content, &place, &[], vec![(variable.name.to_string(), value)]);
        Some(())
    }

    /// Takes arguments out of a body, and adds others.
    pub fn edit_body(
        &mut self,
        body: &terrane_syntax::Body,
        content: &terrane_syntax::Content,
        place: &Place,
        removed: &[&str],
        added: Vec<(String, Value)>,
    ) {
        let is_json = body.span().file().is_json();
        let items: Vec<_> = content.attributes.iter().map(|attribute| attribute.span()).collect();
        // A blank line may part `source` or `count` from the arguments, so the last on one line is the best neighbour.
        let after = items.iter().rposition(|item| !item.text().contains('\n'));
        let new = |(name, value): (String, Value)| {
            let (key, code) =
                (if is_json { format!("\"{name}\"") } else { name }, self.code(body.span(), place, &value));
            NewItem { key, after: after.filter(|_| !code.contains('\n')), code }
        };
        let added: Vec<_> = added.into_iter().map(new).collect();
        let removed: Vec<_> =
            removed.iter().filter_map(|name| content.attributes.iter().position(|it| &*it.name == *name)).collect();
        // An override file's arguments lie outside the braces of the block that they belong to.
        if items.iter().any(|item| item.file().name() != body.span().file().name()) {
            return self.stop(Obstacle::Overridden, body.anchor());
        }
        let kind = if is_json { Kind::Json } else { Kind::Body };
        self.edit_container(&Container { span: body.span().clone(), items, kind }, &removed, &added);
    }
}

/// A declaration keeps the value of its default, and not its expression.
fn default_of(variable: &Variable) -> Option<Expr> {
    let schema = BodySchema { optional: &["default"], ..BodySchema::default() };
    block_at(&variable.span, "variable")?.body.partial_content(&schema).0.expr("default").cloned()
}

fn block_at(header: &Span, kind: &str) -> Option<Block> {
    let schema = BodySchema { blocks: &[(kind, &["name"])], ..BodySchema::default() };
    let blocks = parse_file(header.file()).0.partial_content(&schema).0.blocks;
    blocks.into_iter().find(|block| block.header.range().start == header.range().start)
}
