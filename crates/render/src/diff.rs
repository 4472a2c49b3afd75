//! The difference between two values, as a tree that says what to show and nothing of how.

mod blocks;
mod strings;
mod values;

use terrane_provider::Block;
use terrane_value::{Name, Path, Step, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Keep,
    Add,
    Remove,
    Update,
}

pub(crate) struct Diff {
    pub verb: Verb,
    pub forces_replacement: bool,
    pub shape: Shape,
}

pub(crate) enum Shape {
    /// A primitive or a null, on one side or both.
    Scalar {
        before: Option<Value>,
        after: Option<Value>,
    },
    Lines(Vec<(Verb, String)>),
    /// A string that holds a JSON document.
    Json(Box<Diff>),
    /// Elements, of which the neighbours of a change are shown too.
    List(Vec<Diff>),
    /// Elements, of which only the changed ones are shown.
    Set(Vec<Diff>),
    Map(Vec<(Name, Diff)>),
    Object(Vec<(Name, Diff)>),
    /// The inside of a block, or of a nested attribute.
    Body {
        attributes: Vec<(Name, Diff)>,
        blocks: Vec<Blocks>,
    },
    /// With the removal of what was there before.
    Unknown(Option<Box<Diff>>),
    /// The removal of one kind of value, and the addition of another.
    Retyped(Box<[Diff; 2]>),
    Sensitive(Option<Remarked>),
    WriteOnly,
}

/// The nested blocks of one type, each with its label if it has one.
pub(crate) struct Blocks {
    pub name: Name,
    pub items: Vec<(Option<Name>, Diff)>,
}

/// A value becomes sensitive, or stops being so.
pub(crate) struct Remarked {
    pub becomes_sensitive: bool,
    pub same_value: bool,
}

impl Diff {
    /// Compares two objects of a resource type. A null is no object.
    pub(crate) fn of_objects(
        schema: &Block,
        before: &Value,
        after: &Value,
        replace_paths: &[Path],
        shows_sensitive: bool,
    ) -> Self {
        let paths = replace_paths.iter().map(|path| &**path).collect();
        let mut pair = Pair { replace_paths: paths, shows_sensitive, ..Pair::new(before, after).without_nulls() };
        let diff = blocks::body(schema, &pair);
        if diff.is_changed() || before == after {
            return diff;
        }
        // A change must never look like none.
        pair.exact = true;
        blocks::body(schema, &pair)
    }

    /// Compares two values of no declared type. A null is no value.
    pub(crate) fn of_values(before: &Value, after: &Value) -> Self {
        values::compare(&Pair::new(before, after).without_nulls(), None)
    }

    /// A value that stays as it is, read by its own type.
    pub(crate) fn of_value(value: &Value) -> Self {
        values::compare(&Pair { exact: true, ..Pair::new(value, value) }, Some(value.ty()))
    }

    pub(crate) fn is_changed(&self) -> bool {
        self.verb != Verb::Keep
    }
}

/// What stands at one place before and after. `None` is nothing at all, which is not a null.
#[derive(Clone, Default)]
struct Pair<'a> {
    before: Option<&'a Value>,
    after: Option<&'a Value>,
    /// What is left of each path that forces a replacement and leads through this place.
    replace_paths: Vec<&'a [Step]>,
    /// Tells an empty string from a null. Older providers swap the two freely, so as a rule that is only noise.
    exact: bool,
    /// Shows even the attributes that their schema calls sensitive.
    shows_sensitive: bool,
}

impl<'a> Pair<'a> {
    fn new(before: &'a Value, after: &'a Value) -> Self {
        Self { before: Some(before), after: Some(after), ..Self::default() }
    }

    fn sides(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.before.into_iter().chain(self.after)
    }

    fn is_empty(&self) -> bool {
        self.before.is_none() && self.after.is_none()
    }

    fn keeping(self, keep: impl Fn(&Value) -> bool) -> Self {
        Self { before: self.before.filter(|side| keep(side)), after: self.after.filter(|side| keep(side)), ..self }
    }

    fn without_nulls(self) -> Self {
        self.keeping(|side| !side.is_null())
    }

    /// Other values in the same place, which do not themselves account for a replacement.
    fn with(&self, before: Option<&'a Value>, after: Option<&'a Value>) -> Self {
        Self { before, after, replace_paths: Vec::new(), ..*self }
    }

    fn part(&self, before: Option<&'a Value>, after: Option<&'a Value>, leads_here: impl Fn(&Step) -> bool) -> Self {
        let onward = self.replace_paths.iter().filter_map(|path| path.split_first());
        let replace_paths = onward.filter(|(step, _)| leads_here(step)).map(|(_, rest)| rest).collect();
        Self { before, after, replace_paths, ..*self }
    }

    fn entry(&self, name: &str) -> Self {
        let of = |side: Option<&'a Value>| side?.attr(name);
        self.part(of(self.before), of(self.after), |step| step.name() == Some(name))
    }

    /// The keys of both sides, in order.
    fn keys(&self) -> Vec<&'a Name> {
        let mut keys: Vec<_> = self.sides().filter_map(Value::entries).flat_map(|entries| entries.keys()).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    fn elements(&self) -> (&'a [Value], &'a [Value]) {
        let of = |side: Option<&'a Value>| side.and_then(Value::elements).unwrap_or_default();
        (of(self.before), of(self.after))
    }

    fn at(&self, old: Option<usize>, new: Option<usize>) -> Self {
        let (before, after) = self.elements();
        let (before, after) = (old.and_then(|old| before.get(old)), new.and_then(|new| after.get(new)));
        self.part(before, after, |step| match step {
            Step::Index(index) => Some(*index) == new.or(old),
            Step::Element(element) => [before, after].contains(&Some(element)),
            _ => false,
        })
    }

    fn forces_replacement(&self) -> bool {
        self.replace_paths.iter().any(|path| path.is_empty())
    }

    /// `differs` is asked only if there are two sides.
    fn verb(&self, differs: impl FnOnce() -> bool) -> Verb {
        match (self.before, self.after) {
            (None, Some(_)) => Verb::Add,
            (Some(_), None) => Verb::Remove,
            (Some(_), Some(_)) if differs() => Verb::Update,
            _ => Verb::Keep,
        }
    }

    fn diff(&self, verb: Verb, shape: Shape) -> Diff {
        Diff { verb, forces_replacement: verb != Verb::Keep && self.forces_replacement(), shape }
    }

    /// A difference whose parts are not shown, so that it answers for any replacement that they force.
    fn opaque(&self, verb: Verb, shape: Shape) -> Diff {
        Diff { verb, forces_replacement: verb != Verb::Keep && !self.replace_paths.is_empty(), shape }
    }

    /// Hides a sensitive value and stands in for an unknown one; leaves all else to `known`.
    fn guarded(&self, known: impl Fn(&Pair<'a>) -> Diff) -> Diff {
        if self.sides().any(Value::is_sensitive) {
            return self.sensitive(true);
        }
        if self.after.is_none_or(Value::is_known) {
            return known(self);
        }
        let before = self.before.filter(|before| !before.is_null());
        let removal = before.map(|before| Box::new(known(&self.with(Some(before), None))));
        self.opaque(self.verb(|| true), Shape::Unknown(removal))
    }

    fn sensitive(&self, by_marks_alone: bool) -> Diff {
        let both = self.before.zip(self.after);
        let same_value = both.is_some_and(|(old, new)| new.is_wholly_known() && old.unmarked() == new.unmarked());
        let remarked = both
            .filter(|(old, new)| by_marks_alone && old.is_sensitive() != new.is_sensitive())
            .map(|(_, new)| Remarked { becomes_sensitive: new.is_sensitive(), same_value });
        self.opaque(self.verb(|| !same_value || remarked.is_some()), Shape::Sensitive(remarked))
    }
}
