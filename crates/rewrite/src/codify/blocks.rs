//! Tracing from a resource's body: its arguments, and its nested blocks, written out or `dynamic`.

use std::rc::Rc;

use terrane_discover::generate::block_code;
use terrane_provider::{Attribute, Block, Dynamic, Member, Nested, Nesting, Secrets, decode, made_kind};
use terrane_syntax::{Body, Content, Span};
use terrane_value::{Step, Type, Value};

use super::Obstacle;
use super::operations::{Action, Operation, between, is_alike};
use super::secrets::holds_one;
use super::text::{Container, Kind, NewItem};
use super::tracer::{Origin, Place, Tracer, Way, key_at};
use super::wanted::{self, Manner, Sides};

/// A body, with its schema.
#[derive(Clone, Copy)]
pub(super) struct Written<'w> {
    pub body: &'w Body,
    pub schema: &'w Block,
    pub place: &'w Place,
}

/// One nested block.
struct Item {
    /// The position of the block that is written, which may make several.
    block: usize,
    body: Body,
    place: Place,
    /// For one of a `dynamic` block, the way to its element.
    step: Option<Step>,
}

impl<'a> Tracer<'a> {
    /// Makes one argument or kind of block say what the object has. `planned` and `found` keep their marks.
    pub fn trace_member(&mut self, written: Written, name: &str, planned: &Value, found: &Value) {
        let Written { body, schema, place } = written;
        let (Ok(config), Some(member)) = (decode(body, schema, &place.scope), schema.member(name)) else {
            return self.stop(Obstacle::Computed, body.anchor());
        };
        let Some(sides) = (Sides { written: &config, planned, found }).differing(name) else { return };
        let content = body.partial_content(schema).0;
        let outer = std::mem::replace(&mut self.argument, name.to_owned());
        match (member, schema.written_as_block(name).filter(|_| content.attribute(name).is_none())) {
            (Member::Attribute(attribute), _) if attribute.is_computed_only() => {}
            (_, Some(nested)) if nested.nesting != Nesting::Map => {
                self.trace_blocks(written, &content, name, &nested, sides)
            }
            (Member::Attribute(attribute), _) => self.trace_attribute(written, &content, name, attribute, sides),
            (Member::Block(_), _) => self.stop(Obstacle::Computed, body.anchor()),
        }
        self.argument = outer;
    }

    fn trace_attribute(
        &mut self,
        written: Written,
        content: &Content,
        name: &str,
        attribute: &Attribute,
        marked: Sides,
    ) {
        let Written { body, schema, place } = written;
        let span = content.attribute(name).map_or(body.anchor().clone(), |it| it.span());
        let [config, planned, found] = [marked.written, marked.planned, marked.found].map(Value::unmarked);
        // What the provider derives, such as all tags with the default ones, follows from the rest.
        if config.is_null() && attribute.computed && (name.ends_with("_all") || found.is_null()) {
            return self.stop(Obstacle::Derived, &span);
        }
        let manner = self.attempt.manner;
        let new = wanted::argument(
            schema,
            name,
            attribute,
            Sides { written: &config, planned: &planned, found: &found },
            manner,
        );
        let (secret, operations): (Vec<_>, Vec<_>) = between(&config, &new)
            .into_iter()
            .partition(|it| attribute.sensitive || is_secret(self.sources.secrets, it, name, marked));
        if !secret.is_empty() {
            self.stop(Obstacle::Sensitive, &span);
        }
        let is_unset = found.is_null()
            || (found.is_blank() && manner == Manner::Tidy && !matches!(found.ty(), Type::Number | Type::Bool));
        match content.expr(name) {
            _ if operations.is_empty() => {}
            Some(expr)
                if is_unset
                    && secret.is_empty()
                    && attribute.optional
                    && !attribute.computed
                    && expr.traversals().is_empty() =>
            {
                self.edit_body(body, content, place, &[name], Vec::new());
            }
            Some(expr) => self.trace(expr, place, operations),
            None => self.edit_body(body, content, place, &[], vec![(name.to_owned(), new)]),
        }
    }

    fn trace_blocks(&mut self, written: Written, content: &Content, name: &str, nested: &Nested, sides: Sides) {
        let all = |value: &Value| {
            if nested.is_single() {
                Vec::from_iter((!value.is_null()).then(|| value.clone()))
            } else {
                value.children().to_vec()
            }
        };
        let (planned, found) = (all(sides.planned), all(sides.found));
        let items =
            items(content, name, written.place).filter(|_| !sides.found.is_marked() && !sides.planned.is_marked());
        let decoded = |items: &Vec<Item>| {
            items.iter().map(|it| decode(&it.body, &nested.block, &it.place.scope).ok()).collect::<Option<Vec<_>>>()
        };
        let Some((configs, items)) = items.and_then(|items| Some((decoded(&items)?, items))) else {
            let is_secret = sides.found.contains_marks() || sides.planned.contains_marks();
            return self.stop(if is_secret { Obstacle::Sensitive } else { Obstacle::Computed }, written.body.anchor());
        };
        let plain = |values: &[Value]| values.iter().map(Value::unmarked).collect::<Vec<_>>();
        let pairs = wanted::pair_up(nested, &plain(&configs), &plain(&planned), &plain(&found), self.attempt.manner);
        let (mut removed, mut dropped) = (Vec::new(), vec![Vec::new(); content.blocks.len()]);
        for (pair, item) in pairs.iter().zip(&items) {
            match (pair.found, &item.step) {
                (Some(index), _) => {
                    let inner = Written { body: &item.body, schema: &nested.block, place: &item.place };
                    nested
                        .block
                        .names()
                        .for_each(|member| self.trace_member(inner, member, &pair.planned, &found[index]));
                }
                (None, None) => removed.push(item.block),
                (None, Some(step)) => dropped[item.block].push(Operation::remove(step.clone())),
            }
        }
        let mut added: Vec<_> = (0..found.len())
            .filter(|&index| pairs.iter().all(|it| it.found != Some(index)))
            .map(|index| &found[index])
            .collect();
        if added.iter().any(|block| block.contains_marks() || holds_one(self.sources.secrets, name, block)) {
            self.stop(Obstacle::Sensitive, written.body.anchor());
            added.clear();
        }
        let dynamics = content.blocks.iter().enumerate().filter(|(_, block)| &**made_kind(block) == name);
        let dynamics: Vec<_> =
            dynamics.filter_map(|(index, block)| Some((index, Dynamic::read(block, false)?.ok()?))).collect();
        // A new block joins the collection of a `dynamic` one if it can, and else is written out.
        let takers = dynamics.iter().rev().filter(|_| !added.is_empty()).map(|(index, _)| Some(*index)).chain([None]);
        let way = |taker: Option<usize>| -> Way<'_, 'a> {
            let (dynamics, added, removed, mut dropped) = (&dynamics, &added, &removed, dropped.clone());
            Box::new(move |tracer| {
                for (index, dynamic) in dynamics {
                    let mut operations = std::mem::take(&mut dropped[*index]);
                    if taker == Some(*index) {
                        operations.extend(
                            added
                                .iter()
                                .filter_map(|found| tracer.element_for(dynamic, written.place, &nested.block, found)),
                        );
                    }
                    tracer.trace(&dynamic.for_each, written.place, operations);
                }
                tracer.edit_blocks(
                    written,
                    content,
                    name,
                    &nested.block,
                    removed,
                    if taker.is_none() { added } else { &[] },
                );
            })
        };
        self.choose(takers.map(way));
    }

    fn edit_blocks(
        &mut self,
        written: Written,
        content: &Content,
        name: &str,
        schema: &Block,
        removed: &[usize],
        added: &[&Value],
    ) {
        if removed.is_empty() && added.is_empty() {
            return;
        }
        if written.body.as_native().is_none() {
            let is_json = written.body.span().file().is_json();
            return self.stop(if is_json { Obstacle::JsonBlock } else { Obstacle::Overridden }, written.body.anchor());
        }
        let mut items: Vec<Span> =
            content.attributes.iter().map(|it| it.span()).chain(content.blocks.iter().map(|it| it.span())).collect();
        items.sort_by_key(|item| item.range().start);
        let item_of = |block: usize| items.iter().position(|item| *item == content.blocks[block].span());
        let sibling = (0..content.blocks.len())
            .rfind(|index| &**made_kind(&content.blocks[*index]) == name && !removed.contains(index));
        let new = |found: &&Value| {
            let config =
                wanted::new_block(schema, found, self.attempt.manner, written.schema.attributes.contains_key(name));
            let code = self.referring(written.place, |refer| block_code(name, schema, &config, refer));
            NewItem { key: String::new(), code, after: sibling.and_then(item_of) }
        };
        let (added, removed): (Vec<_>, Vec<_>) =
            (added.iter().map(new).collect(), removed.iter().filter_map(|block| item_of(*block)).collect());
        self.edit_container(
            &Container { span: written.body.span().clone(), items, kind: Kind::Body },
            &removed,
            &added,
        );
    }

    /// What adds the element from which a `dynamic` block would make this one.
    fn element_for(&mut self, dynamic: &Dynamic, outer: &Place, schema: &Block, found: &Value) -> Option<Operation> {
        let pair = Value::object([("key", Value::unknown(Type::String)), ("value", Value::empty_object())]);
        let (place, content) =
            (outer.bind(&dynamic.iterator, pair, Origin::New, true), dynamic.content.partial_content(schema).0);
        let mut key = None;
        let element = self.new_element(|tracer| {
            for (argument, value) in content.attributes.iter().filter_map(|it| Some((it, found.attr(&it.name)?))) {
                let is_so = |now: Value| is_alike(&now, value) || (now.is_blank() && value.is_blank());
                if argument.expr.span().text() == format!("{}.key", dynamic.iterator) {
                    key = value.as_name().cloned();
                } else if !place.value(&argument.expr).is_some_and(is_so) {
                    tracer.trace(&argument.expr, &place, vec![Operation::set(value.clone())]);
                }
            }
        });
        match (outer.value(&dynamic.for_each).is_some_and(|it| it.entries().is_some()), key) {
            (true, Some(key)) => Some(Operation::set(element).under(&[Step::Key(key)])),
            (false, key) if !element.is_blank() || key.is_some() => {
                Some(Operation::append(key.filter(|_| element.is_blank()).map_or(element, Value::string)))
            }
            _ => {
                self.stop(Obstacle::Computed, dynamic.for_each.span());
                None
            }
        }
    }
}

fn items(content: &Content, name: &str, place: &Place) -> Option<Vec<Item>> {
    let (mut items, outer) = (Vec::new(), Rc::new(place.clone()));
    for (index, block) in content.blocks.iter().enumerate().filter(|(_, block)| &**made_kind(block) == name) {
        let Some(dynamic) = Dynamic::read(block, false) else {
            items.push(Item { block: index, body: block.body.clone(), place: place.clone(), step: None });
            continue;
        };
        let dynamic = dynamic.ok()?;
        let collection = terrane_lang::evaluate(&dynamic.for_each, &place.scope)
            .ok()
            .filter(|it| it.is_known() && !it.is_marked())?;
        for (position, element) in collection.children().iter().enumerate() {
            let step = collection.step(position);
            let pair = Value::object([("key", key_at(&step)), ("value", element.clone())]);
            let origin =
                Origin::Element { collection: dynamic.for_each.clone(), place: outer.clone(), step: step.clone() };
            let place = place.bind(&dynamic.iterator, pair, origin, true);
            items.push(Item { block: index, body: dynamic.content.clone(), place, step: Some(step) });
        }
    }
    Some(items)
}

/// Whether an operation would write a secret, or show one in the line that it changes.
fn is_secret(known: &Secrets, operation: &Operation, name: &str, marked: Sides) -> bool {
    let touches_marks = |whole: &Value| {
        let mut part = whole;
        for step in &operation.path {
            match part.get_path(std::slice::from_ref(step)).filter(|_| !part.is_marked()) {
                Some(inner) => part = inner,
                None => return part.is_marked() || (step.name().is_none() && part.contains_marks()),
            }
        }
        part.contains_marks()
    };
    let looks_secret = |value: &Value| match operation.path.last().and_then(Step::name) {
        Some(key) => holds_one(known, name, &Value::map(value.ty().clone(), [(key, value.clone())])),
        None => holds_one(known, name, value),
    };
    let new = match &operation.action {
        Action::Set(value) | Action::Append(value) => Some(value),
        Action::Remove => None,
    };
    touches_marks(marked.written) || touches_marks(marked.found) || new.is_some_and(looks_secret)
}
