//! What the name at the start of an expression refers to.

use std::fmt;

use terrane_syntax::{Diagnostic, Expr, Span, Step, StepKind, Traversal};

use crate::text::{Part, Reader};
use crate::{InstanceKey, Name, Resource, ResourceMode, Target};

/// A traversal, split into the thing that it names and the steps into that thing's value.
#[derive(Clone, Debug)]
pub struct Reference {
    pub subject: Subject,
    pub remaining: Vec<Step>,
    /// The first name as written, which is the one to bind: `resource.a.b` and `a.b` have one subject.
    pub root: Name,
    /// The part that names the subject.
    pub span: Span,
}

/// What a reference names, within its module. A key is `None` unless it was written as a literal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Variable(Name),
    Local(Name),
    Resource {
        resource: Resource,
        key: InstanceKey,
    },
    ModuleCall {
        name: Name,
        key: InstanceKey,
        output: Option<Name>,
    },
    CountIndex,
    EachKey,
    EachValue,
    SelfObject,
    PathModule,
    PathRoot,
    PathCwd,
    /// `terraform.workspace`, or `tofu.workspace`.
    Workspace,
    /// `terraform.applying`, or `tofu.applying`.
    Applying,
}

impl Reference {
    pub fn parse(traversal: &Traversal) -> Result<Self, Diagnostic> {
        let mut steps = Steps { traversal, taken: 0 };
        let subject = match &*traversal.root {
            "var" => Subject::Variable(steps.name("var.NAME")?),
            "local" => Subject::Local(steps.name("local.NAME")?),
            "self" => Subject::SelfObject,
            "count" => steps.one_of(&[("index", Subject::CountIndex)])?,
            "each" => steps.one_of(&[("key", Subject::EachKey), ("value", Subject::EachValue)])?,
            "path" => steps.one_of(&[
                ("module", Subject::PathModule),
                ("root", Subject::PathRoot),
                ("cwd", Subject::PathCwd),
            ])?,
            "terraform" | "tofu" => {
                steps.one_of(&[("workspace", Subject::Workspace), ("applying", Subject::Applying)])?
            }
            "module" => {
                let (name, key) = (steps.name("module.NAME")?, steps.key()?);
                Subject::ModuleCall { name, key, output: steps.next_name() }
            }
            "action" => return Err(Diagnostic::error("terrane does not support actions").at(&traversal.span())),
            root @ ("template" | "lazy" | "arg") => {
                return Err(Diagnostic::error(format!("the name `{root}` is reserved"))
                    .at(&traversal.span())
                    .help(format!("if it is a resource type, write `resource.{root}`")));
            }
            root => {
                let resource = match ResourceMode::from_block_name(root) {
                    Some(mode) => {
                        let form = format!("{root}.TYPE.NAME");
                        Resource::new(mode, steps.name(&form)?, steps.name(&form)?)
                    }
                    None => Resource::managed(traversal.root.clone(), steps.resource_name()?),
                };
                Subject::Resource { resource, key: steps.key()? }
            }
        };
        let (taken, remaining) = traversal.steps.split_at(steps.taken);
        let span = taken.last().map_or_else(|| traversal.root_span.clone(), |last| traversal.root_span.to(&last.span));
        Ok(Self { subject, remaining: remaining.to_vec(), root: traversal.root.clone(), span })
    }

    /// Every reference in an expression, in source order.
    pub fn all_in(expr: &Expr) -> impl Iterator<Item = Result<Self, Diagnostic>> {
        expr.traversals().into_iter().map(Self::parse)
    }
}

struct Steps<'a> {
    traversal: &'a Traversal,
    taken: usize,
}

impl Steps<'_> {
    fn next_name(&mut self) -> Option<Name> {
        let name = self.traversal.steps.get(self.taken)?.as_attribute()?.clone();
        self.taken += 1;
        Some(name)
    }

    fn name(&mut self, form: &str) -> Result<Name, Diagnostic> {
        self.next_name().ok_or_else(|| {
            self.invalid()
                .detail(format!("`{}` cannot be read as a whole or by index.", self.traversal.root))
                .help(format!("write it as `{form}`"))
        })
    }

    fn resource_name(&mut self) -> Result<Name, Diagnostic> {
        let root = &self.traversal.root;
        self.next_name().ok_or_else(|| {
            self.invalid()
                .detail(format!("Nothing here is called `{root}`, and a resource is named as `TYPE.NAME`."))
                .help(format!("for a string write \"{root}\", for a variable `var.{root}`, for a local `local.{root}`"))
        })
    }

    fn one_of(&mut self, choices: &[(&str, Subject)]) -> Result<Subject, Diagnostic> {
        let name = self.next_name();
        let chosen = choices.iter().find(|(choice, _)| Some(*choice) == name.as_deref());
        chosen.map(|(_, subject)| subject.clone()).ok_or_else(|| {
            let forms: Vec<_> =
                choices.iter().map(|(choice, _)| format!("`{}.{choice}`", self.traversal.root)).collect();
            self.invalid().help(format!("write {}", forms.join(" or ")))
        })
    }

    fn key(&mut self) -> Result<InstanceKey, Diagnostic> {
        match self.traversal.steps.get(self.taken).map(Part::from_step).transpose()? {
            Some(Part::Key(key)) => {
                self.taken += 1;
                Ok(key)
            }
            _ => Ok(InstanceKey::None),
        }
    }

    fn invalid(&self) -> Diagnostic {
        Diagnostic::error("invalid reference").at(&self.traversal.span())
    }
}

impl Part {
    fn from_step(step: &Step) -> Result<Self, Diagnostic> {
        match &step.kind {
            StepKind::Attribute(name) => Ok(Self::Name(name.clone())),
            StepKind::Index(key) => InstanceKey::from_value(key).map(Self::Key).ok_or_else(|| {
                Diagnostic::error("invalid instance key").at(&step.span).help("use a whole number or a string")
            }),
        }
    }
}

impl Target {
    /// Reads an address written in a configuration, as in a `moved` block.
    pub fn from_traversal(traversal: &Traversal) -> Result<Self, Diagnostic> {
        let root = std::iter::once(Ok(Part::Name(traversal.root.clone())));
        let parts = root.chain(traversal.steps.iter().map(Part::from_step)).collect::<Result<_, _>>()?;
        let invalid = |reason| Diagnostic::error("invalid address").at(&traversal.span()).label(reason);
        Reader(parts).whole(Self::read).map_err(invalid)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(out, "var.{name}"),
            Self::Local(name) => write!(out, "local.{name}"),
            Self::Resource { resource, key } => write!(out, "{resource}{key}"),
            Self::ModuleCall { name, key, output: None } => write!(out, "module.{name}{key}"),
            Self::ModuleCall { name, key, output: Some(output) } => write!(out, "module.{name}{key}.{output}"),
            Self::CountIndex => out.write_str("count.index"),
            Self::EachKey => out.write_str("each.key"),
            Self::EachValue => out.write_str("each.value"),
            Self::SelfObject => out.write_str("self"),
            Self::PathModule => out.write_str("path.module"),
            Self::PathRoot => out.write_str("path.root"),
            Self::PathCwd => out.write_str("path.cwd"),
            Self::Workspace => out.write_str("terraform.workspace"),
            Self::Applying => out.write_str("terraform.applying"),
        }
    }
}
