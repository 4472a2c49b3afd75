//! Walking and rewriting the parts of a value. Parts with nothing to change are shared, not visited.

use crate::{Marks, Path, Step, Value};

impl Value {
    /// The part at `path`, without the marks of what holds it. There is none below a null or an unknown.
    pub fn get_path(&self, path: &[Step]) -> Option<&Value> {
        path.iter().try_fold(self, |value, step| Some(&value.children()[step.position_in(value)?]))
    }

    /// The value with the part at `path` replaced, if there is such a part.
    pub fn set_path(&self, path: &[Step], replacement: Value) -> Option<Value> {
        let Some((step, rest)) = path.split_first() else { return Some(replacement) };
        let position = step.position_in(self)?;
        let mut children = self.children().to_vec();
        children[position] = children[position].set_path(rest, replacement)?;
        Some(self.with_children(children))
    }

    /// Visits the value and then, wherever `visit` returns true, its parts.
    pub fn walk(&self, visit: &mut impl FnMut(&Path, &Value) -> bool) {
        self.walk_at(&mut Path::new(), visit);
    }

    fn walk_at(&self, path: &mut Path, visit: &mut impl FnMut(&Path, &Value) -> bool) {
        if visit(path, self) {
            for (index, child) in self.children().iter().enumerate() {
                path.push(self.step(index));
                child.walk_at(path, visit);
                path.pop();
            }
        }
    }

    /// Replaces every part, innermost first, and last the value itself.
    #[must_use]
    pub fn transform(&self, replace: &mut impl FnMut(&Path, Value) -> Value) -> Value {
        self.transform_at(&mut Path::new(), replace)
    }

    fn transform_at(&self, path: &mut Path, replace: &mut impl FnMut(&Path, Value) -> Value) -> Value {
        let rebuilt = self.map_children(|index, child| {
            path.push(self.step(index));
            let child = child.transform_at(path, replace);
            path.pop();
            child
        });
        replace(path, rebuilt)
    }

    /// Replaces each of `children()`, and shares the value if none changes.
    #[must_use]
    pub fn map_children(&self, mut replace: impl FnMut(usize, &Value) -> Value) -> Value {
        let old = self.children();
        let new: Vec<_> = old.iter().enumerate().map(|(index, child)| replace(index, child)).collect();
        if new.iter().zip(old).all(|(new, old)| new.is_same(old)) { self.clone() } else { self.with_children(new) }
    }

    /// The value with each unknown replaced by a null of its type.
    #[must_use]
    pub fn unknown_as_null(&self) -> Value {
        if !self.is_known() {
            Value::null(self.ty().clone()).mark(self.marks())
        } else if self.is_wholly_known() {
            self.clone()
        } else {
            self.map_children(|_, child| child.unknown_as_null())
        }
    }

    /// The value with no mark anywhere.
    #[must_use]
    pub fn unmarked(&self) -> Value {
        self.without_marks(self.deep_marks())
    }

    /// The value with these marks nowhere.
    #[must_use]
    pub fn without_marks(&self, marks: Marks) -> Value {
        let inner = self.composite().map_or(Marks::NONE, |composite| composite.inner_marks);
        let value = if inner.without(marks) == inner {
            self.clone()
        } else {
            self.map_children(|_, child| child.without_marks(marks))
        };
        value.with_marks(self.marks().without(marks))
    }

    /// Every marked part, outermost first.
    pub fn marked_paths(&self) -> Vec<(Path, Marks)> {
        let mut found = Vec::new();
        self.walk(&mut |path, part| {
            if part.is_marked() {
                found.push((path.clone(), part.marks()));
            }
            part.composite().is_some_and(|composite| !composite.inner_marks.is_empty())
        });
        found
    }

    /// The value with no mark anywhere, and what [`Value::mark_paths`] needs to put them back.
    pub fn unmark_deep(&self) -> (Value, Vec<(Path, Marks)>) {
        (self.unmarked(), self.marked_paths())
    }

    /// Adds marks to parts. A path that leads nowhere is ignored, and one into a set marks the set.
    #[must_use]
    pub fn mark_paths(&self, paths: &[(Path, Marks)]) -> Value {
        self.mark_suffixes(paths.iter().map(|(path, marks)| (&**path, *marks)))
    }

    fn mark_suffixes<'a>(&self, paths: impl IntoIterator<Item = (&'a [Step], Marks)>) -> Value {
        let mut own = Marks::NONE;
        let mut below = Vec::new();
        for (path, marks) in paths {
            match path.split_first() {
                Some((step, rest)) if !self.ty().is_set() => {
                    below.extend(step.position_in(self).map(|position| (position, rest, marks)));
                }
                _ => own |= marks,
            }
        }
        if below.is_empty() {
            return self.clone().mark(own);
        }
        below.sort_by_key(|(position, ..)| *position);
        let mut children = self.children().to_vec();
        for group in below.chunk_by(|a, b| a.0 == b.0) {
            let suffixes: Vec<_> = group.iter().map(|&(_, rest, marks)| (rest, marks)).collect();
            children[group[0].0] = children[group[0].0].mark_suffixes(suffixes);
        }
        self.with_children(children).mark(own)
    }
}
