//! `lifecycle { take_ownership = ... }` on a module call.

use terrane_plan::Options;

use crate::decisions::add_bucket;
use crate::harness::Lab;
use crate::transcript::{block, flags};

fn call(name: &str, source: &str, lines: &[&str]) -> String {
    block(&format!("module \"{name}\""), &[&[&*format!("source = \"{source}\"")], lines].concat())
}

/// A module with a bucket of its own, one that refuses, and one in each of two modules within.
fn lab(calls: &str) -> Lab {
    let lab = Lab::new(calls);
    let (variable, refuses) = ("variable \"name\" {}\n", "lifecycle { take_ownership = false }");
    let bucket = |label: &str, line| {
        block(&format!("resource \"mem_bucket\" \"{label}\""), &[&format!("name = \"${{var.name}}-{label}\""), line])
    };
    let inner = call("open", "../leaf", &["name = \"${var.name}-open\""])
        + &call("shut", "../leaf", &["name = \"${var.name}-shut\"", refuses]);
    lab.write("store/main.tf", &(variable.to_owned() + &bucket("own", "") + &bucket("not", refuses) + &inner));
    lab.write("leaf/main.tf", &(variable.to_owned() + &bucket("leaf", "")));
    for name in ["a", "b"] {
        ["own", "not", "open-leaf", "shut-leaf"].iter().for_each(|end| add_bucket(&lab, &format!("{name}-{end}")));
    }
    lab
}

fn imports(lab: &Lab, options: Options) -> Vec<String> {
    let (plan, ran) = lab.plan_with(options);
    ran.ok();
    plan.changes.iter().filter(|change| change.importing.is_some()).map(|change| change.address.to_string()).collect()
}

#[test]
fn it_covers_all_within_that_is_silent_and_no_neighbour() {
    let owning = call("a", "./store", &["name = \"a\"", "lifecycle { take_ownership = true }"]);
    let lab = lab(&(owning + &call("b", "./store", &["name = \"b\""])));
    for options in ["", "-import-only"] {
        assert_eq!(imports(&lab, flags(options)), ["module.a.mem_bucket.own", "module.a.module.open.mem_bucket.leaf"]);
    }
}

#[test]
fn it_is_evaluated_in_the_caller_for_each_instance_and_wins_over_the_flag() {
    let lines = [
        "for_each = toset([\"a\", \"b\"])",
        "name = each.key",
        "lifecycle { take_ownership = each.key == local.name }",
    ];
    let lab = lab(&(call("it", "./store", &lines) + "locals { name = \"b\" }\n"));
    for options in ["", "-take-ownership", "-import-only"] {
        let found = imports(&lab, flags(options));
        assert_eq!(found, ["module.it[\"b\"].mem_bucket.own", "module.it[\"b\"].module.open.mem_bucket.leaf"]);
    }
}

#[test]
fn it_holds_for_an_object_that_appears_after_the_plan() {
    let lab = lab(&call("c", "./leaf", &["name = \"c\"", "lifecycle { take_ownership = true }"]));
    let plan = lab.plan();
    add_bucket(&lab, "c-leaf");
    assert_eq!(lab.apply_saved(plan, false).ok().counts(), [1, 0, 0, 0]);
}

#[test]
fn what_is_no_boolean_or_no_setting_of_a_call_is_refused() {
    for (line, phrase) in
        [("take_ownership = \"yes\"", "`take_ownership` is a string"), ("destroy = false", "`destroy`")]
    {
        let mut lab = lab(&call("a", "./leaf", &["name = \"a\"", &format!("lifecycle {{ {line} }}")]));
        lab.may_be_faulty = true;
        lab.apply().fails(&[phrase, "main.tf:4"]);
    }
}
