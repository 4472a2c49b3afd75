//! Evaluating a body to the object that its schema describes.

use std::collections::BTreeMap;

use terrane_lang::{Scope, evaluate};
use terrane_syntax::{self as syntax, Body, Diagnostic, Diagnostics, Expr, Name, Span};
use terrane_value::{Marks, Step, Type, Value, convert};

use super::dynamic::{Dynamic, made_kind};
use crate::{Attribute, Block, Member, Nested, Nesting};

/// Dynamic blocks inside one another multiply.
const MAX_BLOCKS: usize = 200_000;
/// No provider accepts a larger request.
const MAX_BODY_BYTES: usize = 256 << 20;

/// The result keeps its marks. Every error in the body is reported.
pub fn decode(body: &Body, schema: &Block, scope: &Scope) -> Result<Value, Diagnostics> {
    let mut decoder = Decoder { diagnostics: Diagnostics::new(), blocks_made: 0 };
    let value = decoder.object(body, schema, Context { scope: Some(scope), marks: Marks::NONE });
    if value.weight() > MAX_BODY_BYTES {
        let summary = format!("this block's values take more than the limit of {} MiB", MAX_BODY_BYTES >> 20);
        decoder.diagnostics.push(Diagnostic::error(summary).at(body.anchor()).help("pass large content as a file"));
    }
    // Each block that a dynamic one makes repeats its mistakes.
    decoder.diagnostics.sort();
    decoder.diagnostics.into_result(value)
}

struct Decoder {
    diagnostics: Diagnostics,
    blocks_made: usize,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    /// `None` inside a dynamic block whose `for_each` is unknown, where every argument is too.
    scope: Option<&'a Scope>,
    /// Those of the `for_each` that made this block, which go on each of its arguments.
    marks: Marks,
}

/// One block, written out or made.
struct Item {
    label: Option<Name>,
    header: Span,
    value: Value,
    /// It stands for any number of blocks.
    is_placeholder: bool,
}

impl Decoder {
    fn object(&mut self, body: &Body, schema: &Block, context: Context<'_>) -> Value {
        let content = self.diagnostics.absorb(body.content(&Written { schema, body }));
        let mut blocks: BTreeMap<&str, Vec<&syntax::Block>> = BTreeMap::new();
        for block in &content.blocks {
            blocks.entry(made_kind(block)).or_default().push(block);
        }
        let object = schema.build(|name, member| match (member, content.attribute(name), blocks.remove(name)) {
            (Member::Block(nested), _, written) => {
                let items = self.items(nested, &written.unwrap_or_default(), context);
                self.gather(name, nested, items, body)
            }
            (Member::Attribute(attribute), Some(argument), written) => {
                if let Some(written) = written {
                    let error = Diagnostic::error(format!("`{name}` is given both as an argument and as a block"));
                    self.diagnostics.push(error.at(&written[0].header).related(&argument.name_span, "the argument"));
                }
                let value = self.diagnostics.collect(argument_value(attribute, argument, context));
                value.unwrap_or_else(|| Value::unknown(attribute.ty.clone()))
            }
            (Member::Attribute(attribute), None, None) => Value::null(attribute.ty.clone()),
            (Member::Attribute(attribute), None, Some(written)) => {
                let nested = schema.written_as_block(name);
                let items = nested.as_ref().map(|nested| (nested, self.items(nested, &written, context)));
                match items {
                    Some((nested, items)) if !items.is_empty() => return self.gather(name, nested, items, body),
                    Some(_) => {}
                    None => self.diagnostics.push(no_such_block(schema, written[0])),
                }
                Value::null(attribute.ty.clone())
            }
        });
        self.diagnostics.extend(blocks.into_values().flatten().map(|block| no_such_block(schema, block)));
        object
    }

    fn items(&mut self, nested: &Nested, written: &[&syntax::Block], context: Context<'_>) -> Vec<Item> {
        let mut items = Vec::new();
        for block in written {
            match Dynamic::read(block, !nested.labels().is_empty()) {
                None => items.push(Item {
                    label: block.labels.first().cloned(),
                    header: block.header.clone(),
                    value: self.object(&block.body, &nested.block, context),
                    is_placeholder: context.scope.is_none(),
                }),
                Some(dynamic) => {
                    let made = dynamic.and_then(|dynamic| self.expand(&dynamic, &nested.block, &block.header, context));
                    // A placeholder keeps the failure from being reported again as a wrong number of blocks.
                    let failed = || vec![placeholder(&block.header, Value::unknown(nested.block.ty().clone()))];
                    items.extend(self.diagnostics.collect(made).unwrap_or_else(failed));
                }
            }
        }
        items
    }

    fn expand(
        &mut self,
        dynamic: &Dynamic,
        schema: &Block,
        header: &Span,
        context: Context<'_>,
    ) -> Result<Vec<Item>, Diagnostics> {
        let collection = collection(&dynamic.for_each, context)?;
        let marks = collection.marks();
        let Some(scope) = context.scope.filter(|_| collection.is_known()) else {
            return Ok(vec![placeholder(
                header,
                self.object(&dynamic.content, schema, Context { scope: None, marks }),
            )]);
        };
        let mut items = Vec::new();
        self.blocks_made += collection.children().len();
        for (index, element) in collection.children().iter().enumerate() {
            if self.blocks_made > MAX_BLOCKS {
                let error =
                    Diagnostic::error(format!("dynamic blocks make more than the limit of {MAX_BLOCKS} blocks"));
                return Err(error.at(header).help("split the resource, or shorten its `for_each`").into());
            }
            let key = match collection.step(index) {
                Step::Attr(name) | Step::Key(name) => Value::string(name),
                Step::Index(index) => Value::from(index),
                Step::Element(element) => element,
            };
            let iterator = Value::object([("key", key.mark(marks)), ("value", element.clone().mark(marks))]);
            let scope = scope.with(dynamic.iterator.clone(), iterator);
            items.push(Item {
                label: dynamic.label.as_ref().map(|label| label_text(label, &scope)).transpose()?,
                header: header.clone(),
                value: self.object(&dynamic.content, schema, Context { scope: Some(&scope), marks }),
                is_placeholder: false,
            });
        }
        Ok(items)
    }

    /// The value of all the blocks of one type.
    fn gather(&mut self, name: &str, nested: &Nested, mut items: Vec<Item>, parent: &Body) -> Value {
        if items.iter().any(|item| item.is_placeholder) {
            return match items.pop() {
                Some(item) if nested.is_single() => item.value,
                _ => Value::unknown(nested.block_type()),
            };
        }
        let most = if nested.is_single() { 1 } else { nested.max_items };
        if let Some(extra) = items.get(most).filter(|_| most > 0) {
            let error = Diagnostic::error(format!("too many `{name}` blocks")).at(&extra.header);
            self.diagnostics.push(error.detail(format!("At most {most} may be given, and there are {}.", items.len())));
        } else if items.len() < nested.min_items {
            let error = Diagnostic::error(format!("too few `{name}` blocks")).at(parent.anchor());
            let detail = format!("At least {} must be given, and there are {}.", nested.min_items, items.len());
            self.diagnostics.push(error.detail(detail).help(format!("add `{name} {{ ... }}`")));
        }
        let Some(first) = items.first() else { return nested.empty_value() };
        let element = nested.block.ty().clone();
        let values = items.iter().map(|item| item.value.clone());
        match nested.nesting {
            Nesting::Single | Nesting::Group => first.value.clone(),
            Nesting::List if nested.is_heterogeneous() => Value::tuple(values),
            Nesting::List => Value::list(element, values),
            Nesting::Set => convert(&Value::tuple(values), &Type::set(element)).unwrap_or_else(|cause| {
                let error = Diagnostic::error(format!("the `{name}` blocks differ in type")).at(&first.header);
                self.diagnostics.push(error.detail(cause.to_string()));
                nested.empty_value()
            }),
            Nesting::Map if nested.is_heterogeneous() => Value::object(self.by_label(name, items)),
            Nesting::Map => Value::map(element, self.by_label(name, items)),
        }
    }

    fn by_label(&mut self, name: &str, items: Vec<Item>) -> BTreeMap<Name, Value> {
        let mut entries = BTreeMap::new();
        for Item { label, header, value, .. } in items {
            let label = label.unwrap_or_default();
            if entries.insert(label.clone(), value).is_some() {
                self.diagnostics
                    .push(Diagnostic::error(format!("two `{name}` blocks are labelled {label:?}")).at(&header));
            }
        }
        entries
    }
}

/// A schema for one body: a required attribute that it writes as blocks is not missing.
struct Written<'a> {
    schema: &'a Block,
    body: &'a Body,
}

impl syntax::Schema for Written<'_> {
    fn has_attribute(&self, name: &str) -> bool {
        self.schema.has_attribute(name)
    }

    fn block_labels(&self, name: &str) -> Option<&[&str]> {
        self.schema.block_labels(name)
    }

    fn required(&self) -> Vec<&str> {
        let is_block = |name: &str| {
            self.block_labels(name).is_some()
                && self.body.partial_content(self.schema).0.blocks.iter().any(|block| &**made_kind(block) == name)
        };
        self.schema.required().into_iter().filter(|name| !is_block(name)).collect()
    }

    fn names(&self) -> Vec<&str> {
        syntax::Schema::names(self.schema)
    }
}

fn placeholder(header: &Span, value: Value) -> Item {
    Item { label: None, header: header.clone(), value, is_placeholder: true }
}

fn argument_value(
    schema: &Attribute,
    argument: &syntax::Attribute,
    context: Context<'_>,
) -> Result<Value, Diagnostics> {
    let Some(scope) = context.scope else { return Ok(Value::unknown(schema.ty.clone())) };
    let (name, span) = (&argument.name, argument.expr.span());
    let value = evaluate(&argument.expr, scope)?;
    if schema.is_computed_only() && value.is_certainly_not_null() {
        let error = Diagnostic::error(format!("`{name}` cannot be set")).at(span);
        return Err(error.detail("The provider decides its value.").help("remove the argument").into());
    }
    let value = convert(&value, &schema.constraint()).map_err(|cause| {
        Diagnostic::error(format!("`{name}` has a value of the wrong type")).at(span).label(cause.to_string())
    })?;
    Ok(value.mark(context.marks))
}

fn collection(for_each: &Expr, context: Context<'_>) -> Result<Value, Diagnostics> {
    let Some(scope) = context.scope else { return Ok(Value::dynamic()) };
    let value = evaluate(for_each, scope)?;
    let found = match value.ty() {
        _ if value.is_null() => "null".to_owned(),
        ty if ty.is_primitive() => format!("a {ty}"),
        _ => return Ok(value),
    };
    let error = Diagnostic::error("the `for_each` of a dynamic block must be a collection").at(for_each.span());
    Err(error.label(format!("this is {found}")).help("give a list, a set or a map; `[]` makes no blocks").into())
}

fn label_text(label: &Expr, scope: &Scope) -> Result<Name, Diagnostics> {
    let value = convert(&evaluate(label, scope)?, &Type::String).ok().filter(|value| !value.is_marked());
    let error = || Diagnostic::error("a block's label must be a string that is known and not secret").at(label.span());
    Ok(value.and_then(|value| value.as_name().cloned()).ok_or_else(error)?)
}

fn no_such_block(schema: &Block, block: &syntax::Block) -> Diagnostic {
    let kind = made_kind(block);
    let error = Diagnostic::error(format!("no block of type `{kind}` is expected here"));
    let error = error.at(block.label_spans.first().unwrap_or(&block.header));
    if schema.attributes.contains_key(&**kind) {
        error.help(format!("it is an argument: write `{kind} = ...`"))
    } else {
        error.suggest(kind, schema.blocks.keys())
    }
}
