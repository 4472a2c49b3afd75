//! Ties references to the nodes that they name, and refuses those that name nothing.

use terrane_address::{InstanceKey, Name, Reference, Resource, ResourceMode, Subject};
use terrane_config::{ModuleNode, Repetition, ReplaceTrigger};
use terrane_provider::Block;
use terrane_syntax::{Body, Diagnostic, Diagnostics, Expr};

use super::build::Builder;
use super::{Key, Read, Source};

/// The names that exist only in some places.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub count: bool,
    pub each: bool,
    pub self_object: bool,
    pub own_resource: bool,
}

impl Place {
    pub fn within(repetition: &Repetition) -> Self {
        let (count, each) = (matches!(repetition, Repetition::Count(_)), matches!(repetition, Repetition::ForEach(_)));
        Self { count, each, ..Self::default() }
    }

    pub fn with_self(self) -> Self {
        Self { self_object: true, ..self }
    }
}

pub struct Resolver<'a, 'run> {
    builder: &'a mut Builder<'run>,
    module: &'a ModuleNode,
    reader: &'a Key,
    pub errors: &'a mut Diagnostics,
}

impl<'a, 'run> Resolver<'a, 'run> {
    pub fn new(
        builder: &'a mut Builder<'run>,
        module: &'a ModuleNode,
        reader: &'a Key,
        errors: &'a mut Diagnostics,
    ) -> Self {
        Self { builder, module, reader, errors }
    }

    pub fn expressions<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>, place: Place) -> Vec<Read> {
        self.parsed(expressions.into_iter().flat_map(Reference::all_in), place)
    }

    pub fn body(&mut self, body: &Body, schema: &Block, place: Place) -> Vec<Read> {
        let traversals = terrane_provider::traversals(body, schema);
        self.parsed(traversals.iter().map(Reference::parse), place)
    }

    pub fn references(&mut self, references: impl IntoIterator<Item = Reference>, place: Place) -> Vec<Read> {
        self.parsed(references.into_iter().map(Ok), place)
    }

    pub fn triggers(&mut self, triggers: &[ReplaceTrigger], place: Place) -> Vec<Read> {
        let mut reads = self.expressions(triggers.iter().filter_map(|trigger| trigger.key.as_ref()), place);
        let references = triggers.iter().map(|trigger| Reference {
            subject: Subject::Resource { resource: trigger.resource.clone(), key: InstanceKey::None },
            remaining: if trigger.key.is_none() { trigger.remaining.clone() } else { Vec::new() },
            root: trigger.resource.type_name.clone(),
            span: trigger.span.clone(),
        });
        reads.extend(self.references(references, place));
        reads
    }

    pub fn parsed(
        &mut self,
        references: impl Iterator<Item = Result<Reference, Diagnostic>>,
        place: Place,
    ) -> Vec<Read> {
        let mut reads = Vec::new();
        for reference in references {
            let read = reference.and_then(|reference| {
                let source = self.source(&reference, place).map_err(|error| error.or_at(&reference.span))?;
                Ok(Read { reference, source })
            });
            reads.extend(self.errors.collect(read));
        }
        reads
    }

    fn source(&mut self, reference: &Reference, place: Place) -> Result<Source, Diagnostic> {
        let (path, module) = (&self.module.path, &self.module.module);
        let only_in = |allowed: bool, name: &str, home: &str| match allowed {
            true => Ok(Source::Context),
            false => {
                Err(Diagnostic::error(format!("`{name}` has no meaning here")).help(format!("use it only in {home}")))
            }
        };
        let key = match &reference.subject {
            Subject::Variable(name) if !module.variables.contains_key(name) => {
                return Err(self.undeclared("variable", name, module.variables.keys()));
            }
            Subject::Variable(name) if matches!(self.reader, Key::Variable(..)) => {
                Key::Input(path.clone(), name.clone())
            }
            Subject::Variable(name) => Key::Variable(path.clone(), name.clone()),
            Subject::Local(name) if !module.locals.contains_key(name) => {
                return Err(self.undeclared("local value", name, module.locals.keys()));
            }
            Subject::Local(name) => Key::Local(path.clone(), name.clone()),
            Subject::Resource { resource, key } => return self.resource(resource, key, reference, place),
            Subject::ModuleCall { name, key, output } => return self.module_call(name, key, output.as_ref()),
            Subject::CountIndex => return only_in(place.count, "count.index", "a block that sets `count`"),
            Subject::EachKey | Subject::EachValue => {
                return only_in(place.each, "each", "a block that sets `for_each`");
            }
            Subject::SelfObject => return only_in(place.self_object, "self", "a provisioner or a postcondition"),
            Subject::PathModule | Subject::PathRoot | Subject::PathCwd | Subject::Workspace | Subject::Applying => {
                return Ok(Source::Context);
            }
        };
        Ok(Source::Node(self.builder.id(key)))
    }

    fn resource(
        &mut self,
        resource: &Resource,
        key: &InstanceKey,
        reference: &Reference,
        place: Place,
    ) -> Result<Source, Diagnostic> {
        let resources = &self.module.module.resources;
        let Some(config) = resources.get(resource) else {
            let kind = if resource.mode == ResourceMode::Data { "data source" } else { "resource" };
            let error = self.undeclared(kind, &resource.to_string(), resources.keys().map(Resource::to_string));
            let as_data = Resource { mode: ResourceMode::Data, ..resource.clone() };
            return Err(if resources.contains_key(&as_data) {
                error.help(format!("did you mean `{as_data}`?"))
            } else {
                error
            });
        };
        let target = Key::Resource(resource.in_module(&self.module.path));
        let first_attribute = reference.remaining.first().and_then(|step| step.as_attribute());
        match (&config.repetition, first_attribute) {
            (Repetition::Single | Repetition::Enabled(_), _) if !key.is_none() => {
                return Err(Diagnostic::error(format!("`{resource}` has only one instance"))
                    .help("remove the index, or give the resource `count` or `for_each`"));
            }
            (Repetition::Count(_), Some(name)) if key.is_none() => {
                return Err(Diagnostic::error(format!("`{resource}` has `count`, so it needs an index"))
                    .help(format!("write `{resource}[0].{name}`, or `{resource}[*].{name}` for all instances")));
            }
            _ => {}
        }
        if let Some(check) = &config.check
            && !matches!(self.reader, Key::Check(_, reader) if reader == check)
        {
            return Err(Diagnostic::error(format!("`{resource}` can be read only inside the check `{check}`"))
                .help("declare the data source outside the check block"));
        }
        if target != *self.reader {
            Ok(Source::Node(self.builder.id(target)))
        } else if place.own_resource {
            Ok(Source::Own)
        } else {
            Err(Diagnostic::error(format!("`{resource}` refers to itself"))
                .help("use a local value for what is shared, or `self` in a postcondition"))
        }
    }

    fn module_call(&mut self, name: &Name, key: &InstanceKey, output: Option<&Name>) -> Result<Source, Diagnostic> {
        let (path, calls) = (&self.module.path, &self.module.module.calls);
        let config = calls.get(name).ok_or_else(|| self.undeclared("module", name, calls.keys()))?;
        let call = self.builder.id(Key::Call(path.clone(), name.clone()));
        // The call's own node has the error of a module that could not be loaded.
        let Some(child) = self.builder.run.config.module(&path.child(name.clone())) else {
            return Ok(Source::Module { call, outputs: [].into(), inside: None });
        };
        let declared = &child.module.outputs;
        // In `module.a.b`, `b` is a key if the call has `for_each`.
        let output = output.filter(|_| !key.is_none() || !config.repetition.has_keys());
        let names: Vec<&Name> = match output {
            Some(output) if !declared.contains_key(output) => {
                let error = Diagnostic::error(format!("`module.{name}` has no output `{output}`"));
                let error = error.help("declare it in that module");
                return Err(self.builder.suggestions.add(error, output, declared.keys()));
            }
            Some(output) => vec![output],
            None => declared.keys().collect(),
        };
        let outputs =
            names.iter().map(|&name| self.builder.id(Key::Output(child.path.clone(), name.clone()))).collect();
        let inside = output.is_none().then(|| self.builder.id(Key::Inside(path.clone(), name.clone())));
        Ok(Source::Module { call, outputs, inside })
    }

    fn undeclared<S: AsRef<str>>(
        &mut self,
        kind: &str,
        name: &str,
        declared: impl IntoIterator<Item = S>,
    ) -> Diagnostic {
        let error = Diagnostic::error(format!("this module declares no {kind} `{name}`"));
        self.builder.suggestions.add(error.help("declare it, or correct the name"), name, declared)
    }
}
