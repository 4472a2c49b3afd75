//! Tracing through the functions that can be turned round.

use std::collections::BTreeMap;

use terrane_discover::generate::decode_document;
use terrane_lang::evaluate;
use terrane_syntax::{Call, Expr, ExprKind, SourceFile, parse_expression};
use terrane_value::{Step, Value};

use super::Obstacle;
use super::expressions::{step_for, under};
use super::operations::{Action, Operation, aligned, position, replacement};
use super::tracer::{Place, Tracer, Way};
use super::wanted::Manner;

impl<'a> Tracer<'a> {
    pub fn trace_call(&mut self, expr: &Expr, call: &Call, place: &Place, operations: Vec<Operation>) {
        if call.expand_final || self.turn_round(expr, call, place, operations).is_none() {
            self.stop(Obstacle::Computed, expr.span());
        }
    }

    fn turn_round(&mut self, expr: &Expr, call: &Call, place: &Place, operations: Vec<Operation>) -> Option<()> {
        let whole = || Operation::set(place.result(expr, &operations));
        match (&*call.name, &call.arguments[..]) {
            ("tomap" | "tostring" | "tonumber" | "tobool", [inner]) => self.trace(inner, place, operations),
            ("tolist" | "toset" | "distinct" | "sort" | "compact", [inner]) => {
                self.trace(inner, place, by_element(&place.value(expr)?, operations));
            }
            ("one", [inner]) => self.trace(inner, place, under(&[Step::Index(0)], operations)),
            ("element", [list, index]) => {
                let index =
                    place.value(index)?.as_number()?.as_usize()?.checked_rem(place.value(list)?.children().len())?;
                self.trace(list, place, under(&[Step::Index(index)], operations));
            }
            ("lookup", [map, key, rest @ ..]) => {
                let step = step_for(&place.value(key)?)?;
                if position(&place.value(map)?, &step).is_some() {
                    self.trace(map, place, under(&[step], operations));
                } else {
                    let entry = (map, vec![whole().under(&[step])]);
                    self.trace_one_of(
                        place,
                        [entry].into_iter().chain(rest.iter().map(|default| (default, operations.clone()))),
                    );
                }
            }
            // What comes first is the more specific, and may be set although it is not yet.
            (name @ ("try" | "coalesce"), arguments) => {
                let is_taken = |argument| {
                    place.value(argument).is_some_and(|it| name == "try" || !(it.is_null() || it.as_str() == Some("")))
                };
                let taken = arguments.iter().position(is_taken).unwrap_or(0);
                let earlier = arguments[..taken].iter().map(|argument| (argument, vec![whole()]));
                self.trace_one_of(place, earlier.chain([(arguments.get(taken)?, operations.clone())]));
            }
            ("merge", arguments) => self.trace_merge(arguments, place, operations)?,
            ("concat", arguments) => self.trace_concat(arguments, place, operations)?,
            ("flatten", [lists]) => match lists.kind() {
                ExprKind::Tuple(lists) => self.trace_concat(lists, place, operations)?,
                _ => return None,
            },
            ("split", [separator, text]) => {
                let result = place.result(expr, &operations);
                let parts: Vec<_> =
                    result.children().iter().filter_map(Value::as_str).filter(|part| !part.is_empty()).collect();
                self.trace(
                    text,
                    place,
                    vec![Operation::set(Value::string(parts.join(place.value(separator)?.as_str()?)))],
                );
            }
            ("join", [separator, list]) => {
                let separator = place.value(separator)?;
                let parts = replacement(&operations)?.as_str()?.split(separator.as_str().filter(|it| !it.is_empty())?);
                self.trace(
                    list,
                    place,
                    vec![Operation::set(Value::tuple(parts.map(Value::string).collect::<Vec<_>>()))],
                );
            }
            ("jsonencode", [document]) => {
                self.trace_document(document, place, &decode_document(replacement(&operations)?)?)
            }
            ("yamlencode", [document]) => {
                let decode = parse_expression(&SourceFile::new("<codify>", "yamldecode(text)")).ok()?;
                let new = evaluate(&decode, &place.scope.with("text", replacement(&operations)?.clone())).ok()?;
                self.trace_document(document, place, &new);
            }
            _ => return None,
        }
        Some(())
    }

    pub fn trace_document(&mut self, document: &Expr, place: &Place, new: &Value) {
        let old = place.value(document).filter(|_| self.attempt.manner == Manner::Tidy);
        // Inside a document, only an id or an ARN is a reference, and text that looks like JSON is text.
        let argument = std::mem::take(&mut self.argument);
        self.trace(document, place, vec![Operation::set(old.map_or(new.clone(), |old| aligned(&old, new)))]);
        self.argument = argument;
    }

    fn trace_one_of<'e>(&mut self, place: &Place, options: impl Iterator<Item = (&'e Expr, Vec<Operation>)>) {
        self.choose(
            options.map(|(expr, operations)| {
                Box::new(move |it: &mut Self| it.trace(expr, place, operations)) as Way<'_, 'a>
            }),
        );
    }

    /// A key is changed in the argument that it comes from, and taken out of every one that has it.
    fn trace_merge(&mut self, arguments: &[Expr], place: &Place, operations: Vec<Operation>) -> Option<()> {
        let values: Vec<_> = arguments.iter().map(|argument| place.value(argument)).collect::<Option<_>>()?;
        let (mut by_argument, mut new) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for operation in operations {
            let (step, rest) = operation.split()?;
            let holders = (0..values.len()).rev().filter(|&index| position(&values[index], step).is_some());
            let holders: Vec<_> = holders.take(if rest.is_removal() { usize::MAX } else { 1 }).collect();
            holders.iter().for_each(|&index| by_argument.entry(index).or_default().push(operation.clone()));
            new.extend(holders.is_empty().then_some(operation));
        }
        self.distribute(arguments, place, by_argument, new);
        Some(())
    }

    fn trace_concat(&mut self, arguments: &[Expr], place: &Place, operations: Vec<Operation>) -> Option<()> {
        let lists: Vec<_> =
            arguments.iter().map(|it| place.value(it).filter(|it| it.elements().is_some())).collect::<Option<_>>()?;
        let places = lists
            .iter()
            .enumerate()
            .flat_map(|(argument, list)| (0..list.children().len()).map(move |index| (argument, list.step(index))));
        let (places, all): (Vec<_>, _) =
            (places.collect(), Value::tuple(lists.iter().flat_map(Value::children).cloned().collect::<Vec<_>>()));
        let (mut by_argument, mut new) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for operation in operations {
            match operation.split() {
                Some((step, rest)) => {
                    let (argument, step) = &places[position(&all, step)?];
                    by_argument.entry(*argument).or_default().push(rest.under(std::slice::from_ref(step)));
                }
                None if matches!(operation.action, Action::Append(_)) => new.push(operation),
                None => return None,
            }
        }
        self.distribute(arguments, place, by_argument, new);
        Some(())
    }

    /// What is new goes to an argument that nobody else reads, if there is one: the last that is written out or belongs to
    /// the instance, and else the last of all.
    fn distribute(
        &mut self,
        arguments: &[Expr],
        place: &Place,
        by_argument: BTreeMap<usize, Vec<Operation>>,
        new: Vec<Operation>,
    ) {
        let is_own = |argument: &Expr| {
            let is_bound =
                |read: &&terrane_syntax::Traversal| place.bindings.iter().any(|(name, _)| *name == read.root);
            let is_literal = matches!(argument.kind(), ExprKind::Object(_) | ExprKind::Tuple(_));
            (!is_literal && argument.traversals().iter().any(is_bound), is_literal && place.module.is_root())
        };
        let mut takers: Vec<_> = (0..arguments.len()).collect();
        takers.sort_by_key(|&index| std::cmp::Reverse((is_own(&arguments[index]), index)));
        takers.truncate(if new.is_empty() { 1 } else { usize::MAX });
        let way = |taker: usize| -> Way<'_, 'a> {
            let mut by_argument = by_argument.clone();
            by_argument.entry(taker).or_default().extend(new.iter().cloned());
            Box::new(move |tracer| {
                by_argument
                    .into_iter()
                    .for_each(|(index, operations)| tracer.trace(&arguments[index], place, operations))
            })
        };
        self.choose(takers.into_iter().map(way));
    }
}

/// For a function that moves elements about.
fn by_element(list: &Value, mut operations: Vec<Operation>) -> Vec<Operation> {
    for step in operations.iter_mut().filter_map(|operation| operation.path.first_mut()) {
        if let Step::Index(index) = step
            && let Some(element) = list.index(*index)
        {
            *step = Step::Element(element.clone());
        }
    }
    operations
}
