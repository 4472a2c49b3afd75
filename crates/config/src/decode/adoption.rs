use std::collections::VecDeque;

use terrane_address::{Name, Reference, Resource, ResourceMode, Subject, Target};
use terrane_syntax::{Attribute, Block, BodySchema, Content, Diagnostic, Expr, Step, StepKind};

use super::lifecycle::Access;
use super::{Decoder, constant};
use crate::files::is_opentofu_file;
use crate::{Import, ImportObject, ImportTarget, Moved, ProvisionerTime, Removed, RemovedTarget};

const IMPORT: BodySchema = BodySchema {
    required: &["to"],
    optional: &["id", "identity", "for_each", "provider", "create_when_missing", "not_found_errors"],
    blocks: &[],
};

const MOVED: BodySchema = BodySchema { required: &["from", "to"], optional: &[], blocks: &[] };

const REMOVED: BodySchema = BodySchema {
    required: &["from"],
    optional: &[],
    blocks: &[("lifecycle", &[]), ("connection", &[]), ("provisioner", &["type"])],
};

impl Decoder {
    pub(crate) fn import(&mut self, block: &Block, external: bool) -> Option<Import> {
        const REFUSED: BodySchema = BodySchema { required: &[], optional: &["fail_on_missing"], blocks: &[] };
        let (refused, body) = self.split(&block.body, &REFUSED);
        self.diagnostics.extend(refused.attributes.iter().map(fail_on_missing));
        let content = self.content(&body, &IMPORT);
        let to = content.expr("to").and_then(|expr| self.import_target(expr));
        let provider = content.expr("provider").and_then(|expr| self.provider_reference(expr));
        let object = match (content.expr("id"), content.expr("identity")) {
            (Some(id), None) => ImportObject::Id(id.clone()),
            (None, Some(identity)) => ImportObject::Identity(identity.clone()),
            _ => {
                let error = Diagnostic::error("an import block needs either `id` or `identity`, and not both");
                self.report(error.at(&block.header));
                return None;
            }
        };
        let import = Import {
            to: to?,
            object,
            for_each: content.expr("for_each").cloned(),
            provider,
            create_when_missing: content.expr("create_when_missing").cloned(),
            not_found_errors: content.expr("not_found_errors").cloned(),
            external,
            span: block.header.clone(),
            whole: block.span(),
        };
        self.check_self_reference(&import);
        Some(import)
    }

    fn check_self_reference(&mut self, import: &Import) {
        let expressions = import.for_each.iter().chain([import.object.expr()]).chain(import.to.key_expressions());
        for reference in expressions.flat_map(Reference::all_in).flatten().filter(|_| import.to.calls.is_empty()) {
            if matches!(&reference.subject, Subject::Resource { resource, .. } if *resource == import.to.resource) {
                let error = Diagnostic::error("an import block cannot refer to its own target").at(&reference.span);
                self.report(error.help("to name the object by the resource's arguments, set `take_ownership` there"));
            }
        }
    }

    fn import_target(&mut self, expr: &Expr) -> Option<ImportTarget> {
        let expr = self.diagnostics.collect(expr.to_native())?;
        let target = Access::of(&expr).and_then(|access| Segments::of(access)?.import_target(&expr));
        if target.is_none() {
            let error = Diagnostic::error("`to` must be the address of a managed resource instance").at(expr.span());
            self.report(
                error.help("write it without quotes, as in `aws_vpc.main` or `module.a[each.key].aws_vpc.b[0]`"),
            );
        }
        target
    }

    fn target(&mut self, content: &Content, name: &str) -> Option<Target> {
        let traversal = self.traversal(content.expr(name)?)?;
        self.diagnostics.collect(Target::from_traversal(&traversal))
    }

    pub(crate) fn moved(&mut self, block: &Block) -> Option<Moved> {
        let content = self.content(&block.body, &MOVED);
        let (from, to) = self.target(&content, "from").zip(self.target(&content, "to"))?;
        if matches!(from, Target::Module(_)) != matches!(to, Target::Module(_)) {
            let error = Diagnostic::error("`from` and `to` must both be resources or both be modules");
            self.report(error.at(&block.header));
            return None;
        }
        Some(Moved { from, to, span: block.header.clone() })
    }

    pub(crate) fn removed(&mut self, block: &Block) -> Option<Removed> {
        const LIFECYCLE: BodySchema = BodySchema { required: &[], optional: &["destroy"], blocks: &[] };
        let content = self.content(&block.body, &REMOVED);
        let lifecycle = self.single(&content, "lifecycle").map(|block| self.content(&block.body, &LIFECYCLE));
        let (provisioners, connection) = self.provisioners(&content);
        let destroy = lifecycle.and_then(|lifecycle| self.flag(&lifecycle, "destroy"));
        if destroy.is_none() && provisioners.is_empty() && !is_opentofu_file(block.header.file().name()) {
            let warning = Diagnostic::warning("this `removed` block does not say whether it destroys its objects")
                .at(&block.header)
                .detail(
                    "It destroys them, as in Terraform, unless the root's files, lock file or state are OpenTofu's.",
                )
                .help("say which you mean: add `lifecycle { destroy = true }`, or `false` to keep the objects");
            self.report(warning);
        }
        let from = self.removed_target(&content)?;
        for provisioner in &provisioners {
            let reason = match (&from, provisioner.when) {
                (RemovedTarget::Module(_), _) => "a `removed` block for a module cannot have provisioners",
                (_, ProvisionerTime::Create) => "a provisioner in a `removed` block needs `when = destroy`",
                _ => continue,
            };
            self.report(Diagnostic::error(reason).at(&provisioner.span));
        }
        Some(Removed { from, destroy, provisioners, connection, span: block.header.clone() })
    }

    fn removed_target(&mut self, content: &Content) -> Option<RemovedTarget> {
        let target = self.target(content, "from")?;
        let keyed = target.module().steps().iter().any(|step| !step.key.is_none());
        let reason = match target {
            Target::Module(module) if !keyed => return Some(RemovedTarget::Module(module.path())),
            Target::Resource(target) if !keyed => match target.resource.mode {
                ResourceMode::Managed => return Some(RemovedTarget::Resource(target.config())),
                _ => "only managed resources and modules can be `removed`",
            },
            _ => "a `removed` block covers every instance, so its address takes no keys",
        };
        self.report(Diagnostic::error(reason).at(content.expr("from")?.span()));
        None
    }
}

fn fail_on_missing(attribute: &Attribute) -> Diagnostic {
    let opposite = match constant(&attribute.expr).ok().and_then(|value| value.as_bool()) {
        Some(fails) => (!fails).to_string(),
        None => format!("!({})", attribute.expr.span().text()),
    };
    Diagnostic::error("an import block has no `fail_on_missing` argument")
        .at(&attribute.name_span)
        .help(format!("write `create_when_missing = {opposite}` instead"))
}

/// The names of an address, each with the key that follows it.
struct Segments(VecDeque<(Name, Option<Expr>)>);

impl Segments {
    fn of(access: Access) -> Option<Self> {
        let mut segments = Self(VecDeque::from([(access.head.root, None)]));
        segments.extend(&access.head.steps)?;
        for (key, steps) in access.tail {
            segments.set_key(key)?;
            segments.extend(&steps)?;
        }
        Some(segments)
    }

    fn extend(&mut self, steps: &[Step]) -> Option<()> {
        steps.iter().try_for_each(|step| match &step.kind {
            StepKind::Attribute(name) => {
                self.0.push_back((name.clone(), None));
                Some(())
            }
            StepKind::Index(key) => self.set_key(Expr::literal(key.clone(), step.span.clone())),
        })
    }

    fn set_key(&mut self, key: Expr) -> Option<()> {
        self.0.back_mut()?.1.replace(key).is_none().then_some(())
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.0.pop_front_if(|(name, key)| &**name == keyword && key.is_none()).is_some()
    }

    fn import_target(mut self, expr: &Expr) -> Option<ImportTarget> {
        let mut calls = Vec::new();
        while self.take_keyword("module") {
            calls.push(self.0.pop_front()?);
        }
        if self.take_keyword("data") || self.take_keyword("ephemeral") {
            return None;
        }
        self.take_keyword("resource");
        let [(type_name, None), (name, key)] = <[_; 2]>::try_from(Vec::from(self.0)).ok()? else { return None };
        Some(ImportTarget { calls, resource: Resource::managed(type_name, name), key, span: expr.span().clone() })
    }
}
