//! What people read is kept as snapshots. The end-to-end tests hold the JSON against Terraform's.

mod differences;
mod documents;
mod plans;

use std::sync::Arc;

use terrane_address::{AbsProviderConfig, ProviderSource};
use terrane_lang::{Functions, Mode, Scope, evaluate};
use terrane_plan::{Action, Change};
use terrane_provider::{Attribute, Block, Nested, Nesting, ProviderSchema, Schema};
use terrane_syntax::{SourceFile, parse_expression};
use terrane_value::{Type, Value, convert};

use crate::{Printer, Schemas};

fn provider() -> ProviderSource {
    ProviderSource::implied("test")
}

/// The schema of `test_thing`, with one of everything.
fn thing() -> Block {
    let plain = |ty| Attribute::new(ty).optional();
    let rule = || {
        let named = Block::default().with_attribute("note", plain(Type::String));
        named.with_attribute("port", plain(Type::Number)).with_attribute("key", plain(Type::String).sensitive())
    };
    let nested = |nesting| Nested::new(nesting, rule());
    Block::default()
        .with_attribute("id", plain(Type::String))
        .with_attribute("text", plain(Type::String))
        .with_attribute("size", plain(Type::Number))
        .with_attribute("any", plain(Type::Dynamic))
        .with_attribute("list", plain(Type::list(Type::String)))
        .with_attribute("set", plain(Type::set(Type::String)))
        .with_attribute("map", plain(Type::map(Type::String)))
        .with_attribute("tags", plain(Type::map(Type::String)))
        .with_attribute("password", plain(Type::String).sensitive())
        .with_attribute("spec", Attribute::nesting(nested(Nesting::Single)))
        .with_attribute("specs", Attribute::nesting(nested(Nesting::List)))
        .with_block("single", nested(Nesting::Single))
        .with_block("ordered", nested(Nesting::List))
        .with_block("unordered", nested(Nesting::Set))
        .with_block("labelled", nested(Nesting::Map))
}

fn schemas() -> Schemas {
    let mut schema = ProviderSchema::default();
    schema.resources.insert("test_thing", || Schema::new(thing()));
    schema.data_sources.insert("test_thing", || Schema::new(thing()));
    let token = || Attribute::new(Type::String).write_only();
    schema.resources.insert("test_vault", move || Schema::new(thing().with_attribute("token", token())));
    [(provider(), Arc::new(schema))].into()
}

/// The value of an expression, in which `unknown` is one.
fn value(source: &str) -> Value {
    let scope = Scope::new(Functions::new(".", Mode::Plan), [("unknown", Value::dynamic())]);
    evaluate(&parse_expression(&SourceFile::new("test", source)).unwrap(), &scope).unwrap()
}

/// A `test_thing`, with all that the expression leaves out unset.
fn object(source: &str) -> Value {
    fn filled(block: &Block, given: &Value) -> Value {
        let nested = |nested: &Nested, given: &Value| match nested.nesting {
            Nesting::Single => filled(&nested.block, given),
            _ => given.map_children(|_, each| filled(&nested.block, each)),
        };
        if given.entries().is_none() {
            return given.clone();
        }
        let object = block.empty_value().map_children(|index, unset| {
            let step = block.empty_value().step(index);
            let name = step.name().unwrap();
            match (given.attr(name), block.nested(name)) {
                (Some(given), Some(schema)) => nested(schema, given),
                (given, _) => given.unwrap_or(unset).clone(),
            }
        });
        object.mark(given.marks())
    }
    convert(&filled(&thing(), &value(source)), thing().ty()).unwrap()
}

fn change(address: &str, action: Action, before: &str, after: &str) -> Change {
    let unchanged = Change::none(address.parse().unwrap(), AbsProviderConfig::default_for(provider()), object(before));
    Change { action, after: object(after), ..unchanged }
}

fn printed(print: impl FnOnce(&mut Printer) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    print(&mut Printer::new(&mut out, false)).unwrap();
    String::from_utf8(out).unwrap()
}
