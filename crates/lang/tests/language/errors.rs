use terrane_lang::evaluate_constant;

use crate::{parse, run};

#[test]
fn an_error_has_its_place_the_values_and_a_next_step() {
    let errors = run("1 + local.people[0].nmae").unwrap_err();
    let [error] = &errors[..] else { panic!("{errors}") };
    assert_eq!(error.span.as_ref().unwrap().text(), ".nmae");
    assert_eq!(error.help.as_deref(), Some("did you mean `name`?"));
    assert_eq!(error.values, [("local.people[0]".into(), "is an object with 3 attributes".into())]);
}

#[test]
fn every_error_is_reported_but_those_of_a_loop_are_few() {
    assert_eq!(run(r#"[uper("a"), 1 + true, local.list[7]]"#).unwrap_err().len(), 3);
    assert_eq!(run("[for i in range(1000) : i.a]").unwrap_err().len(), 3);
}

#[test]
fn a_constant_has_no_references_and_no_calls() {
    assert!(evaluate_constant(&parse("[for x in [1] : x + 1]")).is_ok());
    assert_eq!(evaluate_constant(&parse(r#"[name, upper("a")]"#)).unwrap_err().len(), 2);
}

#[test]
fn no_error_shows_a_marked_value() {
    let mistakes = [
        "SECRET + 1",
        "local.map[SECRET]",
        "{ a = 1 }[SECRET]",
        "{ (SECRET) = 1 }.MISSPELT",
        "lookup(local.map, SECRET)",
        "{ for s in [SECRET, SECRET] : s => 1 }",
        "{ for s in split(\",\", \"${SECRET},${SECRET}\") : s => 1 }",
        "[for s in split(\",\", SECRET) : [s + 1, local.map[s], lookup({}, s), file(s)]]",
        "[for k, v in { (SECRET) = 1 } : [for inner in [k] : inner.a]]",
        "true ? { (SECRET) = 1 } : { b = [] }",
        "tomap({ (SECRET) = 1, b = [] })",
        "convert({ (SECRET) = [] }, map(number))",
        "transpose({ (SECRET) = 1 })",
        "file(SECRET)",
        "formatdate(SECRET, \"2031-07-09T00:05:06Z\")",
        "yamldecode(\"!${SECRET} a\")",
        "try(local.map[SECRET], file(SECRET))",
        "[for text in [\"$${m[s]} $${file(s)}\"] : templatestring(text, { m = {}, s = SECRET })]",
        "[for text in [format(\"$${%s}\", SECRET)] : templatestring(text, {})]",
    ];
    for (reference, text) in [("local.secret", "quince"), ("var.passing", "brief")] {
        for mistake in mistakes {
            let source = mistake.replace("SECRET", reference).replace("MISSPELT", &text[1..]);
            for error in run(&source).unwrap_err() {
                let all = format!("{:?}", (&error.summary, &error.detail, &error.label, &error.help, &error.values));
                assert!(!all.contains(text), "{source} shows it: {all}");
            }
        }
    }
}
