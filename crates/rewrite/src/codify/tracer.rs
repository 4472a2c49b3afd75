//! Following a value back to where it is written. This holds what a trace knows and gathers; the steps are in
//! `expressions`, `calls`, `templates`, `origins` and `blocks`.

use std::rc::Rc;

use terrane_address::{AbsResourceInstance, ModuleInstance};
use terrane_discover::generate::{Refer, value_code};
use terrane_lang::{Scope, evaluate};
use terrane_syntax::{Expr, Name, Span};
use terrane_value::{Step, Value, json};

use super::Obstacle;
use super::operations::{Operation, applied};
use super::sources::Sources;
use super::text::{Container, NewItem, TextEdit};
use super::wanted::Manner;

/// Where an expression stands.
#[derive(Clone)]
pub(super) struct Place {
    pub module: ModuleInstance,
    pub scope: Scope,
    /// `each`, iterators and the variables of loops, the innermost last.
    pub bindings: Vec<(Name, Binding)>,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Code,
    /// A default or a file of variables, where nothing can be referred to or called.
    Constant,
    /// JSON inside a heredoc.
    Document,
}

#[derive(Clone)]
pub(super) struct Binding {
    pub origin: Origin,
    /// It has `key` and `value`, as `each` has.
    pub is_pair: bool,
}

#[derive(Clone)]
pub(super) enum Origin {
    Element {
        collection: Expr,
        place: Rc<Place>,
        step: Step,
    },
    /// An element that is yet to be added: what is asked of it says what it must hold.
    New,
    Key,
}

impl Place {
    pub fn value(&self, expr: &Expr) -> Option<Value> {
        evaluate(expr, &self.scope).ok().map(|value| value.unmarked())
    }

    /// The whole value of an expression after these operations.
    pub fn result(&self, expr: &Expr, operations: &[Operation]) -> Value {
        applied(&self.value(expr).unwrap_or_else(|| Value::null(terrane_value::Type::Dynamic)), operations)
    }

    pub fn bind(&self, name: &str, value: Value, origin: Origin, is_pair: bool) -> Self {
        let bindings = self.bindings.iter().cloned().chain([(name.into(), Binding { origin, is_pair })]).collect();
        Self { scope: self.scope.with(name, value), bindings, ..self.clone() }
    }
}

/// The key of an element, as a loop gives it.
pub(super) fn key_at(step: &Step) -> Value {
    match step {
        Step::Attr(name) | Step::Key(name) => Value::string(name.clone()),
        Step::Index(index) => Value::from(*index),
        Step::Element(element) => element.clone(),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub manner: Manner,
    /// Where a value could be put in several places, how many of them to pass over.
    pub choice: usize,
}

/// One way to bring a value about.
pub(super) type Way<'w, 'a> = Box<dyn FnOnce(&mut Tracer<'a>) + 'w>;

#[derive(Clone)]
pub(super) struct Tracer<'a> {
    pub sources: &'a Sources<'a>,
    pub address: AbsResourceInstance,
    /// The innermost argument that is being traced.
    pub argument: String,
    pub attempt: Attempt,
    pub edits: Vec<TextEdit>,
    pub obstacles: Vec<(Obstacle, Span)>,
    /// What has been asked of an [`Origin::New`].
    pub asked_of_new: Vec<Operation>,
}

impl<'a> Tracer<'a> {
    pub fn stop(&mut self, obstacle: Obstacle, span: &Span) {
        self.obstacles.push((obstacle, span.clone()));
    }

    /// Takes one of the ways that meet no obstacle. If all do, it tells of the first.
    pub fn choose<'w>(&mut self, ways: impl IntoIterator<Item = Way<'w, 'a>>) {
        let (mut open, mut first) = (Vec::new(), None);
        for way in ways {
            let mut fork = self.clone();
            way(&mut fork);
            if fork.obstacles.len() > self.obstacles.len() {
                first.get_or_insert(fork);
            } else if open.len() < self.attempt.choice {
                open.push(fork);
            } else {
                return *self = fork;
            }
        }
        if let Some(chosen) = open.pop().or(first) {
            *self = chosen;
        }
    }

    pub fn add_edits(&mut self, span: &Span, edits: impl IntoIterator<Item = TextEdit>) {
        match self.sources.obstacle_to_editing(span) {
            Some(obstacle) => self.stop(obstacle, span),
            None => self.edits.extend(edits),
        }
    }

    pub fn replace(&mut self, span: &Span, place: &Place, value: &Value) {
        self.add_edits(span, [TextEdit::replace(span, &self.code(span, place, value))]);
    }

    pub fn edit_container(&mut self, container: &Container, removed: &[usize], added: &[NewItem]) {
        if !removed.is_empty() || !added.is_empty() {
            self.add_edits(&container.span, container.edit(removed, added));
        }
    }

    /// A value as it is to be written in the file of `span`.
    pub fn code(&self, span: &Span, place: &Place, value: &Value) -> String {
        if span.file().is_json() || place.dialect == Dialect::Document {
            let text = json::encode_plain(value).unwrap_or_default();
            return if place.dialect == Dialect::Constant {
                text
            } else {
                text.replace("${", "$${").replace("%{", "%%{")
            };
        }
        // A tag that names an object does not depend on it.
        let argument = Some(self.argument.as_str()).filter(|name| place.dialect == Dialect::Code && *name != "tags");
        self.referring(place, |refer| value_code(value, argument, refer))
    }

    pub fn referring<T>(&self, place: &Place, write: impl FnOnce(&mut Refer) -> T) -> T {
        let may_refer =
            place.dialect == Dialect::Code && self.attempt.manner == Manner::Tidy && self.argument != "tags";
        write(&mut |argument, text| may_refer.then(|| self.sources.reference(&self.address, place, argument, text))?)
    }
}
