//! A later plan, or a result, may settle what a plan left unknown, and change nothing else.

use std::collections::HashSet;

use terrane_value::{Step, Value};

use super::{Findings, Violation, part};
use crate::{Block, Member, Nested};

/// Marks make no difference.
pub fn check_compatible(block: &Block, planned: &Value, actual: &Value) -> Vec<Violation> {
    let mut findings = Findings::default();
    findings.settled(Shape::Object(block), &planned.unmarked(), &actual.unmarked());
    findings.found
}

#[derive(Clone, Copy)]
enum Shape<'a> {
    Object(&'a Block),
    Blocks(&'a Nested),
    Plain,
}

impl Findings {
    fn settled(&mut self, shape: Shape<'_>, planned: &Value, actual: &Value) {
        if planned == actual || planned.is_null() && actual.is_null() {
            return;
        }
        if let Some(promises) = planned.refinements() {
            if !actual.ty().is_dynamic() && !actual.ty().conforms_to(planned.ty()) {
                self.note("has another type than was planned");
            } else if !promises.allows(actual) {
                self.note("is outside the range that was planned");
            }
            return;
        }
        match shape {
            // Providers are loose about how they say that there are no blocks.
            Shape::Blocks(_) if planned.is_null() || actual.is_null() || !actual.is_known() => {}
            _ if planned.is_null() => self.note("was planned to be absent, but is there"),
            _ if actual.is_null() => self.note("was planned to be there, but is absent"),
            _ if !actual.is_known() => self.note("was known in the plan, but is unknown now"),
            Shape::Object(block) => self.settled_object(block, planned, actual),
            Shape::Blocks(nested) => self.settled_elements(Shape::Object(&nested.block), planned, actual),
            Shape::Plain if planned.ty().is_primitive() || actual.ty().is_primitive() => {
                self.note("has another value than was planned");
            }
            Shape::Plain => self.settled_elements(Shape::Plain, planned, actual),
        }
    }

    fn settled_object(&mut self, block: &Block, planned: &Value, actual: &Value) {
        for (name, member) in block.members() {
            let shape = match member {
                Member::Attribute(_) => Shape::Plain,
                Member::Block(nested) if nested.is_single() => Shape::Object(&nested.block),
                Member::Block(nested) => Shape::Blocks(nested),
            };
            let (planned, actual) = (part(planned, name), part(actual, name));
            if planned != actual {
                self.under(Step::attr(name), |findings| findings.settled(shape, &planned, &actual));
            }
        }
    }

    fn settled_elements(&mut self, shape: Shape<'_>, planned: &Value, actual: &Value) {
        let (before, after) = (planned.children(), actual.children());
        if planned.ty().is_set() {
            let fits = |planned: &Value, actual: &Value| {
                let mut trial = Self::default();
                trial.settled(shape, planned, actual);
                trial.found.is_empty()
            };
            // Elements may merge once they are known, but none may appear.
            if after.len() > before.len() || !all_match(after, before, |a, p| fits(p, a)) {
                self.note("has an element that was not planned");
            } else if !all_match(before, after, fits) {
                self.note("lacks an element that was planned");
            }
        } else if before.len() != after.len() {
            self.note("has another number of elements than was planned");
        } else {
            for (index, element) in before.iter().enumerate() {
                let step = planned.step(index);
                match step.position_in(actual) {
                    Some(position) => self.under(step, |findings| findings.settled(shape, element, &after[position])),
                    None => self.under(step, |findings| findings.note("was planned to be there, but is absent")),
                }
            }
        }
    }
}

/// Whether each of `these` matches one of `those`. The search starts at the last match, as both are in much the same
/// order.
fn all_match(these: &[Value], those: &[Value], matches: impl Fn(&Value, &Value) -> bool) -> bool {
    let exact: HashSet<&Value> = those.iter().collect();
    let mut start = 0;
    these.iter().filter(|this| !exact.contains(this)).all(|this| {
        let found = (start..those.len()).chain(0..start).find(|&index| matches(this, &those[index]));
        found.inspect(|&index| start = index).is_some()
    })
}
