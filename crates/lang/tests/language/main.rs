//! Tests of the evaluator through its public interface.

mod answers;
mod constraints;
mod errors;
mod files;
mod limits;
mod printing;
mod sharing;

use terrane_lang::{Functions, Mode, Scope, evaluate, to_console};
use terrane_syntax::{Diagnostics, Expr, SourceFile, parse_expression};
use terrane_value::{Marks, Type, Value};

const LOCALS: &str = r#"{
  nothing  = null
  secret   = sensitive("quince")
  list     = tolist(["pear", "fig", "apple"])
  map      = tomap({ b = 2, a = 1, c = 3 })
  people   = [{ name = "ann", age = 41, pets = [] }, { name = "bo", age = 29, pets = ["cat", "hen"] }]
  template = "hello $${who}%%{ for i in items } $${i}%%{ endfor }"
}"#;

fn parse(source: &str) -> Expr {
    parse_expression(&SourceFile::new("test.tf", source)).unwrap()
}

/// The constants above, an unknown of each kind, and an ephemeral variable.
fn scope_with(functions: Functions) -> Scope {
    let unknowns = [
        ("later", Type::String),
        ("later_number", Type::Number),
        ("later_bool", Type::Bool),
        ("later_list", Type::list(Type::String)),
        ("later_map", Type::map(Type::String)),
        ("later_any", Type::Dynamic),
    ];
    let known = evaluate(&parse(LOCALS), &Scope::empty(functions.clone())).unwrap();
    let local = unknowns.into_iter().fold(known, |local, (name, ty)| local.with_attr(name, Value::unknown(ty)));
    let var = Value::object([("passing", Value::string("brief").mark(Marks::EPHEMERAL))]);
    Scope::new(functions, [("local", local), ("var", var)])
}

fn run(source: &str) -> Result<Value, Diagnostics> {
    evaluate(&parse(source), &scope_with(Functions::new(".", Mode::Plan)))
}

/// As the console shows it, on one line.
fn shown(result: Result<Value, Diagnostics>) -> String {
    result.map_or("error".into(), |value| to_console(&value).lines().map(str::trim_start).collect::<Vec<_>>().join(" "))
}
