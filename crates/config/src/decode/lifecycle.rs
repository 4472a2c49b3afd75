use terrane_address::{Name, Reference, Resource, ResourceMode, Subject};
use terrane_syntax::{Body, BodySchema, Content, Diagnostic, Expr, ExprKind, Step, StepKind, Traversal};
use terrane_value::{self as value, Path};

use super::{Decoder, Layers, constant, unsupported};
use crate::{IgnoreChanges, IgnoredInModule, IgnoredPath, Lifecycle, ReplaceTrigger};

const CONDITIONS: &[(&str, &[&str])] = &[("precondition", &[]), ("postcondition", &[])];

const LIFECYCLE: BodySchema = BodySchema {
    required: &[],
    optional: &[
        "create_before_destroy",
        "prevent_destroy",
        "destroy",
        "ignore_changes",
        "replace_triggered_by",
        "take_ownership",
        "enabled",
    ],
    blocks: &[("precondition", &[]), ("postcondition", &[]), ("action_trigger", &[])],
};

impl Decoder {
    /// The settings, and the content that holds `enabled` and the condition blocks.
    pub(super) fn lifecycle(&mut self, mode: ResourceMode, layers: &Layers) -> (Lifecycle, Content) {
        let Some(body) = self.lifecycle_body(layers) else { return Default::default() };
        let content = self.content(&body, &LIFECYCLE);
        for block in content.blocks_of("action_trigger") {
            self.report(unsupported("actions", &block.header));
        }
        for attribute in &content.attributes {
            if mode != ResourceMode::Managed && &*attribute.name != "enabled" {
                let error = Diagnostic::error(format!("`{}` applies only to `resource` blocks", attribute.name));
                self.report(error.at(&attribute.name_span));
            }
        }
        if mode != ResourceMode::Managed {
            return (Lifecycle::default(), content);
        }
        let triggers = self.items(&content, "replace_triggered_by");
        let lifecycle = Lifecycle {
            create_before_destroy: self.flag(&content, "create_before_destroy").unwrap_or(false),
            prevent_destroy: self.prevent_destroy(&content),
            keep_on_destroy: self.flag(&content, "destroy") == Some(false),
            ignore_changes: self.ignore_changes(&content),
            replace_triggered_by: triggers.iter().filter_map(|expr| self.trigger(expr)).collect(),
            take_ownership: content.expr("take_ownership").cloned(),
        };
        (lifecycle, content)
    }

    pub(super) fn call_lifecycle(&mut self, layers: &Layers) -> Content {
        const OF_CALLS: [&str; 4] = ["take_ownership", "enabled", "prevent_destroy", "ignore_changes"];
        let Some(body) = self.lifecycle_body(layers) else { return Content::default() };
        let content = self.content(&body, &LIFECYCLE);
        let attributes = content.attributes.iter().map(|attribute| (&*attribute.name, &attribute.name_span));
        let blocks = content.blocks.iter().map(|block| (&*block.kind, &block.header));
        for (name, span) in attributes.chain(blocks).filter(|(name, _)| !OF_CALLS.contains(name)) {
            self.report(unsupported(&format!("`{name}` in the `lifecycle` of a module call"), span));
        }
        content
    }

    /// A constant is judged here. Any other expression is evaluated once something is to be destroyed.
    pub(super) fn prevent_destroy(&mut self, content: &Content) -> Option<Expr> {
        let expr = content.expr("prevent_destroy")?;
        let is_constant = expr.traversals().is_empty() && constant(expr).is_ok();
        (!is_constant || self.flag(content, "prevent_destroy") == Some(true)).then(|| expr.clone())
    }

    pub(super) fn ignored_in_module(&mut self, content: &Content) -> Vec<IgnoredInModule> {
        if let Some(all) = content.expr("ignore_changes").filter(|expr| expr.as_keyword().as_deref() == Some("all")) {
            return vec![IgnoredInModule { resource: None, changes: IgnoreChanges::All, span: all.span().clone() }];
        }
        self.items(content, "ignore_changes").iter().filter_map(|expr| self.ignored_in_resource(expr)).collect()
    }

    fn ignored_in_resource(&mut self, expr: &Expr) -> Option<IgnoredInModule> {
        let traversal = self.traversal(expr)?;
        let names: Vec<_> =
            [&traversal.root].into_iter().chain(traversal.steps.iter().map_while(Step::as_attribute)).collect();
        let calls: Vec<_> = names.chunks_exact(2).take_while(|pair| &**pair[0] == "module").map(|it| it[1]).collect();
        let after_resource = calls.len() * 2 + 1;
        let (resource, changes) = match names[calls.len() * 2..] {
            [type_name, name] if traversal.steps.len() == after_resource => ((type_name, name), IgnoreChanges::All),
            [type_name, name, attribute, ..] => {
                let path = self.path_from(attribute, &traversal.steps[after_resource + 1..], expr)?;
                ((type_name, name), IgnoreChanges::Listed(vec![path]))
            }
            _ => {
                let error = Diagnostic::error("invalid entry in the `ignore_changes` of a module call").at(expr.span());
                self.report(
                    error.help("name a resource of the module, without keys, and an attribute: `aws_instance.web.ami`"),
                );
                return None;
            }
        };
        let module = calls.into_iter().cloned().collect();
        let resource = Some(Resource::managed(resource.0.clone(), resource.1.clone()).in_module(&module));
        Some(IgnoredInModule { resource, changes, span: expr.span().clone() })
    }

    /// Unlike other nested blocks, `lifecycle` is overridden argument by argument.
    fn lifecycle_body(&mut self, layers: &Layers) -> Option<Body> {
        const HOLDER: BodySchema = BodySchema { required: &[], optional: &[], blocks: &[("lifecycle", &[])] };
        let mut merged: Option<Body> = None;
        for (index, layer) in layers.blocks().enumerate() {
            let (content, _, _) = layer.body.partial_content(&HOLDER);
            let Some(block) = self.single(&content, "lifecycle") else { continue };
            if index > 0 {
                self.not_overridable(&block.body, CONDITIONS);
            }
            merged = Some(merged.map_or_else(|| block.body.clone(), |base| base.overridden_by(&block.body)));
        }
        merged
    }

    fn ignore_changes(&mut self, content: &Content) -> IgnoreChanges {
        if content.expr("ignore_changes").and_then(Expr::as_keyword).as_deref() == Some("all") {
            return IgnoreChanges::All;
        }
        let items = self.items(content, "ignore_changes");
        IgnoreChanges::Listed(items.iter().filter_map(|expr| self.ignored_path(expr)).collect())
    }

    fn ignored_path(&mut self, expr: &Expr) -> Option<IgnoredPath> {
        if expr.as_literal_string() == Some("*") {
            let error = Diagnostic::error("`ignore_changes` takes no wildcard").at(expr.span());
            self.report(error.help("write `ignore_changes = all`"));
            return None;
        }
        let traversal = self.possibly_quoted_traversal(expr)?;
        self.path_from(&traversal.root, &traversal.steps, expr)
    }

    fn path_from(&mut self, attribute: &Name, steps: &[Step], expr: &Expr) -> Option<IgnoredPath> {
        let steps = steps.iter().map(|step| match &step.kind {
            StepKind::Attribute(name) => Some(value::Step::Attr(name.clone())),
            StepKind::Index(key) => match key.as_name() {
                Some(key) => Some(value::Step::Key(key.clone())),
                None => key.as_number()?.as_usize().map(value::Step::Index),
            },
        });
        let Some(steps) = [Some(value::Step::Attr(attribute.clone()))].into_iter().chain(steps).collect() else {
            let warning = Diagnostic::warning("this entry of `ignore_changes` can match nothing").at(expr.span());
            self.report(warning.help("index with a whole number or a string"));
            return None;
        };
        Some(IgnoredPath { path: Path(steps), span: expr.span().clone() })
    }

    fn trigger(&mut self, expr: &Expr) -> Option<ReplaceTrigger> {
        let expr = self.diagnostics.collect(expr.to_native())?;
        let invalid = || {
            Diagnostic::error("invalid entry in `replace_triggered_by`").at(expr.span()).help(
                "name a managed resource, an instance or an attribute; index with a literal, `count.index` or `each.key`",
            )
        };
        let trigger = Access::of(&expr).ok_or_else(invalid).and_then(|access| {
            let head = Reference::parse(&access.head)?;
            let Subject::Resource { resource, key } = head.subject else { return Err(invalid()) };
            let is_own_key = |key: &Expr| {
                let subject = key.as_traversal().and_then(|key| Reference::parse(&key).ok()).map(|key| key.subject);
                matches!(subject, Some(Subject::CountIndex | Subject::EachKey))
            };
            if resource.mode != ResourceMode::Managed || !access.tail.iter().all(|(key, _)| is_own_key(key)) {
                return Err(invalid());
            }
            let (key, remaining) = match (key.to_value(), &access.tail[..]) {
                (None, [(key, steps), ..]) if head.remaining.is_empty() => (Some(key.clone()), steps.clone()),
                (literal, _) => (literal.map(|key| Expr::literal(key, head.span.clone())), head.remaining),
            };
            Ok(ReplaceTrigger { resource, key, remaining, span: expr.span().clone() })
        });
        self.diagnostics.collect(trigger)
    }
}

/// A reference whose indexes may be expressions: `a.b[x].c[y]` has the head `a.b` and the tail `(x, .c)`, `(y, )`.
pub(super) struct Access {
    pub(super) head: Traversal,
    pub(super) tail: Vec<(Expr, Vec<Step>)>,
}

impl Access {
    pub(super) fn of(expr: &Expr) -> Option<Self> {
        match expr.kind() {
            ExprKind::Traversal(head) => Some(Self { head: head.clone(), tail: Vec::new() }),
            ExprKind::Index { collection, key } => {
                let mut access = Self::of(collection)?;
                access.tail.push((key.clone(), Vec::new()));
                Some(access)
            }
            ExprKind::Relative { source, steps } => {
                let mut access = Self::of(source)?;
                access.tail.last_mut()?.1.extend(steps.iter().cloned());
                Some(access)
            }
            _ => None,
        }
    }
}
