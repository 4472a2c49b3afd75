//! What is computed once for a block, counted by the calls of a provider's function.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use terrane_lang::{CallError, Functions, Mode, ProviderFunctions, Scope, evaluate};
use terrane_value::{Marks, Value};

use crate::{parse, scope_with};

#[derive(Default)]
struct Counter(AtomicUsize);

impl ProviderFunctions for Counter {
    fn call(&self, _provider: &str, _function: &str, arguments: &[Value]) -> Result<Value, CallError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        assert!(!arguments[0].contains_marks());
        Ok(arguments[0].clone())
    }
}

/// The values for four instances, and the number of calls.
fn instances(source: &str) -> (Vec<Value>, usize) {
    let counter = Arc::new(Counter::default());
    let scope = scope_with(Functions::new(".", Mode::Apply).with_providers(counter.clone()));
    let expr = parse(&source.replace("same(", "provider::test::same("));
    let values = (0..4).map(|index| evaluate(&expr, &scope.with("index", Value::int(index))).unwrap()).collect();
    (values, counter.0.load(Ordering::Relaxed))
}

#[test]
fn what_does_not_vary_by_instance_is_computed_once() {
    let (values, calls) = instances("element([for word in local.list : same(word)], index)");
    assert_eq!((values, calls), (["pear", "fig", "apple", "pear"].map(Value::from).to_vec(), 3));
    assert_eq!(instances("[for i in range(5) : [i, index, same(1)]]").1, 1);
    assert_eq!(instances("try(same(1).absent, index)").1, 1);
}

#[test]
fn what_varies_is_computed_each_time() {
    assert_eq!(instances("same(index)").1, 4);
    assert_eq!(instances("[for i in [1, 2] : same(i + index)]").1, 8);
    for impure in ["upper(uuid())", r#"[for text in ["$${uuid()}"] : templatestring(text, {})]"#] {
        let (values, _) = instances(impure);
        assert_ne!(values[0], values[1]);
    }
}

#[test]
fn a_binding_that_hides_or_adds_a_name_is_seen() {
    let scope = Scope::new(Functions::new(".", Mode::Plan), [("a", Value::int(1))]).with("other", Value::int(0));
    let sum = parse("a + try(b, 0)");
    assert_eq!(evaluate(&sum, &scope).unwrap(), Value::int(1));
    assert_eq!(evaluate(&sum, &scope.with("b", Value::int(10))).unwrap(), Value::int(11));
    let double = parse("a * 2");
    assert_eq!(evaluate(&double, &scope).unwrap(), Value::int(2));
    assert_eq!(evaluate(&double, &scope.with("a", Value::int(5))).unwrap(), Value::int(10));
}

#[test]
fn the_result_of_a_providers_function_has_the_marks_of_its_arguments() {
    assert_eq!(instances("same([local.secret])").0[0].marks(), Marks::SENSITIVE);
}

#[test]
fn impure_functions_are_known_only_at_apply() {
    let calls = parse(r#"[uuid(), timestamp(), bcrypt("a", 4), plantimestamp()]"#);
    let known = |functions| {
        let values = evaluate(&calls, &Scope::empty(functions)).unwrap();
        values.children().iter().map(Value::is_known).collect::<Vec<_>>()
    };
    let timed = |mode| Functions::new(".", mode).with_plan_timestamp("2031-01-01T00:00:00Z");
    assert_eq!(known(Functions::new(".", Mode::Validate)), [false; 4]);
    assert_eq!(known(timed(Mode::Plan)), [false, false, false, true]);
    assert_eq!(known(timed(Mode::Apply)), [true; 4]);
}
