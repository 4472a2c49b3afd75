use terrane_lang::{Functions, Mode, Scope, evaluate};
use terrane_value::Value;

use crate::{parse, run};

fn refusal(source: &str) -> String {
    let errors = run(&format!("try({source}, null)")).unwrap_err();
    assert_eq!((errors.len(), &*errors[0].summary), (1, "this goes past a limit"), "{source}");
    errors[0].detail.clone()
}

#[test]
fn what_would_be_too_large_is_refused_even_within_try() {
    let wide = r#"format("%100000s", "")"#;
    for source in [
        r#"format("%9999999999s", "")"#,
        r#"format("%.99999999999999999999999f", 1)"#,
        r#"indent(9999999999, "\n")"#,
        &format!(r#"replace({wide}, " ", {wide})"#),
        &format!(r#"replace({wide}, "/ /", {wide})"#),
        &format!(r#"join({wide}, split("", {wide}))"#),
    ] {
        assert!(refusal(source).starts_with("A string"), "{source}");
    }
    assert!(refusal("setproduct(range(1000), range(1000), range(1000))").starts_with("A collection"));
    assert!(refusal("1e9000 * 1e9000").starts_with("A number"));
    assert!(refusal(r#"[for i in range(1000) : format("%100000000s", i)]"#).starts_with("One expression"));
    assert!(refusal(&format!("yamldecode({:?})", "[".repeat(300))).starts_with("Collections"));
}

#[test]
fn a_value_cannot_be_doubled_or_nested_without_end() {
    let scope = Scope::empty(Functions::new(".", Mode::Plan));
    for (source, steps) in [("[last, last]", 30), ("{ a = last }", 256)] {
        let step = parse(source);
        let values =
            std::iter::successors(Some(Value::int(1)), |last| evaluate(&step, &scope.with("last", last.clone())).ok());
        assert_eq!(values.take(1000).count() - 1, steps, "{source}");
    }
}

#[test]
fn the_longest_chain_of_operators_fits_a_small_stack() {
    assert_eq!(run(&vec!["1"; 990].join(" + ")).unwrap(), Value::int(990));
}
